"""The pages of monitors."""

import json

import pytest

from curator_flask.db import database
from curator_flask.db.tables import Channel, ChannelKind, Monitor
from curator_flask.notifications import channels, probes, sending
from tests.support.monitors import add_monitor, answers, play_run
from tests.support.stored import played
from tests.support.web.visitor import errors, words
from tests.support.webhooks import URL_SECRET


@pytest.fixture
def baseline(bench, engine):
    return played(bench, engine, {"one": answers([1]), "<b>two</b>": answers()})


def test_a_member_sets_up_changes_pauses_and_removes_a_monitor(bench, baseline, visit):
    member = visit("member")
    form = member.follow(member.get("/jobs/1"), "Repeat on a schedule")
    assert form.select_one("[name=cap]")["value"] == "0.1"
    assert errors(member.press(form, "Start watching", cap="")).keys() == {"cap"}
    assert errors(member.press(form, "Start watching", models=None)) == {"models": "Choose at least one model."}
    page = member.press(form, "Start watching", models="1", frequency="week", cap="0,5")
    assert bench.sql("SELECT lane_ids, frequency, max_cost_nano FROM monitors") == [("[1]", "week", 500_000_000)]
    assert "its alerts show only on its page" in words(page)
    assert "The supervisor, the program" in words(page)

    page = member.press(member.follow(page, "Change"), "Save", frequency="quarter")
    assert "Every quarter Next run:" in words(page)
    assert "Spending cap: $0.50 per run" in words(page)
    page = member.press(page, "Pause")
    assert "Next run" not in words(page)
    page = member.press(page, "Resume")
    for _ in range(2):  # The second press starts nothing.
        running = member.press(page, "Run now (about $0.021)")
    assert bench.sql("SELECT count(*) FROM jobs") == [(2,)]
    assert member.client.get(running.select_one("[data-poll]")["data-poll"]).status_code == 204

    assert "1 monitor, which will raise no more alerts" in words(member.get("/jobs/1/delete"))
    page = member.press("/monitors/1/remove", "Remove monitor 1, Letters")
    assert "Nothing is being watched yet" in words(page)


def test_the_page_charts_each_run_against_the_baseline(engine, baseline, visit):
    add_monitor(engine)
    play_run(engine, {"one": answers([1]), "<b>two</b>": answers(range(1, 9), text=None)})
    play_run(engine, {"one": answers([2]), "<b>two</b>": answers(range(1, 11))})
    reviewer = visit("reviewer")
    page = reviewer.follow(reviewer.get("/monitors"), "Monitor 1, Letters")
    assert "The accuracy of <b>two</b> fell from 100.0% to 75.0%." in words(page.select_one("#latest"))
    chart = json.loads(page.canvas["data-points"])
    assert chart["lines"] == [["one", [97.5, 97.5, 97.5]], ["<b>two</b>", [100, None, 75]]]
    assert not page.select("main button")
    assert "Clearly worse" in words(reviewer.follow(page, "Compare the run with the baseline"))


def test_a_dead_channel_shows_until_its_alert_is_sent_again(engine, baseline, admin, receiver):
    add_monitor(engine, webhook=receiver.url)
    receiver.status = 503
    play_run(engine, {"one": answers(range(1, 21)), "<b>two</b>": answers()})
    sending.send_due(engine)
    assert "Alerts are not reaching 127.0.0.1." in words(admin.get("/monitors"))
    page = admin.get("/monitors/1")
    assert "The address answered with status 503." in words(page)
    assert URL_SECRET not in str(page)

    receiver.status = 200
    admin.press(page, "Send again")
    sending.send_due(engine)
    text = words(admin.get("/monitors/1"))
    assert "Delivered" in text
    assert "not reaching" not in text


def test_a_removed_model_shows_before_the_next_run(engine, baseline, admin):
    add_monitor(engine)
    admin.press("/settings/models/1/remove", "Remove one")
    assert '"one" cannot run, as its model has been removed from Settings.' in words(admin.get("/monitors/1"))


def test_a_successful_test_clears_a_channel_and_a_missing_mail_server_shows_at_once(engine, baseline, admin, receiver):
    add_monitor(engine, webhook=receiver.url)
    receiver.status = 410
    play_run(engine, {"one": answers(range(1, 21)), "<b>two</b>": answers()})
    sending.send_due(engine)
    receiver.status = 200
    with database.writing(engine) as session:
        monitor = session.get_one(Monitor, 1)
        [webhook] = monitor.channels
        email = Channel(kind=ChannelKind.EMAIL)
        channels.save(session, email, name="Legal", language="en", recipients="legal@example.org")
        monitor.channels.append(email)
    assert "not reaching 127.0.0.1, Legal." in words(admin.get("/monitors/1"))
    probes.probe_channel(engine, webhook)
    assert "not reaching Legal." in words(admin.get("/monitors/1"))
