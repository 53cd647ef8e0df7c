"""A suite's variants and estimate, and what is refused before any call."""

import pytest

from curator_flask.db import database
from curator_flask.errors import InputError
from curator_flask.experiments import extending
from curator_flask.jobs.lookup import find_job
from curator_flask.scoring.looks import Size
from tests.support.bench import by_name, letters, pick
from tests.support.provider import right_answer
from tests.support.stored import played, store_job


def variant(name="short", **steps):
    return {"name": name, "steps": steps or {"Q2": {"instruction": "Briefly, Question 2: {{text}}"}}}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"variants": [variant(Q3={"instruction": "x"})]}, 'no step "Q3", and a variant cannot add one'),
        ({"variants": [variant() | {"models": ["two"]}]}, 'In the variant "short": The suite has no model "two"'),
        ({"variants": [variant() | {"models": []}]}, '"models" is empty'),
        ({"variants": [variant(Q2={"name": "Q9"})]}, "A variant changes only what a step asks"),
        ({"variants": [variant(Q2={"grader": "exact"})]}, 'in the step "Q2" of the variant "short"'),
        ({"variants": [variant() | {"inputs": ["other"]}]}, "A variant has the suite's own inputs"),
        ({"variants": [variant(Q2={"instrution": "x"})]}, 'Did you mean "instruction"?'),
        ({"variants": [variant(Q2={})]}, "It changes no step"),
        ({"variants": [variant() | {"steps": [{"name": "Q2"}]}]}, "must be a table by the steps' names"),
        ({"variants": [variant(), variant("SHORT")]}, "Two variants are named"),
        ({"variants": [variant(Q1={"instruction": "{{Q2}}"})]}, 'In the wording "short": The step "Q1" uses'),
        ({"variants": [variant(Q1={"tools": [{"name": "a b"}]})]}, 'The tool "a b" needs a name'),
        ({"variants": [variant()], "models": ["one", "one + short"]}, 'a model named "one + short"'),
        ({"screen": True, "grading": "manual"}, "Run it without screening"),
    ],
)
def test_refusal_names_its_cause_and_stores_nothing(bench, engine, keys, message):
    with pytest.raises(InputError) as refusal:
        store_job(engine, bench.suite(**keys))
    assert message in str(refusal.value)
    assert bench.sql("SELECT count(*) FROM interpreters") == [(0,)]


def test_estimate_counts_shared_steps_once_and_stores_and_sends_nothing(bench):
    early = variant("early", Q1={"system": "Be brief."}) | {"models": ["TWO"]}
    suite = bench.suite(cases=5, repeats=2, models=["one", "two"], variants=[variant(), early])
    estimate = bench.result("run", suite, "--estimate")
    calls = {model["name"]: model["calls"] for model in estimate["models"]}
    assert calls == {"one": 20, "one + short": 10, "two": 20, "two + short": 10, "two + early": 20}
    assert (estimate["calls"], estimate["shared"]["calls"]) == (80, 20)
    assert estimate["cost_usd"] == pytest.approx(sum(model["cost_usd"] for model in estimate["models"]))
    assert "5 models × 2 repeats: 80 calls, for about $" in bench.curator("run", suite, "--estimate").stdout
    stored = [
        bench.sql(f"SELECT count(*) FROM {table}") for table in ("jobs", "batches", "interpreters", "connections")
    ]
    assert (stored, bench.provider.requests) == ([[(0,)]] * 4, [])


def test_variants_setting_wins_over_the_models_and_apply_says_that_the_models_must_change(bench):
    bench.run(cases=1, models=[bench.model("one", temperature=1)], variants=[variant("cold", Q2={"temperature": 0})])
    assert sorted((request.place[1], request.body["temperature"]) for request in bench.provider.requests) == [
        (1, 1),
        (2, 0),
        (2, 1),
    ]
    said = bench.curator("job", "apply", 1, "--model", "one + cold").stderr
    assert "ask an admin to set it there. Temperature: 0." in said


def test_verdict_tells_the_wording_from_the_model_and_the_mix_and_apply_carry_the_wording(bench):
    def script(request):
        case, step = request.place
        is_wrong = "Briefly" not in request.prompt if step == 2 else request.model == "two" and case == 1
        return "no" if is_wrong else right_answer(request)

    bench.provider.script = script
    models = [bench.model("one", concurrency=4), bench.model("two", concurrency=4, price={"input": 1, "output": 1})]
    result = bench.run(cases=12, models=models, variants=[variant()])
    assert result["best"] == "one + short"
    assert 'The wording makes a clear difference: 100.0% right, against 50.0% for "one".' in result["verdict"]
    assert 'Whether the model matters is not clear: 100.0% right, against 95.8% for "two + short".' in result["verdict"]

    assert [step["model"] for step in bench.result("job", "mix", 1, "--run")["steps"]] == ["one + short", "two + short"]
    assert pick(by_name(bench.result("job", "wait", 1))["Best mix"], "correct", "variant") == (24, "short")
    bench.curator("job", "apply", 1, "--model", "Best mix")
    assert bench.sql("SELECT instruction, model_id FROM steps WHERE version_id = 2 ORDER BY position") == [
        ("Question 1: {{text}}", 1),
        ("Briefly, Question 2: {{text}}", 2),
    ]
    assert "kept" not in bench.curator("job", "regrade", 1).stderr  # The job asked that question too.


def test_added_model_and_a_rerun_take_the_jobs_variants(bench):
    bench.run(cases=1, variants=[variant()])
    bench.curator("job", "add", 1, bench.suite(cases=1, models=["one", "two"], variants=[variant()]), "--model", "two")
    bench.curator("job", "wait", 1)
    bench.curator("job", "again", 1)
    assert sorted(by_name(bench.result("job", "show", 2))) == ["one", "one + short", "two", "two + short"]
    assert sum("Briefly" in request.prompt for request in bench.provider.requests) == 4
    assert len(bench.provider.requests) == 12


def test_comparison_names_the_wording_that_changed(bench):
    bench.run(cases=1, variants=[variant()])
    bench.run(cases=1, variants=[variant(Q2={"instruction": "Tersely, Question 2: {{text}}"})])
    assert "one + short: Q2: instruction" in bench.curator("job", "compare", 1, 2).stdout


@pytest.mark.parametrize(
    ("size", "message"),
    [
        (Size(2, 1), "3 cases already. Enter at least that many"),
        (Size(5, 1), "only 4 cases that this job could run"),
        (Size(3, 21), "The limit is 20"),
    ],
)
def test_job_cannot_shrink_or_reach_into_the_holdout(bench, engine, size, message):
    cases = [case | {"tags": ["holdout"] if case["id"] == "L5" else []} for case in letters(5, 1)]
    played(bench, engine, {"one": [True] * 3}, cases=cases, sample=3)
    with database.writing(engine) as session, pytest.raises(InputError, match=message):
        extending.extend(session, find_job(session, 1), size)


def test_extension_leaves_out_cases_that_may_answer_another_question(bench, engine):
    store_job(engine, bench.suite(cases=3, steps=1, sample=2))
    store_job(engine, bench.suite(cases=5, steps=[{"name": "Q1", "instruction": "Who wrote {{text}}?"}]))
    with database.reading(engine) as session:
        assert len(extending.list_further_cases(session, find_job(session, 1))) == 1
