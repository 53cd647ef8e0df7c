"""What holds for every form: typed work survives, a second press is harmless, and no refusal is a dead end."""

import io
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.bench import KEY, wait_until
from tests.support.letters import HEADER
from tests.support.provider import refusal
from tests.support.stored import play_lane, played, right_answers, store_job
from tests.support.web.analyst import confirm, empty_batch, exported, upload
from tests.support.web.visitor import PASSWORD, Visitor, errors, field_named, in_another_tab, status, words

NEW_CONNECTION = "/settings/connections/new/openai-compatible"
TEST = "Test connection and save"


@pytest.fixture
def member(visit, engine):
    empty_batch(engine)
    return visit("member")


def add_case(visitor, page, status=200, **typed):
    return visitor.press(page, "Save", status, **{field_named(page, "ofício"): "A long letter"}, **typed)


@pytest.mark.parametrize("loses_cookie", [False, True])
def test_form_sent_after_the_login_ended_goes_through_after_the_next(member, bench, loses_cookie):
    page = member.get("/batches/1/cases/new")
    bench.sql("DELETE FROM logins")
    if loses_cookie:
        member.client.delete_cookie("curator_session")
    login = add_case(member, page, 401)
    login = member.press(login, "Log in", email="member@example.org", password="not the password")
    assert "A long letter" not in str(login)
    assert status(member.press(login, "Log in", password=PASSWORD)) == "Added Case 1."
    assert [inputs for _label, inputs, *_rest in exported(member)] == [{"ofício": "A long letter"}]


def test_form_from_before_a_login_in_another_tab_is_sent_with_one_more_press(member):
    page = member.get("/batches/1/cases/new")
    member.press("/account", "Log out")
    member.log_in("member@example.org")
    question = add_case(member, page, 400)
    assert exported(member) == []
    assert status(member.press(question, "Send it")) == "Added Case 1."


def test_form_is_not_held_for_another_site_nor_delivered_to_another_address_or_without_a_token(app, member, bench):
    stranger = Visitor(app).client
    form = {"csrf_token": "x", "email": "new@example.org"}
    assert stranger.post("/batches/1/delete", data=form, headers={"Origin": "https://example.org"}).status_code == 302
    page = member.get("/batches/1/cases/new")
    bench.sql("DELETE FROM logins")
    held = add_case(member, page, 401).select_one("[name=held_form]")["value"]
    member.log_in("member@example.org")
    for url in ("/batches/1/cases/new", "/batches/1/delete"):
        assert member.client.post(url, data={"held_form": held}).status_code == 400
    assert exported(member) == []


def test_upload_after_the_login_ended_says_so_and_returns_to_its_page(member, bench):
    page = member.get("/batches/1/import")
    bench.sql("DELETE FROM logins")
    login = member.press(page, "Upload and continue", file=(io.BytesIO(b"a"), "a.csv"))
    assert "choose it again" in status(login)
    assert member.press(login, "Log in", email="member@example.org", password=PASSWORD).address == "/batches/1/import"


def test_second_press_during_the_first_waits_and_gets_the_same_response(app, admin, bench, provider):
    answer_now = threading.Event()
    provider.script = lambda _request: answer_now.wait(60) and "OK"
    page = admin.get(NEW_CONNECTION)
    second = Visitor(app)
    second.client.set_cookie("curator_session", admin.client.get_cookie("curator_session").value)
    with ThreadPoolExecutor() as pool:
        presses = [
            pool.submit(visitor.press, page, TEST, base_url=provider.url, model="m") for visitor in (admin, second)
        ]
        wait_until(lambda: provider.requests)
        answer_now.set()
    assert [status(press.result())[:23] for press in presses] == ["Saved OpenAI-compatible"] * 2
    assert (len(provider.requests), bench.sql("SELECT count(*) FROM connections")) == (1, [(1,)])


def test_link_survives_a_second_press_and_a_reload_and_is_not_stored(app, admin, bench):
    def link(page):
        return page.select_one(".to-copy").text

    form = admin.get("/settings/users/new")
    [invitation] = {link(admin.press(form, "Make the invitation link", email="ana@example.org")) for _ in range(2)}
    user = admin.get("/settings/users/2")
    [newer] = {link(admin.press(user, "Make a new invitation link")) for _ in range(2)}
    assert newer.rpartition("/")[2] not in str(bench.sql("SELECT * FROM submissions"))
    Visitor(app).get(invitation, 404)
    assert "ana@example.org" in str(Visitor(app).get(newer))
    assert "Removed ana@example.org" in status(admin.press(user, "Remove the invitation"))
    Visitor(app).get(newer, 404)


def test_typed_key_and_headers_outlast_a_failed_test_and_stay_with_their_address(admin, provider):
    provider.script = lambda _request: "OK"
    admin.press(NEW_CONNECTION, TEST, base_url=provider.url, key="the-old-key", model="m")
    provider.script = lambda _request: refusal(404, "model_not_found", "No such model")
    failed = admin.press("/settings/connections/1", TEST, key=KEY, headers="X-Team: team-of-lawyers", model="typo")
    assert "team-of-lawyers" not in str(failed)
    provider.script = lambda _request: "OK"
    admin.press(failed, TEST, model="m", forget_key="y")
    assert "authorization" not in provider.requests[-1].headers
    admin.press(failed, TEST, model="m")
    admin.press("/settings/models/1", "Test and save")
    sent = provider.requests[-1].headers
    assert (sent["authorization"], sent["x-team"]) == (f"Bearer {KEY}", "team-of-lawyers")
    moved = admin.press("/settings/connections/1", TEST, base_url=f"{provider.url}/other", key=KEY)
    assert "Enter the headers again" in errors(moved)["headers"]


