"""Reads one sample of an Inspect AI log: its case, its answer and its scores."""

import math
from collections.abc import Iterator
from typing import Any

from pydantic import Field

from curator_flask.eval_logs import inspect_calls, texts
from curator_flask.eval_logs.drafts import AnswerKey, Draft, Score, Scorer
from curator_flask.eval_logs.shapes import Amount, Count, Shape
from curator_flask.eval_logs.types import LoggedAnswer, LoggedCase
from curator_flask.messages import coded
from curator_flask.providers.text import one_line
from curator_flask.providers.types import Ending

ATTACHMENT_PREFIX = "attachment://"
MEDIA_TYPES = ("image", "audio", "video", "document")
# These follow Inspect's `value_to_float`: correct, partial, incorrect and no answer, and words in either case.
VALUES_BY_LETTER = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
VALUES_BY_WORD = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
ENDINGS_BY_STOP_REASON = {
    "max_tokens": Ending.CUT_OFF,
    "model_length": Ending.CUT_OFF,
    "content_filter": Ending.REFUSED,
}
ENDINGS_BY_LIMIT = {
    "token": Ending.CUT_OFF,
    "context": Ending.CUT_OFF,
    "message": Ending.OUT_OF_TURNS,
    "turn": Ending.OUT_OF_TURNS,
}


class Message(Shape):
    role: str = "user"
    content: str | list[dict[str, Any]] = ""


class Choice(Shape):
    message: Message = Field(default_factory=Message)
    stop_reason: str = ""


class Output(Shape):
    model: str = ""
    completion: str = ""
    choices: list[Choice] = Field(default_factory=list)
    time: Amount | None = None


class SampleScore(Shape):
    value: Any = None
    answer: str = ""
    explanation: str = ""


class Error(Shape):
    message: str = ""


class Limit(Shape):
    type: str = ""


class Sample(Shape):
    id: int | str
    epoch: Count = Field(default=1, ge=1)
    input: str | list[Message]
    choices: list[str] = Field(default_factory=list)
    target: str | list[str] = ""
    output: Output = Field(default_factory=Output)
    scores: dict[str, SampleScore] = Field(default_factory=dict)
    error: Error | None = None
    limit: Limit | None = None
    model_usage: dict[str, inspect_calls.ModelUsage] = Field(default_factory=dict)
    events: list[dict[str, Any]] = Field(default_factory=list)
    attachments: dict[str, str] = Field(default_factory=dict)


def add_sample(draft: Draft, fields: Any, model: str) -> None:
    """Add a sample to the draft. `model` is the tested model, as the log names it."""
    sample = Sample.model_validate(fields)
    case = _read_case(sample)
    draft.add(case, _read_answer(sample, case.id, model))
    _add_scores(draft, sample, (case.id, sample.epoch))
    if _list_media(sample):
        draft.add_caution(coded("log_media_left_out", "The inputs' images and other files were not imported."))


def _read_case(sample: Sample) -> LoggedCase:
    messages = [
        {"role": texts.as_text(message.role), "content": _read_text(sample, message)}
        for message in _list_messages(sample)
    ]
    options = "\n".join(
        f"{_name_option(index)}) {texts.as_text(option)}" for index, option in enumerate(sample.choices)
    )
    case_input = texts.make_input(messages, options)
    all_targets = [sample.target] if isinstance(sample.target, str) else sample.target
    targets = tuple(texts.as_text(target) for target in all_targets if target.strip())
    return LoggedCase(
        id=texts.make_name(str(sample.id)),
        fingerprint=texts.make_fingerprint(case_input, _list_media(sample), sorted(targets)),
        input=case_input,
        targets=targets,
    )


def _name_option(index: int) -> str:
    """Name an option as Inspect's targets do: A to Z, and then 1, 2 and so on."""
    return chr(ord("A") + index) if index < 26 else str(index - 25)


def _list_messages(sample: Sample) -> list[Message]:
    return [Message(content=sample.input)] if isinstance(sample.input, str) else sample.input


