"""Unusable input gets one message and exit status 2, with no call made and nothing stored."""

import pytest
from click.testing import CliRunner

from curator_flask.cli.main import main
from tests.support.stored import store_job

STEP = {"name": "Q1", "instruction": "Question 1: {{text}}"}


def refused(bench, *arguments, stdin=None):
    done = CliRunner().invoke(main, list(map(str, arguments)), input=stdin)
    assert (done.exit_code, done.stdout) == (2, ""), done.exception
    assert len(done.stderr.splitlines()) == 1
    assert bench.provider.requests == []
    return done.stderr


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"repeat": 2}, 'Unknown key "repeat" in the suite. Did you mean "repeats"?'),
        ({"repeats": 21}, "at most 20"),
        ({"repeats": True}, "whole number"),
        ({"inputs": "text"}, "must be a list"),
        ({"inputs": ["text", "city"]}, 'column for the input "city"'),
        ({"inputs": ["text", "q1"]}, "already that of an input"),
        ({"cases": []}, "is empty"),
        ({"models": []}, "at least one model"),
        ({"models": ["one", "One"]}, "Two models"),
        ({"steps": []}, "at least one input and one step"),
        ({"steps": [{"name": "Q1"}]}, 'Add the key "instruction" to the step "Q1"'),
        ({"steps": [STEP | {"instruction": "{{txet}}"}]}, "{{txet}}"),
        ({"steps": [STEP | {"grader": "fuzzy"}]}, 'no grader "fuzzy"'),
        ({"steps": [STEP | {"options": {"fast": True}}]}, 'no option "fast"'),
        ({"steps": [STEP | {"model": "two"}]}, 'no model "two"'),
        ({"steps": [STEP | {"repeats": 2}]}, "Move it above"),
        ({"rule": {"min_accuracy": 90}}, '"min_accuracy" in the rule must be a fraction from 0 to 1, such as 0.9'),
        ({"rule": {"min_acuracy": 0.9}}, 'in the rule. Did you mean "min_accuracy"?'),
        ({"rule": {"max_latency_p95_s": -1}}, "must be at least 0"),
        ({"rule": {"tags": {"trt": {"max_gate_violations": 0.5}}}}, 'rule for the tag "trt" must be a whole number'),
        ({"rule": {"tags": {"trt": {"min_accuracy": 0.5}}}}, 'tag "trt", which no case has'),
        ({"rule": 0.9}, "must be a table"),
        ({"steps": [STEP | {"gates": [{"name": "g", "forbid": "("}]}]}, "not a valid regular expression"),
        ({"steps": [STEP | {"gates": [{"name": "g", "forbid": "a*"}]}]}, "even an empty answer"),
        ({"steps": [STEP | {"gates": [{"name": "g", "forbid": "a"}] * 2}]}, "Two gates"),
        ({"holdout": True}, 'No case is tagged "holdout"'),
        ({"holdout_share": 0.01}, "none or all of them"),
        ({"tags": ["holdout", "trt"]}, "a job of their own"),
        ({"as_configured": True}, '"Q1" has none'),
        ({"send_columns": ["city"]}, "not an extra column"),
    ],
)
def test_broken_suite(bench, engine, keys, words):
    assert words in refused(bench, "run", bench.suite(**keys))
    assert bench.sql("SELECT id FROM interpreters UNION ALL SELECT id FROM connections") == []


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"api_key_env": "UNSET_KEY"}, "Set the environment variable UNSET_KEY"),
        ({"api_key_env": "sk-secret-value"}, "not the key itself"),
        ({"provider": "acme"}, '"acme"'),
        ({"provider": "openai", "api_key_env": None}, "only for the provider's own address"),
        ({"provider": "anthropic", "api_key_env": None, "base_url": None}, "ANTHROPIC_API_KEY"),
        ({"provider": None}, 'needs "provider"'),
        ({"connection": "Ours"}, "cannot have"),
        ({"provider": "demo"}, "demo-small"),
        ({"base_url": None}, 'usable "base_url"'),
        ({"base_url": "localhost:8080"}, "an address such as"),
        ({"base_url": "http://me:secret-value@localhost/v1"}, "no password"),
        ({"price": {"input": 1}}, 'Add the key "output" to the price of the model "two"'),
        ({"price": {"input": -1, "output": 1}}, "at least 0"),
        ({"price": {"input": float("nan"), "output": 1}}, "must be a number"),
        ({"price": None}, "cap needs a price"),
        ({"concurrency": 65}, "at most 64"),
        ({"timeout_s": 0}, "above 0"),
    ],
)
def test_broken_model(bench, engine, keys, words):
    message = refused(bench, "run", bench.suite(models=["one", bench.model("two", **keys)], max_cost_usd=5))
    assert words in message
    assert "secret-value" not in message
    assert bench.sql("SELECT id FROM interpreters UNION ALL SELECT id FROM connections") == []


@pytest.mark.parametrize(
    ("content", "words"), [(b"name = ", "not TOML"), (b"\xff\xfe", "UTF-8"), (None, "cannot be read")]
)
def test_unreadable_suite(bench, content, words):
    if content:
        (bench.folder / "suite.toml").write_bytes(content)
    assert words in refused(bench, "run", bench.folder / "suite.toml")


@pytest.mark.parametrize("depth", [101, 600, 1500])
def test_schema_nested_too_deep(bench, depth):
    suite = bench.suite(steps=1)
    suite.write_text(suite.read_text().replace("instruction =", f"json_schema{'.a' * depth} = 1, instruction ="))
    assert "nested at most 100 levels deep" in refused(bench, "run", suite)


@pytest.mark.first_start
def test_report_that_cannot_be_written_is_refused_before_the_data_folder_is_made(bench):
    assert "cannot be written" in refused(bench, "run", bench.suite(), "--xlsx", bench.folder / "none" / "a.xlsx")
    assert not bench.home.exists()


def test_unknown_job_or_model(bench, engine):
    suite = bench.suite()
    store_job(engine, suite)
    assert "no job 7" in refused(bench, "job", "show", 7)
    # In a process of its own: waiting changes signal handlers, which later tests' processes would inherit.
    assert "no job" in bench.curator("job", "wait", 10**30, status=2).stderr
    assert 'no model "two". It has "one"' in refused(bench, "job", "pause", 1, "--model", "two")
    assert 'no model "two"' in refused(bench, "job", "add", 1, suite, "--model", "two")
    assert "already has" in refused(bench, "job", "add", 1, suite, "--model", "one")
    assert ".xlsx or .jsonl" in refused(bench, "job", "export", 1, bench.folder / "out.pdf")


def test_unusable_grade_input(bench):
    assert "Line 2" in refused(bench, "grade", stdin="\nnot json\n")
    assert '"answer"' in refused(bench, "grade", stdin='{"reference": "a"}\n')
    assert "JSON object" in refused(bench, "grade", "--options", "[1]")


def test_unusable_setting(bench, setting):
    setting("max_lanes", "many")
    assert "CURATOR_MAX_LANES" in refused(bench, "job", "list")


def test_port_in_use(bench):
    assert "Choose another" in bench.curator("serve", "--port", bench.provider.server_port, status=2).stderr
