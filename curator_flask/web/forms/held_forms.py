"""Keeps a form that was sent after its login ended, and delivers it once the user has logged in again.

Nothing is stored. The form travels, sealed, in a hidden field of the login page. Logging in redirects the browser's
POST to the form's own address, where `restore` puts the original fields back in the request.
"""

import json
from typing import NamedTuple
from urllib.parse import urlsplit

from flask import redirect, request, session
from flask_wtf.csrf import generate_csrf
from werkzeug import Response
from werkzeug.datastructures import ImmutableMultiDict

from curator_flask.system import tokens
from curator_flask.web.forms import sealing
from curator_flask.web.paging import requested_url

# The name of the hidden field, and of the session's note that the user has just logged in to send it.
FIELD = "held_form"
CSRF_FIELD = "csrf_token"
# The largest form that is held. Anyone can send one, as they are not logged in.
MAX_BYTES = 5_000_000
# Sealing makes it larger, and the login form has fields of its own.
MAX_SEALED_BYTES = 2 * MAX_BYTES
REPEAT_THE_POST = 307


class HeldForm(NamedTuple):
    """A form's address and fields, and both of them as a sealed text."""

    url: str
    fields: list[list[str]]
    sealed: str


def hold() -> HeldForm | None:
    """Return the form that this request sends. Return None if it is not from one of our pages, or has a file."""
    origin = request.headers.get("Origin")
    is_from_elsewhere = origin is not None and urlsplit(origin).hostname != urlsplit(request.host_url).hostname
    if request.method != "POST" or is_from_elsewhere or request.mimetype == "multipart/form-data":
        return None
    allow_size(MAX_BYTES)
    if CSRF_FIELD not in request.form:
        return None
    if held := find_carried():
        return held
    url = requested_url()
    fields = [[name, value] for name, value in request.form.items(multi=True) if name != CSRF_FIELD]
    return HeldForm(url, fields, sealing.seal(json.dumps([url, fields], ensure_ascii=False), FIELD))


def find_carried() -> HeldForm | None:
    """Return the held form that this request carries in its hidden field, if any."""
    sealed = request.form.get(FIELD, "")
    text = sealing.unseal(sealed, FIELD) if sealed else None
    if text is None:
        return None
    url, fields = json.loads(text)
    return HeldForm(url, fields, sealed)


def deliver(held: HeldForm) -> Response:
    """Send the browser of a user who has just logged in on to the held form's address."""
    session[FIELD] = tokens.digest(held.sealed)
    return redirect(held.url, REPEAT_THE_POST)


def restore() -> None:
    """If the request carries a form that was held for this very address, make that the request's form."""
    held = find_carried() if request.method == "POST" else None
    if held is None or held.url != requested_url():
        return
    # Logging in has just changed the CSRF token, and vouches for this one form in its place.
    is_vouched_for = session.pop(FIELD, None) == tokens.digest(held.sealed)
    csrf_token = generate_csrf() if is_vouched_for else request.form.get(CSRF_FIELD, "")
    request.form = ImmutableMultiDict([(CSRF_FIELD, csrf_token), *((name, value) for name, value in held.fields)])


def allow_size(max_bytes: int) -> None:
    """Let this request's body be at least this large. Call it before the form is read."""
    limit = max(max_bytes, request.max_content_length or 0)
    request.max_content_length = limit
    request.max_form_memory_size = limit
