"""Asks for confirmation before a job, a batch or an interpreter is deleted, and then deletes it."""

from flask import flash, redirect, render_template
from flask.typing import ResponseReturnValue
from wtforms import HiddenField

from curator_flask.batches import drafts
from curator_flask.db import database
from curator_flask.db.tables import Batch, Interpreter, Job
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.jobs import deletion
from curator_flask.lanes import purge
from curator_flask.web.database import db, get_or_404, reading, writing
from curator_flask.web.forms.base import Form


class DeletionForm(Form):
    seen = HiddenField()  # The counts of what will go, as the page showed them.


def confirm_and_delete(
    table: type[Job | Batch | Interpreter], row_id: int, back_url: str, next_url: str
) -> ResponseReturnValue:
    """Show what deleting this row would remove. On a POST, delete it if those counts still hold."""
    form = DeletionForm()
    if form.validate_on_submit():
        with form.showing_refusals():
            with writing() as session:
                target = get_or_404(session, table, row_id)
                deletion.check_not_running(session, target)
                if form.seen.data != str(deletion.count_loss(session, target)):
                    raise InputError(
                        _("It has changed since you opened this page. Check what will be deleted, and confirm.")
                    )
                uploads_before = drafts.waiting_files(session)
                deletion.remove(session, target)
                orphaned_uploads = uploads_before - drafts.waiting_files(session)
            for path in orphaned_uploads:
                path.unlink(missing_ok=True)
            purge.purge_all(db.engine)
            database.erase_old_pages(db.engine)
            flash(_("Deleted %(name)s.", name=target.name))
            return redirect(next_url)
    target = get_or_404(reading(), table, row_id)
    loss = deletion.count_loss(reading(), target)
    form.seen.data = str(loss)
    return render_template(
        "delete.html",
        form=form,
        target=target,
        kind=table.__tablename__,
        loss=loss,
        back=back_url,
        running_id=deletion.find_running_job_id(reading(), target),
    )
