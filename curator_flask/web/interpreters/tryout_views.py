"""*Try one case*: the form, and the answers as they come."""

import secrets
from typing import Any

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session
from wtforms import SelectChoice

from curator_flask.batches import batches, holdout, revisions
from curator_flask.batches.cases import CaseContent, has_holdout_tag
from curator_flask.db.tables import Batch, Case, Interpreter, Role, Task, TaskKind, Version
from curator_flask.i18n.translate import _
from curator_flask.interpreters import prompts, versions
from curator_flask.jobs.planning import model_choices
from curator_flask.lanes import supervisors
from curator_flask.names import fold
from curator_flask.tryouts import tryouts
from curator_flask.tryouts.tryouts import Tryout
from curator_flask.web.access import allow
from curator_flask.web.database import found, reading, writing
from curator_flask.web.forms.base import Text, form_with, one_break
from curator_flask.web.interpreters.forms import TryForm

RECENT = 8
NO_CASE = CaseContent("", {}, {})

blueprint = Blueprint("tryouts", __name__)


@blueprint.route("/<int:interpreter_id>/try", methods=["GET", "POST"])
@allow(Role.MEMBER)
def new(interpreter_id: int) -> ResponseReturnValue:
    session = reading()
    version = versions.latest_version(session, found(session, Interpreter, interpreter_id).id)
    definition = versions.definition_of(version)
    batch, case = _starting_case(session, version)
    asked_for_holdout = has_holdout_tag(case.tags)
    if asked_for_holdout:
        case = NO_CASE
    known = set(map(fold, (*definition.input_names, *definition.step_names)))
    placed = [name for step in definition.steps for name in prompts.placeholders(step)]
    sent = batch.sent_extras if batch else []
    extras = {fold(name): name for name in (*placed, *sent) if fold(name) not in known}
    names = {f"input-{fold(name).encode().hex()}": name for name in (*definition.input_names, *extras.values())}
    values = {fold(name): one_break(value) for name, value in case.inputs.items()}

    fields = {key: Text(name, default=values.get(fold(name))) for key, name in names.items()}
    form = form_with(TryForm, fields, data={"token": secrets.token_hex(), "model": request.args.get("model")})
    choices = {
        choice.value: choice for choice in model_choices.for_definition(session, definition) if not choice.blocked
    }
    form.model.choices = [
        SelectChoice(value, _("%(name)s (demo)", name=choice.name) if choice.is_demo else choice.name)
        for value, choice in choices.items()
    ]
    if form.validate_on_submit():
        inputs = {name: form[key].data for key, name in names.items()}
        grading: dict[str, Any] = {}
        if batch and all(text == values.get(fold(name), "") for name, text in inputs.items()):
            graders = {address: batches.grader_of(batch, key) for address, key in definition.step_keys_by_name.items()}
            grading = {"references": case.references, "graders": graders}
        with form.showing_refusals():
            with writing() as session:
                choice, token = choices[form.model.data], f"tryout-{form.token.data}"
                task = tryouts.queue(
                    session, version, choice, inputs, token, batch.id if batch else None, sent_extras=sent, **grading
                )
            return redirect(url_for(".show", task_id=task.id))
    return render_template(
        "interpreters/try.html",
        form=form,
        version=versions.latest_version(reading(), interpreter_id),
        inputs=[form[key] for key in names],
        case=case,
        asked_for_holdout=asked_for_holdout,
        recent=tryouts.list_latest(reading(), interpreter_id, RECENT),
    )


@blueprint.get("/tries/<int:task_id>")
@allow(Role.MEMBER)
def show(task_id: int) -> str:
    session = reading()
    task = found(session, Task, task_id)
    if task.kind != TaskKind.TRYOUT:
        abort(404)
    tryout, tried = Tryout.from_json(task.request), tryouts.steps_of(task)
    version = session.get_one(Version, tryout.version_id)
    definition, answers = versions.definition_of(version), [step.answer or "" for step in tried]
    sent = [prompts.build(definition, tryout.inputs, answers[:at], tryout.sent_extras) for at in range(len(tried))]
    return render_template(
        "interpreters/tried.html",
        task=task,
        tryout=tryout,
        version=version,
        addresses=definition.step_names,
        steps=list(zip(tried, sent, strict=True)),
        unattended=not supervisors.is_attended(session.connection(), None),
    )


def _starting_case(session: Session, version: Version) -> tuple[Batch | None, CaseContent]:
    """Return the case in the address, or else the first of the newest batch that is outside its holdout."""
    its_batches = {batch.id: batch for batch in batches.list_batches(session, version.interpreter_id)}
    firsts = filter(None, (holdout.first_case_outside(session, batch) for batch in its_batches.values()))
    case_id = request.args.get("case", type=int) or next(firsts, None)
    if case_id is None:
        return None, NO_CASE
    batch = its_batches.get(found(session, Case, case_id).batch_id) or abort(404)
    return batch, next(revisions.load_latest(session, [case_id])).stored.content(versions.definition_of(version))
