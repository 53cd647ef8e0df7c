"""A trial is one pass of one case through all the steps. Its next step follows from the steps that are settled."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from curator_flask.connections.causes import Cause
from curator_flask.db.tables import StepStatus
from curator_flask.grading.judges import CallTarget
from curator_flask.grading.step_grader import AutomaticGrade
from curator_flask.grading.submissions import StepPlace
from curator_flask.interpreters import prompts, tools
from curator_flask.lanes import idempotency_keys, obstacles, reuse_keys
from curator_flask.lanes.ledger import EndedCall, FinishedStep
from curator_flask.lanes.plans import OpenCase, Plan, PlannedStep, Settled
from curator_flask.providers.types import Answer, Request, ToolUse
from graders import Submission
from graders.support.unwrapping import drop_reasoning


@dataclass(eq=False)
class Trial:
    """One case on its way down the chain. A step is settled once it has an answer or an error, or was skipped."""

    plan: Plan
    case: OpenCase
    number: int  # Which repeat of the case this is, from 1.
    settled: Settled
    unsaved_steps: list[FinishedStep] = field(default_factory=list)
    attempts: int = 0  # At the present request.
    retry_at: float = 0
    is_calling: bool = False
    is_over: bool = field(init=False)
    # The first step that is not settled, or the last one if all are.
    step: PlannedStep = field(init=False)
    place: StepPlace = field(init=False)
    _tool_loop: tools.ToolLoop | None = None
    _reuse_key: str | None = None

    def __post_init__(self) -> None:
        self._move_to_next_step()

    @property
    def target(self) -> CallTarget:
        return self.step

    @property
    def request(self) -> Request:
        """What to send the model next."""
        request = self._load_tool_loop().request()
        if request.endpoint_setup:
            return replace(request, idempotency_key=idempotency_keys.for_step(self.plan, self.place))
        return request

    @property
    def reuse_key(self) -> str | None:
        """The key under which the present step's answer can be reused."""
        self._reuse_key = self._reuse_key or reuse_keys.for_step(
            self.step.endpoint, self._load_tool_loop(), self.number
        )
        return self._reuse_key

    @property
    def has_a_turn_of_unknown_duration(self) -> bool:
        return any(turn["seconds"] is None for turn in self._load_tool_loop().turns)

    def submission_for(self, step: FinishedStep) -> Submission:
        """Return what the step's grader is given."""
        reference = self.case.references.get(self.plan.step_at(step.place).key, "")
        return tools.build_submission(reference, step.raw_answer or "", step.turns, step.ending)

    def start_from(self, settled: Settled) -> None:
        """Take up the trial where the stored rows leave it."""
        self.settled = settled
        self.unsaved_steps = []
        self._move_to_next_step()
        self._skip_unreachable_steps()
        missing_inputs = self.plan.definition.missing_inputs(self.case.inputs)
        if missing_inputs and not self.is_over:
            self.fail_step(Cause.MISSING_INPUT, ", ".join(missing_inputs))
        self._fail_if_unfit_to_send()

    def take_answer(
        self,
        answer: Answer,
        call: EndedCall,
        grade_before_saving: Callable[[StepPlace, Submission], AutomaticGrade | None],
    ) -> EndedCall:
        """Finish the step with an answer, and return the call as it is to be saved.

        A reply that calls tools, or is only a part, leaves the step open instead, and is saved with its call.
        """
        tool_loop = self._load_tool_loop()
        answer = tool_loop.with_earlier_parts(answer)
        if tool_loop.needs_another_turn(answer):
            self.attempts = 0
            return replace(call, reply_to_keep=tool_loop.add_turn(answer, call.duration_s))
        step = FinishedStep(
            self.place,
            StepStatus.ANSWERED,
            call.id,
            answer=drop_reasoning(answer.text),
            raw_answer=answer.text,
            ending=tool_loop.ending(answer),
            turns=tool_loop.transcript(answer),
        )
        self._finish(replace(step, grade=grade_before_saving(self.place, self.submission_for(step))))
        self._skip_unreachable_steps()
        self._fail_if_unfit_to_send()
        return call

    def fail_step(
        self, cause: str, detail: str, call_id: int | None = None, tool_uses: tuple[ToolUse, ...] = ()
    ) -> None:
        """Finish the step with an error, and skip the steps after it. `tool_uses` are those of the failed call."""
        last_turn = Answer("", tool_uses=tool_uses) if tool_uses else None
        turns = self._tool_loop.transcript(last_turn) if self._tool_loop else None
        self._finish(FinishedStep(self.place, StepStatus.ERROR, call_id, error=cause, error_detail=detail, turns=turns))
        self._skip_unreachable_steps()

    def _load_tool_loop(self) -> tools.ToolLoop:
        """Return the present step's conversation, with any turns that are saved. Without tools it has one turn."""
        if self._tool_loop is None:
            step_definition = self.plan.definition.steps[self.step.position - 1]
            prompt = self._build_prompt()
            self._tool_loop = prompts.start_tool_loop(step_definition, prompt, self.step.model, self.step.parameters)
            self._tool_loop.catch_up(self.case.turns.get(self.place, {}))
        return self._tool_loop

    def _build_prompt(self) -> prompts.Prompt:
        answers = [answer or "" for answer in self._earlier_answers()]
        plan = self.plan
        return prompts.build(plan.definition, self.case.inputs, answers, plan.sent_extras, self.step.send_documents)

    def _fail_if_unfit_to_send(self) -> None:
        """End the step without a call if its prompt must not be sent, as when a scan would go as text."""
        if self.is_over or not obstacles.could_meet_one(self.case.inputs):
            return
        if obstacle := obstacles.find(self._build_prompt(), self.step.parameters):
            self.fail_step(obstacle.cause, obstacle.detail)

    def _earlier_answers(self) -> list[str | None]:
        return [self.settled[position] for position in range(1, self.step.position)]

    def _skip_unreachable_steps(self) -> None:
        while not self.is_over and None in self._earlier_answers():
            self._finish(FinishedStep(self.place, StepStatus.SKIPPED))

    def _finish(self, step: FinishedStep) -> None:
        self.settled[step.place.step_position] = step.answer
        self.unsaved_steps.append(step)
        self._move_to_next_step()

    def _move_to_next_step(self) -> None:
        open_steps = [step for step in self.plan.steps if step.position not in self.settled]
        self.is_over = not open_steps
        self.step = open_steps[0] if open_steps else self.plan.steps[-1]
        self.place = StepPlace(self.case.position, self.number, self.step.position)
        self.attempts = 0
        self._tool_loop = None
        self._reuse_key = None
