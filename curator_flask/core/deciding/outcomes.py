"""Reads a job's stored results in the shapes that `scoring` works on, one model at a time."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from curator_flask.core import counting
from curator_flask.core.names import fold
from curator_flask.core.tables import (
    Call,
    CaseTag,
    Job,
    JobCase,
    Mark,
    Purpose,
    ReferenceAnswer,
    StepResult,
    StepStatus,
)
from curator_flask.core.verdicts import FINAL_VERDICT, GRADER_DEFECT
from curator_flask.providers.contract import Trouble
from curator_flask.scoring.grids import Grid, Share
from curator_flask.scoring.trials import CaseOutcome, StepOutcome

ROWS_AT_ONCE = 2000


def tagged(session: Session, job: Job) -> dict[str, list[int]]:
    """Each tag's case positions, commonest tag first. Spellings that differ in case or accents are one tag."""
    rows = select(CaseTag.tag, JobCase.position).where(CaseTag.revision_id == JobCase.graded_revision_id)
    names: dict[str, str] = {}
    found = defaultdict(set)
    for tag, position in session.execute(rows.where(JobCase.job_id == job.id).order_by(JobCase.position)):
        found[names.setdefault(fold(tag), tag)].add(position)
    return {tag: sorted(found[tag]) for tag in sorted(found, key=lambda tag: (-len(found[tag]), fold(tag)))}


def gradable(session: Session, job: Job, steps: Collection[int], cases: Sequence[int]) -> dict[int, set[int]]:
    """For each of these cases, those of these steps that have a reference or need none."""
    positions = {step.key: step.position for step in job.version.steps if step.position in steps}
    needing = counting.of_job(session, job).needing_a_reference
    free = {position for key, position in positions.items() if key not in needing}
    found = {case: set(free) for case in cases}
    references = select(JobCase.position, ReferenceAnswer.step_key).where(
        JobCase.job_id == job.id,
        ReferenceAnswer.revision_id == JobCase.graded_revision_id,
        ReferenceAnswer.step_key.in_(positions),
    )
    for case, key in session.execute(references):
        if case in found:
            found[case].add(positions[key])
    return found


def of_lane(
    session: Session, job: Job, lane_id: int, steps: Collection[int], cases: dict[int, set[int]]
) -> Iterator[CaseOutcome]:
    """`cases` comes from `gradable`. One that the lane has not reached has no trials."""
    gated = {step.position for step in job.version.steps if job.graders[step.key]["has_gates"]}
    place = (StepResult.case_position, StepResult.trial, StepResult.step_position)
    grade = (FINAL_VERDICT, StepResult.marked, StepResult.checks_passed, StepResult.checks, StepResult.broken_gates)
    rows = session.connection().execute(
        select(
            *place,
            *grade,
            StepResult.status == StepStatus.ANSWERED,
            StepResult.error,
            Call.duration_s,
            StepResult.earlier_s,
            Mark.failure_label,
        )
        .outerjoin(Call, Call.id == StepResult.call_id)
        .outerjoin(Mark, Mark.id == StepResult.mark_id)
        .where(StepResult.lane_id == lane_id, StepResult.step_position.in_(steps))
        .order_by(*place)
        .execution_options(yield_per=ROWS_AT_ONCE)
    )
    left = dict(cases)
    for case, its_rows in groupby(chain.from_iterable(rows.partitions()), itemgetter(0)):
        if case in left:
            trials = {number: [_step(row, gated) for row in made] for number, made in groupby(its_rows, itemgetter(1))}
            yield CaseOutcome(left.pop(case), trials)
    yield from (CaseOutcome(its_steps, {}) for its_steps in left.values())


def grid(session: Session, job: Job, lane_id: int) -> Grid:
    place, share = (StepResult.case_position, StepResult.step_position), cache(Share)
    counts = select(*place, func.count().filter(FINAL_VERDICT.is_(True)), func.count(FINAL_VERDICT))
    rows = [[share()] * len(job.graders) for _ in range(job.case_count)]
    found = session.connection().execute(counts.filter_by(lane_id=lane_id).group_by(*place))
    for case, step, correct, graded in chain.from_iterable(found.partitions(ROWS_AT_ONCE)):
        rows[case - 1][step - 1] = share(correct, graded)
    return rows


def cost_nano(session: Session, lane_id: int, steps: Collection[int], cases: Collection[int]) -> int:
    """Of the calls whose cost is known."""
    sums = select(Call.case_position, func.sum(Call.cost_nano)).filter_by(lane_id=lane_id, purpose=Purpose.ANSWER)
    rows = session.execute(sums.where(Call.step_position.in_(steps)).group_by(Call.case_position))
    return sum(int(cost or 0) for case, cost in rows if case in cases)


def answer_costs(session: Session, job: Job, lane_id: int) -> list[float | None]:
    """For each step, the nano-dollars spent for each answer. Errors and skips then make no model look cheap."""
    spent = select(Call.step_position, func.sum(Call.cost_nano)).filter_by(lane_id=lane_id, purpose=Purpose.ANSWER)
    made = select(StepResult.step_position, func.count()).filter_by(lane_id=lane_id, status=StepStatus.ANSWERED)
    costs = dict(session.execute(spent.group_by(Call.step_position)).all())
    answers = dict(session.execute(made.group_by(StepResult.step_position)).all())
    return [int(costs[at] or 0) / answers[at] if at in answers else None for at in range(1, len(job.graders) + 1)]


def _step(row: Any, gated: Collection[int]) -> StepOutcome:
    _, _, step, verdict, marked, checks_passed, checks, gates, is_answered, error, seconds, earlier_s, label = row
    checks = checks or 1
    if marked is not None or checks_passed is None:
        checks_passed = checks if verdict else 0
    if seconds is not None and earlier_s:
        seconds += earlier_s
    # A step that called tools and then met an error has acted, and has not been checked.
    if label == GRADER_DEFECT or (gates is None and not (step in gated and (is_answered or earlier_s is not None))):
        gates = ()
    is_timed = is_answered or error == Trouble.TIMED_OUT
    return StepOutcome(step, verdict, checks_passed, checks, is_answered, seconds if is_timed else None, gates)
