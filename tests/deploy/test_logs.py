"""Logs say what failed and where, and hold no key, password, document or one-time link."""

import subprocess
import sys

import pytest
from sqlalchemy import Integer, cast, literal, select, text
from sqlalchemy.exc import DBAPIError

from curator_flask.db import database, log_redaction
from curator_flask.jobs.lookup import find_job
from curator_flask.reports import large_reports
from curator_flask.web.access import PUBLIC, allow
from tests.deploy.client import Client, heading
from tests.deploy.nginx import free_ports
from tests.support.bench import KEY, letters, wait_until
from tests.support.letters import HEADER, table
from tests.support.provider import refusal
from tests.support.web.analyst import empty_batch
from tests.support.web.visitor import PASSWORD

DOCUMENT = "Confidential"
FAILING_LATE = """
from flask import request
from wsgi import app

@app.teardown_request
def fail(_):
    raise ValueError(request.args["q"])
"""


def refuse_rows(bench, name):
    """PostgreSQL's message then quotes the row, in a DETAIL line."""
    if bench.database_url:
        bench.sql(f"ALTER TABLE {name} ADD CONSTRAINT no_rows CHECK (false) NOT VALID")
    else:
        bench.sql(f"CREATE TRIGGER no_rows BEFORE INSERT ON {name} BEGIN SELECT RAISE(ABORT, 'no_rows'); END")


def secrets_in(log):
    return [secret for secret in (DOCUMENT, KEY, PASSWORD, "DETAIL") if secret in log]


def test_job_whose_provider_quotes_the_key_and_the_document_leaves_neither(site, services, admin, bench):
    def script(request):
        if request.model == "one":
            return f"{DOCUMENT} answer"
        return refusal(401, "invalid_api_key", f"{KEY} may not send {request.prompt}")

    bench.provider.script = script
    bench.queue(cases=[case | {"input": {"text": DOCUMENT}} for case in letters(2, 2)], models=["one", "two"])
    services.start_supervisor()
    wait_until(lambda: all(end in bench.log.read_text() for end in ("1 of job 1 is completed", "2 of job 1 is failed")))
    assert admin.get("batches/1", params={"q": DOCUMENT}, headers={"Referer": f"{site.url}?q={DOCUMENT}"}).ok
    wait_until(lambda: '"GET /batches/1" 200' in site.logs())
    assert secrets_in(bench.log.read_text() + site.logs()) == []


def test_database_error_is_logged_with_its_statement_and_without_its_row(site, admin, bench, engine):
    empty_batch(engine)
    refuse_rows(bench, "case_revisions")
    failure = admin.press(admin.upload(table([HEADER, [DOCUMENT, DOCUMENT, "X", "P", ""]])), "Import 1 case")
    assert (failure.status_code, heading(failure)) == (500, "Something went wrong")
    log = bench.log.read_text()
    for useful in (
        "Exception on /batches/imports/1 [POST]",
        "no_rows",
        "INSERT INTO case_revisions",
        "imports/views.py",
    ):
        assert useful in log
    assert secrets_in(log + site.logs()) == []


def test_lane_that_crashes_on_saving_does_not_log_the_answer(services, bench):
    bench.provider.script = lambda _: DOCUMENT
    bench.queue(cases=1, steps=1)
    refuse_rows(bench, "step_results")
    services.start_supervisor()
    wait_until(lambda: "INSERT INTO step_results" in bench.log.read_text())
    log = bench.log.read_text()
    assert ("Model run 1 crashed" in log, "no_rows" in log, secrets_in(log)) == (True, True, [])


def test_task_that_crashes_does_not_log_what_it_was_saving(services, bench, engine):
    job = bench.queue(cases=1, steps=1)
    refuse_rows(bench, "report_parts")
    with database.writing(engine) as session:
        large_reports.queue(session, find_job(session, job))
    services.start_supervisor()
    wait_until(lambda: "INSERT INTO report_parts" in bench.log.read_text())
    log = bench.log.read_text()
    assert ("Task 1 crashed" in log, "no_rows" in log, secrets_in(log)) == (True, True, [])


def test_value_that_the_database_quotes_in_its_first_line_is_left_out(engine):
    undecodable = text("SELECT CAST(:bytes AS TEXT)").bindparams(bytes=DOCUMENT.encode() + b"\xff")
    query = undecodable if engine.dialect.name == "sqlite" else select(cast(literal(DOCUMENT), Integer))
    with engine.connect() as connection, pytest.raises(DBAPIError, match=DOCUMENT) as caught:
        connection.execute(query).all()
    assert log_redaction.summarise_error(caught.value).startswith(
        ("OperationalError: Could not decode", "InvalidTextRepr")
    )
    assert DOCUMENT not in log_redaction.summarise_error(caught.value)


@pytest.mark.sqlite
def test_bug_is_logged_with_its_kinds_and_lines_and_without_its_values(app, capsys):
    @app.get("/password/<token>/bug")
    @allow(PUBLIC)
    def bug(token):
        try:
            return {}[DOCUMENT]
        except KeyError as problem:
            raise ValueError(KEY) from problem

    assert app.test_client().get(f"/password/{DOCUMENT}/bug").status_code == 500
    log = capsys.readouterr().err
    for useful in ("[ERROR] Exception on /password/-", "in bug\n", "\nKeyError\n", "\nValueError\n"):
        assert useful in log
    assert DOCUMENT not in log.replace("{}[DOCUMENT]", "")
    assert KEY not in log


@pytest.mark.sqlite
def test_failure_that_reaches_gunicorn_is_logged_as_discreetly(bench):
    (bench.folder / "failing.py").write_text(FAILING_LATE)
    [port] = free_ports(1)
    command = [sys.executable, "-m", "gunicorn", "failing:app", "--no-control-socket", f"--bind=127.0.0.1:{port}"]
    with bench.log.open("w") as log:
        subprocess.Popen([*command, "--threads=2", "--preload"], cwd=bench.folder, env=bench.env, stderr=log)
    wait_until(lambda: "Listening" in bench.log.read_text())
    for path in (f"password/{DOCUMENT}", "login"):
        assert Client(f"http://127.0.0.1:{port}/").get(path, params={"q": DOCUMENT}).status_code == 500
    log = bench.log.read_text()
    assert (log.count("\nValueError\n"), "GET /login?-" in log, secrets_in(log)) == (2, True, [])
