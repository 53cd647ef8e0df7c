"""The pages of *Try one case*: the form, and the answers as they come."""

import secrets
from typing import Any

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session
from wtforms import SelectChoice

from curator_flask.batches import batches, holdout, revisions
from curator_flask.batches.cases import CaseContent, has_holdout_tag
from curator_flask.db.records.documents import CaseDocument, InputValue
from curator_flask.db.tables import Batch, Case, Interpreter, Role, Task, TaskKind, Version
from curator_flask.documents import store
from curator_flask.i18n.translate import _
from curator_flask.interpreters import prompts, versions
from curator_flask.interpreters.definitions import Definition
from curator_flask.jobs.planning import model_choices
from curator_flask.lanes import supervisors
from curator_flask.names import fold
from curator_flask.providers.catalogue import SendDocuments
from curator_flask.tryouts import tryouts
from curator_flask.tryouts.tryouts import Tryout
from curator_flask.web.access import allow, current_visitor
from curator_flask.web.database import get_or_404, reading, writing
from curator_flask.web.documents.document_field import DocumentField
from curator_flask.web.forms.base import build_form, input_field_name
from curator_flask.web.forms.input_field import InputText
from curator_flask.web.interpreters.forms import TryForm

RECENT_TRIES = 8
NO_CASE = CaseContent("", {}, {})

blueprint = Blueprint("tryouts", __name__)


@blueprint.route("/<int:interpreter_id>/try", methods=["GET", "POST"])
@allow(Role.MEMBER)
def new(interpreter_id: int) -> ResponseReturnValue:
    """Show the form, filled from a batch's case if there is one, and queue the try."""
    session = reading()
    batch, case_id = _find_starting_case(session, get_or_404(session, Interpreter, interpreter_id))
    # A case that was asked for is tried as its batch would run it, which may be at an earlier version.
    is_asked_for = "case" in request.args
    version = versions.latest_version(session, interpreter_id)
    if batch and is_asked_for:
        version = versions.load_batch_version(session, batch)
    version_id = version.id
    definition = versions.load_definition(version)
    case = next(revisions.load_latest(session, [case_id])).stored.content(definition) if case_id else NO_CASE
    asked_for_holdout = has_holdout_tag(case.tags)
    if asked_for_holdout:
        case = NO_CASE
    sent_extras = batch.sent_extras if batch else []
    names_by_field = {input_field_name(name): name for name in _list_input_names(definition, sent_extras)}
    case_values = {fold(name): value for name, value in case.inputs.items()}
    typed_values = {} if is_asked_for else _recall_typed_case(session, interpreter_id, definition)
    shown_values = typed_values or case_values
    fields = {
        field_name: _build_field(name, shown_values.get(fold(name)), name in definition.document_names)
        for field_name, name in names_by_field.items()
    }
    form = build_form(TryForm, fields, data={"token": secrets.token_hex(), "model": request.args.get("model")})
    choices = {
        choice.value: choice for choice in model_choices.list_for_new_job(session, definition) if not choice.blocked
    }
    form.model.choices = [
        SelectChoice(value, _("%(name)s (demo)", name=choice.name) if choice.is_demo else choice.name)
        for value, choice in choices.items()
    ]
    if form.validate_on_submit():
        inputs = {name: _read_field(form[field_name]) for field_name, name in names_by_field.items()}
        references = {}
        graders = {}
        # The case's references apply only while its inputs are unchanged.
        is_typed = any(value != case_values.get(fold(name), "") for name, value in inputs.items())
        if batch and not is_typed:
            references = case.references
            graders = {name: batches.get_grader(batch, key) for name, key in definition.step_keys_by_name.items()}
        with form.showing_refusals():
            with writing() as session:
                for field in form:
                    if isinstance(field, DocumentField):
                        field.store(session)
                task = tryouts.queue(
                    session,
                    version,
                    choices[form.model.data],
                    inputs,
                    f"tryout-{form.token.data}",
                    batch.id if batch else None,
                    sent_extras=sent_extras,
                    references=references,
                    graders=graders,
                    typed_by=current_visitor().user_id if is_typed else None,
                )
            return redirect(url_for(".show", task_id=task.id))
    return render_template(
        "interpreters/try.html",
        form=form,
        version=reading().get_one(Version, version_id),
        is_latest=version_id == versions.latest_version(reading(), interpreter_id).id,
        is_recalled=bool(typed_values),
        case_id=case_id,
        inputs=[form[field_name] for field_name in names_by_field],
        case=case,
        asked_for_holdout=asked_for_holdout,
        recent=tryouts.list_latest(reading(), interpreter_id, RECENT_TRIES),
    )


