"""The Alerts tab of Settings, against a real mail server and a real receiver."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography.fernet import Fernet
from standardwebhooks import Webhook

from curator_flask.db import database
from curator_flask.db.migrate import open_database
from curator_flask.db.tables import Channel, Frequency, Monitor
from curator_flask.notifications import mail, notices, sending
from curator_flask.system import encryption
from curator_flask.web.database import db
from tests.support.bench import KEY, wait_until
from tests.support.outbox import add_channel, queue, send, states
from tests.support.stored import played
from tests.support.web.visitor import errors, status, words
from tests.support.webhooks import URL_SECRET

ALERTS = "/settings/alerts"
MAIL = f"{ALERTS}/mail"
CHANNEL = f"{ALERTS}/channels/1"
ADD = "Add the channel"
TEST = "Send a test to Team"
# The visitor fails any page that holds KEY. This server is only stored, and never sent to.
SERVER = {"host": "smtp.test", "username": "robot", "password": KEY, "sender": "bot@example.org"}


def add(admin, kind, **typed):
    return admin.press(f"{ALERTS}/channels/new/{kind}", ADD, **{"name": "Team"} | typed)


def test_webhook_shows_its_secret_once_and_signs_a_test_with_it_until_it_is_replaced(bench, admin, receiver):
    secret = add(admin, "webhook", url=receiver.url).select_one(".to-copy").text
    page = admin.press(ALERTS, TEST)
    assert status(page) == 'The test was sent to "Team". Check that it has arrived.'
    new_secret = admin.press(CHANNEL, "Make a new secret").select_one(".to-copy").text
    admin.press(ALERTS, TEST)
    for signed_with, request in zip((secret, new_secret), receiver.requests, strict=True):
        body = Webhook(signed_with).verify(request.body, dict(request.headers))
        assert (body["type"], body["data"]["url"]) == ("channel.test", "http://localhost/")
    shown = f"{page}{admin.get(CHANNEL)}{bench.sql('SELECT * FROM channels')}{bench.sql('SELECT * FROM submissions')}"
    assert [text for text in (secret, new_secret, URL_SECRET) if text in shown] == []


def test_editing_keeps_the_address_and_a_test_is_in_the_channels_language(admin, receiver):
    add(admin, "slack", name="Old", url=receiver.url)
    admin.press(CHANNEL, "Save", name="Team", language="pt_BR")
    assert "was sent" in status(admin.press(ALERTS, TEST))
    assert receiver.requests[0].json["text"] == "Um teste do Curator Benchmarks"


@pytest.mark.parametrize(
    ("typed", "field"),
    [
        ({"url": ""}, "url"),
        ({"url": f"hooks.test/{URL_SECRET}"}, "url"),
        ({"url": f"https://*.test/{URL_SECRET}"}, "url"),
        ({"url": f"https://hooks.test/{URL_SECRET}", "name": ""}, "name"),
        ({"url": f"https://hooks.test/{URL_SECRET}", "name": "TAKEN"}, "name"),
        ({"name": f"https://hooks.test/{URL_SECRET}"}, "name"),
    ],
)
def test_refused_channel_never_shows_its_address(engine, admin, typed, field):
    add_channel(engine, "email", "Taken", recipients="ana@example.org")
    page = add(admin, "slack", **typed)
    assert (list(errors(page)), URL_SECRET in str(page)) == ([field], False)


def test_address_need_not_be_pasted_again_after_another_field_was_refused(admin, receiver):
    admin.press(add(admin, "teams", name="", url=receiver.url), ADD, name="Team")
    assert "was sent" in status(admin.press(ALERTS, TEST))


def test_failed_test_says_why_and_a_successful_one_revives_a_gone_channel(engine, admin, receiver):
    channel = add_channel(engine, "webhook", url=receiver.url)
    receiver.status = 410
    page = admin.press(ALERTS, TEST)
    assert status(page) == 'The test for "Team" failed. The address answered with status 410.'
    assert "asked for no more messages" in page.text
    receiver.status = 200
    assert "asked for no more messages" not in admin.press(ALERTS, TEST).text
    assert send(engine, channel).state == "delivered"


def test_test_holds_no_database_connection_while_it_waits(app, engine, admin, receiver):
    add_channel(engine, "slack", url=receiver.url)
    receiver.stall = "hang"
    with ThreadPoolExecutor() as pool, app.app_context():
        pressed = pool.submit(admin.press, ALERTS, TEST)
        wait_until(lambda: receiver.requests)
        connections_in_use = db.engine.pool.checkedout()
        receiver.release.set()
    assert (connections_in_use, "was sent" in status(pressed.result())) == (0, True)


def test_test_of_fifty_addresses_on_a_silent_server_takes_the_time_of_one(engine, admin, mail_sink, monkeypatch):
    monkeypatch.setattr(notices, "SEND_TIMEOUT_S", 0.5)
    add_channel(engine, "email", recipients=" ".join(f"person{number}@example.org" for number in range(50)))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        mail_sink.set_as_mail_server(engine, port=silent.getsockname()[1])
        started = time.monotonic()
        assert "There was no reply" in status(admin.press(ALERTS, TEST))
    assert time.monotonic() - started < 6  # Three at a time, they would take over 8 seconds.


def test_mail_server_is_set_tested_and_removed(admin, mail_sink):
    assert "until a mail server is set up" in add(admin, "email", recipients="ana@example.org\nno@example.org").text
    assert status(admin.press(ALERTS, TEST)).endswith("No mail server is set up.")
    admin.press(MAIL, "Save", host="127.0.0.1", port=mail_sink.port, security="none", sender="bot@example.org")
    assert "was sent" in status(admin.press(ALERTS, "Send a test to admin@example.org"))
    mail_sink.refusals = {"no@example.org": ["550 No such user"]}
    told = 'The test for "no@example.org" failed. The mail server answered: 550 No such user'
    assert status(admin.press(ALERTS, TEST)) == told
    assert [email["To"] for email in mail_sink.messages] == ["admin@example.org", "ana@example.org"]
    page = admin.follow(admin.get(MAIL), "Remove the mail server")
    assert words(page.select_one(".bullets")) == "Team"
    assert "Set up the mail server" in admin.press(page, "Remove the mail server").text


def test_password_is_kept_only_for_the_same_server(bench, engine, admin):
    admin.press(MAIL, "Save", **SERVER)
    assert "smtp.test:587" in admin.press(MAIL, "Save", sender="other@example.org").text
    with database.reading(engine) as session:
        assert mail.load(session, "ana@example.org").password == KEY
    assert KEY not in str(bench.sql("SELECT * FROM mail_server"))
    for change in ({"host": "other.test"}, {"port": 2525}, {"username": "other"}):
        assert list(errors(admin.press(MAIL, "Save", **change))) == ["password"]


@pytest.mark.parametrize(
    ("typed", "field"),
    [
        ({"host": "smtp.test:587"}, "host"),
        ({"host": "smtp://robot:hunter2@smtp.test"}, "host"),
        ({"security": "none"}, "security"),
        ({"username": ""}, "username"),
        ({"password": "ação"}, "password"),
        ({"sender": "bot"}, "sender"),
        ({"port": "70000"}, "port"),
    ],
)
def test_unusable_mail_server_is_refused_at_its_field(admin, typed, field):
    page = admin.press(MAIL, "Save", **SERVER | typed)
    assert (list(errors(page)), "hunter2" in str(page)) == ([field], False)


def test_address_for_links_comes_from_the_request_until_an_admin_sets_it(bench, admin):
    assert admin.get(ALERTS).find(id="site_url")["value"] == "http://localhost"
    admin.press(MAIL, "Save", **SERVER)
    assert bench.sql("SELECT site_url FROM preferences") == [("http://localhost",)]
    assert list(errors(admin.press(ALERTS, "Save the address", site_url="benchmarks"))) == ["site_url"]
    admin.press(ALERTS, "Save the address", site_url="https://site.test/curator/")
    add(admin, "email", recipients="ana@example.org")
    assert bench.sql("SELECT site_url FROM preferences") == [("https://site.test/curator",)]


def test_channel_that_a_command_added_asks_for_the_address_to_be_saved(engine, admin, receiver):
    add_channel(engine, "webhook", url=receiver.url)
    assert "not saved yet" in admin.get(ALERTS).text
    assert "not saved yet" not in admin.press(ALERTS, "Save the address").text


def test_removing_a_channel_names_its_monitors_and_drops_its_messages(bench, engine, admin, receiver):
    job_id = played(bench, engine, {"one": [True]})
    queue(engine, add_channel(engine, "slack", url=receiver.url))
    with database.writing(engine) as session:
        schedule = {"frequency": Frequency.DAY, "max_cost_nano": 1}
        session.add(Monitor(baseline_id=job_id, lane_ids=[], channels=[session.get(Channel, 1)], **schedule))
    page = admin.follow(admin.get(CHANNEL), "Remove this channel")
    assert words(page.select_one(".bullets")) == "Monitor 1, Letters has no other channel"
    assert "No channels yet" in admin.press(page, "Remove Team").text
    assert (states(engine), bench.sql("SELECT id FROM monitors")) == ([], [(1,)])


def test_deliveries_show_their_state_and_one_that_was_given_up_is_sent_again(engine, admin, receiver):
    channel = add_channel(engine, "slack", url=receiver.url)
    for receiver.status in (200, 400, 503):
        send(engine, channel)
    queue(engine, channel)
    page = admin.get(ALERTS)
    waiting, retried, given_up, delivered = (words(state) for state in page.select(".delivery-row > p"))
    assert (waiting, delivered) == ("Waiting to be sent", "Delivered")
    assert retried.startswith("Not delivered yet The address answered with status 503. Next attempt: ")
    assert given_up == "Could not be delivered The address answered with status 400."
    assert "The supervisor, the program" in page.text
    admin.press(page, "Send again: message 2")
    receiver.status = 200
    sending.send_due(engine)
    assert states(engine)[1] == "delivered"


def test_changed_secret_key_is_reported_until_the_secrets_are_entered_again(bench, engine, admin, receiver):
    add(admin, "webhook", url=receiver.url)
    admin.press(MAIL, "Save", **SERVER)
    encryption.secret_path().write_bytes(Fernet.generate_key())
    assert admin.get(ALERTS).text.count("secret key has changed") == 2
    assert "cannot read 2 of the stored" in bench.curator("backup", "b.zip").stderr
    assert "must be set up again" in status(admin.press(ALERTS, TEST))
    assert list(errors(admin.press(CHANNEL, "Save"))) == ["url"]
    assert list(errors(admin.press(MAIL, "Save"))) == ["password"]
    assert admin.press(CHANNEL, "Save", url=receiver.url).select_one(".to-copy").text.startswith("whsec_")
    assert "secret key has changed" not in admin.press(MAIL, "Save", password=KEY).text


@pytest.mark.sqlite  # On PostgreSQL a missing key is taken for a further host's, and is refused.
def test_lost_secret_key_is_warned_of_when_only_a_channel_needs_it(engine, receiver, caplog):
    add_channel(engine, "slack", url=receiver.url)
    encryption.secret_path().unlink()
    open_database().dispose()
    assert "webhook addresses" in caplog.text
