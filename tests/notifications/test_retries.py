"""What follows when a webhook refuses, stalls or cannot be reached, and when senders die or race."""

import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest
from cryptography.fernet import Fernet
from sqlalchemy import update

from curator_flask.connections import network
from curator_flask.db import database
from curator_flask.db.tables import Delivery, Frequency, Monitor, MonitorRun
from curator_flask.db.tables.base import utc_now
from curator_flask.notifications import attempts, notices, outbox, sending
from curator_flask.system import encryption
from tests.support.bench import wait_until
from tests.support.outbox import add_channel, deliveries, queue, retry_now, send, skip_waits, states
from tests.support.stored import played
from tests.support.webhooks import URL_SECRET, Receiver


@pytest.fixture
def other_receiver():
    with closing(Receiver()) as server:
        yield server


@pytest.fixture
def webhook(engine, receiver):
    return add_channel(engine, "webhook", url=receiver.url)


def message_ids(receiver):
    return [request.headers["webhook-id"] for request in receiver.requests]


def test_retry_waits_its_turn_and_has_the_same_id_and_body(engine, receiver, webhook):
    receiver.status = 503
    delivery = send(engine, webhook)
    assert (delivery.state, delivery.problem) == ("pending", "The address answered with status 503.")
    assert round((delivery.next_attempt_at - delivery.attempted_at).total_seconds()) == 5
    sending.send_due(engine)
    assert len(receiver.requests) == 1
    receiver.status = 204
    delivery = retry_now(engine)
    assert (delivery.state, delivery.problem, message_ids(receiver)) == ("delivered", None, [delivery.message_id] * 2)
    assert receiver.requests[0].body == receiver.requests[1].body


def test_message_is_given_up_after_ten_attempts_and_can_be_sent_again(engine, receiver, webhook):
    receiver.status = 401
    send(engine, webhook)
    assert [retry_now(engine).state for _attempt in range(10)] == ["pending"] * 8 + ["failed"] * 2
    assert len(receiver.requests) == 10
    with database.writing(engine) as session:
        outbox.send_again(session.get_one(Delivery, 1))
    sending.send_due(engine)
    assert (states(engine), len(receiver.requests), len(set(message_ids(receiver)))) == (["pending"], 11, 1)


@pytest.mark.parametrize(
    ("kind", "status", "reply", "state", "told"),
    [
        ("slack", 404, b"channel_not_found", "failed", "404 (channel_not_found)"),
        ("slack", 429, b"", "pending", "429"),
        ("slack", 400, f"no {URL_SECRET}".encode(), "failed", "400"),
        ("teams", 400, b"bad_request", "failed", "400"),
        ("teams", 502, b"x" * 200_000, "pending", "502"),
    ],
    ids=range(5),
)
def test_slack_and_teams_are_tried_again_only_if_that_could_help(engine, receiver, kind, status, reply, state, told):
    receiver.status = status
    receiver.reply = reply
    delivery = send(engine, add_channel(engine, kind, url=receiver.url))
    assert (delivery.state, delivery.problem) == (state, f"The address answered with status {told}.")


def test_address_that_answers_410_gets_nothing_more(engine, receiver, webhook):
    receiver.status = 410
    send(engine, webhook)
    assert "asked for no more messages" in send(engine, webhook).problem
    assert (states(engine), len(receiver.requests)) == (["failed", "failed"], 1)


@pytest.mark.parametrize("status", [302, 307])
def test_redirect_is_not_followed(engine, receiver, other_receiver, webhook, status):
    receiver.status = status
    receiver.reply_headers = {"Location": other_receiver.url}
    assert "redirects" in send(engine, webhook).problem
    assert other_receiver.requests == []


def test_address_that_is_closed_or_echoes_the_request_is_not_repeated_in_the_problem(engine):
    def echo():
        connection, _address = listener.accept()
        with connection:
            connection.sendall(connection.recv(65536))
            connection.recv(65536)

    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        channel = add_channel(engine, "webhook", url=f"http://127.0.0.1:{listener.getsockname()[1]}/{URL_SECRET}")
        assert (
            send(engine, channel).problem == "The address could not be reached. Technical detail: “Connection refused”"
        )
        listener.listen()
        threading.Thread(target=echo, daemon=True).start()
        assert retry_now(engine).problem == "The connection ended without a proper reply."


def test_malformed_reply_does_not_put_the_address_in_the_log(engine, receiver, webhook, caplog):
    receiver.reply_headers = {"X-Broken": "a\r\nno colon here"}
    assert send(engine, webhook).state == "delivered"
    assert URL_SECRET not in caplog.text


@pytest.mark.parametrize("stall", ["hang", "drip"])
def test_receiver_that_stalls_is_cut_off(engine, receiver, webhook, monkeypatch, stall):
    monkeypatch.setattr(notices, "SEND_TIMEOUT_S", 0.3)
    receiver.stall = stall
    delivery = send(engine, webhook)
    assert (delivery.state, delivery.problem) == ("pending", notices.TIMED_OUT)


