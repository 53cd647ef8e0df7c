"""The history limits, and the failure labels that reviewers choose from."""

from flask import Blueprint, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from curator_flask.db.tables import Role
from curator_flask.i18n.translate import _
from curator_flask.i18n.translate import lazy_gettext as _l
from curator_flask.jobs import preferences, retention
from curator_flask.providers.text import one_line
from curator_flask.web.access import allow
from curator_flask.web.database import reading, writing
from curator_flask.web.forms.base import Form, Text
from curator_flask.web.forms.number_fields import Number

MAX_JOBS = 1_000_000

blueprint = Blueprint("history", __name__)


class HistoryForm(Form):
    max_jobs = Number(_l("Jobs in all"), least=1, most=MAX_JOBS, whole=True)
    max_jobs_with_several_models = Number(_l("Jobs with several models"), least=1, most=MAX_JOBS, whole=True)
    labels = Text(
        _l("Failure labels"), description=_l("One on each line. A mark keeps its label when you remove it here.")
    )


@blueprint.route("/history", methods=["GET", "POST"])
@allow(Role.ADMIN)
def edit() -> ResponseReturnValue:
    labels = "\n".join(map(preferences.label_name, preferences.failure_labels(reading())))
    form = HistoryForm(obj=preferences.load(reading()), labels=labels)
    if form.validate_on_submit():
        stored_as = {name: label for label, name in preferences.default_labels().items()}
        typed = filter(None, (one_line(line, 80) for line in (form.labels.data or "").split("\n")))
        with writing() as session:
            session.add(chosen := preferences.load(session))
            for limit in (form.max_jobs, form.max_jobs_with_several_models):
                setattr(chosen, limit.name, int(limit.data) if limit.data else None)
            chosen.failure_labels = list(dict.fromkeys(stored_as.get(name, name) for name in typed))
        flash(_("Saved."))
        return redirect(url_for(".edit"))
    return render_template("settings/history.html", form=form, overdue=len(retention.find_jobs_to_delete(reading())))
