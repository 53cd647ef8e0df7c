"""What a grader declares, receives and returns. The built-in graders use nothing more."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, ClassVar

from curator_flask.messages import coded
from graders.support.patterns import Pattern, PatternError
from graders.support.step_context import StepContext
from graders.support.text import trim
from graders.support.unwrapping import drop_reasoning

KIND_NAMES: dict[type, str] = {
    bool: coded("kind_boolean", "true or false"),
    int: coded("kind_whole_number", "a whole number"),
    float: coded("kind_number", "a number"),
    str: coded("kind_text", "text"),
    list: coded("kind_list", "a list"),
    dict: coded("kind_table", "a table"),
}
NONSENSE = "Zqx wrong answer."


class GraderError(ValueError):
    """A grader cannot be used as it was asked for. The message is for the user, and `option` is the one at fault."""

    def __init__(self, message: str, option: str | None = None) -> None:
        super().__init__(message)
        self.option = option


class Flag(StrEnum):
    """Why a person should look at a grade."""

    NEAR_MISS = "near_miss"
    AMONG_SEVERAL = "among_several"


@dataclass(frozen=True)
class Option:
    name: str
    kind: type
    help: str
    default: Any = None
    choices: tuple[str, ...] = ()
    required: bool = False
    lines: int = 1
    title: str = ""

    @property
    def label(self) -> str:
        return self.title or self.name.replace("_", " ").capitalize()

    def check(self, value: object) -> None:
        if type(value) is not self.kind and not (self.kind is float and type(value) is int):
            kind = KIND_NAMES.get(self.kind, self.kind.__name__)
            raise GraderError(
                coded("option_of_wrong_kind", 'The option "%(name)s" must be %(kind)s.', name=self.name, kind=kind),
                self.name,
            )
        if self.choices and value not in self.choices:
            values = {"name": self.name, "choices": ", ".join(self.choices)}
            raise GraderError(
                coded("option_not_a_choice", 'The option "%(name)s" must be one of %(choices)s.', **values), self.name
            )


EXTRACT = Option(
    "extract",
    str,
    coded("extract_help", "A regular expression. Only the first group of its last match is graded."),
    title=coded("extract_title", "Extract"),
)


@dataclass(frozen=True)
class ToolCall:
    """`arguments` is JSON text, as the model wrote it."""

    name: str
    arguments: str = "{}"
    result: str = ""


@dataclass(frozen=True)
class Question:
    """For the model of a grader that `asks_a_model`."""

    prompt: str
    system: str | None = None
    json_schema: dict[str, Any] | None = None


@dataclass(frozen=True)
class Submission:
    """One answer to grade. `raw_answer` is the text as the model sent it, and `prompt` what it had been sent.

    `ask` returns a model's reply. It may end `grade` early, to be run again once the reply is in.
    """

    reference: str
    raw_answer: str
    tool_calls: tuple[ToolCall, ...] = ()
    inputs: Mapping[str, str] = field(default_factory=dict)
    prompt: str = ""
    ask: Callable[[Question], str] | None = None
    extracted: str | None = None
    # What it wrote in the turns that called tools.
    commentary: tuple[str, ...] = ()
    # Why the provider gave no usable answer. Such an answer is wrong, and `grade` is not asked for a verdict.
    failure: str = ""

    @cached_property
    def answer(self) -> str:
        """The answer without its reasoning block, or the part of it that `extract` took."""
        return drop_reasoning(self.raw_answer) if self.extracted is None else self.extracted


@dataclass(frozen=True)
class Check:
    """One part of a grade, such as one field of a JSON reference."""

    name: str
    passed: bool


@dataclass(frozen=True)
class Grade:
    """A verdict and its reason. `correct` is None when there is none; without `checks`, it counts as one check."""

    correct: bool | None
    reason: str
    flag: Flag | None = None
    checks: tuple[Check, ...] = ()


@dataclass(frozen=True)
class Example:
    """`reply` is what the model says, for a grader that asks one."""

    reference: str
    answer: str
    options: Mapping[str, Any] = field(default_factory=dict)
    tool_calls: tuple[ToolCall, ...] = ()
    reply: str = ""

    def submission(self) -> Submission:
        return Submission(self.reference, self.answer, self.tool_calls, ask=lambda _question: self.reply)


@dataclass(frozen=True)
class Probe:
    """An answer made from a reference, for the audit. A wrong one may name the check that it `breaks`."""

    answer: str
    is_right: bool
    tool_calls: tuple[ToolCall, ...] = ()
    breaks: str | None = None


class Grader(ABC):
    """One instance grades all of a step's answers, possibly from several threads at once."""

    name: ClassVar[str]
    version: ClassVar[str]
    passing: ClassVar[Example]
    failing: ClassVar[Example]
    summary: ClassVar[str] = ""
    options: ClassVar[tuple[Option, ...]] = ()
    needs_reference: ClassVar[bool] = True
    reference_is_an_answer: ClassVar[bool] = False
    # Without this, a submission has no `inputs` or `prompt`, and identical answers may be graded once.
    reads_the_case: ClassVar[bool] = True
    # Its option `model` then names that model.
    asks_a_model: ClassVar[bool] = False
    time_limit_s = 60.0
    step = StepContext()

    def __init__(self, chosen: Mapping[str, Any]) -> None:
        """Check the chosen options against the declared ones, and keep them, with defaults, in `settings`."""
        declared = {option.name: option for option in self.all_options()}
        for name, value in chosen.items():
            if name not in declared:
                values = {"grader": self.name, "name": name, "known": ", ".join(declared)}
                raise GraderError(
                    coded(
                        "unknown_option",
                        'The grader "%(grader)s" has no option "%(name)s". Its options are %(known)s.',
                        **values,
                    )
                )
            declared[name].check(value)
        for name, option in declared.items():
            if option.required and not str(chosen.get(name, "")).strip():
                raise GraderError(
                    coded(
                        "option_required",
                        'The grader "%(grader)s" needs the option "%(name)s".',
                        grader=self.name,
                        name=name,
                    ),
                    name,
                )
        self.settings = {name: chosen.get(name, option.default) for name, option in declared.items()}
        self._extract = _extraction(self.settings["extract"]) if self.settings["extract"] else None

    @classmethod
    def all_options(cls) -> tuple[Option, ...]:
        return (*cls.options, EXTRACT)

    @abstractmethod
    def grade(self, submission: Submission) -> Grade:
        """Judge one answer. Raising leaves the step ungraded, with the exception as its cause."""

    def violations(self, submission: Submission) -> Iterable[str]:
        """The names of the hard gates that the reference sets and the answer broke."""
        return ()

    def probes(self, reference: str) -> Iterable[Probe]:
        return (Probe(reference, True), Probe(NONSENSE, False)) if self.reference_is_an_answer else ()

    def reference_from(self, submission: Submission) -> str | None:
        """The reference under which this answer would be right, for correcting a suspect one."""
        return trim(submission.answer) if self.reference_is_an_answer else None

    def narrowed(self, submission: Submission) -> Submission | None:
        """To what `extract` takes. None when it finds nothing."""
        if self._extract is None:
            return submission
        try:
            part = self._extract.last_group(submission.answer)
        except PatternError as problem:
            raise GraderError(
                coded("extract_pattern_fault", 'The pattern of "extract" %(fault)s.', fault=problem)
            ) from None
        return None if part is None else replace(submission, extracted=part)


def _extraction(written: str) -> Pattern:
    try:
        pattern = Pattern(written)
    except PatternError as problem:
        raise GraderError(
            coded("extract_option_fault", 'The option "extract" %(fault)s.', fault=problem), "extract"
        ) from None
    if not pattern.groups:
        raise GraderError(
            coded("extract_needs_a_group", 'The option "extract" needs a group in parentheses, as in Answer: (.+)'),
            "extract",
        )
    return pattern
