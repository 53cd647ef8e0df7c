"""The runner's log, on standard error. It holds ids and causes, never keys or documents."""

import logging

from curator_flask.db import log_redaction

log = logging.getLogger("runner")


def set_up(quiet: bool) -> None:
    """Send the log to standard error. A quiet log has only warnings and errors."""
    handler = logging.StreamHandler()
    handler.setFormatter(log_redaction.RedactingFormatter())
    log.addHandler(handler)
    log.setLevel(logging.WARNING if quiet else logging.INFO)
