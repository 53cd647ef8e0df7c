"""A lane's frozen job as plain values, and the work that its stored rows leave to do."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache, partial

from sqlalchemy import Connection, bindparam, exists, func, select, true
from sqlalchemy.orm import Session

from curator_flask.connections import connections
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
from curator_flask.grading import judges, step_contexts
from curator_flask.grading.judges import CallTarget
from curator_flask.grading.submissions import StepPlace
from curator_flask.interpreters import versions
from curator_flask.interpreters.definitions import Definition
from curator_flask.lanes import judge_waits, moved_servers
from curator_flask.providers.prices import Price
from curator_flask.providers.types import Endpoint
from graders.support.step_context import StepContext

ROWS_AT_ONCE = 16

# A trial's settled steps by position: the answer, or None for an error or a skip.
Settled = dict[int, str | None]

# A lane runs these every few cases, so they are built once.
_IS_SETTLED = (StepResult.lane_id == bindparam("lane"), is_settled(bindparam("round")))
_SETTLED_COUNT = select(func.count()).where(*_IS_SETTLED, StepResult.case_position == JobCase.position)
_OPEN_CASES = (
    select(JobCase.position, JobCase.graded_revision_id, CaseRevision.inputs, CaseRevision.extras)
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
    position: int
    key: str
    grader: GraderChoice
    context: StepContext
    # Its grader needs the case or a judge, so it takes saved answers from the database at its own pace.
    is_graded_later: bool
    judge: CallTarget | None


@dataclass(frozen=True)
class Plan:
    lane_id: int
    job_id: int
    round: int
    definition: Definition
    steps: list[PlannedStep]
    sent_extras: list[str]
    repeats: int
    concurrency: int
    wait_s: float
    has_answers: bool
    # As the lane starts: the answers that wait for a judge, by step position, and each judge's wait, by its identity.
    awaiting_judge: dict[int, int]
    judge_waits_s: dict[str, float]

    @property
    def has_judge(self) -> bool:
        return any(step.judge for step in self.steps)

    def step_at(self, place: StepPlace) -> PlannedStep:
        return self.steps[place.step_position - 1]


@dataclass(frozen=True)
class OpenCase:
    """`references` is keyed by step key, `trials` by the trial's number, and `turns` by trial, step and request."""

    position: int
    inputs: dict[str, str]
    references: dict[str, str]
    trials: dict[int, Settled]
    turns: dict[StepPlace, dict[str, ToolTurn]]


def load(session: Session, lane_id: int) -> Plan:
    """Read a lane's plan. Raises InputError when a step's connection or key cannot be had, or its server has moved."""
    lane = session.get_one(Lane, lane_id)
    job = session.get_one(Job, lane.job_id)
    if move := moved_servers.find_move(session, job, lane):
        raise move
    pairs = zip(job.version.steps, lane.steps, strict=True)
    endpoint_of = cache(partial(connections.endpoint_of, session))  # Steps mostly share a connection.
    return Plan(
        lane_id=lane_id,
        job_id=job.id,
        round=lane.round,
        definition=versions.definition_of(job.version),
        steps=[
            _planned(session, job, step.key, frozen, endpoint_of(frozen.connection), lane.concurrency)
            for step, frozen in pairs
        ],
        sent_extras=job.sent_extras,
        repeats=job.repeats,
        concurrency=lane.concurrency,
        wait_s=max(0.0, (lane.waiting_until or 0) - session.execute(select(Now())).scalar_one()),
        has_answers=has_answers(session.connection(), lane_id),
        awaiting_judge=_count_awaiting_judge(session, job, lane_id),
        judge_waits_s=judge_waits.load_remaining(session.connection(), job.id),
    )


def has_answers(connection: Connection, lane_id: int) -> bool:
    answered = exists().where(StepResult.lane_id == lane_id, StepResult.status == StepStatus.ANSWERED)
    return bool(connection.scalar(select(answered)))


def open_cases(connection: Connection, plan: Plan, after: int) -> list[OpenCase]:
    """The next few cases that have a step unsettled, in order."""
    planned = len(plan.steps) * plan.repeats
    wanted = {"job": plan.job_id, "lane": plan.lane_id, "round": plan.round, "after": after, "planned": planned}
    rows = connection.execute(_OPEN_CASES, wanted).all()
    references: defaultdict[int, dict[str, str]] = defaultdict(dict)
    revisions = [row.graded_revision_id for row in rows]
    for revision, step_key, text in connection.execute(_REFERENCES, {"revisions": revisions}).all():
        references[revision][step_key] = text
    settled = settled_steps(connection, plan, [row.position for row in rows])
    turns = _saved_turns(connection, plan, [row.position for row in rows])
    return [
        OpenCase(position, plan.definition.named_inputs(inputs, extras), references[revision], settled[position], turns)
        for position, revision, inputs, extras in rows
    ]


def settled_steps(connection: Connection, plan: Plan, positions: list[int]) -> dict[int, dict[int, Settled]]:
    """By case position, then by trial."""
    found: dict[int, dict[int, Settled]] = {at: {n: {} for n in range(1, plan.repeats + 1)} for at in positions}
    wanted = {"lane": plan.lane_id, "round": plan.round, "positions": positions}
    for position, trial, step_position, answer in connection.execute(_SETTLED, wanted).all():
        found[position][trial][step_position] = answer
    return found


def _count_awaiting_judge(session: Session, job: Job, lane_id: int) -> dict[int, int]:
    waiting = select(StepResult.step_position, func.count()).where(
        StepResult.lane_id == lane_id,
        StepResult.awaiting_grade == true(),
        StepResult.step_position.in_(judges.judged_positions(job)),
    )
    return dict(session.execute(waiting.group_by(StepResult.step_position)).all())


def _saved_turns(connection: Connection, plan: Plan, positions: list[int]) -> dict[StepPlace, dict[str, ToolTurn]]:
    found: dict[StepPlace, dict[str, ToolTurn]] = {}
    if any(step.tools for step in plan.definition.steps):
        columns = select(Call.case_position, Call.trial, Call.step_position, Call.request_hash, Call.reply)
        these = (Call.case_position.in_(positions), Call.reply.is_not(None))
        for row in connection.execute(
            columns.filter_by(lane_id=plan.lane_id, purpose=Purpose.ANSWER).where(*these).order_by(Call.id)
        ):
            found.setdefault(StepPlace(*row[:3]), {})[row.request_hash] = row.reply
    return found


def _planned(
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
        is_graded_later=not grader.grades_at_once,
        judge=judges.call_target(session, grader.judge) if grader.judge else None,
    )
