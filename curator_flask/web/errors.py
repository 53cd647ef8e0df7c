"""Error pages, which say what to do next."""

from flask import Flask, render_template
from werkzeug.exceptions import HTTPException


def init_app(app: Flask) -> None:
    @app.errorhandler(HTTPException)
    def error_page(error: HTTPException) -> tuple[str, int, list[tuple[str, str]]]:
        return render_template("error.html", status=error.code), error.code or 500, error.get_headers()
