"""What a grader declares, receives and returns. The built-in graders use nothing more."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, ClassVar

from graders.unwrapping import drop_reasoning

KIND_NAMES: dict[type, str] = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    list: "a list",
    dict: "a table",
}


class GraderError(ValueError):
    """A grader cannot be used as it was asked for. The message is for the user."""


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

    def accepts(self, value: object) -> bool:
        return type(value) is self.kind or (self.kind is float and type(value) is int)


@dataclass(frozen=True)
class Submission:
    """One answer to grade. `raw_answer` is the text as the model sent it."""

    reference: str
    raw_answer: str

    @cached_property
    def answer(self) -> str:
        """The answer without its reasoning block."""
        return drop_reasoning(self.raw_answer)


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
    reference: str
    answer: str
    options: Mapping[str, Any] = field(default_factory=dict)


class Grader(ABC):
    """One instance grades all of a step's answers, possibly from several threads at once."""

    name: ClassVar[str]
    version: ClassVar[str]
    passing: ClassVar[Example]
    failing: ClassVar[Example]
    options: ClassVar[tuple[Option, ...]] = ()
    needs_reference: ClassVar[bool] = True

    def __init__(self, chosen: Mapping[str, Any]) -> None:
        """Check the chosen options against the declared ones, and keep them, with defaults, in `settings`."""
        declared = {option.name: option for option in self.options}
        for name, value in chosen.items():
            if name not in declared:
                known = f"Its options are {', '.join(declared)}." if declared else "It takes none."
                raise GraderError(f'The grader "{self.name}" has no option "{name}". {known}')
            if not declared[name].accepts(value):
                kind = declared[name].kind
                raise GraderError(f'The option "{name}" must be {KIND_NAMES.get(kind, kind.__name__)}.')
        self.settings = {name: chosen.get(name, option.default) for name, option in declared.items()}

    @abstractmethod
    def grade(self, submission: Submission) -> Grade:
        """Judge one answer. Raising leaves the step ungraded, with the exception as its cause."""
