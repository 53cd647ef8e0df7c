"""Choosing and trying a step's grader, and the audit of a batch's references."""

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from curator_flask.batches import audit, batches, case_search, revisions
from curator_flask.batches.cases import CaseContent
from curator_flask.config import settings
from curator_flask.db.cell_values import keep_value
from curator_flask.db.records.graders import GraderChoice
from curator_flask.db.tables import Batch, Role
from curator_flask.errors import InputError
from curator_flask.grading import judges, step_contexts
from curator_flask.grading.step_grader import create_grader
from curator_flask.i18n.translate import _, translate_message
from curator_flask.interpreters import versions
from curator_flask.interpreters.definitions import Definition
from curator_flask.jobs.planning import model_choices
from curator_flask.review.corrections import digest
from curator_flask.tryouts import grader_tryout
from curator_flask.web.access import allow
from curator_flask.web.batches.grader_form import Editor, GraderForm
from curator_flask.web.database import db, found, reading, stop_reading, writing
from curator_flask.web.paging import argument, number
from graders import GraderError, Submission, registry
from graders.support.step_context import StepContext

AUDIT_S, PROBLEMS_PER_PAGE = 12, 100

blueprint = Blueprint("graders", __name__, url_prefix="/<int:batch_id>")


@blueprint.route("/graders/<key>", methods=["GET", "POST"])
@allow(Role.MEMBER)
def edit(batch_id: int, key: str) -> ResponseReturnValue:
    session = reading()
    batch = found(session, Batch, batch_id)
    definition = versions.definition_for(session, batch)
    addresses = {its_key: address for address, its_key in definition.step_keys_by_name.items()}
    address, saved = addresses.get(key) or abort(404), batches.grader_of(batch, key)
    name, tried, kinds = argument("grader") or saved.name, None, registry.summaries_by_name()
    shown = {
        "batch_name": batch.name,
        "batch_id": batch_id,
        "address": address,
        "name": name,
        "saved": saved,
        "kinds": kinds,
    }
    try:
        kind = registry.load(name)
    except GraderError as problem:
        return render_template("batches/grader.html", problem=translate_message(problem), **shown)
    first = next(revisions.load_latest(session, case_search.case_ids_in_order(session, batch, 1)), None)
    case = first.stored.content(definition) if first else None
    data = {
        "based_on": digest(repr(saved)),
        "reference": case and case.references.get(address),
        "prompt": case and "\n\n".join(case.inputs.get(each, "") for each in definition.input_names),
    }
    editor = Editor(
        saved, name, kind, model_choices.names_by_id(session), max(0, request.form.get("rows", 0, type=int)), data
    )
    has_tools = bool(definition.steps[list(addresses).index(key)].tools)
    is_edited = request.method == "POST"
    if editor.form.validate_on_submit():
        with editor.form.showing_refusals():
            choice = editor.chosen()
            if "try" not in request.form:
                _save(batch_id, key, choice, editor.form)
                flash(_("Saved. Jobs that have already started keep their own graders until you regrade them."))
                return redirect(url_for(".edit", batch_id=batch_id, key=key))
            is_edited = choice != saved
            context = step_contexts.load_for_batch(session, batch_id, definition, key)
            tried = _try(choice, context, editor.form, case, address)
    return render_template(
        "batches/grader.html",
        form=editor.form,
        editor=editor,
        kind=kind,
        tried=tried,
        is_edited=is_edited,
        has_tools=has_tools,
        **shown,
    )


@blueprint.get("/audit")
@allow(Role.MEMBER)
def show_audit(batch_id: int) -> str:
    session = reading()
    batch = found(session, Batch, batch_id)
    version = versions.version_for(session, batch)
    definition, after, report, problem = versions.definition_of(version), number("after"), None, None
    case_ids = case_search.case_ids_in_order(session, batch, offset=after)
    cases = (each.stored.content(definition) for each in revisions.load_latest(session, case_ids))
    try:
        report = audit.audit_cases(definition, _choices(batch, definition), cases, AUDIT_S, PROBLEMS_PER_PAGE)
    except InputError as refusal:
        problem = str(refusal)
    return render_template(
        "batches/audit.html",
        batch=batch,
        version=version,
        definition=definition,
        report=report,
        problem=problem,
        after=after,
        case_ids=case_ids,
    )


def _choices(batch: Batch, definition: Definition) -> list[GraderChoice]:
    return [batches.grader_of(batch, step.key) for step in definition.steps]


def _save(batch_id: int, key: str, choice: GraderChoice, form: GraderForm) -> None:
    with writing() as session:
        batch = found(session, Batch, batch_id)
        present = batches.grader_of(batch, key)
        if choice != present:
            if form.based_on.data != digest(repr(present)):
                form.based_on.data = digest(repr(present))
                raise InputError(_("This grader was changed while you were editing. Save again to apply yours."))
            batches.configure(session, batch, graders=batch.graders | {key: choice})


def _try(
    choice: GraderChoice, context: StepContext, form: GraderForm, case: CaseContent | None, address: str
) -> grader_tryout.TriedGrade:
    frozen = judges.freeze(reading(), choice).judge
    judge = judges.call_target(reading(), frozen) if frozen else None
    stop_reading()
    reference = keep_value(form.reference.data or "", case.references.get(address) if case else None)
    inputs = case.inputs if case else {}
    submission = Submission(reference, form.answer.data or "", form.tool_calls(), inputs, form.prompt.data or "")
    return grader_tryout.grade(create_grader(choice, context), judge, submission, settings().max_test_s, db.engine)
