"""Error pages, which say what to do next."""

from flask import Flask, render_template
from flask_wtf.csrf import CSRFError
from sqlalchemy.exc import DBAPIError
from werkzeug.exceptions import HTTPException

from curator_flask.core import database
from curator_flask.core.errors import InputError
from curator_flask.core.settings import settings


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

    def outage_page(error: DBAPIError) -> tuple[str, int]:
        app.logger.warning("The database is out of reach: %s", database.cause_of(error))
        # Not by render_template, which would ask the database who is logged in.
        return app.jinja_env.get_template("error.html").render(status=503, current_user=None), 503

    for kind in database.OUT_OF_REACH:
        app.register_error_handler(kind, outage_page)

    @app.errorhandler(InputError)
    def refusal_page(error: InputError) -> tuple[str, int]:
        return render_template("error.html", status=409, message=str(error)), 409
