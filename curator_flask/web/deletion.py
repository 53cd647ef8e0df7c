"""The page that counts what will go, and the deletion that it confirms."""

from flask import flash, redirect, render_template
from flask.typing import ResponseReturnValue
from wtforms import HiddenField

from curator_flask.batches import drafts
from curator_flask.db.tables import Batch, Interpreter, Job
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.jobs import deletion
from curator_flask.lanes import purge
from curator_flask.web.database import db, found, reading, writing
from curator_flask.web.forms.base import Form


class DeletionForm(Form):
    seen = HiddenField()


def confirm_and_delete(
    table: type[Job | Batch | Interpreter], row_id: int, back: str, after: str
) -> ResponseReturnValue:
    form = DeletionForm()
    if form.validate_on_submit():
        with form.showing_refusals():
            with writing() as session:
                doomed = found(session, table, row_id)
                if form.seen.data != str(deletion.count_loss(session, doomed)):
                    raise InputError(_("It has changed since you opened this page. Check what will go, and confirm."))
                files = drafts.waiting_files(session)
                deletion.remove(session, doomed)
                files -= drafts.waiting_files(session)
            for path in files:
                path.unlink(missing_ok=True)
            purge.purge_all(db.engine)
            deletion.empty_the_log(db.engine)
            flash(_("Deleted %(name)s.", name=doomed.name))
            return redirect(after)
    doomed = found(reading(), table, row_id)
    form.seen.data = str(loss := deletion.count_loss(reading(), doomed))
    return render_template("delete.html", form=form, doomed=doomed, kind=table.__tablename__, loss=loss, back=back)
