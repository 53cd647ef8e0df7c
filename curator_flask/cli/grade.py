"""The `curator grade` command, which tries a grader on answers from standard input, without a job."""

import json
import sys
from typing import Any

import click

from curator_flask.config import settings
from curator_flask.db.records.graders import GraderChoice
from curator_flask.errors import InputError
from curator_flask.grading.step_grader import AutomaticGrade, StepGrader, create_grader
from curator_flask.grading.time_limit import grade_with_timeout, grading_timeout_s
from curator_flask.providers.text import make_storable
from graders import Submission, ToolCall, registry
from graders.support.json import strict_json


@click.command()
@click.option("--grader", "name", metavar="NAME", default=registry.DEFAULT, show_default=True)
@click.option("--options", metavar="JSON", default="{}", help="The grader's options, such as '{\"any_order\": true}'.")
def grade(name: str, options: str) -> None:
    """Try a grader on answers from standard input.

    Each line is a JSON object, such as {"reference": "Yes", "answer": "yes"}.
    """
    step_grader = create_grader(GraderChoice(name, _parse_options(options)))
    if step_grader.grader.asks_a_model:
        raise InputError(f'The grader "{name}" needs a model to ask. Try it in the web app, or run a suite.')
    for line_number, line in enumerate(sys.stdin.buffer, 1):
        if not line.strip():
            continue
        try:
            submission = _parse_submission(line, step_grader.grader.needs_reference)
            result = grade_with_timeout(step_grader, submission, grading_timeout_s())
        except InputError as problem:
            raise InputError(f"Line {line_number}: {problem}") from None
        click.echo(_format_grade(result, step_grader))


def _parse_options(text: str) -> dict[str, Any]:
    try:
        options = json.loads(text)
    except (ValueError, RecursionError):
        options = None
    if not isinstance(options, dict):
        raise InputError("--options must be a JSON object, such as '{\"ignore_accents\": true}'.")
    return options


def _format_grade(result: AutomaticGrade, step_grader: StepGrader) -> str:
    fields: dict[str, object] = {"correct": result.correct, "reason": result.reason, "flag": result.flag}
    if step_grader.has_gates:
        fields["broken_gates"] = result.broken_gates
    return json.dumps(fields, ensure_ascii=False)


def _parse_submission(line: bytes, needs_reference: bool) -> Submission:
    try:
        fields = strict_json.parse(line.decode("utf-8-sig"), settings().max_json_depth)
    except UnicodeDecodeError:
        raise InputError("This is not UTF-8 text.") from None
    except ValueError as problem:
        cause = problem.msg if isinstance(problem, json.JSONDecodeError) else problem
        raise InputError(f"This is not JSON ({cause}). Write one whole object on each line.") from None
    if not isinstance(fields, dict):
        raise InputError("This is not a JSON object. Write one whole object on each line.")
    required_keys = ("reference", "answer") if needs_reference else ("answer",)
    for key in required_keys:
        if key not in fields:
            raise InputError(f'Add the key "{key}".')
    calls = fields.get("tool_calls") or []
    inputs = fields.get("inputs") or {}
    if not isinstance(calls, list) or not isinstance(inputs, dict):
        raise InputError('"tool_calls" must be a list, and "inputs" an object.')
    return Submission(
        inputs={name: _to_text(value) for name, value in inputs.items()},
        reference=_to_text(fields.get("reference")),
        raw_answer=_to_text(fields["answer"]),
        tool_calls=tuple(_parse_tool_call(call) for call in calls),
    )


def _parse_tool_call(call: strict_json.Json) -> ToolCall:
    if not isinstance(call, dict) or "name" not in call:
        raise InputError('Each of "tool_calls" needs a "name", and may have "arguments".')
    return ToolCall(_to_text(call["name"]), _to_text(call.get("arguments")) or "{}")


def _to_text(value: strict_json.Json) -> str:
    return "" if value is None else make_storable(strict_json.as_text(value))
