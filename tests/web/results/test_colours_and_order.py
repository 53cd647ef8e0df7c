"""A model looks the same from job to job, and the pages of a job list its models in one order."""

import pytest

from curator_flask.db import database
from curator_flask.jobs import colours, deletion
from curator_flask.jobs.lookup import find_job
from tests.support.stored import play_lane, played, right_answers, store_job
from tests.support.web.visitor import words


def colours_on(page):
    """Return the colour of each model that the page names. One name may have only one."""
    shown = {(words(model.select_one(".model-name")), model["class"][1]) for model in page.select(".model")}
    assert len(dict(shown)) == len(shown)
    return dict(shown)


def test_model_keeps_its_colour_in_any_job_on_any_page_and_after_its_first_job_is_deleted(bench, engine, visit):
    played(bench, engine, {name: [True] for name in ("one", "two", "three")})
    played(bench, engine, {name: [True] for name in ("four", "three", "one")})
    admin = visit("admin")
    expected = {"one": "colour-1", "three": "colour-3", "four": "colour-4"}
    assert colours_on(admin.get("/batches/1/results")) == expected | {"two": "colour-2"}
    with database.writing(engine) as session:
        deletion.remove(session, find_job(session, 1))
    for page in ("", "/scorecard", "/cases", "/live"):
        assert colours_on(admin.get(f"/jobs/2{page}")) == expected
    bars = admin.get("/jobs/2/share/preview").select(".bars li")
    assert {words(bar.select_one(".name")): bar["class"][0] for bar in bars} == expected


def test_variants_have_colours_of_their_own_and_leave_their_models_theirs(bench, engine):
    variants = [{"name": f"v{n}", "steps": {"Q1": {"instruction": f"Way {n}: {{{{text}}}}"}}} for n in range(5)]
    job_id = store_job(engine, bench.suite(1, 1, ["one", "two"], variants=variants))
    with database.reading(engine) as session:
        job = find_job(session, job_id)
        by_lane = colours.load_colours(session, job)
        assert [by_lane[lane.id] for lane in job.lanes if not lane.variant] == [1, 2]
    assert sorted(by_lane.values()) == list(range(1, 13))


def test_only_the_later_of_two_that_want_one_colour_gives_way():
    assert colours.settle_clashes({"old": 1, "new": 1, "other": 12}) == {"old": 1, "new": 11, "other": 12}


def test_colours_repeat_only_when_all_are_taken():
    settled = list(colours.settle_clashes(dict.fromkeys(range(31), 5)).values())
    assert (sorted(settled[:30]), settled[30]) == (list(range(1, 31)), 5)


@pytest.mark.parametrize("state", ["completed", "queued"])
def test_cases_has_the_models_in_ranking_order_even_before_the_job_ends(bench, engine, visit, state):
    job = store_job(engine, bench.suite(4, 1, ["weak", "strong", "middling"]))
    for name, count in (("weak", 1), ("strong", 3), ("middling", 2)):
        play_lane(engine, job, name, dict.fromkeys(right_answers(3, 1), "no") | right_answers(count, 1), state)
    page = visit("reviewer").get(f"/jobs/{job}/cases")
    assert [words(name) for name in page.select(".matrix thead .model-name")] == ["strong", "middling", "weak"]
    assert [words(cell) for cell in page.select(".matrix tbody tr")[1].select("td")] == ["✓", "✓", "✗"]


def test_scorecard_explains_every_column_in_the_page_itself(bench, engine, visit):
    job = store_job(engine, bench.suite(2, 1, ["one", "two"], repeats=3))
    for name in ("one", "two"):
        trials = {(*place, trial): text for place, text in right_answers(2, 1).items() for trial in (1, 2, 3)}
        play_lane(engine, job, name, trials)
    page = visit("reviewer").get(f"/jobs/{job}/scorecard")
    for table in ("quality", "running"):
        titles = [f"{words(title)}:" for title in page.select(f"table.{table} thead .number")]
        assert [words(term) for term in page.select(f"#{table}-terms dt")] == titles
    assert [words(term) for term in page.select("#repeated-terms dt")] == [
        "Right in all repeats:",
        "Right at least once:",
    ]
    assert "pass^k" not in words(page.select_one("table.repeated"))
    assert all(term in words(page.select_one("#pairs-terms")) for term in ("sign test", "Holm", "95% interval"))
