"""What a grader knows about its step, beyond the one answer that it is grading."""

from dataclasses import dataclass


@dataclass(frozen=True)
class StepContext:
    """The step's name, and the distinct short references of all its cases.

    The name tells which field of a JSON answer holds the answer. The references tell what else could be an answer.
    """

    name: str = ""
    references: tuple[str, ...] = ()
