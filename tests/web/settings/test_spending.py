"""Prices that are entered late, and the ledger of calls outside jobs."""

import pytest

from tests.support.bench import KEY, by_name, wait_until
from tests.support.judging import judged, judging, verdict
from tests.support.provider import completion, right_answer
from tests.support.web.visitor import words

# At these, a call at the provider's usual usage costs $0.001.
RATES = {"input": "2.5", "output": "10"}


def settings_of(bench, name):
    [(model_id,)] = bench.sql("SELECT id FROM models WHERE name = ?", name)
    return f"/settings/models/{model_id}"


def test_price_entered_after_a_job_fills_in_its_unknown_costs_once(bench, admin):
    judging(bench, lambda request: verdict())
    models = [bench.model("one", price=None), bench.model("twin", model="one", price=None)]
    bench.run(**judged(bench, judge={"price": None}, models=models))
    assert "$0.003" not in words(admin.get("/jobs/1"))

    for rates in (RATES, {"input": "900", "output": "900"}):
        admin.press(settings_of(bench, "one"), "Save", **rates)
        admin.press(settings_of(bench, "umpire"), "Save", **rates)
    result = bench.result("job", "show", 1)
    assert {name: model["cost_usd"] for name, model in by_name(result).items()} == {"one": 0.003, "twin": None}
    assert result["judge_cost_usd"] == 0.006
    assert "$0.003" in words(admin.get("/jobs/1"))
    assert bench.sql("SELECT spent_nano FROM lanes ORDER BY id") == [(6_000_000,), (3_000_000,)]


def test_suites_price_fills_in_earlier_jobs_and_leaves_what_the_provider_charged(bench):
    charged = {"prompt_tokens": 200, "completion_tokens": 50, "cost": 0.5}
    bench.provider.script = lambda request: (
        completion(right_answer(request), usage=charged) if request.place[0] == 1 else right_answer(request)
    )
    assert bench.run(steps=1, models=[bench.model("one", price=None)])["models"][0]["cost_usd"] is None
    bench.queue(steps=1)
    assert bench.result("job", "show", 1)["models"][0]["cost_usd"] == 0.502


def test_price_of_a_model_that_has_another_id_now_is_not_that_of_its_earlier_calls(bench, admin):
    bench.run(steps=1, models=[bench.model("one", price=None)])
    admin.press(settings_of(bench, "one"), "Save", model="one-pro", **RATES)
    assert bench.result("job", "show", 1)["models"][0]["cost_usd"] is None


def test_price_entered_while_a_job_runs_covers_all_its_calls(bench, admin):
    bench.provider.hold((2, 1))
    job = bench.queue(steps=1, models=[bench.model("one", price=None)])
    bench.start("supervisor")
    bench.wait_for_requests(2)
    admin.press(settings_of(bench, "one"), "Save", **RATES)
    bench.provider.gate.set()
    assert bench.result("job", "wait", job)["models"][0]["cost_usd"] == 0.003
    assert bench.sql("SELECT spent_nano FROM lanes") == [(3_000_000,)]


@pytest.fixture
def entries_when_sent(bench):
    """For each request, how many calls the ledger of tries had in flight as it arrived."""
    counts = []

    def script(request):
        counts.append(len(bench.sql("SELECT id FROM try_calls WHERE outcome = 'in_flight'")))
        return verdict()

    bench.provider.script = script
    return counts


def test_tries_are_in_a_ledger_before_they_are_sent_and_settings_totals_them(bench, admin, entries_when_sent):
    bench.curator("job", "stop", bench.queue(**judged(bench, models=[bench.model("one", price=None)])))
    assert admin.get("/settings").select_one("#try-spend") is None

    [(step_key,)] = bench.sql('SELECT "key" FROM steps')
    admin.press(f"/batches/1/graders/{step_key}", "Try", answer="Pay by Friday.")
    admin.press(settings_of(bench, "umpire"), "Test and save")
    admin.press("/settings/connections/1", "Test connection and save", model="umpire", key=KEY)
    bench.start("supervisor")
    admin.press("/interpreters/1/try", "Make 1 call")
    wait_until(lambda: bench.sql("SELECT 1 FROM tasks WHERE state = 'done'"))
    assert entries_when_sent == [1] * 5  # The tried case is judged too.

    def rows():
        return [
            words(row).replace(f" {bench.provider.url}", "") for row in admin.get("/settings").select("#try-spend li")
        ]

    assert rows() == ["one Estimated cost: — 1 call 1 of unknown cost", "umpire Estimated cost: $0.004 4 calls"]
    admin.press(settings_of(bench, "one"), "Save", **RATES)
    assert rows()[0] == "one Estimated cost: $0.001 1 call"