@blueprint.get("/tries/<int:task_id>")
@allow(Role.MEMBER)
def show(task_id: int) -> str:
    """Show a try's prompts, and the answers that have come so far."""
    session = reading()
    task = get_or_404(session, Task, task_id)
    if task.kind != TaskKind.TRYOUT:
        abort(404)
    tryout = Tryout.from_json(task.request)
    tried_steps = tryouts.load_tried_steps(task)
    version = session.get_one(Version, tryout.version_id)
    definition = versions.load_definition(version)
    answers = [step.answer or "" for step in tried_steps]
    inputs = store.load_inputs(session.connection(), tryout.inputs)
    sent_prompts = []
    for index, step in enumerate(tried_steps):
        prompt = prompts.build(
            definition, inputs, answers[:index], tryout.sent_extras, SendDocuments(step.send_documents)
        )
        sent_prompts.append(prompts.as_sent(prompt, step.endpoint_parameters))
    return render_template(
        "interpreters/tried.html",
        task=task,
        tryout=tryout,
        version=version,
        step_names=definition.step_names,
        steps=list(zip(tried_steps, sent_prompts, strict=True)),
        unattended=not supervisors.is_attended(session.connection(), None),
    )


def _build_field(name: str, shown: InputValue | None, is_document: bool) -> Any:
    if is_document or isinstance(shown, CaseDocument):
        return DocumentField(name, shown if isinstance(shown, CaseDocument) else None)
    return InputText(name, shown or "")


def _read_field(field: Any) -> InputValue:
    value: InputValue | None = field.document if isinstance(field, DocumentField) else field.read_input()
    return value or ""


def _list_input_names(definition: Definition, sent_extras: list[str]) -> list[str]:
    """Return the names to ask a value for: the inputs, then the extra inputs that are placed or sent."""
    declared = {fold(name) for name in (*definition.input_names, *definition.step_names)}
    placed = [name for step in definition.steps for name in prompts.placeholders(step)]
    extras = {fold(name): name for name in (*placed, *sent_extras) if fold(name) not in declared}
    return [*definition.input_names, *extras.values()]


def _find_starting_case(session: Session, interpreter: Interpreter) -> tuple[Batch | None, int | None]:
    """Return the batch and id of the case in the URL, or else of the newest batch's first outside its holdout."""
    batches_by_id = {batch.id: batch for batch in batches.list_batches(session, interpreter.id)}
    first_case_ids = filter(None, (holdout.find_first_case_outside(session, batch) for batch in batches_by_id.values()))
    case_id = request.args.get("case", type=int) or next(first_case_ids, None)
    if case_id is None:
        return None, None
    return batches_by_id.get(get_or_404(session, Case, case_id).batch_id) or abort(404), case_id


def _recall_typed_case(session: Session, interpreter_id: int, definition: Definition) -> dict[str, InputValue]:
    """Return the inputs that this user last typed for a try, by their present names folded."""
    recent_tries = (
        Tryout.from_json(task.request) for task in tryouts.list_latest(session, interpreter_id, RECENT_TRIES)
    )
    tryout = next((tried for tried in recent_tries if tried.typed_by == current_visitor().user_id), None)
    if tryout is None:
        return {}
    names_by_key = {variable.key: variable.name for variable in definition.inputs}
    inputs_then = versions.load_definition(session.get_one(Version, tryout.version_id)).inputs
    new_names = {variable.name: names_by_key.get(variable.key, variable.name) for variable in inputs_then}
    return {fold(new_names.get(name, name)): value for name, value in tryout.inputs.items()}
