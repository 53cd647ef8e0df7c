"""The stops for error pages."""

from flask import request
from sqlalchemy.exc import OperationalError

from tests.support.web.tour.stops import MAIN_BUTTON, MAX_FILE_MB, Stop


def visit_errors(tour):
    too_large = {"file": b"x" * (MAX_FILE_MB + 2) * 1_000_000}
    yield Stop("form of an earlier login", "/account", "reviewer", 400, MAIN_BUTTON, {"csrf_token": "earlier"})
    yield Stop("403", "/settings", "reviewer", 403)
    yield Stop("404", "/jobs/999", status=404)
    yield Stop("404 before a login", "/nenhuma", None, 404)
    yield Stop("413", "/batches/1/import", status=413, press=MAIN_BUTTON, typed=too_large)
    yield Stop("500", "/?break=code", status=500)
    yield Stop("503", "/?break=database", status=503)


def break_when_asked():
    """Fail the request in the way that its `?break=` names."""
    if request.args.get("break") == "code":
        raise RuntimeError("a fault")
    if request.args.get("break") == "database":
        raise OperationalError("SELECT 1", None, OSError("out of reach"))
