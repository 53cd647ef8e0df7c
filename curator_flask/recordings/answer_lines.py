"""Defines one line of recorded answers, which files and the API share, and reads a file of them."""

import io
import json
from collections.abc import Iterator, Sequence
from itertools import count
from typing import IO, Annotated, NamedTuple, cast

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError

from curator_flask.config import settings
from curator_flask.db.records.turns import TranscriptCall
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n.translate import _, translate_message
from curator_flask.providers.endpoints import replies
from curator_flask.providers.prices import MAX_CALL_USD
from curator_flask.providers.text import make_storable
from graders.support.json.strict_json import Json, as_text

MAX_TIME_S = 1_000_000
EXAMPLE = '{"id": "C1", "answers": {"…": "…"}}'


class GivenAnswer(NamedTuple):
    step_name: str
    text: str
    tool_calls: list[TranscriptCall] | None  # None if they were not recorded.


class AnswerLine(BaseModel):
    """The answers that one case got. Any other key is ignored, as a system's own log has many."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False)

    id: str | int = Field(description="The case's label.")
    answers: dict[str, JsonValue] = Field(description="Each step's answer, by the step's name. Null is no answer.")
    trial: Annotated[int, Field(ge=1)] = Field(default=1, description="Which repeat of the case this is.")
    cost_usd: Annotated[float, Field(ge=0, le=MAX_CALL_USD)] | None = Field(
        default=None, description="What these answers cost together."
    )
    time_s: Annotated[float, Field(ge=0, le=MAX_TIME_S)] | None = Field(
        default=None, description="The seconds that these answers took together."
    )
    tool_calls: dict[str, JsonValue] = Field(
        default_factory=dict, description="The list of tools that each step called, by the step's name."
    )

    def list_answers(self, as_written: Json) -> list[GivenAnswer]:
        """Return the answers that were given. `as_written` is this line with each number as it was spelt.

        A number, a list or an object becomes its JSON. Null is no answer, except beside tool calls.
        """
        assert isinstance(as_written, dict)
        answers = cast(dict[str, Json], as_written["answers"])
        calls = cast(dict[str, Json], as_written.get("tool_calls", {}))
        if unanswered := [name for name in calls if name not in answers]:
            raise InputError(_('%(name)s is in "tool_calls", but not in "answers".', name=quote_names(unanswered)))
        return [
            GivenAnswer(name, "" if answer is None else make_storable(as_text(answer)), _read_calls(calls.get(name)))
            for name, answer in answers.items()
            if answer is not None or calls.get(name)
        ]


class NumberedLine(NamedTuple):
    number: int
    line: AnswerLine
    as_written: Json


def write_example(step_names: Sequence[str]) -> str:
    line = {"id": "C1", "answers": dict.fromkeys(step_names, "…"), "cost_usd": 0.002, "time_s": 1.4}
    return json.dumps(line, ensure_ascii=False)


def read_file(file: IO[bytes], size: int) -> Iterator[NumberedLine]:
    """Yield each line of a JSON Lines file with its number, holding one at a time."""
    if size > settings().max_unpacked_mb * 1_000_000:
        raise InputError(_("The file is larger than the limit of %(limit)s MB.", limit=settings().max_unpacked_mb))
    max_characters = settings().max_file_mb * 1_000_000
    text = io.TextIOWrapper(file, encoding="utf-8-sig")
    for number in count(1):
        try:
            line = text.readline(max_characters)
        except UnicodeDecodeError:
            raise InputError(
                _("It is not text in UTF-8. Save it in that encoding. For a spreadsheet, use the batch's import.")
            ) from None
        if not line:
            return
        if line.strip():
            yield NumberedLine(number, _parse_line(line, number), replies.parse(line))


def number_lines(lines: Sequence[AnswerLine], body: str) -> list[NumberedLine]:
    """Return the lines of a request whose JSON `body` has them under "answers"."""
    as_written = cast(dict[str, list[Json]], replies.parse(body))["answers"]
    return [NumberedLine(number, *pair) for number, pair in enumerate(zip(lines, as_written, strict=True), 1)]


def _read_calls(calls: Json) -> list[TranscriptCall] | None:
    if calls is None:
        return None
    try:
        uses = replies.read_tool_uses(calls, "tool_calls")
    except replies.MisfitError as problem:
        raise InputError(translate_message(problem)) from None
    return [{"name": make_storable(use.name), "arguments": make_storable(use.arguments), "result": ""} for use in uses]


def _parse_line(line: str, number: int) -> AnswerLine:
    try:
        return AnswerLine.model_validate_json(line)
    except ValidationError as problem:
        error = problem.errors()[0]
    if not error["loc"]:
        cause = _("It is not one JSON object, such as %(example)s.", example=EXAMPLE)
    elif error["type"] == "missing":
        cause = _(
            "It lacks %(key)s. Write it as %(example)s.", key=quote_names([str(error["loc"][0])]), example=EXAMPLE
        )
    else:
        cause = _describe_requirement(str(error["loc"][0]))
    raise InputError(_("Line %(number)s: %(cause)s", number=number, cause=cause))


def _describe_requirement(key: str) -> str:
    requirements = {
        "id": _('"id" must be the label of a case.'),
        "answers": _('"answers" must be an object that has each answer under the name of its step.'),
        "tool_calls": _('"tool_calls" must be an object that has each list of calls under the name of its step.'),
        "trial": _('"trial" must be a whole number, from 1.'),
        "cost_usd": _('"cost_usd" must be a number from 0 to %(limit)s, without quotes.', limit=MAX_CALL_USD),
        "time_s": _('"time_s" must be a number from 0 to %(limit)s, without quotes.', limit=MAX_TIME_S),
    }
    return requirements[key]
