"""`curator run` can be ended while it reads its suite."""

import os
import signal

import pytest

from tests.support.bench import wait_until


@pytest.fixture
def endless_suite(bench):
    """Reading its cases waits for ever."""
    suite = bench.suite()
    (bench.folder / "cases.jsonl").unlink()
    os.mkfifo(bench.folder / "cases.jsonl")
    return suite


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_command_ended_while_its_cases_are_read_leaves_no_process_and_no_job(bench, engine, endless_suite, number):
    command = bench.start("run", endless_suite)
    with (bench.folder / "cases.jsonl").open("w"):  # This opens once the command is reading.
        command.send_signal(number)
        wait_until(lambda: not bench.processes())
    assert bench.sql("SELECT id FROM jobs") == []
    assert "Traceback" not in bench.log.read_text()
