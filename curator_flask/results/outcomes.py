"""Reads a job's stored results in the shapes that `scoring` works on, one model at a time."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from curator_flask.db.step_conditions import BREAKS_A_GATE, BREAKS_THE_CHAIN, FINAL_GRADE, GRADER_DEFECT
from curator_flask.db.tables import (
    Call,
    CaseTag,
    Job,
    JobCase,
    Mark,
    Outcome,
    Purpose,
    ReferenceAnswer,
    StepResult,
    StepStatus,
)
from curator_flask.names import fold
from curator_flask.providers.types import ErrorKind
from curator_flask.results import job_counts
from curator_flask.scoring.grids import Grid, Share
from curator_flask.scoring.trials import StepOutcome, Trials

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
    needing = job_counts.load_counts(session, job).needing_a_reference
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


def trials_by_case(
    session: Session, job: Job, lane_id: int, steps: Collection[int], cases: Collection[int]
) -> Iterator[tuple[int, Trials]]:
    """Yield each of these cases in order, with its trials by number. A case that the lane has not reached has none."""
    gated = {step.position for step in job.version.steps if job.graders[step.key].has_gates}
    retried = _seconds_of_retried_calls(session, lane_id)
    place = (StepResult.case_position, StepResult.trial, StepResult.step_position)
    grade = (FINAL_GRADE, StepResult.marked, StepResult.checks_passed, StepResult.checks, StepResult.broken_gates)
    rows = session.connection().execute(
        select(
            *place,
            *grade,
            StepResult.status == StepStatus.ANSWERED,
            BREAKS_THE_CHAIN,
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
    left = deque(sorted(cases))
    for position, its_rows in groupby(chain.from_iterable(rows.partitions()), itemgetter(0)):
        while left and left[0] < position:
            yield left.popleft(), {}
        if left and left[0] == position:
            by_trial = groupby(its_rows, itemgetter(1))
            yield left.popleft(), {number: [_step(row, gated, retried) for row in made] for number, made in by_trial}
    yield from ((position, {}) for position in left)


def find_steps_with_broken_gates(session: Session, job: Job) -> dict[int, set[int]]:
    """Return the positions of the steps at which any model broke a hard gate, by case position."""
    steps_by_case = defaultdict(set)
    if job.has_gates:
        places = select(StepResult.case_position, StepResult.step_position).distinct()
        for case, step in session.execute(places.where(StepResult.lane_id.in_(job.lane_ids), BREAKS_A_GATE)):
            steps_by_case[case].add(step)
    return dict(steps_by_case)


def load_grid(session: Session, job: Job, lane_id: int) -> Grid:
    place, share = (StepResult.case_position, StepResult.step_position), cache(Share)
    counts = select(*place, func.count().filter(FINAL_GRADE.is_(True)), func.count(FINAL_GRADE))
    rows = [[share()] * len(job.graders) for _ in range(job.case_count)]
    found = session.connection().execute(counts.filter_by(lane_id=lane_id).group_by(*place))
    for case, step, correct, graded in chain.from_iterable(found.partitions(ROWS_AT_ONCE)):
        rows[case - 1][step - 1] = share(correct, graded)
    return rows


def _seconds_of_retried_calls(session: Session, lane_id: int) -> dict[tuple[int, int, int], float]:
    """Add up, by case, trial and step, the time of the calls that were tried again.

    A caller waits for those too, and for as long as their provider asked before the next attempt.
    """
    place = (Call.case_position, Call.trial, Call.step_position)
    failed = (Call.lane_id == lane_id, Call.purpose == Purpose.ANSWER, Call.outcome != Outcome.ANSWERED)
    was_retried = ~exists().where(StepResult.call_id == Call.id)
    waited = func.coalesce(Call.duration_s, 0) + func.coalesce(Call.wait_asked_s, 0)
    rows = session.execute(select(*place, func.sum(waited)).where(*failed, was_retried).group_by(*place))
    return {(position, trial, step): seconds for position, trial, step, seconds in rows if seconds}


def _step(row: Any, gated: Collection[int], retried: Mapping[tuple[int, int, int], float]) -> StepOutcome:
    position, trial, step, verdict, marked, checks_passed, checks, gates, *rest = row
    has_answer, breaks_the_chain, error, seconds, earlier_s, label = rest
    checks = checks or 1
    if marked is not None or checks_passed is None:
        checks_passed = checks if verdict else 0
    if seconds is not None and (has_answer or error == ErrorKind.TIMED_OUT):
        seconds += (earlier_s or 0) + retried.get((position, trial, step), 0)
    else:
        seconds = None
    # A step that called tools and then met an error has acted, and has not been checked.
    if label == GRADER_DEFECT or (gates is None and not (step in gated and (has_answer or earlier_s is not None))):
        gates = ()
    return StepOutcome(step, verdict, checks_passed, checks, has_answer and not breaks_the_chain, seconds, gates)
