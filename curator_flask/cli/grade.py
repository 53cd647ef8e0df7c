"""`curator grade`."""

import json
import sys

import click

from curator_flask.core import grading
from curator_flask.core.errors import InputError
from curator_flask.core.grading import GraderChoice
from curator_flask.providers.text import storable
from curator_flask.sheets.json_lines import parse_line
from graders import registry, strict_json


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
    grader = GraderChoice(name, chosen).create()
    for number, line in enumerate(sys.stdin.buffer, 1):
        if line.strip():
            try:
                result = grading.grade(grader, *_pair(line, grader.grader.needs_reference))
            except InputError as problem:
                raise InputError(f"Line {number}: {problem}") from None
            click.echo(
                json.dumps(
                    {"correct": result.correct, "reason": result.reason, "flag": result.flag}, ensure_ascii=False
                )
            )


def _pair(line: bytes, needs_reference: bool) -> tuple[str, str]:
    try:
        fields = parse_line(line.decode())
    except UnicodeDecodeError:
        raise InputError("This is not UTF-8 text.") from None
    for key in ("reference", "answer") if needs_reference else ("answer",):
        if key not in fields:
            raise InputError(f'Add the key "{key}".')
    reference, answer = (fields.get(key) for key in ("reference", "answer"))
    return _text(reference), _text(answer)


def _text(value: strict_json.Json) -> str:
    return "" if value is None else storable(strict_json.as_text(value))
