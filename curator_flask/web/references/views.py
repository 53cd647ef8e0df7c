"""The pages of *Build the references*: its overview, the spot check, and the cases that people settle."""

from collections.abc import Callable, Mapping

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session
from werkzeug import Response

from curator_flask.db.tables import Job, Role
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _, ngettext
from curator_flask.interpreters import prompts, versions
from curator_flask.jobs import job_cases
from curator_flask.names import fold
from curator_flask.references import agreement, building, steps
from curator_flask.references.agreement import Item
from curator_flask.references.building import Builder
from curator_flask.reports import reference_text
from curator_flask.review import newer_references
from curator_flask.scoring.states import ACTIVE
from curator_flask.web import locale
from curator_flask.web.access import allow
from curator_flask.web.database import get_or_404, reading, writing
from curator_flask.web.paging import query_int
from curator_flask.web.references.forms import ChoiceEditor, FieldsEditor, name_item
from curator_flask.web.results import regrade_requests

blueprint = Blueprint("references", __name__, url_prefix="/jobs/<int:job_id>/references")


@blueprint.route("", methods=["GET", "POST"])
@allow(Role.MEMBER)
def overview(job_id: int) -> ResponseReturnValue:
    """Show what is left to do. A step whose answers are JSON is given its fields first."""
    session = reading()
    job = get_or_404(session, Job, job_id)
    builder = _load_builder(session, job_id)
    for step in builder.steps:
        if proposed := steps.propose_fields(session, job, step, locale.guess_spreadsheet_locale()):
            return _ask_for_fields(job_id, step, FieldsEditor(proposed))
    return render_template(
        "references/overview.html",
        job=job,
        builder=builder,
        reference_text=reference_text,
        has_several_models=agreement.can_agree(session, job, builder.steps),
        is_running=any(lane.state in ACTIVE for lane in job.lanes),
        can_grade=newer_references.count_cases(session, job) > 0,
        sample_range=(building.MIN_SAMPLE, building.MAX_SAMPLE),
    )


@blueprint.route("/check", methods=["GET", "POST"])
@allow(Role.MEMBER)
def check(job_id: int) -> ResponseReturnValue:
    """Ask about the spot check's next item."""
    builder = _load_builder(reading(), job_id)
    items = _list_sent_items(builder) if request.method == "POST" else builder.next_to_check()

    def save(fresh: Builder, choices: Mapping[Item, str]) -> str:
        for item, text in choices.items():
            fresh.record_check(item, text)
        return _url(".check", job_id, last=items[0].case)

    return _ask(job_id, builder, items, save, is_check=True)


@blueprint.route("/settle", methods=["GET", "POST"])
@allow(Role.MEMBER)
def settle(job_id: int) -> ResponseReturnValue:
    """Ask about the next case, from `?from=` on, on which the models differ. With `?all=`, ask about any open one."""
    builder = _load_builder(reading(), job_id)
    if request.method == "POST":
        items = _list_sent_items(builder)
    else:
        items = builder.next_to_settle(query_int("from"), includes_agreed=bool(query_int("all")))

    def save(fresh: Builder, choices: Mapping[Item, str]) -> str:
        fresh.settle(choices)
        return _url(".settle", job_id, last=items[0].case, **{"from": items[0].case, "all": query_int("all") or None})

    return _ask(job_id, builder, items, save, is_check=False)


@blueprint.post("/accept")
@allow(Role.MEMBER)
def accept(job_id: int) -> Response:
    """Accept the models' agreement for all the items that the spot check did not reach."""
    try:
        with writing() as session:
            builder = _load_builder(session, job_id)
            if request.form.get("count") != str(len(builder.agreed)):
                raise InputError(_("The number of agreed answers has changed, so nothing was accepted. Look again."))
            count = builder.accept_agreed()
        flash(ngettext("Accepted %(num)s agreed answer.", "Accepted %(num)s agreed answers.", count))
    except InputError as problem:
        flash(str(problem), "caution")
    return redirect(_url(".overview", job_id))


@blueprint.post("/grade")
@allow(Role.MEMBER)
def grade(job_id: int) -> Response:
    """Grade the job's answers against the references that have been built."""
    try:
        with writing() as session:
            job = get_or_404(session, Job, job_id)
            regrade_requests.check_can_start(session, job)
            return redirect(regrade_requests.start_or_ask(session, job))
    except InputError as problem:
        flash(str(problem), "caution")
        return redirect(_url(".overview", job_id))


def _load_builder(session: Session, job_id: int) -> Builder:
    return Builder(session, get_or_404(session, Job, job_id), query_int("sample") or building.DEFAULT_SAMPLE)


def _url(endpoint: str, job_id: int, **values: int | None) -> str:
    """Return the URL of one of these pages, keeping the size of the sample."""
    return url_for(endpoint, job_id=job_id, sample=query_int("sample") or None, **values)  # type: ignore[arg-type]


def _ask_for_fields(job_id: int, step: steps.ReferenceStep, editor: FieldsEditor) -> ResponseReturnValue:
    form = editor.form
    if form.validate_on_submit():
        with form.showing_refusals():
            with writing() as session:
                steps.adopt_fields(session, get_or_404(session, Job, job_id), step, editor.read_comparisons())
            return redirect(_url(".overview", job_id))
    job = get_or_404(reading(), Job, job_id)
    return render_template("references/fields.html", job=job, step=step, editor=editor, form=form)


def _list_sent_items(builder: Builder) -> list[Item]:
    """Return the items that the submitted form asked about, whether or not they are still open."""
    case = request.form.get("case", 0, type=int)
    items = (Item(case, step.position, field) for step in builder.steps for field in step.fields)
    return [item for item in items if f"typed-{name_item(item)}" in request.form]


def _ask(
    job_id: int,
    builder: Builder,
    items: list[Item],
    save: Callable[[Builder, Mapping[Item, str]], str],
    is_check: bool,
) -> ResponseReturnValue:
    """Show one case with questions about these items, or save the answers. `save` returns the next URL."""
    if not items or not 0 < items[0].case <= get_or_404(reading(), Job, job_id).case_count:
        return redirect(_url(".overview", job_id))
    editor = ChoiceEditor(builder.ask(items))
    form = editor.form
    if form.validate_on_submit():
        with form.showing_refusals():
            choices = editor.read_choices(builder)
            with writing() as session:
                next_url = save(_load_builder(session, job_id), choices)
            return redirect(next_url)
        builder = _load_builder(reading(), job_id)

    job = get_or_404(reading(), Job, job_id)
    definition = versions.load_definition(job.version)
    case = job_cases.load_one(reading(), job, items[0].case).content
    sent_names = prompts.sent_names(definition, job.sent_extras)
    left = builder.open_items if query_int("all") else builder.disputed
    return render_template(
        "references/choose.html",
        job=job,
        builder=builder,
        form=form,
        questions=editor.questions,
        case=case,
        position=items[0].case,
        sent=[name for name in case.inputs if fold(name) in sent_names],
        instructions=[definition.steps[position - 1] for position in dict.fromkeys(item.step for item in items)],
        is_check=is_check,
        last_case_id=builder.case_ids.get(query_int("last")),
        cases_left=len({item.case for item in left}),
    )
