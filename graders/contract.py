"""The contract between the app and a grader. The built-in graders and plugins use the same one.

A grader is a subclass of `Grader`, which is at the end of this file. It is used in three steps:

1. It declares its name, its version, its `Option`s, and one passing and one failing `Example`.
2. The app makes an instance of it for a step, with the options that the user chose.
3. For each answer, the app passes a `Submission` to its method `grade`, which returns a `Grade`.

Everything else is optional. docs/reference/graders.md has a whole grader, and says how to install one.
"""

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

# How an error message names the type of an option's value.
KIND_NAMES: dict[type, str] = {
    bool: coded("kind_boolean", "true or false"),
    int: coded("kind_whole_number", "a whole number"),
    float: coded("kind_number", "a number"),
    str: coded("kind_text", "text"),
    list: coded("kind_list", "a list"),
    dict: coded("kind_table", "a table"),
}
# An answer that no reference should accept, for use as a wrong `Probe`. The audit quotes it in every language.
NONSENSE = "Zqx vwky jqz."


class GraderError(ValueError):
    """A grader cannot be used in the way that was asked, for example because of a bad option.

    The message is shown to the user. `option` is the name of the option at fault, if there is one.
    """

    def __init__(self, message: str, option: str | None = None) -> None:
        super().__init__(message)
        self.option = option


class Flag(StrEnum):
    """Why a person should look at a grade."""

    # The answer is wrong, but so close that a person may accept it.
    NEAR_MISS = "near_miss"
    # The answer is right, but may mean something else, as when it is one guess in a list.
    AMONG_SEVERAL = "among_several"


@dataclass(frozen=True)
class Option:
    """A setting that a grader offers. It becomes a field of the grader's form in the batch editor."""

    # The key of its value in `Grader.settings` and in a suite's `options`.
    name: str
    # The type of its value: bool, int, float, str, list or dict.
    kind: type
    # A sentence that explains it in the form.
    help: str
    default: Any = None
    # The only values allowed. Leave it empty to allow any value.
    choices: tuple[str, ...] = ()
    # Whether a missing or blank value is refused.
    required: bool = False
    # The height of its text box in the form.
    lines: int = 1
    # Its label in the form. Without one, the label is made from the name.
    title: str = ""

    @property
    def label(self) -> str:
        return self.title or self.name.replace("_", " ").capitalize()

    def check(self, value: object) -> None:
        """Raise GraderError if the value has the wrong type, or is not one of the choices."""
        is_int_for_float = self.kind is float and type(value) is int
        if type(value) is not self.kind and not is_int_for_float:
            kind = KIND_NAMES.get(self.kind, self.kind.__name__)
            message = coded(
                "option_of_wrong_kind", 'The option "%(name)s" must be %(kind)s.', name=self.name, kind=kind
            )
            raise GraderError(message, self.name)
        if self.choices and value not in self.choices:
            message = coded(
                "option_not_a_choice",
                'The option "%(name)s" must be one of %(choices)s.',
                name=self.name,
                choices=", ".join(self.choices),
            )
            raise GraderError(message, self.name)


# Every grader has this option without declaring it. The app applies it before it calls `grade`.
EXTRACT = Option(
    "extract",
    str,
    coded(
        "extract_help",
        "Grade only a part of the answer. Write a regular expression with that part in parentheses, as in Answer: "
        "(.+). The last match counts.",
    ),
    title=coded("extract_title", "Extract a part of the answer"),
)


@dataclass(frozen=True)
class ToolCall:
    """A call that the model made to a tool, and its result. `arguments` is JSON text, as the model wrote it."""

    name: str
    arguments: str = "{}"
    result: str = ""


@dataclass(frozen=True)
class Question:
    """What a grader asks its judge through `Submission.ask`. `json_schema` is the shape of the reply it wants."""

    prompt: str
    system: str | None = None
    json_schema: dict[str, Any] | None = None


@dataclass(frozen=True)
class Submission:
    """One answer to grade, with all that is known about it. Most graders read only `reference` and `answer`."""

    # The known answer. It is blank only for a grader that sets `needs_reference = False`.
    reference: str
    # The text as the model sent it, with any reasoning block.
    raw_answer: str
    tool_calls: tuple[ToolCall, ...] = ()
    # The case's inputs and extra inputs, by name.
    inputs: Mapping[str, str] = field(default_factory=dict)
    # What the model was sent.
    prompt: str = ""
    # Returns the judge's reply, for a grader that sets `asks_a_model`. It does not wait: if the reply is not in yet,
    # it ends `grade`, which runs again once it is. So `grade` must ask the same questions each time.
    ask: Callable[[Question], str] | None = None
    # The part of the answer that the option `extract` took, if that option is set.
    extracted: str | None = None
    # What the model wrote in the turns that called tools.
    commentary: tuple[str, ...] = ()
    # Why the provider gave no usable answer. Such an answer is wrong, whatever `grade` would say.
    failure: str = ""

    @cached_property
    def answer(self) -> str:
        """The text to grade: the answer without its reasoning block, or the part of it that `extract` took."""
        return drop_reasoning(self.raw_answer) if self.extracted is None else self.extracted


@dataclass(frozen=True)
class Check:
    """One part of a grade, such as one field of a JSON reference."""

    name: str
    passed: bool


@dataclass(frozen=True)
class Grade:
    """What a grader decided about one answer, and why."""

    # True for right, False for wrong, and None when the grader cannot tell, as with a faulty reference.
    correct: bool | None
    # A sentence for the person who reads the result.
    reason: str
    flag: Flag | None = None
    # The parts of the grade. Without any, the whole grade counts as one check.
    checks: tuple[Check, ...] = ()


