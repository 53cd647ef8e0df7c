"""One trial's way down the chain of steps, worked out from the steps that are settled."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from curator_flask.connections.causes import Cause
from curator_flask.db.tables import StepStatus
from curator_flask.grading.step_grader import AutomaticGrade
from curator_flask.grading.submissions import StepPlace
from curator_flask.interpreters import prompts, tools
from curator_flask.lanes.ledger import EndedCall, FinishedStep
from curator_flask.lanes.plans import OpenCase, Plan, PlannedStep, Settled
from curator_flask.providers.types import Answer
from graders import Submission
from graders.support.unwrapping import drop_reasoning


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
    is_over: bool = field(init=False)
    # The first step that is not settled, or the last one. The loop reads these on every wake, so they are kept.
    step: PlannedStep = field(init=False)
    place: StepPlace = field(init=False)
    _loop: tools.ToolLoop | None = None

    def __post_init__(self) -> None:
        self._move_on()

    @property
    def loop(self) -> tools.ToolLoop:
        """That of the step that it is on."""
        if self._loop is None:
            step, definition = self.step, self.plan.definition
            answers = [self.settled[position] or "" for position in range(1, step.position)]
            prompt = prompts.build(definition, self.case.inputs, answers, self.plan.sent_extras)
            self._loop = prompts.start_tool_loop(definition.steps[len(answers)], prompt, step.model, step.parameters)
            self._loop.catch_up(self.case.turns.get(self.place, {}))
        return self._loop

    @property
    def steps_left(self) -> int:
        return len(self.plan.steps) - len(self.settled)

    def submission(self, step: FinishedStep) -> Submission:
        return tools.submission(self._reference(step.place), step.raw_answer or "", step.turns, step.ending)

    def start_from(self, settled: Settled) -> None:
        """Take up the trial where the stored rows leave it."""
        self.settled, self.unsaved = settled, []
        self._move_on()
        self._skip_unreachable()
        if not self.is_over and (missing := self.plan.definition.missing_inputs(self.case.inputs)):
            self.errored(Cause.MISSING_INPUT, ", ".join(missing))

    def answered(
        self, answer: Answer, call: EndedCall, grade_at_once: Callable[[StepPlace, Submission], AutomaticGrade | None]
    ) -> EndedCall:
        """A turn that calls tools leaves the step open, and is saved with its call."""
        loop = self.loop
        if loop.goes_on(answer):
            loop.turns.append(tools.turn_of(answer, call.duration_s))
            self.attempts = 0
            return replace(call, saved=loop.turns[-1])
        cleaned, ending, turns = drop_reasoning(answer.text), loop.ending(answer), loop.transcript(answer)
        grade = grade_at_once(self.place, tools.submission(self._reference(self.place), answer.text, turns, ending))
        self._finish(FinishedStep(self.place, StepStatus.ANSWERED, call.id, cleaned, answer.text, ending, turns, grade))
        self._skip_unreachable()
        return call

    def errored(self, cause: str, detail: str, call_id: int | None = None) -> None:
        turns = self._loop.transcript() if self._loop else None
        self._finish(FinishedStep(self.place, StepStatus.ERROR, call_id, error=cause, error_detail=detail, turns=turns))
        self._skip_unreachable()

    def _reference(self, place: StepPlace) -> str:
        return self.case.references.get(self.plan.step_at(place).key, "")

    def _skip_unreachable(self) -> None:
        while not self.is_over and any(self.settled[position] is None for position in range(1, self.step.position)):
            self._finish(FinishedStep(self.place, StepStatus.SKIPPED))

    def _finish(self, step: FinishedStep) -> None:
        self.settled[step.place.step_position] = step.answer
        self.unsaved.append(step)
        self._move_on()

    def _move_on(self) -> None:
        left = [step for step in self.plan.steps if step.position not in self.settled]
        self.is_over, self.step = not left, left[0] if left else self.plan.steps[-1]
        self.place = StepPlace(self.case.position, self.number, self.step.position)
        self.attempts, self._loop = 0, None
