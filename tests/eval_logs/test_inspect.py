"""The logs of Inspect AI give its own verdicts, and the tested model's own usage."""

import pytest

from curator_flask.eval_logs.reading import read_logs
from curator_flask.providers.types import Ending, Usage
from tests.eval_logs.files import (
    count_right,
    list_caution_codes,
    load,
    load_json,
    load_members,
    make_file,
    make_zip,
    read_refusal,
)


def read_document(document, scorer=None):
    [run] = read_logs([make_file("log.json", document)], scorer)
    return run


@pytest.fixture
def capitals():
    return load_json("inspect/capitals.json")


@pytest.mark.parametrize(
    ("scorer", "expected"),
    [
        (None, [("match", 5, 0.625), ("match", 2, 0.375)]),
        ("includes", [("includes", 7, 0.875), ("includes", 4, 0.625)]),
    ],
)
def test_verdicts_and_figures_are_inspects_own(scorer, expected):
    large, small = read_logs(load("inspect/small.eval") + load("inspect/large.eval"), scorer)
    assert [(run.scorer, count_right(run), run.reported_accuracy) for run in (large, small)] == expected
    assert (large.tool, large.task, large.model, large.repeats) == ("Inspect AI", "sums", "openai-api/mock/large", 2)
    assert large.cases == small.cases
    assert [(case.id, case.input, case.targets) for case in large.cases][-1] == ("4", "What is 4 + 10?", ("14",))
    assert large.cautions == []


def test_failed_sample_is_an_error_without_its_request():
    [run] = read_logs(load("inspect/small.eval"))
    failed = run.answers[-1]
    assert (failed.case_id, failed.trial, failed.text, failed.correct, failed.usage) == ("4", 2, None, None, None)
    assert failed.error == "BadRequestError('Error code: 400 - Made-up failure')"
    assert list_caution_codes(run) == ["log_samples_failed"]


def test_answer_has_its_usage_time_ending_and_served_model():
    [run] = read_logs(load("inspect/small.eval"))
    answer = run.answers[4]
    assert (answer.case_id, answer.trial, answer.text, answer.ending) == ("3", 1, "It is 99", Ending.CUT_OFF)
    assert (answer.usage, answer.cost_usd) == (Usage(input=22, cache_read=8, output=12), None)
    assert answer.served_model == "small-001"
    assert answer.time_s > 0


def test_tokens_leave_out_the_models_work_as_its_own_judge(capitals):
    assert {answer.usage for answer in read_document(capitals).answers} == {Usage(input=22, cache_read=8, output=12)}


def test_cached_reply_has_no_usage_or_time(capitals):
    next(event for event in capitals["samples"][0]["events"] if event["event"] == "model")["cache"] = "read"
    answer = read_document(capitals).answers[0]
    assert (answer.usage, answer.cost_usd, answer.time_s) == (None, None, None)


def test_run_that_died_says_what_it_lacks():
    [run] = read_logs(load("inspect/died.eval"))
    assert (len(run.answers), run.repeats, run.scorer, run.reported_accuracy) == (2, 2, "match", None)
    assert run.cautions[0] == 'The log has only 2 of the 8 samples of "sums".'
    assert list_caution_codes(run)[1:] == ["log_run_unfinished"]


def test_inputs_have_their_options_and_conversations_their_turns(capitals):
    brazil, peru = read_document(capitals).cases
    assert (brazil.input, brazil.targets) == ("What is the capital of Brazil?\n\nA) Rio\nB) Brasília", ("B",))
    assert [message["role"] for message in peru.input] == ["user", "assistant", "user"]
    assert peru.input[-1]["content"].endswith("A) Lima\nB) Cusco")


def test_fingerprint_changes_with_the_target_or_an_image_but_not_a_messages_id(capitals):
    def read_fingerprint():
        return read_document(capitals).cases[1].fingerprint

    sample = capitals["samples"][1]
    fingerprints = [read_fingerprint()]
    sample["input"][0]["id"] = "another"
    assert read_fingerprint() == fingerprints[0]
    sample["target"] = "B"
    fingerprints.append(read_fingerprint())
    for image in ("one.png", "two.png"):
        sample["input"][0]["content"] = [{"type": "image", "image": image}]
        fingerprints.append(read_fingerprint())
    assert len(set(fingerprints)) == 4
    assert list_caution_codes(read_document(capitals)) == ["log_media_left_out"]


