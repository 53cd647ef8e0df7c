import io
import json

import pytest

from curator_flask.connections import connections
from curator_flask.db import database
from curator_flask.db.tables import ProviderConnection
from curator_flask.errors import InputError
from tests.support.bench import KEY
from tests.support.provider import Http, Raw, refusal
from tests.support.stored import play_lane, right_answers, store_job
from tests.support.web.visitor import errors, in_another_tab, words

NEW, TEST, SAVE = "/settings/connections/new/openai", "Test connection and save", "Save without testing"
FROM_SETTINGS = {"name": "mine", "connection": "OpenAI", "model": "gpt-5.6-terra"}


@pytest.fixture
def connected(admin, provider):
    """Connection 1, with model 1."""
    provider.script = lambda request: "OK"
    return admin.press(NEW, TEST, base_url=provider.url, key=f" {KEY}\n", model="gpt-5.6-terra")


def test_test_is_one_small_real_completion_and_the_key_is_stored_encrypted(bench, connected):
    [request] = bench.provider.requests
    assert (request.path, request.body["max_output_tokens"]) == ("/v1/responses", 16)
    assert request.headers["authorization"] == f"Bearer {KEY}"
    assert "gpt-5.6-terra answered in" in connected.text
    assert "$2.00 input, $12.00 output List price of openai/gpt-5.6-terra" in words(connected)
    assert not [path for path in bench.home.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    ("reply", "field", "message"),
    [
        (refusal(401, "invalid_api_key", f"<b>{KEY}</b> is wrong"), "key", "<b>[key hidden]</b> is wrong"),
        (refusal(429, "insufficient_quota", "Top up"), "key", "Top up"),
        (refusal(404, "model_not_found", "The model does not exist"), "model", "does not exist"),
        (Http(b"File not found", 404), "base_url", "Nothing answers"),
        (Http(b"", 302, {"Location": "/other"}), "base_url", "redirects"),
        (Http(b"<html>Welcome</html>"), "base_url", "could not be read"),
        (Raw([b"HTTP/1.1 200 OK\r\n\r\n", *[b" "] * 99], 0.2), "base_url", "within the time limit"),
    ],
)
def test_failed_test_shows_the_reason_at_its_field_and_keeps_all_but_the_key(
    bench, admin, setting, reply, field, message
):
    setting("max_test_s", 2)
    bench.provider.script = lambda request: reply
    page = admin.press(NEW, TEST, name="Ours", base_url=bench.provider.url, key=KEY, model="m")
    assert list(errors(page)) == [field]
    assert message in errors(page)[field]
    assert [page.select_one(f"#{name}")["value"] for name in ("name", "base_url", "key", "model")] == [
        "Ours",
        bench.provider.url,
        "",
        "m",
    ]
    assert (len(bench.provider.requests), bench.sql("SELECT * FROM connections")) == (1, [])


@pytest.mark.parametrize(
    ("typed", "field"),
    [
        ({"name": " "}, "name"),
        ({"name": "a\x00b"}, "name"),
        ({"key": ""}, "key"),
        ({"key": "chave “errada”"}, "key"),
        ({"base_url": "api.example.org"}, "base_url"),
        ({"base_url": "https://example.org/v1/responses"}, "base_url"),
        ({"base_url": f"https://example.org/v1?key={KEY}", "key": "other"}, "base_url"),
        ({"base_url": f"https://me:{KEY}@example.org", "key": "other"}, "base_url"),
        ({"base_url": KEY, "key": ""}, "base_url"),
        ({"name": KEY}, "name"),
        ({"model": KEY, "key": "other"}, "model"),
    ],
)
def test_unusable_connection_is_refused_at_its_field(admin, typed, field):
    assert list(errors(admin.press(NEW, SAVE, **{"key": KEY} | typed))) == [field]


def test_a_providers_usual_address_is_folded_away_until_it_is_changed(admin):
    assert admin.get(NEW).select("details:not([open]) #base_url")
    assert admin.press(NEW, SAVE, base_url="no address", key=KEY).select("details[open] #base_url")
    for provider in ("azure", "ollama"):
        assert admin.get(f"/settings/connections/new/{provider}").select_one("#base_url").find_parent("details") is None


