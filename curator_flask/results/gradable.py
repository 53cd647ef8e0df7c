"""Which of a job's steps ought to have a verdict. The error rate and a model's standing rest on their number."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, and_, exists, func, select
from sqlalchemy.orm import Session

from curator_flask.db.step_conditions import FINAL_GRADE
from curator_flask.db.tables import Job, JobCase, ReferenceAnswer, Step, StepResult
from curator_flask.db.tables.grading_modes import GradingMode


def keys_needing_a_reference(session: Session, job: Job) -> list[str]:
    """Those of the steps that are gradable only in the cases that have a reference for them.

    In a manual job, a step that people grade without one needs none. Otherwise a model that errored on most cases
    would have all of its gradable steps graded.
    """
    keys = [key for key, grader in job.graders.items() if grader.needs_reference]
    if job.grading_mode != GradingMode.MANUAL:
        return keys
    marked = select(StepResult.step_position).where(StepResult.lane_id.in_(job.lane_ids))
    positions = set(session.scalars(marked.where(is_graded_without_reference(job, keys)).distinct()))
    return [step.key for step in job.version.steps if step.key in keys and step.position not in positions]


def planned(session: Session, job: Job, needing: Collection[str]) -> int:
    """The steps of one lane that have a reference, or need none."""
    references = select(func.count()).join_from(
        JobCase, ReferenceAnswer, ReferenceAnswer.revision_id == JobCase.graded_revision_id
    )
    count = session.execute(references.where(JobCase.job_id == job.id, ReferenceAnswer.step_key.in_(needing)))
    return (count.scalar_one() + job.case_count * (len(job.graders) - len(needing))) * job.repeats


def is_graded_without_reference(job: Job, needing: Collection[str]) -> ColumnElement[bool]:
    # Only a person can give such a step a verdict, so the look-up is rarely reached.
    return and_(StepResult.correct.is_(None), FINAL_GRADE.is_not(None), _lacks_its_reference(job, needing))


def _lacks_its_reference(job: Job, needing: Collection[str]) -> ColumnElement[bool]:
    return exists().where(
        JobCase.job_id == job.id,
        JobCase.position == StepResult.case_position,
        Step.version_id == job.version_id,
        Step.position == StepResult.step_position,
        Step.key.in_(needing),
        ~exists()
        .where(ReferenceAnswer.revision_id == JobCase.graded_revision_id, ReferenceAnswer.step_key == Step.key)
        .correlate(JobCase, Step),
    )