@pytest.mark.parametrize("stall", ["hang", "drip"])
def test_receiver_that_stalls_holds_up_no_other_not_even_a_later_message(
    engine, receiver, other_receiver, webhook, monkeypatch, stall
):
    monkeypatch.setattr(sending, "POLL_S", 0.05)
    receiver.stall = stall
    healthy = add_channel(engine, "webhook", "Healthy", url=other_receiver.url)
    for channel in [webhook] * 10 + [healthy]:
        queue(engine, channel)
    with ThreadPoolExecutor() as pool:
        sender = pool.submit(sending.send_until_idle, engine)
        wait_until(lambda: other_receiver.requests)
        queue(engine, healthy)
        wait_until(lambda: states(engine)[10:] == ["delivered"] * 2)
        ended_meanwhile = [delivery for delivery in deliveries(engine)[:10] if delivery.attempted_at]
        receiver.stall = None
        receiver.release.set()
    sender.result()
    assert ended_meanwhile == []


def test_message_of_a_killed_sender_is_sent_again_once_its_lease_ends(bench, engine, receiver, webhook):
    receiver.stall = "hang"
    queue(engine, webhook)
    with subprocess.Popen([sys.executable, "-m", "curator_flask.notifications"], env=bench.env) as sender:
        wait_until(lambda: receiver.requests)
        sender.kill()
    receiver.stall = None
    sending.send_due(engine)
    assert (states(engine), len(receiver.requests)) == (["pending"], 1)
    delivery = retry_now(engine)
    assert (delivery.state, message_ids(receiver)) == ("delivered", [delivery.message_id] * 2)


def test_two_senders_at_once_send_each_message_once(engine, receiver, webhook):
    for _message in range(20):
        queue(engine, webhook)
    with ThreadPoolExecutor() as pool:
        list(pool.map(sending.send_due, [engine, engine]))
    assert sorted(message_ids(receiver)) == sorted(delivery.message_id for delivery in deliveries(engine))


def test_late_failure_of_a_sender_that_was_taken_for_dead_changes_nothing(engine, receiver):
    receiver.stall = "hang"
    queue(engine, add_channel(engine, "slack", url=receiver.url))
    with ThreadPoolExecutor() as pool:
        pool.submit(attempts.attempt, engine, 1)
        wait_until(lambda: receiver.requests)
        receiver.stall = None
        receiver.status = 503
        retry_now(engine)
        receiver.status = 400
        receiver.release.set()
    [delivery] = deliveries(engine)
    assert (delivery.state, delivery.problem) == ("pending", "The address answered with status 503.")


def test_only_the_named_messages_are_sent(engine, receiver, webhook):
    queue(engine, webhook)
    queue(engine, webhook)
    sending.send_due(engine, only_ids=[2])
    assert states(engine) == ["pending", "delivered"]


def test_webhook_goes_through_the_proxy_with_its_password(engine, receiver):
    proxy = {"proxy_url": f"127.0.0.1:{receiver.server_port}", "proxy_user": "ops", "proxy_password": "word"}
    with database.writing(engine) as session:
        network.save(session, direct_hosts="", certificates="", **proxy)
    url = "http://hooks.test/a?sig=b"  # This host is only ever named to the proxy.
    assert send(engine, add_channel(engine, "webhook", url=url)).state == "delivered"
    [request] = receiver.requests
    assert (request.path, request.headers["Proxy-Authorization"]) == (url, "Basic b3BzOndvcmQ=")


def test_changed_secret_key_gives_up_old_messages_and_holds_new_ones(engine, receiver, webhook):
    queue(engine, webhook)
    encryption.secret_path().write_bytes(Fernet.generate_key())
    assert "must be set up again" in send(engine, webhook).problem
    assert (states(engine), receiver.requests) == (["failed", "pending"], [])


def test_old_messages_are_deleted_unless_they_wait_or_belong_to_a_monitor(bench, engine, receiver, webhook):
    job_id = played(bench, engine, {"one": [True]})
    for _message in range(3):
        send(engine, webhook)
    receiver.status = 500
    send(engine, webhook)
    with database.writing(engine) as session:
        run = MonitorRun(monitor=Monitor(baseline_id=job_id, lane_ids=[], frequency=Frequency.DAY, max_cost_nano=1))
        session.add(run)
        session.flush()
        session.get_one(Delivery, 2).monitor_run_id = run.id
        session.execute(update(Delivery).where(Delivery.id != 3).values(created_at=utc_now() - timedelta(days=31)))
    skip_waits(engine)
    sending.send_until_idle(engine)
    assert [delivery.id for delivery in deliveries(engine)] == [2, 3, 4]
