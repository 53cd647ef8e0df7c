"""A comparison of two jobs says no more than its numbers do."""

import json
import random

import pytest

from curator_flask.comparisons import case_pairing, trends
from curator_flask.comparisons.compare import compare_jobs, pair_lanes
from curator_flask.db import database
from curator_flask.jobs import reruns
from curator_flask.jobs.lookup import find_job
from curator_flask.results import job_result
from tests.support.bench import letters, pick
from tests.support.stored import play_lane, played, store_job
from tests.support.web.visitor import words

RIGHT, WRONG, ERROR = [True], ["no"], [None]


@pytest.fixture
def member(visit):
    return visit("member")


def compare(engine, earlier_id=1, later_id=2):
    with database.reading(engine) as session:
        earlier, later = find_job(session, earlier_id), find_job(session, later_id)
        lanes = pair_lanes(earlier, later)
        return compare_jobs(session, earlier, later, lanes, case_pairing.pair_cases(session, earlier, later))


def opening(member, job_id=2):
    return words(member.get(f"/jobs/{job_id}/compare").select_one("#differed"))


def test_clear_loss_with_nothing_changed_is_put_down_to_the_model_and_a_small_one_to_chance(member, bench, engine):
    for answers in (RIGHT * 10, WRONG * 10, RIGHT + WRONG * 9):
        played(bench, engine, {"one": answers})
    assert opening(member) == (
        "Job 2 repeats job 1. We found no difference in how the two jobs were run and graded. "
        "Yet the result of one moved by more than chance. "
        "The model itself has probably changed."
    )
    assert opening(member) == bench.result("job", "compare", 2)["summary"]
    assert opening(member, 3).endswith("may be chance: a model does not always give the same answer.")


def test_left_out_cases_and_another_models_settings_explain_no_loss(member, bench, engine):
    played(bench, engine, {"one": RIGHT * 10, "two": RIGHT * 10})
    store_job(engine, bench.suite(11, 1, ["one", bench.model("two", temperature=1)]))
    for name in ("one", "two"):
        play_lane(engine, 2, name, {(case, 1): "no" for case in range(1, 12)})
    assert "That does not explain the result of one, which moved by more than chance." in opening(member)


def test_job_is_compared_with_the_one_that_it_was_run_again_from(member, bench, engine):
    for _job in range(2):
        played(bench, engine, {"one": RIGHT})
    assert bench.curator("job", "again", 1, "--detach").stdout == "3\n"
    assert opening(member, 3).startswith("Job 3 repeats job 1.")
    assert "From job 1 to job 3. Job 3 repeats job 1." in bench.curator("job", "compare", 3).stdout
    page = member.follow(member.get("/jobs/2/again"), "Run as things are now")
    member.press(page, words(page.select("main button")[-1]))
    assert opening(member, 4).startswith("Job 4 repeats job 2.")
    assert "repeats" not in words(member.get("/jobs/4/compare?with=1").select_one("#differed"))


def test_other_job_has_a_model_in_common_and_a_deleted_original_is_passed_over(bench, engine):
    played(bench, engine, {"one": RIGHT})
    assert "only job" in bench.curator("job", "compare", 1, status=2).stderr
    played(bench, engine, {"two": RIGHT})
    played(bench, engine, {"one": RIGHT * 2})
    with database.writing(engine) as session:
        rerun = reruns.start_rerun(session, find_job(session, 3), "token")
        session.delete(find_job(session, 3))
        session.flush()
        assert (reruns.find_repeated(session, rerun), trends.find_nearest_job(session, rerun).id) == (None, 1)


def test_changed_reference_fixes_and_breaks_nothing_but_the_cases_other_steps_count(bench, engine):
    played(bench, engine, {"one": [True, True, "Lisbon", True]}, 2)
    cases = letters(2, 2)
    for case in cases:
        case["expected"]["Q1"] = "Lisbon"
    played(bench, engine, {"one": [True, True, "Lisbon", "no"]}, 2, cases=cases)
    [model] = bench.result("job", "compare", 1, 2)["models"]
    assert pick(model, "fixed", "broken", "mixed", "unpaired", "missing") == ([], ["L2"], [], 2, 0)
    assert pick(model, "before", "after") == ({"correct": 2, "graded": 2}, {"correct": 1, "graded": 2})


def test_copies_of_one_document_count_once(member, bench, engine):
    cases = [letters(3, 1)[number % 3] | {"id": f"Copy {number}", "expected": "yes"} for number in range(12)]
    for answer in ("no", "yes"):
        played(bench, engine, {"one": [answer] * 12}, cases=cases)
    [pair] = compare(engine)
    assert (pair.conclusion, pair.test.wins, pair.test.p_value, len(pair.list_changes(1))) == ("unclear", 3, 0.25, 12)
    assert "so the test has 3 cases" in member.get("/jobs/2/compare").text


