"""Grows a job to more cases or more repeats. Only what is new is bought."""

import math
import random
from dataclasses import dataclass, replace

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from curator_flask.config import settings
from curator_flask.db.records.jobs import Extension
from curator_flask.db.tables import Batch, Case, CaseRevision, Job, JobCase, Monitor
from curator_flask.db.tables.base import utc_now
from curator_flask.db.tables.batches import IS_PRESENT_REVISION
from curator_flask.errors import FieldError, InputError
from curator_flask.grading import grader_versions
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _
from curator_flask.jobs import controls, launch
from curator_flask.jobs.planning.case_selection import Selection
from curator_flask.jobs.planning.lane_preview import Purchase
from curator_flask.results.costs import further_trials
from curator_flask.results.job_result import JobResult
from curator_flask.review import changed_questions
from curator_flask.scoring import looks, power
from curator_flask.scoring.comparisons import Comparison
from curator_flask.scoring.looks import Size
from curator_flask.scoring.ranking import UNSETTLED
from curator_flask.scoring.states import CUT_SHORT

# How many repeats are offered on top, when the batch has no more cases.
FURTHER_REPEATS = 2


@dataclass(frozen=True)
class Offer:
    """An extension that could settle an unclear lead."""

    size: Size
    price: Purchase
    # How many cases in all would show the gap four times in five, after this further look. None with no leader.
    cases_needed: int | None


def extend(session: Session, job: Job, size: Size) -> bool:
    """Grow the job to this size in all, and queue its lanes. Return False if it has that size already."""
    if size == job.size:
        return False
    new_case_ids = choose_new_cases(session, job, size)
    batch = session.get_one(Batch, job.batch_id)
    launch.add_cases(session, job, launch.draft_cases(session, batch, new_case_ids), job.case_count + 1)
    now = utc_now().isoformat(timespec="seconds")
    job.extensions = [*job.extensions, Extension(at=now, cases_before=job.case_count, repeats_before=job.repeats)]
    if new_case_ids:
        present = _select_whole(job).freeze(batch.tally)
        available = max(present.available_cases, size.cases)
        job.selection = replace(
            present, sample=size.cases if size.cases < available else None, available_cases=available
        )
    job.case_count, job.repeats = size
    job.changes += 1
    if job.selection.holdout:
        batch.holdout_runs += 1
    session.flush()
    controls.requeue_completed(session, job)
    return True


def choose_new_cases(session: Session, job: Job, size: Size) -> list[int]:
    """Return the ids of the cases that would bring the job to this size. Refuse a size that it cannot take."""
    if _is_a_baseline(session, job):
        raise InputError(
            _("This job is a monitor's baseline, so it cannot change. Run the job again, and extend the new one.")
        )
    if size.cases < job.case_count:
        message = _(
            "The job has %(count)s cases already. Enter at least that many.", count=figures.count(job.case_count)
        )
        raise FieldError("cases", message)
    if size.repeats < job.repeats:
        raise FieldError(
            "repeats", _("The job has %(count)s repeats already. Enter at least that many.", count=job.repeats)
        )
    launch.check_repeats(size.repeats)
    launch.check_size(math.prod(size) * len(job.graders), len(job.lanes))
    grader_versions.check_current(job)
    if all(lane.dropped or lane.state in CUT_SHORT for lane in job.lanes):
        raise InputError(
            _(
                "Every model of this job was dropped or stopped before the end, so none would run. Press Retry on one "
                "of them first."
            )
        )
    further_ids = list_further_cases(session, job)
    if size.cases > (most := job.case_count + len(further_ids)):
        message = _("The batch has only %(count)s cases that this job could run.", count=figures.count(most))
        raise FieldError("cases", message)
    return further_ids[: size.cases - job.case_count]


