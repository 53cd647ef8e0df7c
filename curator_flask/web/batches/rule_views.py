"""The pages for a batch's decision rule, its holdout, and its results over time."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from curator_flask.batches import batch_fields, batches, decision_rule, holdout
from curator_flask.comparisons import trends
from curator_flask.db.tables import Batch, Role
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _, ngettext
from curator_flask.interpreters import versions
from curator_flask.results import job_result
from curator_flask.web.access import allow
from curator_flask.web.batches.forms import HoldoutForm
from curator_flask.web.batches.rule_form import RuleEditor
from curator_flask.web.database import get_or_404, reading, writing
from curator_flask.web.paging import Paging

JOBS_PER_PAGE = 15

blueprint = Blueprint("deciding", __name__, url_prefix="/<int:batch_id>")


@blueprint.route("/rule", methods=["GET", "POST"])
@allow(Role.MEMBER)
def rule(batch_id: int) -> ResponseReturnValue:
    """Show the batch's decision rule, and save it."""
    posted_blocks = max(0, request.form.get("blocks", 0, type=int))
    batch = get_or_404(reading(), Batch, batch_id)
    editor = RuleEditor(batch, batch_fields.list_full_names(reading(), batch), posted_blocks)
    form = editor.form
    if form.validate_on_submit():
        with form.showing_refusals():
            with writing() as session:
                batch = get_or_404(session, Batch, batch_id)
                conditions = editor.read_conditions()
                decision_rule.check(session, batch, conditions)
                if form.based_on.data != str(batch.version) and decision_rule.to_json(conditions) != batch.rule:
                    form.based_on.data = str(batch.version)
                    raise InputError(_("The batch was changed while you were editing. Save again to apply your rule."))
                batches.configure(session, batch, rule=decision_rule.to_json(conditions))
            flash(_("Saved. Jobs that have already started keep their own rule."))
            return redirect(url_for(".rule", batch_id=batch_id))
    return _render_batch_tab(
        "batches/rule.html", batch_id, form=form, blocks=editor.blocks, field_limits=editor.field_limits
    )


@blueprint.route("/holdout", methods=["GET", "POST"])
@allow(Role.MEMBER)
def hold_out(batch_id: int) -> ResponseReturnValue:
    """Show the holdout, and set a random share of the cases aside for it."""
    form = HoldoutForm()
    if form.validate_on_submit():
        with form.showing_refusals():
            with writing() as session:
                share = float(form.share.data or 0) / 100
                seed = int(form.seed.data or 0)
                count = holdout.set_aside(session, get_or_404(session, Batch, batch_id), share, seed)
            if count:
                flash(ngettext("Set %(num)s case aside.", "Set %(num)s cases aside.", count))
            else:
                flash(_("The holdout has at least that share already."))
            return redirect(url_for(".hold_out", batch_id=batch_id))
    return _render_batch_tab("batches/holdout.html", batch_id, form=form)


@blueprint.get("/results")
@allow(Role.MEMBER)
def history(batch_id: int) -> str:
    """Show the results of the batch's jobs over time."""
    jobs = trends.list_jobs(reading(), get_or_404(reading(), Batch, batch_id).id)
    paging = Paging.from_request(len(jobs), JOBS_PER_PAGE)
    results = [job_result.load_result(reading(), job) for job in paging.items_on_page(jobs)]
    return _render_batch_tab(
        "batches/history.html", batch_id, results=results, paging=paging, chart=trends.build_chart(results)
    )


def _render_batch_tab(template: str, batch_id: int, **values: object) -> str:
    batch = get_or_404(reading(), Batch, batch_id)
    return render_template(template, batch=batch, version=versions.load_batch_version(reading(), batch), **values)
