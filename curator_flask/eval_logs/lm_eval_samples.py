"""Reads one line of a samples file of LM Evaluation Harness: its case, and what the model answered."""

import ast
from dataclasses import dataclass, field
from typing import Any

from pydantic import Field, TypeAdapter

from curator_flask.eval_logs import texts
from curator_flask.eval_logs.shapes import Count, Shape
from curator_flask.eval_logs.types import LoggedCase
from curator_flask.messages import coded
from curator_flask.providers.text import one_line

# For each request, the one reply: a log-likelihood, and whether the model would have written that text by itself.
RATINGS = TypeAdapter(list[list[tuple[float, bool]]])
REPLY_SEPARATOR = "\n\n---\n\n"
MAX_LITERAL_CHARACTERS = 100_000


class TaskConfig(Shape):
    output_type: str = "generate_until"
    target_delimiter: str = " "
    # Each of these is a column's name, a template, a constant or a function's source.
    doc_to_target: Any = None
    doc_to_choice: Any = None


class Request(Shape):
    # For a chat API, the prompt is a list that holds the messages as JSON text.
    prompt: str | tuple[str] = Field(default="", alias="arg_0")
    # The text to rate after the prompt. For a written answer, this has the settings instead.
    continuation: Any = Field(default="", alias="arg_1")

    @property
    def prompt_text(self) -> str:
        return self.prompt if isinstance(self.prompt, str) else self.prompt[0]


class Sample(Shape):
    doc_id: Count
    doc: dict[str, Any] = Field(default_factory=dict)
    doc_hash: str = ""
    target: Any = ""
    arguments: dict[str, Request] = Field(min_length=1)
    resps: list[list[Any]] = Field(min_length=1)
    filtered_resps: list[Any] = Field(default_factory=list)
    filter: str = ""
    metrics: list[str] = Field(default_factory=list)


@dataclass(frozen=True)
class Reading:
    """What one line says, apart from its scores."""

    case: LoggedCase
    text: str
    reason: str = ""
    # The option that a metric takes as the model's choice, where that may not be `text`.
    texts_by_metric: dict[str, str] = field(default_factory=dict)
    caution: str = ""


def read_sample(sample: Sample, config: TaskConfig) -> Reading:
    if config.output_type == "multiple_choice":
        return _read_choice(sample, config)
    if config.output_type == "generate_until":
        return _read_written_answer(sample, config)
    return _read_rated_text(sample, config)


def _read_written_answer(sample: Sample, config: TaskConfig) -> Reading:
    if config.doc_to_choice is None:
        targets = _list_targets(sample, config)
    else:
        options = _look_up_column(sample, config.doc_to_choice) or config.doc_to_choice
        targets = _find_right_options(sample, config, options if isinstance(options, list) else [])
    replies = [texts.as_text(reply) for request_replies in sample.resps for reply in request_replies]
    caution = ""
    if len(replies) > 1:
        caution = coded(
            "log_replies_joined", "The log has one score for several replies to a case. They are shown as one answer."
        )
    extracted = ", ".join(texts.as_text(reply) for reply in sample.filtered_resps)
    return Reading(
        case=_make_case(sample, _read_prompt(sample), targets),
        text=REPLY_SEPARATOR.join(replies),
        reason=one_line(extracted),
        caution=caution,
    )


def _read_rated_text(sample: Sample, config: TaskConfig) -> Reading:
    """Read a task that only rates the target. The log says whether the model would have written it, and no more."""
    target = texts.as_text(sample.target).strip()
    is_greedy = config.output_type == "loglikelihood" and _read_ratings(sample)[0][1]
    return Reading(
        case=_make_case(sample, _read_prompt(sample), [target]),
        text=target if is_greedy else "",
        caution=coded(
            "log_target_rated",
            "In this task the model only rated a given text, and wrote no answers. We show that text where the model "
            "would have written it. The other answers are empty.",
        ),
    )


