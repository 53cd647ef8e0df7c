"""What a holdout job's result says beyond its figures: how fresh its cases were, and what to compare it with."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from curator_flask.batches import copies
from curator_flask.db.tables import Batch, CaseRevision, Job, JobCase, Lane, StepResult
from curator_flask.i18n import figures, lane_names
from curator_flask.i18n.translate import _, ngettext
from curator_flask.interpreters import wordings
from curator_flask.jobs import job_states
from curator_flask.results import job_counts
from curator_flask.scoring.grids import Share


@dataclass(frozen=True)
class OtherJob:
    """A job that ran the same instructions on other cases, with its right answers by model."""

    id: int
    shares: dict[str, Share]


@dataclass(frozen=True)
class HoldoutResult:
    """What is known of a holdout job's cases from the jobs before it."""

    seen_cases: int  # The job's cases whose inputs an earlier job ran outside the holdout.
    outside: OtherJob | None  # The job outside the holdout to compare it with.

    def notices(self) -> Iterator[str]:
        if self.seen_cases:
            yield ngettext(
                "%(num)s of these holdout cases was seen before: an earlier job ran it outside the holdout. "
                "It is not a fresh test.",
                "%(num)s of these holdout cases were seen before: an earlier job ran them outside the holdout. "
                "They are not a fresh test.",
                self.seen_cases,
            )
        if self.outside:
            accuracies = "; ".join(
                f"{name} {figures.percent_with_counts(*share)}" for name, share in self.outside.shares.items()
            )
            yield _(
                "Outside the holdout, job %(id)s ran the same instructions: %(each)s.",
                id=self.outside.id,
                each=accuracies,
            )


def load_holdout_result(session: Session, job: Job) -> HoldoutResult | None:
    """Look up what earlier jobs say about this job's holdout cases. Return None if it did not run the holdout."""
    if not job.selection.holdout:
        return None
    earlier = _list_earlier_jobs(session, job)
    sent_names = wordings.sent_extra_names(job)
    in_job = (JobCase.job_id == job.id, CaseRevision.id == JobCase.run_revision_id)
    case_keys = copies.load_keys(session, select(JobCase.position).where(*in_job), sent_names).values()
    holdout_keys = set(case_keys)
    # Only a revision with the inputs of one of this job's cases, in any batch, can be a copy.
    has_same_inputs = CaseRevision.inputs_digest.in_(select(CaseRevision.inputs_digest).where(*in_job).correlate(None))
    revision_keys = copies.load_keys(session, select(CaseRevision.id).where(has_same_inputs), sent_names)
    runs = select(JobCase.job_id, JobCase.run_revision_id).where(
        JobCase.job_id.in_([old.id for old in earlier]), CaseRevision.id == JobCase.run_revision_id, has_same_inputs
    )
    seen_keys = set()
    overlapping_ids = set()
    for job_id, revision_id in session.execute(runs):
        if revision_keys[revision_id] in holdout_keys:
            seen_keys.add(revision_keys[revision_id])
            overlapping_ids.add(job_id)
    seen_count = len([key for key in case_keys if key in seen_keys])
    return HoldoutResult(seen_cases=seen_count, outside=_find_job_to_compare(session, job, earlier, overlapping_ids))


def _list_earlier_jobs(session: Session, job: Job) -> list[Job]:
    """Return the interpreter's earlier jobs outside the holdout that have answers, newest first."""
    has_answers = exists().where(Lane.job_id == Job.id, StepResult.lane_id == Lane.id, StepResult.answer.is_not(None))
    batch_ids = select(Batch.id).filter_by(interpreter_id=job.version.interpreter_id)
    jobs = select(Job).where(Job.batch_id.in_(batch_ids), Job.id < job.id, has_answers).order_by(Job.id.desc())
    return [earlier_job for earlier_job in session.scalars(jobs) if not earlier_job.selection.holdout]


def _find_job_to_compare(session: Session, job: Job, earlier: list[Job], overlapping_ids: set[int]) -> OtherJob | None:
    """Return the last job of the same batch and instructions that ran none of this job's cases."""
    wordings_by_name = {lane.name: wordings.of_lane(lane) for lane in job.lanes}
    for candidate in earlier:
        is_alike = candidate.batch_id == job.batch_id and candidate.version_id == job.version_id
        if not is_alike or candidate.id in overlapping_ids or job_states.review_is_open(session, candidate):
            continue
        counts_by_lane = job_counts.load_counts(session, candidate).steps
        shares = {}
        for lane in candidate.lanes:
            counts = counts_by_lane[lane.id]
            if wordings_by_name.get(lane.name) == wordings.of_lane(lane) and counts.graded:
                shares[lane_names.display_name(lane.name)] = Share(counts.correct, counts.graded)
        if shares:
            return OtherJob(candidate.id, shares)
    return None
