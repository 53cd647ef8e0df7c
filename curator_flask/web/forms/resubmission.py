"""Makes a second press of any form's button harmless: it gets the first press's response, and nothing is done twice.

Each form that is shown has a random id. A request claims that id, and stores its response if it did its work.
"""

import json
import time
from contextlib import suppress
from datetime import timedelta

from flask import Flask, Response, g, request, session
from sqlalchemy import delete, update
from sqlalchemy.exc import DBAPIError

from curator_flask.db.tables import FormSubmission
from curator_flask.db.tables.base import utc_now
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.system import tokens
from curator_flask.web.database import writing
from curator_flask.web.forms import sealing
from curator_flask.web.forms.held_forms import CSRF_FIELD

ID_FIELD = "form_id"
# As long as a link for a password works, so that its page can be reloaded.
KEPT_FOR = timedelta(days=7)
# A first press that has had no response for this long is taken to have died.
ABANDONED_AFTER = timedelta(minutes=2)
# Under gunicorn's own 30 seconds for a request.
MAX_WAIT_S = 27
POLL_S = 0.1
SEE_OTHER_PAGE = (302, 303)


def init_app(app: Flask) -> None:
    app.add_template_global(tokens.new, "new_form_id")
    app.before_request(_claim_or_repeat)
    app.after_request(_store_response)


def mark_as_done() -> None:
    """Say that this request has done its work, although it answers with a page and not with a redirect."""
    g.form_is_done = True


def _claim_or_repeat() -> Response | None:
    """Let a first press go on. Give a second one the first's response, waiting for that if need be."""
    form_id = request.form.get(ID_FIELD) if request.method == "POST" and request.endpoint else None
    if not form_id or request.files:
        return None
    # With other values, or from someone else, the same form is a new submission.
    fields = [field for field in request.form.items(multi=True) if field[0] != CSRF_FIELD]
    content = json.dumps([request.full_path, session.get("_user_id"), fields])
    deadline = time.monotonic() + MAX_WAIT_S
    while time.monotonic() < deadline:
        earlier = _claim(form_id, content)
        if earlier is None:
            g.submitted_form = (form_id, content)
            return None
        if earlier.response:
            return _repeat(sealing.unseal(earlier.response, content))
        time.sleep(POLL_S)
    raise InputError(_("You already pressed that button, and the work is not finished yet. Look again in a moment."))


def _claim(form_id: str, content: str) -> FormSubmission | None:
    """Record that the form is being handled. If it was sent with this content before, return that record instead."""
    with writing() as database:
        earlier = database.get(FormSubmission, tokens.digest(form_id))
        is_the_same = earlier is not None and earlier.content_hash == tokens.digest(content)
        if earlier and is_the_same and (earlier.response or earlier.created_at > utc_now() - ABANDONED_AFTER):
            return earlier
        database.execute(delete(FormSubmission).where(FormSubmission.created_at < utc_now() - KEPT_FOR))
        database.merge(
            FormSubmission(
                form_hash=tokens.digest(form_id),
                content_hash=tokens.digest(content),
                response=None,
                created_at=utc_now(),
            )
        )
    return None


def _store_response(response: Response) -> Response:
    """Keep the response of a form that did its work. Forget one that was refused, so that it can be sent again."""
    if "submitted_form" not in g:
        return response
    form_id, content = g.pop("submitted_form")
    is_this_one = (
        FormSubmission.form_hash == tokens.digest(form_id),
        FormSubmission.content_hash == tokens.digest(content),
    )
    with suppress(DBAPIError), writing() as database:  # The work is done either way.
        if response.status_code in SEE_OTHER_PAGE or g.get("form_is_done"):
            # The browser drops the first response when the second press is made, along with its cookie.
            kept = [response.status_code, response.location, response.get_data(as_text=True), dict(session)]
            # Only the browser has the content, so the database alone gives away no link and no login.
            sealed = sealing.seal(json.dumps(kept, default=str), content)
            database.execute(update(FormSubmission).where(*is_this_one).values(response=sealed))
        else:
            database.execute(delete(FormSubmission).where(*is_this_one))
    return response


def _repeat(kept: str | None) -> Response | None:
    if kept is None:  # The secret key has changed.
        return None
    status, location, body, cookie = json.loads(kept)
    session.update(cookie)
    return Response(body, status, headers={"Location": location} if location else None)