def _read_choice(sample: Sample, config: TaskConfig) -> Reading:
    """Read a multiple-choice case. The model rated each option, and its answer is the one that it rated highest."""
    requests = list(sample.arguments.values())
    likelihoods = [likelihood for likelihood, _is_greedy in _read_ratings(sample)]
    if len(likelihoods) != len(requests):
        raise ValueError("Each option must have one rating.")
    # For this metric every option is rated a second time, without the question.
    has_baselines = "acc_mutual_info" in sample.metrics and len(requests) % 2 == 0
    count = len(requests) // 2 if has_baselines else len(requests)
    requests = requests[:count]

    # In a task such as Winogrande the options are the starts of a text, and the log's target is their shared ending.
    has_one_prompt = all(request.prompt == requests[0].prompt for request in requests)
    if has_one_prompt:
        options = [texts.as_text(request.continuation).removeprefix(config.target_delimiter) for request in requests]
        messages = _read_prompt(sample)
        targets = _find_right_options(sample, config, options)
    else:
        options = [texts.as_text(request.prompt_text) + texts.as_text(request.continuation) for request in requests]
        messages = []
        targets = []

    ratings_by_metric = _rate_options(options, likelihoods)
    texts_by_metric = {metric: options[ratings.index(max(ratings))] for metric, ratings in ratings_by_metric.items()}
    return Reading(
        case=_make_case(sample, messages, targets, options="\n".join(f"- {option}" for option in options)),
        text=texts_by_metric["acc"],
        texts_by_metric=texts_by_metric,
        caution=coded(
            "log_options_rated",
            "In this task the model only rated the options, and wrote no answers. We show the option that it "
            "rated most likely.",
        ),
    )


def _read_ratings(sample: Sample) -> list[tuple[float, bool]]:
    ratings = RATINGS.validate_python(sample.resps)
    if not all(ratings):
        raise ValueError("Each request must have a reply.")
    return [replies[0] for replies in ratings]


def _rate_options(options: list[str], likelihoods: list[float]) -> dict[str, list[float]]:
    """Rate the options as each of the harness's metrics does. Any further likelihoods are without the question."""
    pairs = list(zip(options, likelihoods, strict=False))
    ratings_by_metric = {
        "acc": [likelihood for _option, likelihood in pairs],
        "acc_norm": [likelihood / max(len(option), 1) for option, likelihood in pairs],
        "acc_bytes": [likelihood / max(len(option.encode()), 1) for option, likelihood in pairs],
    }
    baselines = likelihoods[len(options) :]
    if baselines:
        ratings_by_metric["acc_mutual_info"] = [likelihoods[index] - each for index, each in enumerate(baselines)]
    return ratings_by_metric


def _read_prompt(sample: Sample) -> list[dict[str, str]]:
    first_request = next(iter(sample.arguments.values()))
    return texts.parse_prompt(first_request.prompt_text)


def _make_case(sample: Sample, messages: list[dict[str, str]], targets: list[Any], options: str = "") -> LoggedCase:
    case_input = texts.make_input(messages, options)
    target_texts = [texts.as_text(target) for target in targets if target is not None]
    return LoggedCase(
        id=str(sample.doc_id),
        fingerprint=texts.make_name(sample.doc_hash) if sample.doc_hash else texts.make_fingerprint(sample.doc),
        input=texts.as_text(sample.doc) if texts.is_blank(case_input) else case_input,
        targets=tuple(target for target in target_texts if target.strip()),
    )


def _list_targets(sample: Sample, config: TaskConfig) -> list[Any]:
    """Undo the harness's `str(target)`, which hides whether the target was a text, a number or a list."""
    target = _look_up_column(sample, config.doc_to_target)
    if target is None:
        target = sample.target
        has_options = config.doc_to_choice is not None or config.output_type == "multiple_choice"
        if isinstance(target, str) and (has_options or target.startswith(("['", '["'))):
            target = _parse_list_or_index(target)
    return target if isinstance(target, list) else [target]


def _parse_list_or_index(text: str) -> Any:
    """Parse a list or a whole number as Python prints it, and return any other text as it is. This runs no code."""
    if len(text) > MAX_LITERAL_CHARACTERS or not (text.isdecimal() or text.startswith("[")):
        return text
    try:
        value = ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text
    items = value if isinstance(value, list) else [value]
    return value if all(isinstance(item, str | int) for item in items) else text


def _find_right_options(sample: Sample, config: TaskConfig, options: list[Any]) -> list[Any]:
    """Return the options that the target names, by their position or by their text."""
    right_options = []
    for target in _list_targets(sample, config):
        if isinstance(target, int) and 0 <= target < len(options):
            right_options.append(options[target])
        elif str(target) in options:
            right_options.append(str(target))
    return right_options


def _look_up_column(sample: Sample, setting: Any) -> Any:
    """Return the case's value in the column that a setting names, or None if it names none."""
    return sample.doc.get(setting) if isinstance(setting, str) else None
