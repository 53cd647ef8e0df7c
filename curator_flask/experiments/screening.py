"""Takes the looks of a screened job.

A lane under screening runs no further than its `case_limit`. Once every such lane has finished the cases of the next
look, they are compared on just those. The ones that clearly cannot win keep their limit, and complete there. The others
get a higher one. The last look lifts the limits, and brings back any lane whose drop no longer holds.

A lane that is paused or has ended holds nobody up. When it goes on, the others wait while it catches up.
"""

import math
from dataclasses import dataclass

from sqlalchemy import exists, func, select, true
from sqlalchemy.orm import Session

from curator_flask.db.tables import Job, Lane, StepResult
from curator_flask.jobs.controls import REQUEUED
from curator_flask.results import drops, model_result, rule_findings
from curator_flask.results.scorecards import JobReader, Slice
from curator_flask.scoring import screening
from curator_flask.scoring.looks import Size
from curator_flask.scoring.screening import Reason
from curator_flask.scoring.states import ACTIVE, CUT_SHORT, LaneState


@dataclass(frozen=True)
class Look:
    """What one look decided. Lanes go by id."""

    cases: int
    is_last: bool
    screened_before: dict[int, int | None]  # The `screened_cases` of each lane that took part, as the look found it.
    dropped: dict[int, Reason]
    brought_back: list[int]


def list_lanes_in_the_race(job: Job) -> list[Lane]:
    return [lane for lane in job.lanes if _is_being_screened(lane) and lane.state in ACTIVE]


def take_look(session: Session, job: Job) -> Look | None:
    """Work out the next look, and store nothing. Return None if some lane has yet to finish its cases."""
    lanes = list_lanes_in_the_race(job)
    if not lanes:
        return None
    cases = min(screening.next_look(min(lane.screened_cases or 0 for lane in lanes)), job.case_count)
    if not all(_has_finished(session, job, lane, cases) for lane in lanes):
        return None
    is_last = cases == job.case_count
    dropped = {} if is_last else _find_hopeless(session, job, lanes, cases)
    ends_the_race = is_last or len(dropped) == len(lanes)
    return Look(
        cases=cases,
        is_last=is_last,
        screened_before={lane.id: lane.screened_cases for lane in lanes},
        dropped=dropped,
        brought_back=_find_wrongly_dropped(session, job) if ends_the_race else [],
    )


def record(session: Session, job: Job, look: Look) -> None:
    """Act on a look, unless another screener has done so first."""
    lanes = [lane for lane in job.lanes if lane.id in look.screened_before and _is_being_screened(lane)]
    if {lane.id: lane.screened_cases for lane in lanes} != look.screened_before:
        return
    for lane in lanes:
        lane.screened_cases = max(lane.screened_cases or 0, look.cases)
        if reason := look.dropped.get(lane.id):
            lane.dropped = drops.to_record(reason, job, look.cases)
        else:
            lane.case_limit = None if look.is_last else _raise_limit(job, lane, look.cases)
    for lane in job.lanes:
        if lane.id in look.brought_back and lane.dropped:
            _bring_back(job, lane)
    if look.dropped or look.brought_back:
        job.changes += 1


def give_up(job: Job) -> None:
    """Let every lane that is under screening run to the end."""
    for lane in filter(_is_being_screened, job.lanes):
        lane.case_limit = None


def _is_being_screened(lane: Lane) -> bool:
    return lane.case_limit is not None and lane.dropped is None


def _has_finished(session: Session, job: Job, lane: Lane, cases: int) -> bool:
    """Return whether a lane has a result for every step of the first so many cases, and no grade to wait for."""
    repeats = job.sizes[0].repeats
    screened = min(lane.screened_cases or 0, cases)
    is_in_the_look = (StepResult.lane_id == lane.id, StepResult.case_position <= cases, StepResult.trial <= repeats)
    new_steps = session.scalar(select(func.count()).where(*is_in_the_look, StepResult.case_position > screened))
    if new_steps != (cases - screened) * repeats * len(job.graders):
        return False
    return not session.scalar(select(exists().where(*is_in_the_look, StepResult.awaiting_grade == true())))


def _find_hopeless(session: Session, job: Job, lanes: list[Lane], cases: int) -> dict[int, Reason]:
    """Return the lanes to drop at the look that compares this many cases."""
    at_risk = [
        lane.id
        for lane in lanes
        if (lane.screened_cases or 0) < cases and screening.is_worth_dropping(lane.case_limit or 0, job.case_count)
    ]
    terms = drops.load_terms(session, job)
    if not at_risk or (len(lanes) < 2 and not terms.rule):
        return {}
    # Only a lane that is still in the race can beat another, since the last look then tests that again.
    racing_ids = [lane.id for lane in lanes]
    models = model_result.build_model_results(session, job, is_pending=False)
    models = [model for model in models if model.id in racing_ids]
    reader = JobReader(session, job, models, Size(cases, terms.repeats))
    measurements = reader.measure(Slice())
    findings = rule_findings.check_conditions(session, reader, measurements, models)
    contenders = drops.build_contenders(session, reader, terms, measurements, findings)
    return screening.look(list(contenders.values()), at_risk, terms, cases)


def _find_wrongly_dropped(session: Session, job: Job) -> list[int]:
    """Return the lanes whose drop does not hold against the finished ones. While one is paused, that must wait."""
    dropped_ids = [lane.id for lane in job.lanes if lane.dropped and lane.state not in CUT_SHORT]
    if not dropped_ids or any(lane.state == LaneState.PAUSED and not lane.dropped for lane in job.lanes):
        return []
    models = model_result.build_model_results(session, job, is_pending=False)
    reader = JobReader(session, job, models, Size(job.case_count, job.sizes[0].repeats))
    measurements = reader.measure(Slice())
    findings = rule_findings.check_conditions(session, reader, measurements, models)
    upheld = drops.review(session, reader, models, measurements, findings)
    return [lane_id for lane_id in dropped_ids if lane_id not in upheld]


def _raise_limit(job: Job, lane: Lane, screened_cases: int) -> int:
    return max(lane.case_limit or 0, screening.case_limit(screened_cases, math.ceil(lane.concurrency / job.repeats)))


def _bring_back(job: Job, lane: Lane) -> None:
    """Put a dropped lane under screening again, from where it was."""
    lane.dropped = None
    lane.case_limit = _raise_limit(job, lane, lane.screened_cases or 0)
    if lane.state == LaneState.COMPLETED:
        for column, value in REQUEUED.items():
            setattr(lane, column, value)
