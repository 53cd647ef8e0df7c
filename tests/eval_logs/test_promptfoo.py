"""The results of promptfoo give a lane for each provider and prompt, and a trial for each repeat."""

import pytest

from curator_flask.eval_logs.reading import read_logs
from curator_flask.providers.types import Usage
from tests.eval_logs.files import (
    count_right,
    list_caution_codes,
    load,
    load_json,
    make_file,
)


def read_document(document, scorer=None):
    return read_logs([make_file("results.json", document)], scorer)


def find_result(document, row, column=0):
    return next(
        each for each in document["results"]["results"] if (each["testIdx"], each["promptIdx"]) == (row, column)
    )


@pytest.fixture
def sums():
    return load_json("promptfoo/sums.json")


def test_passes_failures_and_errors_are_promptfoos_own(sums):
    runs = read_document(sums)
    assert [(run.model, count_right(run), run.reported_accuracy) for run in runs] == [
        ("large", 5, 0.625),
        ("openai:chat:small", 2, 0.25),
    ]
    verdicts = [answer.correct for run in runs for answer in run.answers]
    stats = sums["results"]["stats"]
    assert [verdicts.count(each) for each in (True, False, None)] == [
        stats["successes"],
        stats["failures"],
        stats["errors"],
    ]
    assert runs[1].answers[-1].text is None
    assert "Made-up failure" in runs[1].answers[-1].error
    assert runs[0].answers[-1].error is None


@pytest.mark.parametrize("is_repeat_recorded", [True, False])
def test_repeats_are_trials_of_one_case(sums, is_repeat_recorded):
    if not is_repeat_recorded:
        del sums["runtimeOptions"]
    large, small = read_document(sums)
    assert (large.repeats, len(large.cases)) == (2, 4)
    assert [answer.trial for answer in large.answers] == [1, 2] * 4
    assert large.cases == small.cases
    assert [case.targets for case in large.cases] == [("11",), ("It is 12",), ("13", "thirteen"), ("14",)]


def test_named_score_can_be_the_scorer(sums):
    runs = read_document(sums, "sum")
    assert [(count_right(run), run.reported_accuracy) for run in runs] == [(7, 7 / 8), (4, 4 / 7)]


def test_each_prompt_is_a_lane_on_the_same_cases():
    plain, chat = read_logs(load("promptfoo/prompts.json"))
    assert (plain.model, chat.model) == ("large · plain", "large · chat")
    assert [(case.id, case.fingerprint) for case in plain.cases] == [(case.id, case.fingerprint) for case in chat.cases]
    assert (plain.cases[1].input, plain.cases[1].targets) == ("What is 3 + 10?", ("13",))
    assert chat.cases[1].input == [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Add 3 + 10."},
    ]


def test_test_that_is_written_twice_is_two_cases():
    plain, _chat = read_logs(load("promptfoo/prompts.json"))
    assert (plain.repeats, len(plain.cases)) == (1, 5)
    assert plain.cases[3].id == f"{plain.cases[2].id} (2)"


def test_test_without_assertions_has_no_verdict():
    plain, _chat = read_logs(load("promptfoo/prompts.json"))
    assert (plain.answers[-1].text, plain.answers[-1].correct) == ("It is 14", None)
    assert list_caution_codes(plain) == ["log_answers_unscored", "log_no_assertions"]


def test_cost_and_time_are_unknown_for_a_cached_reply_or_an_unpriced_model(sums):
    plain, _chat = read_logs(load("promptfoo/prompts.json"))
    fresh, cached = plain.answers[0], plain.answers[2]
    assert (fresh.usage, fresh.cost_usd) == (Usage(input=22, cache_read=8, output=12), pytest.approx(0.0000111))
    assert (cached.usage, cached.cost_usd, cached.time_s) == (None, None, None)
    assert read_document(sums)[0].answers[0].cost_usd is None


def test_reasoning_that_is_counted_apart_is_output(sums):
    find_result(sums, row=0)["response"]["tokenUsage"]["total"] += 5
    assert read_document(sums)[0].answers[0].usage.output == 17


def test_interrupted_run_says_what_it_lacks(sums):
    sums["results"]["results"] = [result for result in sums["results"]["results"] if result["testIdx"] < 5]
    large, _small = read_document(sums)
    assert (len(large.cases), large.repeats) == (3, 2)
    assert list_caution_codes(large) == ["log_samples_missing", "log_tests_missing"]


def test_answer_is_kept_when_its_grading_failed(sums):
    find_result(sums, row=0).update(failureReason=2, error="Error: no judge\n    at grade (grading.js:1:1)")
    answer = read_document(sums)[0].answers[0]
    assert (answer.text, answer.correct, answer.reason) == ("It is 11, not 0", None, "Error: no judge")


def test_provider_that_always_failed_is_kept_beside_the_others(sums):
    for row in range(8):
        find_result(sums, row, column=1).update(failureReason=2, success=False, response=None, namedScores={})
    _large, small = read_document(sums, "sum")
    assert [answer.text for answer in small.answers] == [None] * 8


def test_providers_of_one_name_are_distinct_and_show_no_key(sums):
    for column in sums["results"]["prompts"]:
        column["provider"] = "https://me:secret@example.org/ask?key=secret"
    assert [run.model for run in read_document(sums)] == ["https://example.org/ask", "https://example.org/ask (2)"]


def test_files_with_the_same_tests_are_one_task(sums):
    sums["config"]["description"] = "Another try"
    runs = read_logs([*load("promptfoo/sums.json"), make_file("results.json", sums)])
    assert [run.task for run in runs] == ["sums"] * 4
