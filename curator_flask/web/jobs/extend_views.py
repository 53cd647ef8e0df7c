"""The page that grows a job to more cases or repeats."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict

from curator_flask.db.tables import Job, Role
from curator_flask.experiments import extending
from curator_flask.i18n.translate import _
from curator_flask.results import job_result
from curator_flask.web.access import allow
from curator_flask.web.database import get_or_404, reading, writing
from curator_flask.web.jobs.forms import ExtendForm
from curator_flask.web.jobs.subscribing import subscribe_visitor

blueprint = Blueprint("extensions", __name__, url_prefix="/jobs/<int:job_id>")


@blueprint.route("/extend", methods=["GET", "POST"])
@allow(Role.MEMBER)
def extend(job_id: int) -> ResponseReturnValue:
    """Price the size that the URL gives, and grow the job to it once a button with that price is pressed."""
    job = get_or_404(reading(), Job, job_id)
    present = {"cases": str(job.case_count), "repeats": str(job.repeats)}
    form = ExtendForm(MultiDict(present | request.args.to_dict()), meta={"csrf": False})
    price = None
    if form.validate():
        with form.showing_refusals():
            if request.method == "POST":
                return _extend(job_id, form)
            if form.size() != job.size:
                extending.choose_new_cases(reading(), job, form.size())
                price = extending.price(job_result.load_result(reading(), job), form.size())
    job = get_or_404(reading(), Job, job_id)
    most_cases = extending.count_available_cases(reading(), job)
    return render_template("jobs/extend.html", job=job, form=form, price=price, most_cases=most_cases)


def _extend(job_id: int, form: ExtendForm) -> ResponseReturnValue:
    with writing() as session:
        has_grown = extending.extend(session, get_or_404(session, Job, job_id), form.size())
        if has_grown:
            subscribe_visitor(session, job_id)
    flash(
        _("The job has been extended. You pay only for the new calls.")
        if has_grown
        else _("The job has that size already.")
    )
    return redirect(url_for("jobs.live.show", job_id=job_id))