def list_further_cases(session: Session, job: Job) -> list[int]:
    """Return, in a seeded random order, the ids of the batch's cases that the job could take and has not.

    They have the job's tags, and are on its side of the holdout. If the batch now asks another question, a case that
    was saved since may hold the answer to that one, and is left out.
    """
    batch = session.get_one(Batch, job.batch_id)
    try:
        case_ids = _select_whole(job).case_ids(session, batch)
    except InputError:  # None is left with those tags, or on that side.
        return []
    left_out = set(session.scalars(select(JobCase.case_id).filter_by(job_id=job.id)))
    if changed_questions.changed_steps(session, job):
        saved_since = (Case.batch_id == batch.id, IS_PRESENT_REVISION, CaseRevision.created_at > job.created_at)
        left_out.update(session.scalars(select(Case.id).where(*saved_since)))
    random.Random(launch.SHUFFLE_SEED).shuffle(case_ids)
    return [case_id for case_id in case_ids if case_id not in left_out]


def price(result: JobResult, size: Size) -> Purchase:
    """Return about what growing the job to this size would take, at the rates seen in it."""
    going_on = [model for model in result.models if not model.is_dropped and model.state not in CUT_SHORT]
    called = [model for model in going_on if not model.is_recorded]
    return further_trials.price_trials(result, called, math.prod(size) - result.case_count * result.repeats)


def find_offer(session: Session, job: Job, result: JobResult) -> Offer | None:
    """Return the extension that would best settle the winner's closest lead, or None if none is called for."""
    test = _find_closest_lead(result)
    if test is None or not can_grow(session, job, result):
        return None
    needed = count_cases_needed(result)
    most_trials = _count_most_trials(result)
    most_cases = min(count_available_cases(session, job), most_trials // job.repeats)
    size = Size(min(needed or 2 * job.case_count, most_cases), job.repeats)
    if size == job.size:
        size = Size(
            job.case_count, min(job.repeats + FURTHER_REPEATS, settings().max_repeats, most_trials // size.cases)
        )
    return Offer(size, price(result, size), needed) if math.prod(size) > math.prod(job.size) else None


def can_grow(session: Session, job: Job, result: JobResult) -> bool:
    """Return whether an extension may be suggested for this job, if its batch has the cases."""
    return _can_take_more_trials(result) and not _is_a_baseline(session, job)


def _can_take_more_trials(result: JobResult) -> bool:
    if result.state in UNSETTLED or result.has_outdated_grader:
        return False
    return not any(model.is_recorded for model in result.models)  # More trials would find no more recorded answers.


def _count_most_trials(result: JobResult) -> int:
    """Count the trials that each model may have under the server's limit on a job's steps."""
    return settings().max_planned_steps // (len(result.step_names) * len(result.models))


def count_available_cases(session: Session, job: Job) -> int:
    """Count the job's cases, together with those that it could take from its batch as that is now."""
    return job.case_count + len(list_further_cases(session, job))


def count_cases_needed(result: JobResult) -> int | None:
    """Return how many cases in all would settle the winner's closest lead after one more extension, if it is real."""
    test = _find_closest_lead(result)
    unclear_pairs = result.evidence.whole.unclear_pair_count
    needed = test and power.cases_to_settle(test, unclear_pairs * looks.penalty(len(result.extensions) + 1))
    # The test counts the copies of a case once.
    return power.round_up(math.ceil(needed * result.case_count / test.cases)) if test and needed else None


def find_settling_case_count(result: JobResult) -> int | None:
    """Return `count_cases_needed` if a job like this one could be extended that far, within the server's limits."""
    needed = count_cases_needed(result) if _can_take_more_trials(result) else None
    most_cases = min(settings().max_cases, _count_most_trials(result) // result.repeats)
    return needed if needed and needed <= most_cases else None


def _find_closest_lead(result: JobResult) -> Comparison | None:
    """Return the winner's test against the first rival that it is not clearly apart from, unless Retry is the cure."""
    tests = result.evidence.whole.against(result.named.id).values() if result.named else ()
    test = next((test for test in tests if not test.lead), None)
    return None if test is None or test.rests_on_missing_steps else test


def _select_whole(job: Job) -> Selection:
    """Return the job's choice of cases, without its sample."""
    return Selection(tuple(job.selection.tags), holdout=job.selection.holdout)


def _is_a_baseline(session: Session, job: Job) -> bool:
    return bool(session.scalar(select(exists().where(Monitor.baseline_id == job.id))))
