"""Collects each step's name and references for its grader.

Every source keeps the same ones: the first distinct short references, in the order of the cases. That bounds the
memory, and still holds every label of a step that chooses among labels.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Select, String, func, select, type_coerce
from sqlalchemy.orm import Session

from curator_flask.db.reference_values import PACKED_PREFIX
from curator_flask.db.tables import Case, CaseRevision, Job, JobCase, ReferenceAnswer
from curator_flask.db.tables.batches import IS_PRESENT_REVISION
from curator_flask.interpreters.definitions import Definition
from graders.support.step_context import StepContext

MAX_REFERENCES = 10_000
MAX_REFERENCE_CHARACTERS = 200


def load_for_job(session: Session, job: Job, step_key: str) -> StepContext:
    """Return a step's context, from the references that the job is graded against."""
    references = (
        select(ReferenceAnswer.text)
        .join(JobCase, JobCase.graded_revision_id == ReferenceAnswer.revision_id)
        .where(JobCase.job_id == job.id)
        .order_by(func.min(JobCase.position))
    )
    name = next(step.name for step in job.version.steps if step.key == step_key)
    return StepContext(name, _first_distinct(session, references, step_key))


def load_for_batch(session: Session, batch_id: int | None, definition: Definition, step_key: str) -> StepContext:
    """Return a step's context, from the references that the batch has now. Without a batch there are none."""
    references = (
        select(ReferenceAnswer.text)
        .where(ReferenceAnswer.revision_id == CaseRevision.id, IS_PRESENT_REVISION)
        .where(Case.batch_id == batch_id, Case.position.is_not(None))
        .order_by(func.min(Case.position))
    )
    name = next(step.name for step in definition.steps if step.key == step_key)
    return StepContext(name, _first_distinct(session, references, step_key))


def collect(definition: Definition, references_by_case: Iterable[Sequence[str]]) -> list[StepContext]:
    """Return every step's context, from each case's references in the order of the steps."""
    kept_by_step: list[dict[str, None]] = [{} for _step in definition.steps]  # Each dict is an ordered set.
    for references in references_by_case:
        for kept, reference in zip(kept_by_step, references, strict=True):
            if 0 < len(reference) <= MAX_REFERENCE_CHARACTERS and len(kept) < MAX_REFERENCES:
                kept[reference] = None
    return [StepContext(step.name, tuple(kept)) for step, kept in zip(definition.steps, kept_by_step, strict=True)]


def _first_distinct(session: Session, references: Select[Any], step_key: str) -> tuple[str, ...]:
    """Run a query of references for one step, and return the first distinct short ones."""
    stored = type_coerce(ReferenceAnswer.text, String)
    # A workbook's date or number is stored with its value, which makes a short reference look long.
    may_be_short = (func.length(stored) <= MAX_REFERENCE_CHARACTERS) | stored.startswith(PACKED_PREFIX)
    of_step = references.where(ReferenceAnswer.step_key == step_key, may_be_short)
    texts = session.scalars(of_step.group_by(ReferenceAnswer.text).limit(MAX_REFERENCES))
    return tuple(dict.fromkeys(text for text in texts if len(text) <= MAX_REFERENCE_CHARACTERS))
