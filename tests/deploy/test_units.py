"""The systemd units: systemd accepts them, and their commands stop without losing work."""

import shutil
import subprocess

import pytest

from curator_flask.config import settings
from tests.deploy.services import DEPLOY, unit
from tests.support.bench import wait_until
from tests.support.programs import program

pytestmark = pytest.mark.sqlite
SERVICES = ("curator-web.service", "curator-supervisor.service")


def test_systemd_finds_no_fault_and_rates_the_services_as_confined(services, tmp_path):
    def analyze(*arguments):
        command = [program("The units' tests", "systemd-analyze"), *arguments]
        done = subprocess.run(command, capture_output=True, text=True)
        return done.returncode, [line for line in done.stderr.splitlines() if "curator" in line]

    folder = shutil.copytree(DEPLOY / "systemd", tmp_path / "units")
    for name in SERVICES:
        (folder / name).write_text(services.moved((folder / name).read_text()))
    assert analyze("verify", *folder.glob("curator-*[!d]")) == (0, [])
    # The exposure runs from 0 to 100, and is over 90 unless the shared settings apply.
    assert analyze("security", "--offline=yes", "--threshold=20", *(folder / name for name in SERVICES)) == (0, [])


def test_stopping_waits_longer_than_the_work_in_flight_can_take():
    web, supervisor = map(unit, SERVICES)
    assert int(supervisor["TimeoutStopSec"]) > settings().max_call_s + settings().max_grading_s
    assert int(web["TimeoutStopSec"]) > int(web["ExecStart"].partition("--graceful-timeout")[2].split()[0])
    assert supervisor["KillMode"] == web["KillMode"] == "mixed"


def test_stopped_supervisor_saves_its_calls_in_flight_and_the_next_repeats_none(services, bench):
    bench.provider.hold((2, 2))
    bench.queue()
    supervisor = services.start_supervisor()
    bench.wait_for_requests(4)
    supervisor.terminate()  # To the main process alone, as KillMode=mixed does.
    wait_until(lambda: "Waiting for the calls in progress" in bench.log.read_text())
    bench.provider.gate.set()
    assert supervisor.wait(60) == 0
    assert bench.processes() == []  # systemd would kill any that were left.
    assert bench.sql("SELECT count(*) FROM step_results") == [(4,)]
    services.start_supervisor()
    bench.wait_for_state("one", "completed")
    assert len(bench.provider.requests) == 6


def test_stopped_web_service_leaves_no_process(site, bench):
    assert site.client().get("login").ok
    site.web.terminate()
    assert (site.web.wait(60), bench.processes()) == (0, [])
