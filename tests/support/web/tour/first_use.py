"""The stops of a new server: before any account, with no data, and with one failed job."""

from curator_flask.accounts import users
from curator_flask.db import database
from tests.support.web.tour.batches import start_wizard
from tests.support.web.tour.stops import MAIN_BUTTON, Stop


def visit_before_any_account(tour):
    with database.reading(tour.engine) as session:
        token = users.first_admin_token(session)
    yield Stop("login with no account", "/login", None)
    yield Stop("first admin", f"/welcome/{token}", None)
    yield Stop("first admin with errors", f"/welcome/{token}", None, press=MAIN_BUTTON)
    yield Stop("dead link", "/password/usado", None, 404)


def visit_with_no_data(tour):
    yield Stop("login", "/login", None)
    yield Stop("no jobs", "/")
    yield Stop("no jobs for a reviewer", "/", "reviewer")
    yield Stop("no batches", "/batches")
    yield Stop("wizard with no interpreter", "/batches/new")
    yield Stop("no interpreters", "/interpreters")
    yield Stop("no connections", "/settings")
    yield Stop("new interpreter", "/interpreters/new")
    yield Stop("new interpreter with errors", "/interpreters/new", press="[value=save]")


def visit_with_a_failed_job(tour):
    job = f"/jobs/{tour.office.failed}"
    admin = tour.visitors["admin"]
    for page in ("", "/live", "/scorecard", "/cases", "/review", "/compare", "/mix", "/failures"):
        yield Stop(f"failed job{page}", job + page)
    yield Stop("no judge", f"{job}/review/calibration")
    yield Stop("no suspects", f"{job}/review/suspects")
    last_stage = start_wizard(tour, "Lote ainda vazio")[-1]
    batch = admin.press(last_stage, "Skip, and add cases later").address
    for page in ("", "/run", "/audit", "/holdout", "/results"):
        yield Stop(f"empty batch{page}", batch + page)
