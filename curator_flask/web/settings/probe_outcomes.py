"""Tells an admin what became of a test message."""

from flask import flash

from curator_flask.errors import quote_names
from curator_flask.i18n.translate import _, translate_message
from curator_flask.notifications.probes import Failures

# The outcome travels in the session's cookie, which holds about 4 KB.
MAX_CAUSES = 3
MAX_ADDRESSES = 3


def flash_outcome(destination: str, failures: Failures) -> None:
    """Say that the test for this channel or address was accepted, or else why not."""
    if not failures:
        flash(_("The test was sent to %(name)s. Check that it has arrived.", name=quote_names([destination])))
    for cause, recipients in list(failures.items())[:MAX_CAUSES]:
        names = quote_names(recipients or [destination], MAX_ADDRESSES)
        flash(_("The test for %(name)s failed. %(cause)s", name=names, cause=translate_message(cause)), "caution")
