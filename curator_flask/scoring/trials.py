"""What one model made of one case, and whether each trial of it passed."""

from collections.abc import Collection, Sequence
from typing import NamedTuple


class StepOutcome(NamedTuple):
    """`seconds` is known for an answer or a time-out. `gates` are those that it broke, or None if unchecked."""

    step: int
    verdict: bool | None
    checks_passed: int
    checks: int
    is_answered: bool
    seconds: float | None
    gates: Sequence[str] | None = ()


class CaseOutcome(NamedTuple):
    """`gradable` are the steps that have a reference or need none. `trials` has those begun, by their number."""

    gradable: Collection[int]
    trials: dict[int, list[StepOutcome]]


def passed(trial: Sequence[StepOutcome], gradable: Collection[int]) -> bool | None:
    """None while it is undecided."""
    right = set()
    for step in trial:
        if step.verdict is False or step.gates:
            return False
        if step.verdict:
            right.add(step.step)
    return True if right and right.issuperset(gradable) else None


def latency(trial: Sequence[StepOutcome], steps: int) -> float | None:
    """That of a trial that answered every step or ended in a time-out, unless the time of a step is unknown."""
    timed = [step.seconds for step in trial if step.seconds is not None]
    is_whole = len(timed) == steps or len(timed) > sum(step.is_answered for step in trial)
    return sum(timed) if is_whole else None
