"""One trial's way down the chain of steps, worked out from the steps that are settled."""

from collections import deque
from dataclasses import dataclass, field

from curator_flask.core import plans, prompts
from curator_flask.core.causes import Cause
from curator_flask.core.ledger import FinishedStep
from curator_flask.core.plans import OpenCase, Place, Plan, PlannedStep, Settled
from curator_flask.core.tables import StepStatus
from curator_flask.providers.contract import Answer, Request
from graders.unwrapping import drop_reasoning
from runner.store import Store


@dataclass(eq=False)
class Trial:
    plan: Plan
    case: OpenCase
    number: int
    settled: Settled
    unsaved: list[FinishedStep] = field(default_factory=list)
    attempts: int = 0
    not_before: float = 0
    is_calling: bool = False

    @property
    def is_over(self) -> bool:
        return len(self.settled) == len(self.plan.steps)

    @property
    def step(self) -> PlannedStep:
        return next(step for step in self.plan.steps if step.position not in self.settled)

    @property
    def place(self) -> Place:
        return Place(self.case.position, self.number, self.step.position)

    def request(self) -> Request:
        step = self.step
        answers = [self.settled[position] or "" for position in range(1, step.position)]
        prompt = prompts.build(self.plan.definition, self.case.inputs, answers, self.plan.sent_extras)
        return Request(step.model, prompt.text, prompt.system, **step.parameters)

    def reference(self, place: Place) -> str:
        return self.case.references.get(self.plan.steps[place.step_position - 1].key, "")

    def start_from(self, settled: Settled) -> None:
        """Take up the trial where the stored rows leave it."""
        self.settled, self.unsaved, self.attempts = settled, [], 0
        self._skip_unreachable()
        if not self.is_over and (missing := self.plan.definition.missing_inputs(self.case.inputs)):
            self.errored(Cause.MISSING_INPUT, ", ".join(missing))

    def answered(self, answer: Answer, call_id: int) -> None:
        cleaned = drop_reasoning(answer.text)
        self._finish(FinishedStep(self.place, StepStatus.ANSWERED, call_id, cleaned, answer.text, answer.ending))
        self._skip_unreachable()

    def errored(self, cause: str, detail: str, call_id: int | None = None) -> None:
        self._finish(FinishedStep(self.place, StepStatus.ERROR, call_id, error=cause, error_detail=detail))
        self._skip_unreachable()

    def _skip_unreachable(self) -> None:
        while not self.is_over and any(self.settled[position] is None for position in range(1, self.step.position)):
            self._finish(FinishedStep(self.place, StepStatus.SKIPPED))

    def _finish(self, step: FinishedStep) -> None:
        self.settled[step.place.step_position] = step.answer
        self.unsaved.append(step)
        self.attempts = 0


class Backlog:
    """The lane's unfinished trials in order, read a few cases at a time."""

    def __init__(self, store: Store, plan: Plan) -> None:
        self._store, self._plan = store, plan
        self._waiting: deque[Trial] = deque()
        self._last_position: int | None = 0

    @property
    def is_empty(self) -> bool:
        if not self._waiting and (after := self._last_position) is not None:
            cases = self._store.read(lambda connection: plans.open_cases(connection, self._plan, after))
            trials = [Trial(self._plan, case, *numbered) for case in cases for numbered in case.trials.items()]
            self._waiting.extend(trial for trial in trials if not trial.is_over)
            self._last_position = cases[-1].position if cases else None
            return self.is_empty
        return not self._waiting

    def take(self) -> Trial:
        trial = self._waiting.popleft()
        trial.start_from(trial.settled)
        return trial
