"""The form with which a person marks one step. The review queue and the step's own page share it."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from flask import abort, request
from sqlalchemy.orm import Session
from wtforms import BooleanField, HiddenField, SelectChoice, SelectField

from curator_flask.batches.cases import CaseContent
from curator_flask.db.step_conditions import GRADER_DEFECT
from curator_flask.db.tables import Job, Mark, StepResult
from curator_flask.errors import FieldError
from curator_flask.i18n.translate import _, ngettext
from curator_flask.i18n.translate import lazy_gettext as _l
from curator_flask.interpreters import wordings
from curator_flask.interpreters.definitions import Definition
from curator_flask.jobs import job_cases
from curator_flask.providers.text import one_line
from curator_flask.review import corrections, failure_labels, field_rows, marks
from curator_flask.review.field_rows import FieldRow
from curator_flask.review.marks import MarkInput
from curator_flask.web.access import current_visitor
from curator_flask.web.database import get_or_404, reading
from curator_flask.web.forms.base import Form, Text

MAX_REASON_LENGTH = 5000


class MarkForm(Form):
    """A mark's reason and label. Its `token` keeps a second click from saving a second mark."""

    token = HiddenField(filters=[lambda value: one_line(value or "") or secrets.token_hex()])
    seen = HiddenField()  # The step's fingerprint when the page was shown.
    seen_reference = HiddenField()  # A digest of the batch's reference then.
    reason = Text(_l("Reason"))
    failure_label = SelectField(_l("Failure label"), default="")
    alone = BooleanField()  # Mark only this answer, and not those identical to it.
    # The built-in labels that are on offer. An admin's own have no explanation.
    explained_labels: Sequence[failure_labels.BuiltInLabel] = ()


@dataclass(frozen=True)
class StepPage:
    """What both pages show about one step. Each field becomes a variable of the template."""

    job: Job
    step: StepResult
    definition: Definition
    step_name: str
    case_id: int
    case: CaseContent
    field_rows: list[FieldRow]  # Empty for a step without fields.
    batch_reference: str | None  # The batch's present reference, or None once the case has left the batch.
    follows_batch: bool  # Whether a regrade would apply that reference to this job.
    identical_count: int  # How many identical answers a mark would also cover.
    mark: Mark | None
    reopened: Mark | None
    undoable: Mark | None  # This user's last mark in the job.


def get_job_and_step(session: Session, job_id: int, step_id: int) -> tuple[Job, StepResult]:
    """Return a job and one of its steps. Abort with 404 if the step is another job's."""
    job = get_or_404(session, Job, job_id)
    step = get_or_404(session, StepResult, step_id)
    if step.lane_id not in job.lane_ids:
        abort(404)
    return job, step


def build_mark_form(job_id: int, step_id: int) -> MarkForm:
    """Return the form, filled in from the step's present mark."""
    _job, step = get_job_and_step(reading(), job_id, step_id)
    mark = marks.current_mark(reading(), step)
    form = MarkForm(data={"reason": mark.reason, "failure_label": mark.failure_label or ""} if mark else None)
    labels = list(failure_labels.load_offered(reading()))
    # A label that has left the list stays on offer where a mark has it, or where it can clear a hard gate.
    if mark and mark.failure_label:
        labels.append(mark.failure_label)
    if step.broken_gates:
        labels.append(GRADER_DEFECT)
    form.failure_label.choices = [
        SelectChoice("", _("None")),
        *(SelectChoice(label, failure_labels.label_name(label)) for label in dict.fromkeys(labels)),
    ]
    form.explained_labels = [label for value, label in failure_labels.built_in_labels().items() if value in labels]
    return form


def load_page(job_id: int, step_id: int, form: MarkForm) -> StepPage:
    """Load what the page shows. Also bring the form up to date, so that after a refusal a second press goes through."""
    session = reading()
    job, step = get_job_and_step(session, job_id, step_id)
    definition = wordings.load_lane_definition(job, next(lane for lane in job.lanes if lane.id == step.lane_id))
    job_case = job_cases.load_one(session, job, step.case_position)
    batch_reference = corrections.reference_in_batch(session, job, step.case_position, step.step_position)
    form.seen.data = marks.step_fingerprint(session, job, step)
    form.seen_reference.data = corrections.hash_reference(batch_reference)
    step_name = definition.step_names[step.step_position - 1]
    choice = job.graders[definition.step_keys_by_name[step_name]].choice
    return StepPage(
        job=job,
        step=step,
        definition=definition,
        step_name=step_name,
        case_id=job_case.case_id,
        case=job_case.content,
        field_rows=field_rows.list_rows(choice, job_case.content.references.get(step_name, ""), step),
        batch_reference=batch_reference,
        follows_batch=corrections.follows_batch(session, job, step.case_position, step.step_position),
        identical_count=len(marks.find_identical_answers(session, job, step)),
        mark=marks.current_mark(session, step),
        reopened=marks.find_reopened(session, step),
        undoable=marks.find_last_mark(session, job, current_visitor().user_id),
    )


def apply_action(session: Session, job: Job, step: StepResult, form: MarkForm, is_blind: bool = False) -> str:
    """Do what the pressed button says, and return the message to show.

    The buttons mark the answer "correct" or "incorrect", "use" it as the reference, or "report" the reference.
    """
    action = request.form.get("action")
    reason = form.reason.data or None
    visitor = current_visitor()
    if len(reason or "") > MAX_REASON_LENGTH:
        raise FieldError("reason", _("Use at most %(count)s characters.", count=MAX_REASON_LENGTH))
    if action == "report":
        corrections.report(session, job, step, visitor.user_id, reason)
        return _("Reported the reference as wrong. The answer is not marked.")
    if action not in ("correct", "incorrect", "use"):
        abort(400)
    replaced_reference = None
    if action == "use":
        if not visitor.is_member:
            abort(403)
        replaced_reference = corrections.use_answer(session, job, step, form.seen_reference.data or "")
    is_correct = action != "incorrect"
    submitted = MarkInput(is_correct, reason, form.failure_label.data or None)
    count = marks.save_mark(
        session,
        job,
        step,
        _drop_stale_reason(submitted, marks.current_mark(session, step), step),
        user_id=visitor.user_id,
        token=form.token.data or "",
        seen=form.seen.data or "",
        alone=form.alone.data,
        is_blind=is_blind,
        replaced_reference=replaced_reference,
    )
    if action == "use":
        return _(
            "Marked Correct. This answer is now the batch's reference. Press Regrade to apply it to this job's "
            "other answers."
        )
    if not count:
        return _("That mark had been saved already.")
    name = _("Correct") if is_correct else _("Incorrect")
    return ngettext("Marked %(verdict)s.", "Marked %(num)s identical answers %(verdict)s.", count, verdict=name)


def _drop_stale_reason(submitted: MarkInput, old: Mark | None, step: StepResult) -> MarkInput:
    """Return the mark to save, without a reason and a label that are left over from an Incorrect mark.

    The form comes filled in with why the answer was incorrect. A label that cleared a hard gate goes on doing so.
    """
    if not submitted.correct or old is None or old.correct:
        return submitted
    if (old.reason, old.failure_label) != (submitted.reason, submitted.failure_label):
        return submitted
    cleared_a_gate = step.broken_gates and old.failure_label == GRADER_DEFECT
    return MarkInput(correct=True, failure_label=GRADER_DEFECT if cleared_a_gate else None)
