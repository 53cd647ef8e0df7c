"""`curator run` reads and stores its suite in a process of its own."""

import fcntl
import signal

import pytest

from tests.support.bench import wait_until


def held_up_run(bench, lock):
    """The command, and its copy, which waits for the set-up lock."""
    fcntl.flock(lock, fcntl.LOCK_EX)
    command = bench.start("run", bench.suite(), "--detach")
    return command, wait_until(command.children)[0]


@pytest.fixture
def lock(bench):
    bench.curator("job", "list")
    with next(bench.home.glob("*/set-up*")).open() as file:
        yield file


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_command_ended_before_its_job_is_stored_leaves_no_process_to_store_it(bench, lock, number):
    command, _copy = held_up_run(bench, lock)
    command.send_signal(number)
    wait_until(lambda: not bench.processes())
    assert bench.sql("SELECT id FROM jobs") == []
    assert "Traceback" not in bench.log.read_text()


def test_command_says_so_when_that_process_is_killed(bench, lock):
    command, copy = held_up_run(bench, lock)
    copy.kill()
    assert command.wait(60) == 1
    assert "ended early, with status -9" in bench.log.read_text()
