"""Loads a lane's frozen job as plain values, and finds the work that its stored rows leave to do.

A step is *settled* when it has an answer or a person's mark, or an error or a skip from the present round. A lane makes
only the steps that are not settled, so starting, resuming and recovering from a crash are all the same thing.
"""

from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, exists, func, select, true
from sqlalchemy.orm import Session

from curator_flask.connections import connections, price_updates
from curator_flask.db.database import Now
from curator_flask.db.records.graders import GraderChoice
from curator_flask.db.records.turns import ToolTurn
from curator_flask.db.step_conditions import is_settled
from curator_flask.db.tables import (
    Call,
    CaseRevision,
    Job,
    JobCase,
    Lane,
    LaneStep,
    Purpose,
    ReferenceAnswer,
    StepResult,
    StepStatus,
)
from curator_flask.documents import store
from curator_flask.documents.store import LoadedInputs
from curator_flask.grading import judges, step_contexts
from curator_flask.grading.judges import CallTarget
from curator_flask.grading.submissions import StepPlace
from curator_flask.interpreters import wordings
from curator_flask.interpreters.definitions import Definition
from curator_flask.lanes import judge_waits, moved_servers, recorded
from curator_flask.lanes.recorded import CaseAnswers, CaseIdentity, PlannedRecording
from curator_flask.providers.prices import Price
from curator_flask.providers.types import Endpoint, ErrorKind
from curator_flask.scoring.looks import Size
from graders.support.step_context import StepContext

# How many cases or answers a lane reads at a time. Each may hold a whole document.
ROWS_AT_ONCE = 16
# Recorded answers need no call, so a lane takes many of their trials at once.
RECORDED_TRIALS_AT_ONCE = 32

# A trial's settled steps by position: the answer, or None for an error or a skip.
Settled = dict[int, str | None]

# A lane runs these every few cases, so they are built once.
_IS_SETTLED = (StepResult.lane_id == bindparam("lane"), is_settled(bindparam("round")))
_SETTLED_COUNT = select(func.count()).where(*_IS_SETTLED, StepResult.case_position == JobCase.position)
_OPEN_CASES = (
    select(JobCase.position, JobCase.graded_revision_id, CaseRevision.inputs, CaseRevision.extras)
    .add_columns(CaseRevision.label, CaseRevision.inputs_digest)
    .join(CaseRevision, CaseRevision.id == JobCase.run_revision_id)
    .where(JobCase.job_id == bindparam("job"), JobCase.position > bindparam("after"))
    .where(_SETTLED_COUNT.correlate(JobCase).scalar_subquery() < bindparam("planned"))
    .order_by(JobCase.position)
    .limit(ROWS_AT_ONCE)
)
_REFERENCES = select(ReferenceAnswer.revision_id, ReferenceAnswer.step_key, ReferenceAnswer.text).where(
    ReferenceAnswer.revision_id.in_(bindparam("revisions"))
)
_SETTLED = select(StepResult.case_position, StepResult.trial, StepResult.step_position, StepResult.answer).where(
    *_IS_SETTLED, StepResult.case_position.in_(bindparam("positions"))
)


@dataclass(frozen=True)
class PlannedStep(CallTarget):
    """One step of a lane: the model that answers it, and how its answers are graded."""

    position: int
    key: str
    grader: GraderChoice
    context: StepContext
    # Its grader needs neither the case nor a judge. Any other takes saved answers from the database at its own pace.
    has_quick_grader: bool
    judge: CallTarget | None


@dataclass(frozen=True)
class Plan:
    """All that a lane's process needs to know when it starts."""

    lane_id: int
    job_id: int
    job_identity: str  # Unlike its id, no job of another installation has it.
    round: int
    definition: Definition
    steps: list[PlannedStep]
    sent_extras: list[str]
    repeats: int
    concurrency: int
    job_size: Size  # Once the job has been extended beyond this, the plan is out of date.
    case_limit: int | None  # As the lane starts. Screening moves it.
    sibling_ids: list[int]  # The job's other lanes that run the same model.
    reuse_days: int | None  # None when it takes no answer from other jobs.
    # What is left of a wait that began before this process did, as for a rate limit.
    wait_s: float
    has_answers: bool
    # As the lane starts: the answers that wait for a judge, by step position, and each judge's wait, by its identity.
    awaiting_judge: dict[int, int]
    judge_waits_s: dict[str, float]
    recording: PlannedRecording | None  # Set if it calls no model.

    @property
    def has_judge(self) -> bool:
        return any(step.judge for step in self.steps)

    @property
    def may_reuse(self) -> bool:
        return bool(self.sibling_ids) or self.reuse_days is not None

    def step_at(self, place: StepPlace) -> PlannedStep:
        return self.steps[place.step_position - 1]


@dataclass(frozen=True)
class OpenCase:
    """A case that has a step still to make, with what is already stored for it."""

    position: int
    inputs: LoadedInputs  # A document has its text here, and not its bytes.
    references: dict[str, str]  # By step key.
    trials: dict[int, Settled]  # By trial number.
    # The tool turns that are already paid for, by place and then by the hash of the request.
    turns: dict[StepPlace, dict[str, ToolTurn]]
    recorded: CaseAnswers | None  # In a lane of recorded answers.


