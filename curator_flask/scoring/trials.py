"""The input of all scoring: what one model made of each case, whether each trial passed, and the counts of that."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple


class StepOutcome(NamedTuple):
    """One step of one trial."""

    step: int  # Its position, from 1.
    verdict: bool | None  # Its final grade: right, wrong or none.
    checks_passed: int
    checks: int  # One, or one for each top-level field of a JSON reference.
    is_answered: bool
    seconds: float | None  # Known for an answer or a timeout.
    gates: Sequence[str] | None = ()  # The hard gates that it broke, or None if they are unchecked.

    @property
    def breaks_the_chain(self) -> bool:
        """Whether it is an error or a skip that no person has marked."""
        return not self.is_answered and self.verdict is None


# The steps of each trial that was begun, by the trial's number.
Trials = dict[int, list[StepOutcome]]


class CaseOutcome(NamedTuple):
    """One model's trials of one case."""

    gradable: Collection[int]  # The steps that have a reference or need none.
    trials: Trials
    cluster: int  # A number that the copies of a case share.
    trial_cost_nano: int | None  # What one whole trial costs, or None if that is unknown.


def has_passed(trial: Sequence[StepOutcome], gradable: Collection[int], step_count: int) -> bool | None:
    """Return whether a trial passed, or None while it is undecided. `step_count` steps make a whole trial."""
    right_steps = set()
    for step in trial:
        if step.verdict is False or step.gates or step.breaks_the_chain:
            return False
        if step.verdict:
            right_steps.add(step.step)
    if right_steps and right_steps.issuperset(gradable) and len(trial) == step_count:
        return True
    return None


def sum_latency(trial: Sequence[StepOutcome], step_count: int) -> float | None:
    """Return the seconds of a trial that answered every step or ended in a timeout, if each step's time is known."""
    durations = [step.seconds for step in trial if step.seconds is not None]
    if len(durations) == step_count:
        return sum(durations)
    # A timeout is the only step that has a duration but no answer.
    ended_in_timeout = len(durations) > sum(1 for step in trial if step.is_answered)
    return sum(durations) if ended_in_timeout else None


@dataclass(slots=True)
class CaseCounts:
    """The counts of one model's steps and trials in one case."""

    cluster: int
    cost_nano: int | None  # Each trial begun is priced as a whole one.
    gradable_steps: int
    begun_trials: int
    right_steps: int = 0
    graded_steps: int = 0
    ungraded_steps: int = 0  # Gradable and attempted, but with no grade.
    answered_without_reference: int = 0
    passed_trials: int = 0
    decided_trials: int = 0  # Those that passed or failed.
    first_trial_passed: bool | None = None
    errored_trials: int = 0  # Those that an error ended.
    finished_trials: int = 0


@dataclass
class Tally:
    """The running counts that a model's scorecard is built from.

    Cases are counted in one pass, since a large job's results are streamed.
    """

    step_count: int  # The steps of a whole trial.
    repeats: int
    cases: list[CaseCounts] = field(default_factory=list)
    latencies: list[float] = field(default_factory=list)
    gates: Counter[tuple[int, str]] = field(default_factory=Counter)  # Violations, by step and gate.
    answered: int = 0
    unchecked_by_step: Counter[int] = field(default_factory=Counter)
    checks: int = 0
    checks_passed: int = 0

    def with_cases(self, cases: Iterable[CaseOutcome]) -> "Tally":
        """Return a copy that has counted these cases too."""
        copy = replace(
            self,
            cases=self.cases.copy(),
            latencies=self.latencies.copy(),
            gates=self.gates.copy(),
            unchecked_by_step=self.unchecked_by_step.copy(),
        )
        for case in cases:
            copy.add_case(case)
        return copy

    def add_case(self, case: CaseOutcome) -> None:
        counts = CaseCounts(
            cluster=case.cluster,
            cost_nano=None if case.trial_cost_nano is None else case.trial_cost_nano * len(case.trials),
            gradable_steps=len(case.gradable) * self.repeats,
            begun_trials=len(case.trials),
        )
        for number, trial in case.trials.items():
            for step in trial:
                self._add_step(step, step.step in case.gradable, counts)
            passed = has_passed(trial, case.gradable, self.step_count)
            if passed is not None:
                counts.decided_trials += 1
            if passed:
                counts.passed_trials += 1
            if number == 1:
                counts.first_trial_passed = passed
            if passed is False and any(step.breaks_the_chain for step in trial):
                counts.errored_trials += 1
            elif len(trial) == self.step_count:
                counts.finished_trials += 1
            if (seconds := sum_latency(trial, self.step_count)) is not None:
                self.latencies.append(seconds)
        self.cases.append(counts)

    def _add_step(self, step: StepOutcome, is_gradable: bool, counts: CaseCounts) -> None:
        if step.is_answered:
            self.answered += 1
        if step.gates is None:
            self.unchecked_by_step[step.step] += 1
        elif step.gates:
            self.gates.update((step.step, gate) for gate in step.gates)
        if step.verdict is not None:
            counts.graded_steps += 1
            if step.verdict:
                counts.right_steps += 1
            if not is_gradable:  # A person marked it, though it has no reference.
                counts.gradable_steps += 1
            self.checks += step.checks
            self.checks_passed += step.checks_passed
        elif is_gradable:
            counts.ungraded_steps += 1
        elif step.is_answered:
            counts.answered_without_reference += 1
