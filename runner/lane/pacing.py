"""Keeps a lane from buying answers that its judge will not be able to grade.

A model normally runs ahead of its judge. It waits only while the judge is not known to work, or when the rest of the
job's spending cap is needed for the verdicts on answers already bought.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from curator_flask.lanes.leases import Budget
from curator_flask.lanes.plans import Plan
from runner.lane.trial import Trial

# How many of a step's answers may be bought ahead of a judge that is not known to work.
MAX_AHEAD_OF_A_DOUBTFUL_JUDGE = 5


@dataclass
class _StepCosts:
    """What this process has spent at one step, and on how many answers and judgements."""

    on_answers_nano: int = 0
    answers: int = 0
    on_judge_nano: int = 0
    judgements: int = 0

    @property
    def per_judgement_nano(self) -> int:
        return self.on_judge_nano // max(self.judgements, 1)

    @property
    def per_judged_answer_nano(self) -> int:
        return self.on_answers_nano // max(self.answers, 1) + self.per_judgement_nano


class Admission(NamedTuple):
    """The trials that must wait, and what the lane expects to pay for the work that it has then taken on."""

    held: set[Trial]
    reserved_nano: int


class Pacing:
    """Counts the answers that wait for a judge, and learns what a verdict costs. Steps are named by position."""

    def __init__(self, plan: Plan) -> None:
        self._judged_steps = {step.position for step in plan.steps if step.judge}
        self._waiting = Counter(plan.awaiting_judge)
        self._costs: defaultdict[int, _StepCosts] = defaultdict(_StepCosts)
        self._steps_with_working_judge: set[int] = set()

    def note_answer_call(self, step: int, spent_nano: int, is_answered: bool) -> None:
        self._costs[step].on_answers_nano += spent_nano
        if is_answered:
            self._costs[step].answers += 1
            if step in self._judged_steps:
                self._waiting[step] += 1

    def note_judge_call(self, step: int, spent_nano: int, has_failed: bool) -> None:
        self._costs[step].on_judge_nano += spent_nano
        if has_failed:
            self._steps_with_working_judge.discard(step)

    def note_grade(self, step: int, was_judge_asked: bool, has_verdict: bool) -> None:
        self._waiting[step] = max(self._waiting[step] - 1, 0)
        if not was_judge_asked:
            return
        self._costs[step].judgements += 1
        if has_verdict:
            self._steps_with_working_judge.add(step)
        else:
            self._steps_with_working_judge.discard(step)

    def note_none_waiting(self) -> None:
        """Correct the count from the database, since another process may have graded an answer that was counted."""
        self._waiting.clear()

    def admit(self, due: Sequence[Trial], calling: Iterable[Trial], budget: Budget | None) -> Admission:
        """Choose which of the `due` trials must wait. This changes nothing, so it can run inside a transaction.

        `budget` is None when the job has no cap.
        """
        ahead = self._waiting.copy()
        reserved_nano = sum(count * self._costs[step].per_judgement_nano for step, count in ahead.items())
        for trial in calling:
            ahead[trial.step.position] += 1
            reserved_nano += self._costs[trial.step.position].per_judged_answer_nano

        held = set()
        for trial in due:
            step = trial.step.position
            cost_nano = self._costs[step].per_judged_answer_nano
            is_affordable = budget is None or budget.allows(cost_nano, reserved_nano)
            if is_affordable and not self._is_too_far_ahead(step, ahead[step], has_cap=budget is not None):
                ahead[step] += 1
                reserved_nano += cost_nano
            else:
                held.add(trial)
        return Admission(held, reserved_nano)

    def _is_too_far_ahead(self, step: int, ahead: int, has_cap: bool) -> bool:
        if step not in self._judged_steps or step in self._steps_with_working_judge:
            return False
        if has_cap and not self._costs[step].judgements:
            return ahead >= 1  # Nothing can be reserved for a verdict until one has shown what it costs.
        return ahead >= MAX_AHEAD_OF_A_DOUBTFUL_JUDGE
