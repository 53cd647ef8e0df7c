"""Error pages, which say what to do next."""

from flask import Flask, render_template
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import HTTPException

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

    @app.errorhandler(InputError)
    def refusal_page(error: InputError) -> tuple[str, int]:
        return render_template("error.html", status=409, message=str(error)), 409
