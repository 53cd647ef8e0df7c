"""What only a database server can do, or suffer."""

import select
import shutil
import socket
import socketserver
import threading
from collections import Counter

import pytest
from sqlalchemy import make_url

from tests.support.bench import Bench, pick, wait_until

pytestmark = pytest.mark.postgresql


class ForgetfulRelay(socketserver.ThreadingTCPServer):
    """Passes the COMMIT of every third transaction that saves a step on, and hangs up instead of answering."""

    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), None)
        self.port, self.saves = port, 0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, client, _address):
        has_saved = False
        with socket.create_connection(("127.0.0.1", self.port)) as server:
            other = {client: server, server: client}
            while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                other[ready].sendall(data)
                has_saved |= b" to letter " in data and ready is client
                if has_saved and ready is client and b"COMMIT\0" in data:
                    self.saves, has_saved = self.saves + 1, False
                    if self.saves % 3 == 0:
                        server.recv(65536)
                        return


def test_commit_that_was_never_confirmed_counts_once(bench, postgres):
    bench.queue(cases=6)
    with ForgetfulRelay(postgres.port) as relay:
        through_it = bench.database_url.replace(f":{postgres.port}/", f":{relay.server_address[1]}/")
        bench.env["CURATOR_DATABASE_URL"] = through_it
        [model] = bench.result("job", "wait", 1)["models"]
        relay.shutdown()
    assert relay.saves >= 12
    assert pick(model, "correct", "lost_calls", "cost_usd") == (12, 0, 0.012)
    assert bench.sql("SELECT outcome, unused_text FROM calls") == [("answered", None)] * len(bench.provider.requests)
    assert bench.sql("SELECT spent_nano FROM lanes") == [(12_000_000,)]


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_restart_loses_no_answer_and_the_command_waits(bench, postgres, mode):
    bench.provider.hold((2, 2))
    command = bench.start("run", bench.suite())
    bench.wait_for_requests(4)
    postgres.stop(mode)
    try:
        bench.provider.gate.set()
        wait_until(lambda: "waiting for the database" in bench.log.read_text())
    finally:
        postgres.start()
    assert command.wait(90) == 0
    assert pick(bench.result("job", "show", 1)["models"][0], "correct", "lost_calls") == (6, 0)
    assert (len(bench.provider.requests), "Traceback" in bench.log.read_text()) == (6, False)


def test_hosts_share_the_lanes_and_one_takes_over_from_another_that_vanished(bench, tmp_path):
    (tmp_path / "other").mkdir()
    other = Bench(tmp_path / "other", bench.provider)
    bench.provider.hold((2, 1))
    bench.queue(models=["a", "b"])
    assert "Copy it from a host" in other.curator("supervisor", status=2).stderr
    shutil.copy(bench.home / "secret.key", other.home)
    try:
        for host in (bench, other):
            host.env |= {"CURATOR_MAX_LANES": "1", "CURATOR_LEASE_S": "4"}
            host.start("supervisor")
        bench.wait_for_requests(6)
        assert [len(host.lane_processes()) for host in (bench, other)] == [1, 1]
    finally:
        other.kill_everything()
    bench.provider.gate.set()
    models = bench.result("job", "wait", 1)["models"]
    assert Counter(pick(model, "correct", "lost_calls") for model in models) == {(6, 0): 1, (6, 1): 1}
    assert len(bench.provider.requests) == 13


def test_refusals_name_the_cause_and_no_password(bench, postgres):
    latin = postgres.new_database("TEMPLATE template0 ENCODING LATIN1 LOCALE_PROVIDER libc")
    for address, cause in {
        latin: "encoding is LATIN1",
        postgres.address("absent"): '"absent" does not exist',
        bench.database_url.replace("curator:", "stranger:"): "password authentication failed",
    }.items():
        bench.env["CURATOR_DATABASE_URL"] = address.replace("postgresql:", "postgres:")
        said = bench.curator("job", "list", status=2).stderr
        assert (cause in said, postgres.password in said) == (True, False), said
    postgres.drop(latin)


def test_lane_needs_no_second_connection_to_read_further_cases(bench):
    bench.provider.hold((40, 1))
    bench.queue(cases=40, steps=1, models=["a", "b", "c"])
    bench.start("supervisor")
    bench.wait_for_requests(120)
    port = make_url(bench.database_url).port
    lanes = bench.lane_processes()
    assert [sum(bool(link.raddr) and link.raddr.port == port for link in lane.net_connections()) for lane in lanes] == [
        1
    ] * 3
