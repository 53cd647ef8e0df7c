"""Sets up the web server's log on standard error: failures, and the refusals that an admin is asked about."""

import logging

from flask import Flask, Response, request
from flask.logging import default_handler

from curator_flask.db import log_redaction

NOTABLE_REFUSALS = (403, 413, 429)  # Forbidden, too large, and too many attempts.


def init_app(app: Flask) -> None:
    app.logger.addHandler(default_handler)
    # What Flask cannot catch, such as a failure while a file is being sent, is logged by gunicorn.
    for handler in (default_handler, *logging.getLogger("gunicorn.error").handlers):
        handler.setFormatter(log_redaction.RedactingFormatter())

    @app.after_request
    def log_refusal(response: Response) -> Response:
        if response.status_code in NOTABLE_REFUSALS:
            app.logger.warning(
                "Refused %s %r from %s with status %s",
                request.method,
                request.path,
                request.remote_addr,
                response.status_code,
            )
        return response
