"""The page that edits a new or a stored interpreter, previews its prompts and saves it as a version."""

from dataclasses import dataclass

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from curator_flask.batches import batches, case_search, document_inputs, revisions
from curator_flask.db.records.documents import InputValue
from curator_flask.db.records.interpreters import Input
from curator_flask.db.tables import Interpreter, Version
from curator_flask.documents import store
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.interpreters import prompts, versions
from curator_flask.interpreters.definitions import Definition, StepDefinition
from curator_flask.jobs.planning import model_choices
from curator_flask.web.database import get_or_404, reading, writing
from curator_flask.web.interpreters.forms import InterpreterForm
from curator_flask.web.interpreters.rearranging import rearrange


@dataclass(frozen=True)
class Preview:
    """Each step's prompt as it would be sent. `case` is the label of the case that filled them, if one did."""

    case: str | None
    prompts: list[prompts.Prompt]


def show_or_save(interpreter_id: int | None) -> ResponseReturnValue:
    """Show the editor, and do what the pressed button says: save, try, preview, or rearrange the rows."""
    session = reading()
    action = request.form.get("action", "save")
    latest = _load_latest(session, interpreter_id)
    if request.method == "POST":
        form = InterpreterForm(formdata=rearrange(request.form, action), name=latest.interpreter.name if latest else "")
    else:
        form = _fill_form(latest)
    form.offer_models(model_choices.names_by_id(session))
    interpreter_batches = batches.list_batches(session, interpreter_id) if interpreter_id else []
    extras = [name for batch in interpreter_batches for name in batch.tally.extras]

    preview = None
    if action in ("save", "try", "preview") and form.validate_on_submit():
        opened = _load_opened_definition(session, interpreter_id, form)
        definition = prompts.rename_placeholders(opened, form.to_definition())
        if form.check_names(definition, extras):
            with form.showing_refusals():
                definition.check()
                if action != "preview":
                    version = _save(form, interpreter_id, definition)
                    endpoint = "interpreters.tryouts.new" if action == "try" else "interpreters.edit"
                    return redirect(url_for(endpoint, interpreter_id=version.interpreter_id))
                preview = _build_preview(session, interpreter_id, definition)
    latest = _load_latest(reading(), interpreter_id)
    copy_name = versions.name_for_copy(reading(), latest.interpreter) if latest else None
    return render_template("interpreters/edit.html", form=form, version=latest, preview=preview, copy=copy_name)


def _load_latest(session: Session, interpreter_id: int | None) -> Version | None:
    if interpreter_id is None:
        return None
    return versions.latest_version(session, get_or_404(session, Interpreter, interpreter_id).id)


def _load_opened_definition(session: Session, interpreter_id: int | None, form: InterpreterForm) -> Definition:
    """Return the definition that the form was opened with, which is empty for a new interpreter."""
    history = versions.list_versions(session, interpreter_id) if interpreter_id else []
    opened = [version for version in history if str(version.number) == form.opened.data]
    return versions.load_definition(opened[0]) if opened else Definition((), ())


def _fill_form(version: Version | None) -> InterpreterForm:
    if version is None:
        blank = Definition((Input(""),), (StepDefinition("", "", key=versions.new_step_key()),))
        return InterpreterForm(data=InterpreterForm.data_from_definition(blank))
    data = InterpreterForm.data_from_definition(versions.load_definition(version))
    return InterpreterForm(
        data=data | {"name": version.interpreter.name, "based_on": version.number, "opened": version.number}
    )


def _save(form: InterpreterForm, interpreter_id: int | None, definition: Definition) -> Version:
    """Save the definition. Refuse once if someone else saved a version after the form was opened."""
    with writing() as session:
        latest = _load_latest(session, interpreter_id or _find_double_submission(session, form.name.text, definition))
        if latest:
            document_inputs.check_none_becomes_text(session, latest, definition)
        version = batches.save_interpreter(session, latest.interpreter if latest else None, form.name.text, definition)
        if latest and version is not latest and form.based_on.data != str(latest.number):
            form.based_on.data = str(latest.number)
            raise InputError(
                _(
                    "Someone saved version %(number)s while you were editing. You can see it under Versions, in "
                    "another tab. Save again to make yours the newest version.",
                    number=latest.number,
                )
            )
    if version is latest:
        flash(_("Saved. The inputs and steps are still those of version %(number)s.", number=version.number))
    else:
        flash(_("Saved as version %(number)s.", number=version.number))
    return version


def _find_double_submission(session: Session, name: str, definition: Definition) -> int | None:
    """Return the id of the interpreter that this very form has created already, if there is one.

    Step keys are random, so the same key under the same name means that the form was submitted twice.
    """
    namesake = versions.find_interpreter(session, name)
    if namesake is None:
        return None
    step_keys = {step.key for step in versions.latest_version(session, namesake.id).steps}
    return namesake.id if definition.steps[0].key in step_keys else None


def _build_preview(session: Session, interpreter_id: int | None, definition: Definition) -> Preview:
    """Fill the prompts from the first case of any batch, with a stand-in such as ‹name› for what is missing."""
    inputs: dict[str, InputValue] = {
        name: f"‹{name}›" for step in definition.steps for name in prompts.placeholders(step)
    }
    inputs |= {name: f"‹{name}›" for name in definition.input_names}
    label = None
    sent_extras = []
    interpreter_batches = batches.list_batches(session, interpreter_id) if interpreter_id else []
    for batch in interpreter_batches:
        first_revision = next(revisions.load_latest(session, case_search.case_ids_in_order(session, batch, 1)), None)
        if first_revision:
            case = first_revision.stored.content(definition)
            label = case.label
            sent_extras = batch.sent_extras
            inputs = {name: inputs[name] for name in definition.missing_inputs(case.inputs)} | case.inputs
            break
    answers = [_("‹the answer of %(step)s›", step=step_name) for step_name in definition.step_names]
    loaded = store.load_inputs(session.connection(), inputs)
    step_prompts = [prompts.build(definition, loaded, answers[:index], sent_extras) for index in range(len(answers))]
    return Preview(label, step_prompts)
