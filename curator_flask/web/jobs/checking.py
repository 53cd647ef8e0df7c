"""The page that shows what is about to be spent. Only what it showed is started."""

import secrets

from flask import flash, redirect, render_template, request, url_for
from sqlalchemy import select
from werkzeug import Response

from curator_flask.db.tables import Job
from curator_flask.i18n.translate import _
from curator_flask.jobs.planning.job_preview import JobPreview
from curator_flask.providers.text import one_line
from curator_flask.web.database import reading


def launch_token() -> str:
    return one_line(request.form.get("token", "")) or secrets.token_hex()


def to_started_job(token: str) -> Response | None:
    """For the second of two presses."""
    if (started := reading().scalar(select(Job.id).filter_by(launch_token=token))) is None:
        return None
    flash(_("This job had been started already."))
    return redirect(url_for("jobs.live.show", job_id=started))


def page(proposal: JobPreview, change: str, token: str = "") -> str:
    change = f"{change}?{request.query_string.decode(errors='replace')}"
    return render_template(
        "jobs/check.html", proposal=proposal, change=change, token=token, has_changed=request.method == "POST"
    )


def is_confirmed(proposal: JobPreview) -> bool:
    return request.method == "POST" and request.form.get("digest") == proposal.digest