@dataclass(frozen=True)
class Example:
    """A reference and an answer that show what a grader passes or fails, under the given options.

    `reply` is what the judge says, for a grader that asks one.
    """

    reference: str
    answer: str
    options: Mapping[str, Any] = field(default_factory=dict)
    tool_calls: tuple[ToolCall, ...] = ()
    reply: str = ""

    def submission(self) -> Submission:
        """Return the example in the form that `Grader.grade` takes."""
        return Submission(self.reference, self.answer, self.tool_calls, ask=lambda _question: self.reply)


@dataclass(frozen=True)
class Probe:
    """An answer that is known to be right or wrong, with which the audit tests a reference and its grader.

    A wrong one may give, in `breaks`, the name of the `Check` that it should fail.
    """

    answer: str
    is_right: bool
    tool_calls: tuple[ToolCall, ...] = ()
    breaks: str | None = None


class Grader(ABC):
    """The base class of all graders. A subclass sets the four required attributes, and implements `grade`.

    One instance grades all of a step's answers, possibly from several threads at once.
    """

    # Required.

    # What users choose it by, such as "starts_with".
    name: ClassVar[str]
    # A job records this. Change it whenever the same answer could get another grade.
    version: ClassVar[str]
    # An answer that it grades as right, and one that it grades as wrong.
    passing: ClassVar[Example]
    failing: ClassVar[Example]

    # Optional.

    # One line that describes it in the batch editor.
    summary: ClassVar[str] = ""
    options: ClassVar[tuple[Option, ...]] = ()
    # If True, a case without a reference is left ungraded.
    needs_reference: ClassVar[bool] = True
    # Set this if a reference is what a right answer says, and not a pattern or a rule. It turns on the default
    # `probes` and `reference_from`.
    reference_is_an_answer: ClassVar[bool] = False
    # Turn this off for speed. A submission then has no `inputs` or `prompt`, and identical answers may be graded once.
    reads_the_case: ClassVar[bool] = True
    # Set this to use `Submission.ask`, and declare an option `model`, which names the judge.
    asks_a_model: ClassVar[bool] = False

    # Set by the app, after `__init__`.

    # How long one call to an installed plugin may take.
    time_limit_s = 60.0
    # The step's name and references. An installed plugin, which runs in its own process, does not get them.
    step = StepContext()

    def __init__(self, chosen: Mapping[str, Any]) -> None:
        """Check the options that the user chose, and keep every option's value or default in `self.settings`.

        To check more, override this, call it first, and raise `GraderError(message, option_name)`.
        """
        declared = {option.name: option for option in self.all_options()}
        _check_options(self.name, declared, chosen)
        self.settings = {name: chosen.get(name, option.default) for name, option in declared.items()}
        self._extract = _compile_extract(self.settings["extract"]) if self.settings["extract"] else None

    @abstractmethod
    def grade(self, submission: Submission) -> Grade:
        """Grade one answer. If this raises, the step is left ungraded, with the exception as the cause."""

    # A subclass may override the next three methods.

    def violations(self, submission: Submission) -> Iterable[str]:
        """Return the names of the hard gates that the reference sets and the answer broke."""
        return ()

    def probes(self, reference: str) -> Iterable[Probe]:
        """Return right and wrong answers for this reference. The audit checks that each is graded as expected."""
        if not self.reference_is_an_answer:
            return ()
        return (Probe(reference, is_right=True), Probe(NONSENSE, is_right=False))

    def reference_from(self, submission: Submission) -> str | None:
        """Return a reference under which this answer would be right, or None. It is offered for a suspect one."""
        return trim(submission.answer) if self.reference_is_an_answer else None

    # The app calls the next three methods. A subclass has no need to override them.

    @classmethod
    def all_options(cls) -> tuple[Option, ...]:
        """Return the declared options, and `extract`."""
        return (*cls.options, EXTRACT)

    def list_fields(self, reference: str) -> list[str]:
        """Return the names of the checks that are fields of this reference. A result counts each of those apart."""
        return []

    def narrowed(self, submission: Submission) -> Submission | None:
        """Return the submission with the option `extract` applied, or None if its pattern is not in the answer."""
        if self._extract is None:
            return submission
        try:
            extracted = self._extract.find_last_group(submission.answer)
        except PatternError as problem:
            message = coded("extract_pattern_fault", 'The pattern of "extract" %(fault)s.', fault=problem)
            raise GraderError(message) from None
        return None if extracted is None else replace(submission, extracted=extracted)


def _check_options(grader_name: str, declared: Mapping[str, Option], chosen: Mapping[str, Any]) -> None:
    """Raise GraderError if a chosen option is unknown or has a bad value, or if a required one is missing."""
    for name, value in chosen.items():
        if name not in declared:
            message = coded(
                "unknown_option",
                'The grader "%(grader)s" has no option "%(name)s". Its options are %(known)s.',
                grader=grader_name,
                name=name,
                known=", ".join(declared),
            )
            raise GraderError(message)
        declared[name].check(value)
    for name, option in declared.items():
        if option.required and not str(chosen.get(name, "")).strip():
            message = coded(
                "option_required", 'The grader "%(grader)s" needs the option "%(name)s".', grader=grader_name, name=name
            )
            raise GraderError(message, name)


def _compile_extract(source: str) -> Pattern:
    """Compile the pattern of the option `extract`. Raise GraderError if it is unusable or has no group."""
    try:
        pattern = Pattern(source)
    except PatternError as problem:
        message = coded("extract_option_fault", 'The option "extract" %(fault)s.', fault=problem)
        raise GraderError(message, "extract") from None
    if not pattern.groups:
        message = coded(
            "extract_needs_a_group", 'The option "extract" needs a group in parentheses, as in Answer: (.+)'
        )
        raise GraderError(message, "extract")
    return pattern
