"""The page for the history limits, and for the failure labels that reviewers choose from."""

from flask import Blueprint, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from curator_flask.db.tables import Role
from curator_flask.i18n.translate import _
from curator_flask.i18n.translate import lazy_gettext as _l
from curator_flask.jobs import preferences, retention
from curator_flask.providers.text import one_line
from curator_flask.review.failure_labels import built_in_labels, label_name, load_offered
from curator_flask.web.access import allow
from curator_flask.web.database import reading, writing
from curator_flask.web.forms.base import Form, Text
from curator_flask.web.forms.number_fields import Number

MAX_JOBS = 1_000_000

blueprint = Blueprint("history", __name__)


class HistoryForm(Form):
    max_jobs = Number(_l("Total jobs"), minimum=1, maximum=MAX_JOBS, whole=True)
    max_jobs_with_several_models = Number(_l("Jobs with several models"), minimum=1, maximum=MAX_JOBS, whole=True)
    labels = Text(
        _l("Failure labels"),
        description=_l(
            "What a reviewer can choose to say why an answer is wrong. Write one on each line. Removing one does "
            "not change earlier marks."
        ),
    )


@blueprint.route("/history", methods=["GET", "POST"])
@allow(Role.ADMIN)
def edit() -> ResponseReturnValue:
    label_lines = "\n".join(map(label_name, load_offered(reading())))
    form = HistoryForm(obj=preferences.load(reading()), labels=label_lines)
    if form.validate_on_submit():
        failure_labels = _parse_labels(form.labels.data or "")
        with writing() as session:
            stored = preferences.load(session)
            session.add(stored)
            for limit in (form.max_jobs, form.max_jobs_with_several_models):
                setattr(stored, limit.name, int(limit.data) if limit.data else None)
            stored.failure_labels = failure_labels
        flash(_("Saved."))
        return redirect(url_for(".edit"))
    return render_template("settings/history.html", form=form, overdue=len(retention.find_jobs_to_delete(reading())))


def _parse_labels(text: str) -> list[str]:
    """Return the distinct labels, one from each line. A default label is stored untranslated."""
    label_by_name = {built_in.name: label for label, built_in in built_in_labels().items()}
    names = [one_line(line, 80) for line in text.split("\n")]
    labels = [label_by_name.get(name, name) for name in names if name]
    return list(dict.fromkeys(labels))
