"""The pages for choosing and trying a step's grader, and for the audit of a batch's references."""

from functools import partial

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from curator_flask.batches import audit, batches, case_search, field_renaming, revisions
from curator_flask.config import settings
from curator_flask.db.records.graders import GraderChoice
from curator_flask.db.reference_values import keep_value
from curator_flask.db.tables import Batch, Role
from curator_flask.documents import store
from curator_flask.errors import InputError
from curator_flask.grading import judges, step_contexts, step_fields
from curator_flask.grading.step_grader import create_grader
from curator_flask.i18n.translate import _, translate_message
from curator_flask.interpreters import versions
from curator_flask.interpreters.definitions import Definition
from curator_flask.jobs.planning import model_choices
from curator_flask.review.corrections import hash_reference
from curator_flask.tryouts import grader_tryout
from curator_flask.web.access import allow
from curator_flask.web.batches.grader_form import GraderEditor, GraderForm
from curator_flask.web.database import db, get_or_404, reading, stop_reading, writing
from curator_flask.web.paging import query_int, query_text
from graders import GraderError, Submission, registry
from graders.support.step_context import StepContext

# One page of the audit ends after this many seconds or this many problems.
AUDIT_S = 5
PROBLEMS_PER_PAGE = 100

blueprint = Blueprint("graders", __name__, url_prefix="/<int:batch_id>")


@blueprint.route("/graders/<key>", methods=["GET", "POST"])
@allow(Role.MEMBER)
def edit(batch_id: int, key: str) -> ResponseReturnValue:
    """Show the grader of the step with this key, and either save it or try it on one answer."""
    session = reading()
    batch = get_or_404(session, Batch, batch_id)
    definition = versions.load_batch_definition(session, batch)
    step_names_by_key = {step_key: name for name, step_key in definition.step_keys_by_name.items()}
    step_name = step_names_by_key.get(key) or abort(404)
    saved = batches.get_grader(batch, key)
    grader_name = query_text("grader") or saved.name
    render_page = partial(
        render_template,
        "batches/grader.html",
        batch_name=batch.name,
        batch_id=batch_id,
        step_name=step_name,
        name=grader_name,
        saved=saved,
        is_frozen=batch.pinned_version_id is not None,
        kinds=registry.summaries_by_name(),
    )
    try:
        grader_class = registry.load(grader_name)
    except GraderError as problem:
        return render_page(problem=translate_message(problem))

    # The fields for trying the grader start from the batch's first case.
    first_revision = next(revisions.load_latest(session, case_search.case_ids_in_order(session, batch, 1)), None)
    case = first_revision.stored.content(definition) if first_revision else None
    data = {"based_on": hash_reference(repr(saved)), "reference": None, "prompt": None}
    inputs = store.extract_texts(store.load_inputs(session.connection(), case.inputs)) if case else {}
    if case:
        data["reference"] = case.references.get(step_name)
        data["prompt"] = "\n\n".join(inputs.get(name, "") for name in definition.input_names)
    posted_rows = max(0, request.form.get("rows", 0, type=int))
    editor = GraderEditor(saved, grader_name, grader_class, model_choices.judge_names_by_id(session), posted_rows, data)
    form = editor.form
    has_tools = bool(definition.steps[list(step_names_by_key).index(key)].tools)

    is_edited = request.method == "POST"
    tried = None
    if form.validate_on_submit():
        with form.showing_refusals():
            choice = editor.read_choice()
            if "try" not in request.form:
                _save_grader(batch_id, key, step_name, choice, editor, writes_schema="schema" in request.form)
                flash(_("Saved. Jobs that have already started keep their own graders until you regrade them."))
                return redirect(url_for(".edit", batch_id=batch_id, key=key))
            is_edited = choice != saved
            context = step_contexts.load_for_batch(session, batch_id, definition, key)
            tried = _try_grader(choice, context, form, inputs, data["reference"])
    return render_page(
        form=form, editor=editor, kind=grader_class, tried=tried, is_edited=is_edited, has_tools=has_tools
    )


@blueprint.get("/audit")
@allow(Role.MEMBER)
def show_audit(batch_id: int) -> str:
    """Check the batch's references against its graders, from the case after `?after=`."""
    session = reading()
    batch = get_or_404(session, Batch, batch_id)
    version = versions.load_batch_version(session, batch)
    definition = versions.load_definition(version)
    after = query_int("after")
    report = None
    problem = None
    case_ids = case_search.case_ids_in_order(session, batch, offset=after)
    cases = (revision.stored.content(definition) for revision in revisions.load_latest(session, case_ids))
    try:
        report = audit.audit_cases(definition, _list_graders(batch, definition), cases, AUDIT_S, PROBLEMS_PER_PAGE)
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


def _list_graders(batch: Batch, definition: Definition) -> list[GraderChoice]:
    return [batches.get_grader(batch, step.key) for step in definition.steps]


def _save_grader(
    batch_id: int, key: str, step_name: str, choice: GraderChoice, editor: GraderEditor, writes_schema: bool
) -> None:
    """Store a step's grader. Refuse once if someone else changed it after the form was opened."""
    form = editor.form
    with writing() as session:
        batch = get_or_404(session, Batch, batch_id)
        saved = batches.get_grader(batch, key)
        if choice != saved:
            if form.based_on.data != hash_reference(repr(saved)):
                form.based_on.data = hash_reference(repr(saved))
                raise InputError(_("This grader was changed while you were editing. Save again to apply yours."))
            if new_names := editor.read_renamed_fields():
                field_renaming.rename(session, batch, key, step_name, new_names)
            batches.configure(session, batch, graders=batch.graders | {key: choice})
        if writes_schema and (comparisons := step_fields.list_comparisons(choice)):
            version = batches.set_json_schema(session, batch, key, step_fields.write_schema(comparisons))
            flash(_("The step has a JSON schema with these fields, in version %(number)s.", number=version.number))


def _try_grader(
    choice: GraderChoice, context: StepContext, form: GraderForm, inputs: dict[str, str], cases_reference: str | None
) -> grader_tryout.TriedGrade:
    """Grade the answer in the form with a grader that need not be saved. A judge's call is paid for."""
    frozen_judge = judges.freeze(reading(), choice).judge
    judge = judges.load_call_target(reading(), frozen_judge) if frozen_judge else None
    stop_reading()
    reference = keep_value(form.reference.data or "", cases_reference)
    submission = Submission(
        reference=reference,
        raw_answer=form.answer.data or "",
        tool_calls=form.tool_calls(),
        inputs=inputs,
        prompt=form.prompt.data or "",
    )
    return grader_tryout.grade(create_grader(choice, context), judge, submission, settings().max_test_s, db.engine)
