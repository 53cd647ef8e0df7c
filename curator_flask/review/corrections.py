"""Takes corrections from a job back to its batch: reports of a wrong reference, and answers made into references."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.batches import batches, case_editing, revisions
from curator_flask.batches.revisions import StoredCase
from curator_flask.config import settings
from curator_flask.db.records.documents import InputValue
from curator_flask.db.tables import Batch, Case, Job, JobCase, ReferenceReport, StepResult
from curator_flask.errors import InputError
from curator_flask.grading import cell_grading, step_contexts, step_fields
from curator_flask.grading.step_grader import create_grader
from curator_flask.i18n.translate import _
from curator_flask.interpreters import prompts, tools, versions
from curator_flask.jobs import job_cases
from curator_flask.names import fold
from curator_flask.review import changed_questions
from graders import GraderError, registry
from graders.support.text import trim


class _BatchCase(NamedTuple):
    """One of a job's cases, as its batch has it at present."""

    id: int
    stored: StoredCase


def report(session: Session, job: Job, step: StepResult, user_id: int, note: str | None) -> None:
    """Record that someone thinks a step's reference is wrong. Their second report of it replaces their first."""
    identity = {
        "job_id": job.id,
        "case_position": step.case_position,
        "step_position": step.step_position,
        "user_id": user_id,
    }
    reference_report = session.scalar(select(ReferenceReport).filter_by(**identity)) or ReferenceReport(**identity)
    reference_report.note = note or reference_report.note
    session.add(reference_report)
    job.changes += 1


def dismiss(session: Session, job: Job, report_id: int) -> None:
    """Delete one of the job's reports, if it is still there."""
    for reference_report in list_reports(session, job):
        if reference_report.id == report_id:
            session.delete(reference_report)
            job.changes += 1


def list_reports(session: Session, job: Job) -> Sequence[ReferenceReport]:
    order = (ReferenceReport.case_position, ReferenceReport.step_position, ReferenceReport.id)
    return session.scalars(select(ReferenceReport).filter_by(job_id=job.id).order_by(*order)).all()


def reference_in_batch(session: Session, job: Job, case_position: int, step_position: int) -> str | None:
    """Return a reference as the batch has it at present, or None if the case has left the batch."""
    case = _find_in_batch(session, job, case_position)
    if case is None:
        return None
    return case.stored.references.get(_step_key(job, step_position), "")


def follows_batch(session: Session, job: Job, case_position: int, step_position: int) -> bool:
    """Return whether a regrade takes this reference from the batch without asking."""
    case = _find_in_batch(session, job, case_position)
    if case is None or _step_key(job, step_position) in changed_questions.changed_steps(session, job):
        return False
    return has_same_inputs(job, job_cases.load_one(session, job, case_position).content.inputs, case.stored)


def hash_reference(reference: str | None) -> str:
    """Return a short hash of a reference, which a form sends back to say which reference its user saw."""
    return hashlib.sha256((reference or "").encode()).hexdigest()[:16]


def replace_reference(session: Session, job: Job, step: StepResult, answer: str, seen: str) -> str:
    """Make `answer` the batch's reference for this step's case, and return the reference that it replaces.

    `seen` is the digest of the batch's reference as the page showed it.
    """
    case = _find_in_batch(session, job, step.case_position)
    if case is None:
        raise InputError(_("This case has been removed from the batch."))
    if not 0 < len(answer) <= settings().max_cell_characters:
        raise InputError(_("This answer is empty or too long to be a reference."))
    job_case = job_cases.load_one(session, job, step.case_position).content
    if not has_same_inputs(job, job_case.inputs, case.stored):
        raise InputError(_("The case's inputs have been edited since this job ran, so this answer may not fit it."))

    step_key = _step_key(job, step.step_position)
    step_name = versions.load_definition(job.version).step_names[step.step_position - 1]
    batch_reference = case.stored.references.get(step_key)
    was_replaced_since_job = batch_reference not in (job_case.references.get(step_name), answer)
    if was_replaced_since_job and step_key in changed_questions.changed_steps(session, job):
        raise InputError(
            _(
                "This step's question and this reference have both changed since this job ran, so this answer may "
                "not fit them. Edit the case instead."
            )
        )
    # The page marks each field by the job's reference, so the person would not see what else is replaced.
    fields = step_fields.list_comparisons(batches.get_grader(session.get_one(Batch, job.batch_id), step_key))
    jobs_fields = step_fields.list_comparisons(job.graders[step_key].choice)
    if fields and (was_replaced_since_job or fields.keys() != jobs_fields.keys()):
        raise InputError(_("This step's fields or their references have changed in the batch. Regrade the job first."))
    if batch_reference != answer and hash_reference(batch_reference) != seen:
        raise InputError(
            _("The batch's reference has changed since you opened this page. Look at it, and press again.")
        )
    _set_reference(session, job, case.id, step_key, _keep_other_fields(job, step_key, batch_reference, answer))
    return case.stored.references.get(step_key, "")


