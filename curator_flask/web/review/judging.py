"""The form that judges one step, which the review queue and the step's detail share."""

import secrets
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
from curator_flask.interpreters import versions
from curator_flask.interpreters.definitions import Definition
from curator_flask.jobs import job_cases, preferences
from curator_flask.providers.text import one_line
from curator_flask.review import corrections, marks
from curator_flask.review.marks import MarkInput
from curator_flask.web.access import visitor
from curator_flask.web.database import found, reading
from curator_flask.web.forms.base import Form, Text

LONGEST_REASON = 5000


class JudgingForm(Form):
    token = HiddenField(filters=[lambda value: one_line(value or "") or secrets.token_hex()])
    seen = HiddenField()
    seen_reference = HiddenField()
    reason = Text(_l("Reason"))
    failure_label = SelectField(_l("Failure label"), default="")
    alone = BooleanField()


@dataclass(frozen=True)
class Shown:
    """`in_batch` is the batch's present reference, and None once the case has left the batch."""

    job: Job
    step: StepResult
    definition: Definition
    address: str
    case_id: int
    case: CaseContent
    in_batch: str | None
    follows_batch: bool
    twins: int
    mark: Mark | None
    reopened: Mark | None
    undoable: Mark | None


def find(session: Session, job_id: int, step_id: int) -> tuple[Job, StepResult]:
    job, step = found(session, Job, job_id), found(session, StepResult, step_id)
    return (job, step) if step.lane_id in job.lane_ids else abort(404)


def form_for(job_id: int, step_id: int) -> JudgingForm:
    mark = marks.current_mark(reading(), step := find(reading(), job_id, step_id)[1])
    form = JudgingForm(data={"reason": mark.reason, "failure_label": mark.failure_label or ""} if mark else None)
    # A label that has left the list stays on offer where a mark has it.
    needed = [mark and mark.failure_label, step.broken_gates and GRADER_DEFECT]
    labels = dict.fromkeys([*preferences.failure_labels(reading()), *filter(None, needed)])
    form.failure_label.choices = [
        SelectChoice("", _("None")),
        *(SelectChoice(str(label), preferences.label_name(str(label))) for label in labels),
    ]
    return form


def shown(job_id: int, step_id: int, form: JudgingForm) -> Shown:
    """Also brings the form up to date, so that after a refusal a second press goes through."""
    session = reading()
    job, step = find(session, job_id, step_id)
    definition, frozen = versions.definition_of(job.version), job_cases.load_one(session, job, step.case_position)
    in_batch = corrections.reference_in_batch(session, job, step.case_position, step.step_position)
    form.seen.data, form.seen_reference.data = marks.step_fingerprint(session, job, step), corrections.digest(in_batch)
    return Shown(
        job=job,
        step=step,
        definition=definition,
        address=definition.step_names[step.step_position - 1],
        case_id=frozen.case_id,
        case=frozen.content,
        in_batch=in_batch,
        follows_batch=corrections.follows_batch(session, job, step.case_position, step.step_position),
        twins=len(marks.find_identical_answers(session, job, step)),
        mark=marks.current_mark(session, step),
        reopened=marks.find_reopened(session, step),
        undoable=marks.find_last_mark(session, job, visitor().user_id),
    )


def act(session: Session, job: Job, step: StepResult, form: JudgingForm, is_blind: bool = False) -> str:
    """Does what the pressed button says, and returns the words for it."""
    action, reason, who = request.form.get("action"), form.reason.data or None, visitor()
    if len(reason or "") > LONGEST_REASON:
        raise FieldError("reason", _("Use at most %(count)s characters.", count=LONGEST_REASON))
    if action == "report":
        corrections.report(session, job, step, who.user_id, reason)
        return _("Reported the reference as wrong. The answer is not marked.")
    if action not in ("correct", "incorrect", "use"):
        abort(400)
    if action == "use" and not who.is_member:
        abort(403)
    replaced = corrections.use_answer(session, job, step, form.seen_reference.data or "") if action == "use" else None
    is_correct, old = action != "incorrect", marks.current_mark(session, step)
    verdict = MarkInput(is_correct, reason, form.failure_label.data or None)
    if is_correct and old and not old.correct and (old.reason, old.failure_label) == (reason, verdict.failure_label):
        # The form came filled in with why it was incorrect. What cleared a hard gate goes on doing so.
        verdict = MarkInput(
            True, None, GRADER_DEFECT if step.broken_gates and old.failure_label == GRADER_DEFECT else None
        )
    token, seen = form.token.data or "", form.seen.data or ""
    count = marks.save_mark(
        session,
        job,
        step,
        verdict,
        user_id=who.user_id,
        token=token,
        seen=seen,
        alone=form.alone.data,
        is_blind=is_blind,
        replaced_reference=replaced,
    )
    if action == "use":
        return _("Marked Correct, and made the batch's reference. Regrade applies it to this job's other answers.")
    if not count:
        return _("That mark had been saved already.")
    name = _("Correct") if is_correct else _("Incorrect")
    return ngettext("Marked %(verdict)s.", "Marked %(num)s identical answers %(verdict)s.", count, verdict=name)