def test_attachments_are_looked_up(capitals):
    sample = capitals["samples"][0]
    sample["attachments"] = {"abc": "A long text"}
    sample["input"] = sample["output"]["completion"] = "attachment://abc"
    run = read_document(capitals)
    assert run.cases[0].input.startswith("A long text")
    assert run.answers[0].text == "A long text"


def test_headline_scorer_is_taken_before_the_first(capitals):
    capitals["results"]["headline"] = {"scorer": "rubric", "score": "facts"}
    assert read_document(capitals).scorer == "rubric.facts"
    del capitals["results"]["headline"]
    assert read_document(capitals).scorer == "choice"


def test_partial_credit_is_wrong_and_says_so(capitals):
    run = read_document(capitals, "facts")
    assert ([answer.correct for answer in run.answers], run.reported_accuracy) == ([True, False], 0.75)
    assert list_caution_codes(run) == ["log_partial_credit"]


@pytest.mark.parametrize(
    ("value", "correct"),
    [("N", False), ("Yes", True), ("false", False), (True, True), (1, True), ("1.0", True), (float("nan"), None)],
)
def test_score_is_read_as_inspect_reads_it(capitals, value, correct):
    capitals["samples"][0]["scores"]["choice"]["value"] = value
    assert read_document(capitals).answers[0].correct is correct


@pytest.mark.parametrize("values", [(0.81, 0.33), (1, 7), ("good", "bad"), ([1], [0]), (-1, 1)])
def test_scores_that_are_not_verdicts_are_refused(capitals, values):
    for sample, value in zip(capitals["samples"], values, strict=True):
        sample["scores"]["choice"]["value"] = value
    refusal = read_refusal([make_file("log.json", capitals)])
    assert 'The scores of "choice" do not say whether each answer is right or wrong.' in refusal
    assert '"model_graded_qa"' in refusal


def test_answer_is_kept_when_its_scorer_failed(capitals):
    traceback = 'Traceback (most recent call last):\n  File "scorer.py", line 1\nKeyError: 3'
    capitals["samples"][0] |= {"scores": {}, "error": {"message": traceback}}
    run = read_document(capitals)
    answer = run.answers[0]
    assert (answer.text, answer.error, answer.correct, answer.reason) == ("ANSWER: B", None, None, "KeyError: 3")
    assert list_caution_codes(run) == ["log_answers_unscored"]


def test_figure_from_another_reducer_is_pointed_out():
    members = load_members("inspect/large.eval")
    summary = members["header.json"]["results"]["scores"][0]
    summary["reducer"] = "max"
    summary["metrics"]["accuracy"]["value"] = 0.75
    [run] = read_logs([make_zip("max.eval", members)])
    assert run.cautions == ["Inspect AI reported 75.0%, but the scores in its log average 62.5%."]


def test_logs_of_one_task_take_the_same_scorer():
    members = load_members("inspect/small.eval")
    members["header.json"]["results"]["headline"] = {"scorer": "includes", "score": "includes"}
    runs = read_logs([make_zip("small.eval", members), *load("inspect/large.eval")])
    assert [run.scorer for run in runs] == ["match", "match"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"scores": {}}, "log.json has no scores."),
        ({"scores": {}, "events": [], "error": {"message": "No key"}}, "No key"),
    ],
)
def test_log_with_no_usable_sample_is_refused(capitals, change, cause):
    capitals["samples"] = [sample | change for sample in capitals["samples"]]
    assert cause in read_refusal([make_file("log.json", capitals)])
    del capitals["samples"]
    assert "log.json has no samples" in read_refusal([make_file("log.json", capitals)])


def test_long_or_odd_ids_stay_distinct(capitals):
    for sample in capitals["samples"]:
        sample["id"] = "a\n" * 300 + sample["id"]
    ids = {case.id for case in read_document(capitals).cases}
    assert len(ids) == 2
    assert all(len(case_id) <= 200 and "\n" not in case_id for case_id in ids)