def test_stored_key_is_kept_on_an_edit_and_never_goes_to_a_new_address(admin, provider, connected):
    admin.press("/settings/connections/1", TEST, name="Renamed")
    assert provider.requests[-1].headers["authorization"] == f"Bearer {KEY}"
    assert "again" in errors(admin.press("/settings/connections/1", TEST, base_url=f"{provider.url}/other"))["key"]
    assert len(provider.requests) == 2


def test_usual_variable_serves_only_the_providers_own_address(admin, engine, provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert "key" in errors(admin.press(NEW, TEST, base_url=provider.url))
    admin.press(NEW, SAVE)
    assert "Key from OPENAI_API_KEY" in admin.get("/settings").text
    with database.reading(engine) as session:
        connection = session.get(ProviderConnection, 1)
        assert connections.load_endpoint(session, connection).key == KEY
        connection.base_url = provider.url
        with pytest.raises(InputError, match="no key"):
            connections.load_endpoint(session, connection)
    assert provider.requests == []


def test_suites_key_does_not_follow_its_connection_to_a_new_address(bench, engine, admin):
    play_lane(engine, store_job(engine, bench.suite(1, 1)), "one", {(1, 1): None})
    admin.press("/settings/connections/1", SAVE, base_url=f"{bench.provider.url}/new", key="new-key")
    bench.curator("job", "retry", 1)
    bench.curator("job", "wait", 1)
    assert [request.headers["authorization"] for request in bench.provider.requests] == ["Bearer new-key"]


@pytest.mark.sqlite
def test_lost_secret_key_is_explained_and_mended_by_entering_the_key(bench, admin, connected):
    (bench.home / "secret.key").unlink()
    assert "missing or damaged" in errors(admin.press("/settings/connections/1", SAVE, key=KEY))[""]
    assert "a new one was made" in bench.curator("job", "list").stderr
    assert "stored key cannot be read" in admin.get("/settings").text
    assert "has changed" in errors(admin.press("/settings/connections/1", TEST))["key"]
    assert "has changed" in bench.curator("run", bench.suite(models=[FROM_SETTINGS]), status=2).stderr
    assert "Key stored" in admin.press("/settings/connections/1", TEST, key=KEY).text


def test_models_are_fetched_filtered_and_ticked_or_typed(bench, admin, connected):
    ids = ["gpt-5.6-sol", "gpt-5.6-terra", "gpt-<i>new</i>", "whisper-1"]
    bench.provider.script = lambda request: {"data": [{"id": each} for each in ids]}
    page = admin.press("/settings/connections/1/models", "Fetch the list", search="GPT")
    assert [words(row) for row in page.select(".listed-model")] == [
        "gpt-5.6-sol $5.00 input, $30.00 output",
        "gpt-5.6-terra Already added",
        "gpt-<i>new</i> Price unknown",
    ]
    assert "Added 2 models" in admin.press(page, "Add the selected models", chosen=ids[:3]).text
    assert (
        "already"
        in errors(admin.press("/settings/connections/1/models", "Add this model", model="gpt-5.6-sol"))["model"]
    )
    assert (
        admin.press("/settings/connections/1/models", "Add this model", model="typed").address == "/settings/models/4"
    )
    bench.provider.script = lambda request: refusal(401, None, "Expired")
    assert "Expired" in errors(admin.press("/settings/connections/1/models", "Fetch the list"))[""]


@pytest.mark.parametrize(
    ("field", "typed"),
    [
        *(("input", typed) for typed in ("-1", "free", "nan", "1e3", "1,500", "1.000,5", "10001", "")),
        ("concurrency", "65"),
        ("concurrency", "1.5"),
        ("max_output_tokens", "4.000"),
        ("timeout_s", ""),
        ("temperature", "3"),
    ],
)
def test_wrong_figure_is_refused_at_its_field_and_kept_as_typed(admin, connected, field, typed):
    page = admin.press("/settings/models/1", "Save", **{"input": "1", "output": "2", field: typed})
    assert (list(errors(page)), page.select_one(f"#{field}")["value"]) == ([field], typed)


def test_models_own_settings_reach_its_calls_and_its_rates_win(bench, admin, connected):
    typed = {"input": "0,5", "output": "$ 4", "temperature": "0", "max_output_tokens": "99", "reasoning_effort": "low"}
    assert "$0.50 input, $4.00 output Your own prices" in words(
        admin.press("/settings/models/1", "Test and save", **typed, concurrency="3")
    )
    admin.press("/settings/models/1", "Save")  # Saving what the form shows changes nothing.
    [model] = bench.run(cases=1, steps=1, models=[FROM_SETTINGS])["models"]
    assert (model["cost_usd"], model["concurrency"]) == (0.0003, 3)
    sent = bench.provider.requests[-1].body
    assert (sent["temperature"], sent["max_output_tokens"], sent["reasoning"]) == (0, 99, {"effort": "low"})
    assert bench.details(1)[0]["rates"]["input"] == 0.5


def test_unknown_price_links_to_its_form_and_the_next_job_uses_what_is_entered(bench, engine, admin, visit):
    suite = bench.suite(models=[bench.model("one", price=None)])
    play_lane(engine, store_job(engine, suite), "one", right_answers(3, 2))
    assert not visit("member").get("/jobs/1").select(".notices a[href*=settings]")
    link = admin.get("/jobs/1").select_one(".notices a")["href"]
    admin.press(link.partition("#")[0], "Save", input="5", output="0")
    assert bench.result("run", suite)["models"][0]["cost_usd"] == 0.006
    assert bench.result("job", "show", 1)["models"][0]["cost_usd"] is None


def test_connection_is_removed_only_when_no_job_needs_it_and_results_stay(bench, engine, admin, connected):
    confirmation = admin.get("/settings/connections/1/remove")
    store_job(engine, bench.suite(models=[FROM_SETTINGS]))
    assert "Unfinished jobs" in admin.press(confirmation, "Remove OpenAI", 409).text
    play_lane(engine, 1, "mine", right_answers(3, 2))
    admin.press("/settings/models/1/remove", "Remove gpt-5.6-terra")
    assert "No provider is connected" in admin.press(confirmation, "Remove OpenAI").text
    assert "100.0%" in admin.get("/jobs/1").text
    admin.press(in_another_tab(confirmation), "Remove OpenAI", 404)


def test_stored_key_can_be_removed(bench, admin):
    admin.press("/settings/connections/new/vllm", SAVE, key=f"Bearer {KEY}", model="m", base_url=bench.provider.url)
    bench.provider.script = lambda request: "OK"
    admin.press("/settings/connections/1", TEST)
    admin.press("/settings/connections/1", TEST, forget_key="y")
    assert [request.headers.get("authorization") for request in bench.provider.requests] == [f"Bearer {KEY}", None]


def test_suite_without_a_key_leaves_the_one_that_an_admin_entered(bench, engine, admin):
    suite = bench.suite(1, 1, [bench.model("one", api_key_env=None)])
    store_job(engine, suite)
    admin.press("/settings/connections/1", SAVE, key="admins")
    bench.curator("run", suite)
    assert bench.provider.requests[0].headers["authorization"] == "Bearer admins"


def test_models_test_sends_the_cap_that_jobs_will(admin, provider, connected):
    admin.press("/settings/models/1", "Test and save", max_output_tokens="9000")
    assert provider.requests[-1].body["max_output_tokens"] == 9000


def test_price_list_is_replaced_by_a_file_and_put_back(admin, connected):
    model = {"id": "gpt-5.6-terra", "match": {"equals": "gpt-5.6-terra"}, "prices": {"input_mtok": 3, "output_mtok": 9}}
    newer = json.dumps([{"id": "openai", "name": "OpenAI", "api_pattern": "none", "models": [model]}]).encode()
    refused = admin.press("/settings/prices", "Use this file", file=(io.BytesIO(b"a,b"), "prices.json"))
    assert "not a price list" in errors(refused)[""]
    page = admin.press(refused, "Use this file", file=(io.BytesIO(newer), "prices.json"))
    assert "$3.00 input, $9.00 output" in words(admin.get("/settings"))
    admin.press(page, "Go back to the built-in list")
    assert "$2.00 input, $12.00 output" in words(admin.get("/settings"))
