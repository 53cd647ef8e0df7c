"""`curator run` reads its suite in a process of its own, and runs its job in another."""

import os
import signal
import subprocess
import sys

import pytest

from tests.support.bench import wait_until


@pytest.fixture
def endless_suite(bench):
    """Reading its cases waits for ever."""
    suite = bench.suite()
    (bench.folder / "cases.jsonl").unlink()
    os.mkfifo(bench.folder / "cases.jsonl")
    return suite


def child(command, name):
    return wait_until(lambda: next((each for each in command.children() if each.name() == name), None))


def test_storing_a_suite_does_not_wait_for_libraries_that_it_has_no_use_for():
    script = "import sys, curator_flask.cli.run, curator_flask.cli.suite_runs; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "sqlalchemy" in loaded
    assert not loaded & {"alembic", "babel", "flask", "openpyxl", "pydantic", "requests", "rich", "urllib3"}


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_command_ended_while_its_cases_are_read_leaves_no_process_and_no_job(bench, endless_suite, number):
    command = bench.start("run", endless_suite)
    child(command, "curator-runner")
    command.send_signal(number)
    wait_until(lambda: not bench.processes())
    assert bench.sql("SELECT id FROM jobs") == []
    assert "Traceback" not in bench.log.read_text()


def test_command_says_so_when_its_reader_is_killed(bench, endless_suite):
    command = bench.start("run", endless_suite)
    child(command, "curator-runner")
    child(command, "curator").kill()
    assert command.wait(60) == 1
    assert "ended early, with status -9" in bench.log.read_text()
    wait_until(lambda: not bench.processes())
