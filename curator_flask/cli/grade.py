"""`curator grade`."""

import json
import sys

import click

from curator_flask.db.records.graders import GraderChoice
from curator_flask.errors import InputError
from curator_flask.grading.step_grader import create_grader
from curator_flask.grading.time_limit import grade_with_timeout, grading_timeout_s
from curator_flask.providers.text import make_storable
from curator_flask.sheets.json_lines import parse_line
from graders import Submission, ToolCall, registry
from graders.support.json import strict_json


@click.command()
@click.option("--grader", "name", metavar="NAME", default=registry.DEFAULT, show_default=True)
@click.option("--options", metavar="JSON", default="{}", help="The grader's options, such as '{\"any_order\": true}'.")
def grade(name: str, options: str) -> None:
    """Grade {"reference", "answer"} lines from standard input."""
    try:
        chosen = json.loads(options)
    except (ValueError, RecursionError):
        chosen = None
    if not isinstance(chosen, dict):
        raise InputError("--options must be a JSON object, such as '{\"ignore_accents\": true}'.")
    grader = create_grader(GraderChoice(name, chosen))
    if grader.grader.asks_a_model:
        raise InputError(f'The grader "{name}" needs a model to ask. Try it in the batch\'s pages, or run a suite.')
    for number, line in enumerate(sys.stdin.buffer, 1):
        if line.strip():
            try:
                result = grade_with_timeout(
                    grader, _submission(line, grader.grader.needs_reference), grading_timeout_s()
                )
            except InputError as problem:
                raise InputError(f"Line {number}: {problem}") from None
            printed = {key: getattr(result, key) for key in ("correct", "reason", "flag")}
            gates = {"broken_gates": result.broken_gates} if grader.has_gates else {}
            click.echo(json.dumps(printed | gates, ensure_ascii=False))


def _submission(line: bytes, needs_reference: bool) -> Submission:
    try:
        fields = parse_line(line.decode())
    except UnicodeDecodeError:
        raise InputError("This is not UTF-8 text.") from None
    for key in ("reference", "answer") if needs_reference else ("answer",):
        if key not in fields:
            raise InputError(f'Add the key "{key}".')
    calls, inputs = fields.get("tool_calls") or [], fields.get("inputs") or {}
    if not isinstance(calls, list) or not isinstance(inputs, dict):
        raise InputError('"tool_calls" must be a list, and "inputs" an object.')
    named = {name: _text(value) for name, value in inputs.items()}
    return Submission(_text(fields.get("reference")), _text(fields["answer"]), tuple(map(_call, calls)), named)


def _call(written: strict_json.Json) -> ToolCall:
    if not isinstance(written, dict) or "name" not in written:
        raise InputError('Each of "tool_calls" needs a "name", and may have "arguments".')
    return ToolCall(_text(written["name"]), _text(written.get("arguments")) or "{}")


def _text(value: strict_json.Json) -> str:
    return "" if value is None else make_storable(strict_json.as_text(value))