def load(session: Session, lane_id: int) -> Plan:
    """Read a lane's plan. Raises InputError when a step's connection or key cannot be had, or its server has moved."""
    lane = session.get_one(Lane, lane_id)
    job = session.get_one(Job, lane.job_id)
    if move := moved_servers.find_move(session, job, lane):
        raise move
    price_updates.apply(session)
    recording_id = lane.steps[0].recording_id
    return Plan(
        lane_id=lane_id,
        job_id=job.id,
        job_identity=f"{job.launch_token} {job.created_at.isoformat()}",
        round=lane.round,
        definition=wordings.load_lane_definition(job, lane),
        steps=[
            _plan_step(
                session, job, step.key, frozen, connections.load_step_endpoint(session, frozen), lane.concurrency
            )
            for step, frozen in zip(job.version.steps, lane.steps, strict=True)
        ],
        sent_extras=job.sent_extras,
        repeats=job.size_of(lane).repeats,
        concurrency=RECORDED_TRIALS_AT_ONCE if recording_id else lane.concurrency,
        job_size=job.size,
        case_limit=lane.case_limit,
        sibling_ids=[other.id for other in job.lanes if other is not lane and other.model_name == lane.model_name],
        reuse_days=job.reuse_days,
        wait_s=max(0.0, (lane.waiting_until or 0) - session.execute(select(Now())).scalar_one()),
        has_answers=has_answers(session.connection(), lane_id),
        awaiting_judge=_count_awaiting_judge(session, job, lane_id),
        judge_waits_s=judge_waits.load_remaining(session.connection(), job.id),
        recording=recorded.plan_recording(session, job, recording_id) if recording_id else None,
    )


def has_answers(connection: Connection, lane_id: int) -> bool:
    answered = exists().where(StepResult.lane_id == lane_id, StepResult.status == StepStatus.ANSWERED)
    return bool(connection.scalar(select(answered)))


def load_open_cases(connection: Connection, plan: Plan, after: int) -> list[OpenCase]:
    """Return the next few cases after this position that have an unsettled step, in order."""
    steps_per_case = len(plan.steps) * plan.repeats
    values = {"job": plan.job_id, "lane": plan.lane_id, "round": plan.round, "after": after, "planned": steps_per_case}
    rows = connection.execute(_OPEN_CASES, values).all()

    references: defaultdict[int, dict[str, str]] = defaultdict(dict)
    revision_ids = [row.graded_revision_id for row in rows]
    for revision_id, step_key, text in connection.execute(_REFERENCES, {"revisions": revision_ids}).all():
        references[revision_id][step_key] = text
    positions = [row.position for row in rows]
    settled = load_settled_steps(connection, plan, positions)
    turns = load_saved_turns(connection, plan, positions)
    identities = {row.position: CaseIdentity(row.label, row.inputs_digest) for row in rows}
    answers = recorded.load_answers(connection, plan.recording, identities, plan.repeats) if plan.recording else {}
    return [
        OpenCase(
            position=row.position,
            inputs=store.load_inputs(connection, plan.definition.named_inputs(row.inputs, row.extras)),
            references=references[row.graded_revision_id],
            trials=settled[row.position],
            turns=turns,
            recorded=answers.get(row.position),
        )
        for row in rows
    ]


def load_settled_steps(connection: Connection, plan: Plan, positions: list[int]) -> dict[int, dict[int, Settled]]:
    """Return the settled steps of the cases at these positions, by case position and then by trial number."""
    settled: dict[int, dict[int, Settled]] = {}
    for position in positions:
        settled[position] = {trial: {} for trial in range(1, plan.repeats + 1)}
    values = {"lane": plan.lane_id, "round": plan.round, "positions": positions}
    for position, trial, step_position, answer in connection.execute(_SETTLED, values).all():
        settled[position].setdefault(trial, {})[step_position] = answer
    return settled


def _count_awaiting_judge(session: Session, job: Job, lane_id: int) -> dict[int, int]:
    waiting = select(StepResult.step_position, func.count()).where(
        StepResult.lane_id == lane_id,
        StepResult.awaiting_grade == true(),
        StepResult.step_position.in_(judges.judged_positions(job)),
    )
    return dict(session.execute(waiting.group_by(StepResult.step_position)).all())


def load_saved_turns(connection: Connection, plan: Plan, positions: list[int]) -> dict[StepPlace, dict[str, ToolTurn]]:
    """Return these cases' saved tool turns and parts, so that a step that was cut short need not buy them again."""
    calls = (
        select(Call.case_position, Call.trial, Call.step_position, Call.request_hash, Call.reply, Call.error)
        .filter_by(lane_id=plan.lane_id, purpose=Purpose.ANSWER)
        .where(Call.case_position.in_(positions), Call.reply.is_not(None) | (Call.error == ErrorKind.REJECTED))
        .order_by(Call.id)
    )
    turns: dict[StepPlace, dict[str, ToolTurn]] = {}
    for call in connection.execute(calls):
        place = StepPlace(call.case_position, call.trial, call.step_position)
        saved = turns.setdefault(place, {})
        if call.reply:
            saved[call.request_hash] = call.reply
        else:  # The provider no longer takes the token for the next part, so that reply must start again.
            turns[place] = {digest: turn for digest, turn in saved.items() if "continuation" not in turn}
    return turns


def _plan_step(
    session: Session, job: Job, key: str, frozen: LaneStep, endpoint: Endpoint, concurrency: int
) -> PlannedStep:
    grader = job.graders[key]
    return PlannedStep(
        position=frozen.position,
        key=key,
        endpoint=endpoint,
        model=frozen.model,
        model_id=frozen.model_id,
        parameters=frozen.parameters,
        price=Price.from_json(frozen.price) if frozen.price else None,
        timeout_s=frozen.timeout_s,
        max_attempts=frozen.max_attempts,
        concurrency=concurrency,
        grader=grader.choice,
        context=step_contexts.load_for_job(session, job, key),
        has_quick_grader=grader.is_quick,
        judge=judges.load_call_target(session, grader.judge) if grader.judge else None,
    )