@pytest.mark.parametrize(
    ("earlier", "later", "conclusion"),
    [
        (WRONG * 8 + RIGHT * 8, RIGHT * 8 + ERROR * 8, "incomplete"),
        (RIGHT * 16, RIGHT * 8 + ERROR * 8, "incomplete"),
        (RIGHT * 2, ERROR * 2, "incomplete"),
        (RIGHT * 8 + WRONG * 8, RIGHT * 8 + ERROR * 8, "unclear"),
        (WRONG * 16, RIGHT * 15 + ERROR, "better"),
        (RIGHT * 8 + ERROR * 8, WRONG * 8 + RIGHT * 8, "worse"),
    ],
)
def test_missing_answers_make_no_gain_and_hide_no_loss(member, bench, engine, earlier, later, conclusion):
    for answers in (earlier, later):
        played(bench, engine, {"one": answers})
    [model] = bench.result("job", "compare", 1, 2)["models"]
    assert pick(model, "conclusion", "missing") == (conclusion, later.count(None))
    assert bool(model["test"] and model["test"]["clear"]) == (conclusion in ("better", "worse"))
    page = member.get("/jobs/2/compare").text
    assert ("Clearly better" in page, "own variation" in page) == (conclusion == "better", False)


def test_error_in_place_of_a_wrong_repeat_fixes_no_case(bench, engine):
    for second_trial in ("no", None):
        job = store_job(engine, bench.suite(1, 1, repeats=2))
        play_lane(engine, job, "one", {(1, 1, 1): "answer 1 to letter 1", (1, 1, 2): second_trial})
    [pair] = compare(engine)
    assert (pair.changes, pair.missing, pair.worst_case.direction) == ([], 1, 0)


def test_chains_that_no_longer_finish_are_missing_even_without_a_reference(bench, engine):
    played(bench, engine, {"one": ["no", "a summary"] * 8}, 2, cases=letters(8, 1))
    played(bench, engine, {"one": [True, None] * 8}, 2, cases=letters(8, 1))
    [pair] = compare(engine)
    assert (pair.conclusion, pair.missing, pair.changes) == ("incomplete", 8, [])
    assert (pair.worst_case.before, pair.worst_case.after) == ((0, 8), (0, 8))


def test_errors_never_give_a_better_conclusion_than_wrong_answers_would(bench, engine):
    draw = random.Random(16)
    earlier, with_errors, with_wrong_answers = {}, {}, {}
    for name in "abcdefgh":
        chances = draw.random(), draw.uniform(0.5, 1), draw.uniform(0, 0.5)
        earlier[name] = [draw.random() < chances[0] or "no" for _case in range(30)]
        answers = [draw.random() < chances[1] or "no" for _case in range(30)]
        with_errors[name] = [None if draw.random() < chances[2] else answer for answer in answers]
        with_wrong_answers[name] = [answer or "no" for answer in with_errors[name]]
    for answers in (earlier, with_errors, with_wrong_answers):
        played(bench, engine, answers)
    seen = set()
    for errored, wrong in zip(compare(engine, 1, 2), compare(engine, 1, 3), strict=True):
        assert errored.conclusion != "better" or wrong.conclusion == "better"
        assert wrong.conclusion != "worse" or errored.conclusion in ("worse", "incomplete")
        seen.add(errored.conclusion)
    assert {"better", "incomplete"} <= seen


def test_errors_and_a_narrower_choice_of_cases_raise_no_trend(member, bench, engine):
    cases = letters(10, 1)
    cases[0]["tags"] = ["easy"]
    played(bench, engine, {"one": RIGHT * 9 + WRONG}, cases=cases)
    played(bench, engine, {"one": RIGHT * 9 + ERROR}, cases=cases)
    played(bench, engine, {"one": RIGHT}, cases=cases, tags=["easy"])
    with database.reading(engine) as session:
        chart = trends.build_chart([job_result.load_result(session, job) for job in trends.list_jobs(session, 1)])
    assert (chart["labels"], chart["lines"]) == (["Job 1", "Job 2"], [("one", [90, 90])])
    page = member.get("/batches/1/results")
    assert json.loads(page.select_one("canvas")["data-points"])["lines"] == [["one", [90, 90]]]
    assert "90.0% if 1 missing step is wrong" in words(page.select_one(".history"))
