"""The API gives what the commands give, a page at a time."""

import pytest

from tests.support.bench import letters, pick
from tests.support.stored import played


def test_result_steps_and_comparison_are_the_commands_own(bench, engine, api):
    played(bench, engine, {"one": [True] * 6, "two": [True, "no", None, True, True, True]}, steps=2)
    played(bench, engine, {"one": ["no"] * 6, "two": [True] * 6}, steps=2)
    assert api.get("/jobs/1") == bench.result("job", "show", 1)
    assert api.get("/jobs/2/comparison", earlier=1) == bench.result("job", "compare", 1, 2)
    for limit in (1, 5, 12):
        assert api.list_all("/jobs/1/steps", limit) == bench.details(1)


def test_every_list_gives_each_item_once_whatever_the_page_size(bench, engine, api):
    for name in "ABC":
        played(bench, engine, {"one": [True] * 4}, name=name)
    for limit in (1, 2, 3, 500):
        assert [job["job"] for job in api.list_all("/jobs", limit)] == [3, 2, 1]
        assert [batch["name"] for batch in api.list_all("/batches", limit)] == ["A", "B", "C"]
        assert [each["name"] for each in api.list_all("/interpreters", limit)] == ["A", "B", "C"]
        assert api.list_all("/batches/2/cases", limit) == [case | {"tags": []} for case in letters(4, 1)]
    assert [job["job"] for job in api.list_all("/jobs", 1, batch=2)] == [2]


def test_production_fetches_the_version_that_was_applied(bench, engine, api):
    played(bench, engine, {"one": [True]})
    bench.curator("job", "apply", 1, "--model", "one")
    latest, first = api.get("/interpreters/1"), api.get("/interpreters/1", version=1)
    assert (latest["version"], first["steps"][0]["model"]) == (2, None)
    assert latest["steps"][0]["instruction"] == "Question 1: {{text}}"
    assert pick(latest["steps"][0]["model"], "name", "provider") == ("one", "openai-compatible")
    assert bench.provider.url not in str(latest)


@pytest.mark.parametrize(
    ("path", "query", "status", "code"),
    [
        ("/jobs/9", {}, 404, "not_found"),
        (f"/batches/{2**70}", {}, 404, "not_found"),
        ("/nothing", {}, 404, "not_found"),
        ("/suite-runs", {}, 405, "method_not_allowed"),
        ("/jobs", {"limit": 501}, 422, "invalid_request"),
        ("/jobs", {"bacth": 1}, 422, "invalid_request"),
        ("/suite", {"batch": "None"}, 422, "refused"),
    ],
)
def test_refusal_is_json_with_a_code(api, path, query, status, code):
    assert api.get(path, status, **query)["code"] == code
