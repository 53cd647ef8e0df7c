"""The check page, which shows what is about to be spent. Only what it showed is started."""

import secrets

from flask import flash, redirect, render_template, request, url_for
from sqlalchemy import select
from werkzeug import Response

from curator_flask.db.tables import Job
from curator_flask.i18n.translate import _
from curator_flask.jobs.planning.job_preview import JobPreview
from curator_flask.providers.text import one_line
from curator_flask.tryouts import model_lists
from curator_flask.web.database import db, reading, stop_reading


def launch_token() -> str:
    """Return the token that the check page posted, or a new one. Each token starts at most one job."""
    return one_line(request.form.get("token", "")) or secrets.token_hex()


def redirect_if_started(token: str) -> Response | None:
    """Redirect to the job that this token has started already, as on a second click. Return None if there is none."""
    job_id = reading().scalar(select(Job.id).filter_by(launch_token=token))
    if job_id is None:
        return None
    flash(_("This job had been started already."))
    return redirect(url_for("jobs.live.show", job_id=job_id))


def render_check(proposal: JobPreview, change_url: str, token: str = "") -> str:
    """Render the check page. Its *Change* link leads to `change_url`, with the same choices."""
    return render_template(
        "jobs/check.html",
        proposal=proposal,
        change=f"{change_url}?{request.query_string.decode(errors='replace')}",
        token=token,
        has_changed=request.method == "POST",  # A POST comes back here only if what it confirmed is out of date.
    )


def refresh_retirements(job_id: int) -> None:
    """Ask the providers of a job that has just started which models they will retire, so that its result can say."""
    stop_reading()
    model_lists.refresh_retirements(db.engine, job_id)


def is_confirmed(proposal: JobPreview) -> bool:
    """Return whether the user pressed *Start* on a page that showed exactly this proposal."""
    return request.method == "POST" and request.form.get("digest") == proposal.digest
