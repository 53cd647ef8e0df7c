"""`curator import` gives the tools' own counts. `tests/eval_logs/logs/README.md` has their figures."""

import json

import pytest

from tests.eval_logs.files import LOGS, load_json
from tests.support.bench import pick

INSPECT = [LOGS / "inspect/large.eval", LOGS / "inspect/small.eval"]


def list_counts(result):
    return [pick(model, "correct", "graded", "errors") for model in result["models"]]


@pytest.mark.parametrize(
    ("arguments", "counts"),
    [
        (INSPECT, [(5, 8, 0), (2, 7, 1)]),
        ([*INSPECT, "--scorer", "includes"], [(7, 8, 0), (4, 7, 1)]),
        ([LOGS / "inspect/capitals.json"], [(1, 2, 0)]),
        ([LOGS / "lm-eval/large", LOGS / "lm-eval/small"], [(4, 4, 0), (2, 4, 0)]),
        ([LOGS / "promptfoo/sums.json"], [(5, 8, 0), (2, 7, 1)]),
    ],
)
def test_job_has_the_tools_verdicts(bench, arguments, counts):
    result = bench.result("import", *arguments)
    assert list_counts(result) == counts
    assert result["paid_usd"] == 0


def test_result_gives_the_tools_accuracy_where_it_differs_and_says_what_a_log_lacks(bench):
    text = " ".join(bench.curator("import", *INSPECT, LOGS / "inspect/died.eval").stdout.split())
    assert "Inspect AI reported 37.5%. Here it is 28.6% (2 of 7)" in text
    assert "Inspect AI reported 62.5%" not in text
    [incomplete] = [model for model in bench.result("job", "show", 1)["models"] if model["errors"] == 6]
    assert "2 of" in incomplete["logs"][0]["cautions"][0]


def test_verdicts_stay_until_a_regrade_and_no_live_model_joins_them(bench):
    counts = list_counts(bench.result("import", *INSPECT))
    assert list_counts(bench.result("job", "again", 1)) == counts
    refused = bench.curator("job", "add", 1, bench.suite(), "--model", "one", status=2)
    assert "were imported from Inspect AI" in refused.stderr
    bench.curator("job", "regrade", 1)
    assert "come from the logs" not in bench.curator("job", "show", 1).stdout


@pytest.mark.parametrize(
    ("message", "written"),
    [({"role": "tool", "content": "42"}, "Tool: 42"), ({"role": "assistant", "content": ""}, "Assistant: ")],
)
def test_messages_that_cannot_be_a_conversation_become_a_transcript(bench, message, written):
    log = load_json("inspect/capitals.json")
    log["samples"][1]["input"].insert(-1, message)
    (bench.folder / "log.json").write_text(json.dumps(log))
    assert list_counts(bench.result("import", "log.json")) == [(1, 2, 0)]
    case = json.loads(bench.curator("job", "record", 1, "--cases").stdout.splitlines()[1])
    assert case["input"]["input"].startswith(f"User: I am in Peru.\n\nAssistant: Welcome.\n\n{written}\n\nUser: What")


def test_one_damaged_log_stores_nothing(bench):
    (bench.folder / "cut.eval").write_bytes(INSPECT[1].read_bytes()[:2000])
    assert "cut.eval" in bench.curator("import", INSPECT[0], "cut.eval", status=2).stderr
    assert bench.sql("SELECT * FROM interpreters") == bench.sql("SELECT * FROM recordings") == []


def test_batch_gets_the_grader_that_agrees_best_and_a_regraded_job_says_whose_verdicts_it_has(bench):
    bench.curator("import", *INSPECT)
    bench.curator("job", "regrade", 1)
    assert bench.result("job", "show", 1)["models"][0]["correct"] >= 5
    assert "Here the batch's grader gave the grades" in " ".join(bench.curator("job", "show", 1).stdout.split())
