"""Finds which of a job's steps ought to have a grade. The error rate and a model's standing rest on their number."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, and_, exists, func, select
from sqlalchemy.orm import Session

from curator_flask.db.final_grade import FINAL_GRADE
from curator_flask.db.tables import Job, JobCase, ReferenceAnswer, Step, StepResult
from curator_flask.db.tables.grading_modes import GradingMode


def find_keys_needing_a_reference(session: Session, job: Job) -> list[str]:
    """Return the keys of the steps that are gradable only in the cases that have a reference for them.

    In a manual job, a step that people grade without one needs none. Otherwise a model that errored on most cases
    would have all of its gradable steps graded.
    """
    keys = [key for key, grader in job.graders.items() if grader.needs_reference]
    if job.grading_mode != GradingMode.MANUAL:
        return keys
    marked = select(StepResult.step_position).where(StepResult.lane_id.in_(job.lane_ids))
    marked_positions = set(session.scalars(marked.where(is_graded_without_reference(job, keys)).distinct()))
    return [step.key for step in job.version.steps if step.key in keys and step.position not in marked_positions]


def count_gradable_steps(session: Session, job: Job, keys_needing_a_reference: Collection[str]) -> int:
    """Count the steps of one lane that have a reference, or need none."""
    references = (
        select(func.count())
        .join_from(JobCase, ReferenceAnswer, ReferenceAnswer.revision_id == JobCase.graded_revision_id)
        .where(JobCase.job_id == job.id, ReferenceAnswer.step_key.in_(keys_needing_a_reference))
    )
    steps_with_a_reference = session.execute(references).scalar_one()
    steps_needing_none = job.case_count * (len(job.graders) - len(keys_needing_a_reference))
    return (steps_with_a_reference + steps_needing_none) * job.repeats


def is_graded_without_reference(job: Job, keys_needing_a_reference: Collection[str]) -> ColumnElement[bool]:
    """Return the SQL condition for a step result that has a grade, although it lacks the reference that it needs."""
    # Only a person can give such a step a grade, so the look-up is rarely reached.
    return and_(
        StepResult.correct.is_(None), FINAL_GRADE.is_not(None), _lacks_its_reference(job, keys_needing_a_reference)
    )


def _lacks_its_reference(job: Job, keys_needing_a_reference: Collection[str]) -> ColumnElement[bool]:
    return exists().where(
        JobCase.job_id == job.id,
        JobCase.position == StepResult.case_position,
        Step.version_id == job.version_id,
        Step.position == StepResult.step_position,
        Step.key.in_(keys_needing_a_reference),
        ~exists()
        .where(ReferenceAnswer.revision_id == JobCase.graded_revision_id, ReferenceAnswer.step_key == Step.key)
        .correlate(JobCase, Step),
    )
