"""Turns errors into pages that say what to do next."""

from flask import Flask, render_template
from flask_wtf.csrf import CSRFError
from sqlalchemy.exc import DBAPIError
from werkzeug.exceptions import HTTPException, InternalServerError

from curator_flask.config import settings
from curator_flask.db import database, log_redaction
from curator_flask.errors import InputError


def init_app(app: Flask) -> None:
    @app.errorhandler(HTTPException)
    def error_page(error: HTTPException) -> tuple[str, int, list[tuple[str, str]]]:
        page = render_template(
            "error.html",
            status=error.code,
            max_file_mb=settings().max_file_mb,
            is_stale_form=isinstance(error, CSRFError),
        )
        return page, error.code or 500, error.get_headers()

    def page_without_database(status: int) -> tuple[str, int]:
        # Not by render_template, which would ask the database who is logged in.
        return app.jinja_env.get_template("error.html").render(status=status, current_user=None), status

    @app.errorhandler(InternalServerError)
    def failure_page(_: InternalServerError) -> tuple[str, int]:
        return page_without_database(500)

    def outage_page(error: DBAPIError) -> tuple[str, int]:
        app.logger.warning("The database is out of reach: %s", log_redaction.summarise_error(error))
        return page_without_database(503)

    for error_class in database.DATABASE_UNAVAILABLE:
        app.register_error_handler(error_class, outage_page)

    @app.errorhandler(InputError)
    def refusal_page(error: InputError) -> tuple[str, int]:
        return render_template("error.html", status=409, message=str(error)), 409
