from curator_flask.db import database
from curator_flask.jobs import controls
from curator_flask.jobs.lookup import find_job
from curator_flask.lanes import plans
from curator_flask.reports import result_json, verdict
from curator_flask.reports.notices import job_notices
from curator_flask.results import job_result
from tests.support.bench import letters, pick
from tests.support.stored import mark, play_lane, right_answers, store_job


def result_of(engine):
    with database.reading(engine) as session:
        return job_result.load_result(session, find_job(session, 1))


def counts(engine):
    return pick(result_json.result_to_json(result_of(engine))["models"][0], "correct", "graded", "gradable")


def test_blank_reference_and_error_have_no_verdict_until_marked(bench, engine):
    cases = letters(3, 1)
    cases[0]["expected"] = {}
    play_lane(engine, store_job(engine, bench.suite(cases, 1)), "one", right_answers(3, 1) | {(2, 1): None})
    assert counts(engine) == (1, 1, 2)
    mark(engine, 1, True)
    mark(engine, 2, False)
    assert counts(engine) == (2, 3, 3)


def test_retry_leaves_a_marked_error_alone(bench, engine):
    play_lane(engine, store_job(engine, bench.suite(3, 1)), "one", {(1, 1): "x", (2, 1): None, (3, 1): None})
    mark(engine, 2, False)
    with database.writing(engine) as session:
        job = find_job(session, 1)
        controls.retry(session, job, job.lanes)
    with database.reading(engine) as session:
        assert [case.position for case in plans.load_open_cases(session.connection(), plans.load(session, 1), 0)] == [3]


def test_job_that_has_not_begun_has_unknown_figures_not_zeros(bench, engine):
    store_job(engine, bench.suite(models=[bench.model("one", price=None)]))
    result = result_json.result_to_json(result_of(engine))
    assert pick(result, "state", "best", "provisional") == ("running", None, True)
    assert pick(result["models"][0], "accuracy", "cost_usd", "duration_s", "gradable") == (None, None, None, 6)


def test_headline_says_when_cost_broke_a_tie_and_notices_when_durations_do_not_compare(bench, engine):
    dear = bench.model("dear", price={"input": 9, "output": 9}, concurrency=4)
    store_job(engine, bench.suite(models=[dear, "cheap"]))
    for name in ("dear", "cheap"):
        play_lane(engine, 1, name, right_answers(3, 2))
    result = result_of(engine)
    assert verdict.write_verdict(result).text == "Best model: cheap. dear scored the same here, but costs more."
    assert job_notices.list_notices(result)[0].text.startswith("Do not compare the durations")


def test_notices_tell_of_empty_ungraded_and_undercounted_answers(bench, engine):
    play_lane(engine, store_job(engine, bench.suite(2, 1)), "one", {(1, 1): "", (2, 1): "x"})
    bench.sql("UPDATE step_results SET awaiting_grade = true, correct = NULL WHERE case_position = 2")
    bench.sql("UPDATE calls SET output_tokens = 0")
    text = " ".join(notice.text for notice in job_notices.list_notices(result_of(engine)))
    for words in ("1 answer was empty", "1 saved answer has not been graded", "cost may be too low"):
        assert words in text
    bench.curator("job", "retry", 1)
    assert bench.result("job", "wait", 1)["models"][0]["graded"] == 2
    assert bench.provider.requests == []


def test_model_that_has_done_more_of_the_job_is_not_said_to_cost_more(bench, engine):
    job = store_job(engine, bench.suite(3, 1, ["behind", "ahead"]))
    for name, cases in (("behind", 1), ("ahead", 2)):
        play_lane(engine, job, name, right_answers(cases, 1), "paused")
    assert "costs more" not in verdict.write_verdict(result_of(engine)).text