def _list_media(sample: Sample) -> list[Any]:
    """Return the input's images and other files, which tell apart cases whose words are the same."""
    parts = [
        part for message in _list_messages(sample) if isinstance(message.content, list) for part in message.content
    ]
    return [_resolve(sample, part[kind]) for part in parts for kind in MEDIA_TYPES if kind in part]


def _read_text(sample: Sample, message: Message) -> str:
    if isinstance(message.content, str):
        return texts.as_text(_resolve(sample, message.content))
    parts = [{name: _resolve(sample, value) for name, value in part.items()} for part in message.content]
    return texts.read_content(parts)


def _resolve(sample: Sample, value: Any) -> Any:
    """Return the long text that a value stands for, or else the value."""
    if isinstance(value, str) and value.startswith(ATTACHMENT_PREFIX):
        return sample.attachments.get(value.removeprefix(ATTACHMENT_PREFIX), value)
    return value


def _read_answer(sample: Sample, case_id: str, model: str) -> LoggedAnswer:
    output = sample.output
    choice = output.choices[0] if output.choices else Choice()
    # Older logs have no `completion`.
    text = texts.as_text(_resolve(sample, output.completion)) or _read_text(sample, choice.message)
    ending = ENDINGS_BY_STOP_REASON.get(choice.stop_reason, Ending.NORMAL)
    if sample.limit:
        ending = ENDINGS_BY_LIMIT.get(sample.limit.type, ending)

    error = _read_error(sample.error.message) if sample.error else None
    # An answer outlives an error in its scorer. Inspect can also be told to score a sample in spite of an error.
    reached_scoring = bool(text) and any(inspect_calls.starts_scoring(event) for event in sample.events)
    has_failed = error is not None and not sample.scores and not reached_scoring
    spending = inspect_calls.measure(model, sample.events, sample.model_usage.get(model), output.time)
    return LoggedAnswer(
        case_id=case_id,
        trial=sample.epoch,
        text=None if has_failed else text,
        error=error if has_failed else None,
        correct=None,
        reason="" if has_failed else error or "",
        ending=ending,
        usage=spending.usage,
        cost_usd=spending.cost_usd,
        time_s=spending.time_s,
        # Until a reply comes, this field holds the name that was asked for.
        served_model=texts.make_name(output.model) if output.model and output.choices else None,
    )


def _read_error(message: str) -> str:
    """Return an error without the request that Inspect quotes before it, whose headers may be secret."""
    # The message is the `repr` of an exception, so its line breaks and quotation marks are escaped.
    message = message.replace("\\n", "\n").replace("\\'", "'")
    if "\nRequest:\n" in message:
        after_request = message.partition("\nRequest:\n")[2].partition("\n\n")[2]
        message = after_request.removesuffix("')").removesuffix('")')
    return texts.summarise_error(message)


def _add_scores(draft: Draft, sample: Sample, key: AnswerKey) -> None:
    for scorer_name, score in sample.scores.items():
        reason = one_line(_resolve(sample, score.explanation or score.answer))
        for name, aliases, value in _split_score(scorer_name, score.value):
            scorer = draft.scorers.setdefault(texts.make_name(name), Scorer(aliases=aliases))
            is_unscored = value is None or (isinstance(value, float) and math.isnan(value))
            if not is_unscored:
                scorer.scores[key] = Score(_as_number(value), reason)


def _split_score(scorer_name: str, value: Any) -> Iterator[tuple[str, tuple[str, ...], Any]]:
    """Yield a score's name, its other names and its value. A score that is an object is one score for each key."""
    if not isinstance(value, dict):
        yield scorer_name, (), value
        return
    for key, item in value.items():
        yield f"{scorer_name}.{key}", (scorer_name, key), item


def _as_number(value: Any) -> float | None:
    if isinstance(value, str):
        value = VALUES_BY_LETTER.get(value, VALUES_BY_WORD.get(value.lower(), value))
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return None
