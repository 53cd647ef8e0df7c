"""Corrections that go from a job back to its batch: reports of a wrong reference, and answers taken as references."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.batches import case_editing, revisions
from curator_flask.batches.revisions import StoredCase
from curator_flask.config import settings
from curator_flask.db.tables import Batch, Case, Job, JobCase, ReferenceReport, StepResult
from curator_flask.errors import InputError
from curator_flask.grading import step_contexts
from curator_flask.grading.step_grader import create_grader
from curator_flask.i18n.translate import _
from curator_flask.interpreters import prompts, tools, versions
from curator_flask.jobs import job_cases
from curator_flask.names import fold
from curator_flask.providers.text import make_storable
from curator_flask.review import changed_questions
from graders import GraderError, registry
from graders.support.text import trim


def report(session: Session, job: Job, step: StepResult, user_id: int, note: str | None) -> None:
    """Someone's second report of one reference replaces their first."""
    place = {
        "job_id": job.id,
        "case_position": step.case_position,
        "step_position": step.step_position,
        "user_id": user_id,
    }
    found = session.scalar(select(ReferenceReport).filter_by(**place)) or ReferenceReport(**place)
    found.note = note or found.note
    session.add(found)
    job.changes += 1


def dismiss(session: Session, job: Job, report_id: int) -> None:
    for found in list_reports(session, job):
        if found.id == report_id:
            session.delete(found)
            job.changes += 1


def list_reports(session: Session, job: Job) -> Sequence[ReferenceReport]:
    order = (ReferenceReport.case_position, ReferenceReport.step_position, ReferenceReport.id)
    return session.scalars(select(ReferenceReport).filter_by(job_id=job.id).order_by(*order)).all()


def reference_in_batch(session: Session, job: Job, case_position: int, step_position: int) -> str | None:
    """The reference as the batch has it now. None when the case has left the batch."""
    case = _present(session, job, case_position)
    return None if case is None else case[1].references.get(job.version.steps[step_position - 1].key, "")


def follows_batch(session: Session, job: Job, case_position: int, step_position: int) -> bool:
    """Say whether a regrade takes this reference from the batch without asking."""
    case = _present(session, job, case_position)
    if case is None or job.version.steps[step_position - 1].key in changed_questions.changed_steps(session, job):
        return False
    return has_same_inputs(job, job_cases.load_one(session, job, case_position).content.inputs, case[1])


def digest(reference: str | None) -> str:
    return hashlib.sha256((reference or "").encode()).hexdigest()[:16]


def replace_with(session: Session, job: Job, step: StepResult, answer: str, seen: str) -> str:
    """Returns the reference that it replaced. `seen` is the digest of the batch's reference as the page showed it."""
    case, key = _present(session, job, step.case_position), job.version.steps[step.step_position - 1].key
    if case is None:
        raise InputError(_("This case has been removed from the batch."))
    if not 0 < len(answer) <= settings().max_cell_characters:
        raise InputError(_("This answer is empty or too long to be a reference."))
    case_id, stored = case
    ran = job_cases.load_one(session, job, step.case_position).content
    if not has_same_inputs(job, ran.inputs, stored):
        raise InputError(_("The case's inputs have been edited since this job ran, so this answer may not fit it."))
    address = versions.definition_of(job.version).step_names[step.step_position - 1]
    is_replaced_since = stored.references.get(key) not in (ran.references.get(address), answer)
    if is_replaced_since and key in changed_questions.changed_steps(session, job):
        raise InputError(
            _(
                "This step's question and this reference have both changed since this job ran, so this answer may "
                "not fit them. Edit the case instead."
            )
        )
    if stored.references.get(key) != answer and digest(stored.references.get(key)) != seen:
        raise InputError(
            _("The batch's reference has changed since you opened this page. Look at it, and press again.")
        )
    _set(session, job, case_id, key, answer)
    return stored.references.get(key, "")


def from_answer(session: Session, job: Job, step: StepResult, reference: str) -> str:
    """The reference under which the step's grader would pass this answer. Blank when there is none."""
    key = job.version.steps[step.step_position - 1].key
    frozen = job.graders[key]
    if not frozen.needs_reference or (frozen.name == registry.DEFAULT and not frozen.options and not reference):
        return trim(step.answer or "")
    grader = create_grader(frozen.choice, step_contexts.load_for_job(session, job, key)).grader
    with suppress(GraderError):
        narrowed = grader.narrowed(tools.submission(reference, step.answer or "", step.turns))
        if narrowed and (new := make_storable(grader.reference_from(narrowed) or "")):
            return new if grader.reads_the_case or grader.grade(replace(narrowed, reference=new)).correct else ""
    return ""


def use_answer(session: Session, job: Job, step: StepResult, seen: str) -> str:
    reference = from_answer(
        session, job, step, reference_in_batch(session, job, step.case_position, step.step_position) or ""
    )
    if not reference and trim(step.answer or ""):
        raise InputError(_("This step's grader cannot make a reference out of this answer. Edit the case instead."))
    return replace_with(session, job, step, reference, seen)


def restore_reference(session: Session, job: Job, step: StepResult, replaced: str) -> bool:
    """Undoes `use_answer`, unless the reference has been changed again since."""
    case, key = _present(session, job, step.case_position), job.version.steps[step.step_position - 1].key
    if case is None or case[1].references.get(key) != from_answer(session, job, step, replaced):
        return False
    _set(session, job, case[0], key, replaced)
    return True


def _set(session: Session, job: Job, case_id: int, key: str, reference: str) -> None:
    def changed(old: StoredCase) -> StoredCase:
        return replace(
            old, references={step: text for step, text in (old.references | {key: reference}).items() if text}
        )

    case_editing.change(session, session.get_one(Batch, job.batch_id), [case_id], changed)


def has_same_inputs(job: Job, ran: dict[str, str], now: StoredCase) -> bool:
    """In all that the job's models received."""
    definition = versions.definition_of(job.version)
    sent = prompts.sent_names(definition, job.sent_extras)
    before, after = (
        {fold(name): text for name, text in inputs.items() if fold(name) in sent}
        for inputs in (ran, now.content(definition).inputs)
    )
    return before == after


def _present(session: Session, job: Job, position: int) -> tuple[int, StoredCase] | None:
    case = session.get_one(Case, session.get_one(JobCase, (job.id, position)).case_id)
    return None if case.position is None else (case.id, next(revisions.load_latest(session, [case.id])).stored)