def test_model_is_offered_its_providers_efforts_and_takes_extra_fields(admin, provider):
    provider.script = lambda _request: "OK"
    admin.press("/settings/connections/new/anthropic", TEST, base_url=provider.url, key=KEY, model="claude-opus-5-6")
    page = admin.get("/settings/models/1")
    assert [option["value"] for option in page.select("#reasoning_effort option")][1:3] == ["low", "medium"]
    assert "does not accept a temperature" in errors(admin.press(page, "Save", temperature="0"))["temperature"]
    assert "we set ourselves" in errors(admin.press(page, "Save", extra_body='{"model": "x"}'))["extra_body"]
    admin.press(page, "Test and save", extra_body='{"inference_geo": "us"}')
    assert provider.requests[-1].body["inference_geo"] == "us"


def test_colleagues_rename_survives_a_form_that_was_opened_before_it(member, bench):
    for url, table in (("/interpreters/1", "interpreters"), ("/batches/1/settings", "batches")):
        mine = member.get(url)
        member.press(url, "Save", name="Renamed")
        member.press(mine, "Save")
        assert bench.sql(f"SELECT name FROM {table}") == [("Renamed",)]


def test_case_that_was_removed_meanwhile_can_be_added_again(member):
    add_case(member, member.get("/batches/1/cases/new"))
    mine = member.get("/batches/1/cases/1")
    member.press(member.press(mine, "Remove this case"), "Remove 1 case")
    page = member.press(mine, "Save", label="Two\r\nlines")
    assert "was removed" in errors(page)[""]
    member.press(page, "Save")
    assert [(label, inputs) for label, inputs, *_rest in exported(member)] == [
        ("Two lines", {"ofício": "A long letter"})
    ]


def test_text_for_something_that_was_deleted_is_shown_to_be_copied(member):
    mine = member.get("/batches/1/cases/new")
    member.press("/batches/1/delete", "Delete the batch March")
    page = add_case(member, mine, 404, **{field_named(mine, "Espécie"): "X"})
    assert [words(text) for text in page.select("#typed .document")] == ["A long letter", "X"]


def test_spellings_of_a_tag_are_one_tag(member):
    confirm(member, upload(member, [HEADER, ["A", "a", "", "", "urgente, Urgente"], ["B", "b", "", "", "URGENTE"]]))
    page = member.get("/batches/1?tag=urgente")
    assert [words(option) for option in page.select("#tag option")][1:] == ["urgente (2)"]
    assert len(page.select("[name=case]")) == 2
    member.press(page, "Remove tag", tags="Urgente", case=["1", "2"])
    assert [tags for *_rest, tags in exported(member)] == [[], []]


def test_running_job_is_stopped_from_its_deletion_page_or_all_at_once(visit, bench, engine):
    member = visit("member")
    for _ in range(2):
        store_job(engine, bench.suite(models=["one", "two"]))
    page = member.get("/jobs/1/delete")
    assert "is running" in errors(member.press(page, "Delete job 1, Letters", seen="earlier counts"))[""]
    assert "Deleted" in status(member.press(member.press(page, "Stop job 1"), "Delete job 1, Letters"))
    member.press("/jobs/2/live", "Stop all")
    assert bench.sql("SELECT state FROM lanes") == [("interrupted",)] * 2


def test_rejected_key_does_not_look_like_a_stop(visit, bench, engine):
    job_id = store_job(engine, bench.suite(models=["one", "two"]))
    play_lane(engine, job_id, "one", right_answers(1, 2), "interrupted", "bad_key")
    play_lane(engine, job_id, "two", right_answers(1, 2), "interrupted", "stopped")
    reviewer = visit("reviewer")
    assert [words(state) for state in reviewer.get("/jobs/1/live").select("#lanes .state")] == [
        "Key rejected",
        "Interrupted",
    ]
    assert words(reviewer.get("/").select_one(".job-state")) == "Interrupted one: Key rejected"


def test_try_keeps_a_typed_case_across_an_edit_and_runs_a_frozen_batchs_own_version(visit, bench, engine):
    played(bench, engine, {"one": [True]})
    member = visit("member")
    member.press("/batches/1/settings", "Save", instructions="frozen")
    page = member.get("/interpreters/1/try")
    member.press(page, "Make 1 call", **{field_named(page, "text"): "My own letter"})
    editor = member.get("/interpreters/1")
    page = member.press(editor, "Save and try", **{"inputs-0-title": "letter"})
    assert words(page.select_one("textarea")) == "My own letter"
    page = member.follow(member.get("/batches/1/cases/1"), "Try this case")
    assert "runs version 1" in words(page)
    member.press(in_another_tab(page), "Make 1 call")
    assert "version 1" in words(member.get("/interpreters/tries/2"))
