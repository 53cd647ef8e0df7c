"""The editor of a new or a stored interpreter."""

from dataclasses import dataclass

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from curator_flask.batches import batches, case_search, revisions
from curator_flask.db.records.interpreters import Input
from curator_flask.db.tables import Interpreter, Version
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.interpreters import prompts, versions
from curator_flask.interpreters.definitions import Definition, StepDefinition
from curator_flask.jobs.planning import model_choices
from curator_flask.web.database import found, reading, writing
from curator_flask.web.interpreters.forms import InterpreterForm
from curator_flask.web.interpreters.rearranging import rearranged


@dataclass(frozen=True)
class Preview:
    """`case` is the label of the case that filled the prompts, if one did."""

    case: str | None
    prompts: list[prompts.Prompt]


def page(interpreter_id: int | None) -> ResponseReturnValue:
    session, action = reading(), request.form.get("action", "save")
    latest = _latest(session, interpreter_id)
    form = InterpreterForm(formdata=rearranged(request.form, action)) if request.method == "POST" else _filled(latest)
    form.offer_models(model_choices.names_by_id(session))
    its_batches = batches.list_batches(session, interpreter_id) if interpreter_id else []
    extras = [name for batch in its_batches for name in batch.tally.extras]

    preview = None
    if action in ("save", "try", "preview") and form.validate_on_submit():
        definition = prompts.following_renames(_opened_as(session, interpreter_id, form), form.definition())
        if form.accepts(definition, extras):
            with form.showing_refusals():
                definition.check()
                if action != "preview":
                    version = _save(form, interpreter_id, definition)
                    endpoint = "interpreters.tryouts.new" if action == "try" else "interpreters.edit"
                    return redirect(url_for(endpoint, interpreter_id=version.interpreter_id))
                preview = _preview(session, interpreter_id, definition)
    latest = _latest(reading(), interpreter_id)
    copy = latest and versions.name_for_copy(reading(), latest.interpreter)
    return render_template("interpreters/edit.html", form=form, version=latest, preview=preview, copy=copy)


def _latest(session: Session, interpreter_id: int | None) -> Version | None:
    if interpreter_id is None:
        return None
    return versions.latest_version(session, found(session, Interpreter, interpreter_id).id)


def _opened_as(session: Session, interpreter_id: int | None, form: InterpreterForm) -> Definition:
    history = versions.list_versions(session, interpreter_id) if interpreter_id else []
    opened = [version for version in history if str(version.number) == form.opened.data]
    return versions.definition_of(opened[0]) if opened else Definition((), ())


def _filled(version: Version | None) -> InterpreterForm:
    if version is None:
        blank = Definition((Input(""),), (StepDefinition("", "", key=versions.new_step_key()),))
        return InterpreterForm(data=InterpreterForm.data_of(blank))
    data = InterpreterForm.data_of(versions.definition_of(version))
    return InterpreterForm(
        data=data | {"name": version.interpreter.name, "based_on": version.number, "opened": version.number}
    )


def _save(form: InterpreterForm, interpreter_id: int | None, definition: Definition) -> Version:
    with writing() as session:
        latest = _latest(session, interpreter_id or _made_by_this_form(session, form.name.text, definition))
        version = batches.save_interpreter(session, latest.interpreter if latest else None, form.name.text, definition)
        if latest and version is not latest and form.based_on.data != str(latest.number):
            form.based_on.data = str(latest.number)
            raise InputError(
                _(
                    "Version %(number)s was saved while you were editing. Look at it under Versions in another tab, "
                    "or save again to put yours after it.",
                    number=latest.number,
                )
            )
    message = _("Saved. The inputs and steps are still those of version %(number)s.", number=version.number)
    flash(message if version is latest else _("Saved as version %(number)s.", number=version.number))
    return version


def _made_by_this_form(session: Session, name: str, definition: Definition) -> int | None:
    """Step keys are random, so the same ones under the same name mean that the form was submitted twice."""
    same = versions.find_interpreter(session, name)
    keys = {step.key for step in versions.latest_version(session, same.id).steps} if same else set()
    return same.id if same and definition.steps[0].key in keys else None


def _preview(session: Session, interpreter_id: int | None, definition: Definition) -> Preview:
    inputs = {name: f"‹{name}›" for step in definition.steps for name in prompts.placeholders(step)}
    inputs |= {name: f"‹{name}›" for name in definition.input_names}
    label, sent = None, []
    for batch in batches.list_batches(session, interpreter_id) if interpreter_id else []:
        if first := next(revisions.load_latest(session, case_search.case_ids_in_order(session, batch, 1)), None):
            case = first.stored.content(definition)
            label, sent = case.label, batch.sent_extras
            inputs = {name: inputs[name] for name in definition.missing_inputs(case.inputs)} | case.inputs
            break
    answers = [_("‹the answer of %(step)s›", step=address) for address in definition.step_names]
    return Preview(label, [prompts.build(definition, inputs, answers[:index], sent) for index in range(len(answers))])
