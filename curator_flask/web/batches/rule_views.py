"""What a batch holds for deciding: its rule, its holdout, and its results over time."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from curator_flask.batches import batches, decision_rule, holdout
from curator_flask.comparisons import trends
from curator_flask.db.tables import Batch, Role
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _, ngettext
from curator_flask.interpreters import versions
from curator_flask.results import job_result
from curator_flask.web.access import allow
from curator_flask.web.batches.forms import HoldoutForm
from curator_flask.web.batches.rule_form import Rule
from curator_flask.web.database import found, reading, writing
from curator_flask.web.paging import Paging

JOBS_PER_PAGE = 15

blueprint = Blueprint("deciding", __name__, url_prefix="/<int:batch_id>")


@blueprint.route("/rule", methods=["GET", "POST"])
@allow(Role.MEMBER)
def rule(batch_id: int) -> ResponseReturnValue:
    page = Rule(found(reading(), Batch, batch_id), max(0, request.form.get("blocks", 0, type=int)))
    form = page.form
    if form.validate_on_submit():
        with form.showing_refusals():
            with writing() as session:
                batch, written = found(session, Batch, batch_id), page.written()
                decision_rule.check_tags(session, batch, written)
                if form.based_on.data != str(batch.version) and decision_rule.to_json(written) != batch.rule:
                    form.based_on.data = str(batch.version)
                    raise InputError(_("The batch was changed while you were editing. Save again to apply your rule."))
                batches.configure(session, batch, rule=decision_rule.to_json(written))
            flash(_("Saved. Jobs that have already started keep their own rule."))
            return redirect(url_for(".rule", batch_id=batch_id))
    return _render("batches/rule.html", batch_id, form=form, blocks=page.blocks)


@blueprint.route("/holdout", methods=["GET", "POST"])
@allow(Role.MEMBER)
def hold_out(batch_id: int) -> ResponseReturnValue:
    form = HoldoutForm()
    if form.validate_on_submit():
        with form.showing_refusals():
            with writing() as session:
                share, seed = float(form.share.data or 0) / 100, int(form.seed.data or 0)
                count = holdout.set_aside(session, found(session, Batch, batch_id), share, seed)
            added = ngettext("Set %(num)s case aside.", "Set %(num)s cases aside.", count)
            flash(added if count else _("The holdout has at least that share already."))
            return redirect(url_for(".hold_out", batch_id=batch_id))
    return _render("batches/holdout.html", batch_id, form=form)


@blueprint.get("/results")
@allow(Role.MEMBER)
def history(batch_id: int) -> str:
    jobs = trends.list_jobs(reading(), found(reading(), Batch, batch_id).id)
    paging = Paging.of(len(jobs), JOBS_PER_PAGE)
    shown = [job_result.load_result(reading(), job) for job in paging.part(jobs)]
    return _render("batches/history.html", batch_id, results=shown, paging=paging, chart=trends.chart(shown))


def _render(template: str, batch_id: int, **values: object) -> str:
    batch = found(reading(), Batch, batch_id)
    return render_template(template, batch=batch, version=versions.version_for(reading(), batch), **values)
