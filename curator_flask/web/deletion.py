"""The page that counts what will go, and the deletion that it confirms."""

from flask import flash, redirect, render_template
from flask.typing import ResponseReturnValue
from wtforms import HiddenField

from curator_flask.core import deleting, drafts, leftovers
from curator_flask.core.errors import InputError
from curator_flask.core.language import _
from curator_flask.core.tables import Batch, Interpreter, Job
from curator_flask.web.database import db, found, reading, writing
from curator_flask.web.forms import Form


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
                if form.seen.data != str(deleting.loss(session, doomed)):
                    raise InputError(_("It has changed since you opened this page. Check what will go, and confirm."))
                files = drafts.waiting_files(session)
                deleting.remove(session, doomed)
                files -= drafts.waiting_files(session)
            for path in files:
                path.unlink(missing_ok=True)
            leftovers.erase_all(db.engine)
            deleting.empty_the_log(db.engine)
            flash(_("Deleted %(name)s.", name=doomed.name))
            return redirect(after)
    doomed = found(reading(), table, row_id)
    form.seen.data = str(loss := deleting.loss(reading(), doomed))
    return render_template("delete.html", form=form, doomed=doomed, kind=table.__tablename__, loss=loss, back=back)