def use_answer(session: Session, job: Job, step: StepResult, seen: str) -> str:
    """Make the batch's reference out of a step's answer, and return the reference that it replaces."""
    old_reference = reference_in_batch(session, job, step.case_position, step.step_position) or ""
    reference = _make_reference(session, job, step, old_reference)
    if not reference and trim(step.answer or ""):
        raise InputError(_("This step's grader cannot make a reference out of this answer. Edit the case instead."))
    return replace_reference(session, job, step, reference, seen)


def restore_reference(session: Session, job: Job, step: StepResult, replaced: str) -> bool:
    """Undo `use_answer`. Return False, and do nothing, if the case is gone or its reference has changed again."""
    case = _find_in_batch(session, job, step.case_position)
    step_key = _step_key(job, step.step_position)
    written = _keep_other_fields(job, step_key, replaced, _make_reference(session, job, step, replaced))
    if case is None or case.stored.references.get(step_key) != written:
        return False
    _set_reference(session, job, case.id, step_key, replaced)
    return True


def has_same_inputs(job: Job, job_inputs: Mapping[str, InputValue], batch_case: StoredCase) -> bool:
    """Return whether the batch's case still has the inputs that the job sent. Those that it did not send may differ."""
    definition = versions.load_definition(job.version)
    sent_names = prompts.sent_names(definition, job.sent_extras)

    def keep_sent(inputs: Mapping[str, InputValue]) -> dict[str, InputValue]:
        return {fold(name): value for name, value in inputs.items() if fold(name) in sent_names}

    return keep_sent(job_inputs) == keep_sent(batch_case.content(definition).inputs)


def _make_reference(session: Session, job: Job, step: StepResult, old_reference: str) -> str:
    """Return the reference under which the step's grader would pass this answer, or "" if there is none."""
    step_key = _step_key(job, step.step_position)
    frozen = job.graders[step_key]
    is_plain_default = frozen.name == registry.DEFAULT and not frozen.options
    if not frozen.needs_reference or (is_plain_default and not old_reference):
        return trim(step.answer or "")
    grader = create_grader(frozen.choice, step_contexts.load_for_job(session, job, step_key)).grader
    try:
        narrowed = grader.narrowed(tools.build_submission(old_reference, step.answer or "", step.turns))
        if not narrowed:
            return ""
        reference = cell_grading.reference_from(grader, narrowed)
        if not reference:
            return ""
        # A grader that reads the case cannot be run on the answer alone, so its reference goes unchecked.
        passes = grader.reads_the_case or cell_grading.grade(grader, replace(narrowed, reference=reference)).correct
    except GraderError:
        return ""
    return reference if passes else ""


def _keep_other_fields(job: Job, step_key: str, old: str | None, new: str) -> str:
    """Return the new reference. If the step has fields, only those that it gives are replaced."""
    split = step_fields.make_splitter(job.graders[step_key].choice)
    by_field = split(new)
    return step_fields.lay_over(old or "", by_field, split) if by_field else new


def _set_reference(session: Session, job: Job, case_id: int, step_key: str, reference: str) -> None:
    batch = session.get_one(Batch, job.batch_id)
    case_editing.change(session, batch, [case_id], lambda case: with_references(case, {step_key: reference}))


def with_references(case: StoredCase, replacements: dict[str, str]) -> StoredCase:
    """Return the case with these references, by step key. A blank one removes the step's reference."""
    references = case.references | replacements
    return replace(case, references={step_key: text for step_key, text in references.items() if text})


def _find_in_batch(session: Session, job: Job, case_position: int) -> _BatchCase | None:
    case = session.get_one(Case, session.get_one(JobCase, (job.id, case_position)).case_id)
    if case.position is None:  # It has left the batch.
        return None
    return _BatchCase(case.id, next(revisions.load_latest(session, [case.id])).stored)


def _step_key(job: Job, step_position: int) -> str:
    return job.version.steps[step_position - 1].key
