import json

import pytest

from curator_flask.db import database
from curator_flask.jobs import controls
from curator_flask.jobs.lookup import find_job
from tests.support.bench import letters
from tests.support.letters import HEADER
from tests.support.stored import store_job
from tests.support.web.analyst import confirm, empty_batch, exported, upload
from tests.support.web.visitor import errors, field_named, status, words


@pytest.fixture
def member(visit, engine):
    empty_batch(engine)
    member = visit("member")
    rows = [[f"L{n}", f"letter {n}", "X", "P" if n % 2 else "", "odd" if n % 2 else ""] for n in range(1, 26)]
    confirm(member, upload(member, [HEADER, *rows, ["<b>", "Ação  de 100% (cobrança)", "X", "P", ""]]))
    return member


def labels(page):
    return [words(each) for each in page.select(".case-cards h2")]


def test_cases_are_paged_searched_and_filtered(member):
    page = member.get("/batches/1")
    assert "1 of 1 input 1 of 2 references" in words(page.select(".case-cards li")[1])
    assert '12 cases have no reference for "Órgão"' in page.text
    assert labels(member.follow(page, "Next")) == ["L21", "L22", "L23", "L24", "L25", "<b>"]
    assert labels(member.get("/batches/1?q=ACAO de 100%25 (")) == ["<b>"]
    assert labels(member.get("/batches/1?q=letter 2&only=incomplete")) == ["L2", "L20", "L22", "L24"]
    assert labels(member.get("/batches/1?q=letter 2&tag=odd")) == ["L21", "L23", "L25"]
    assert labels(member.follow(member.get("/batches/1?q=letter"), "Next")) == ["L21", "L22", "L23", "L24", "L25"]


def test_bulk_actions_take_the_ticked_cases_or_all_that_match(member):
    assert "nothing was changed" in status(member.press("/batches/1", "Add tag", tags="x"))
    member.press("/batches/1", "Add tag", case=["1", "2"], tags="a; b")
    member.press("/batches/1?q=letter 1", "Remove tag", scope="all", tags="odd, b")
    assert [tags for *_, tags in exported(member)[:3]] == [["a"], ["a", "b"], ["odd"]]
    question = member.press("/batches/1?only=incomplete", "Remove cases", scope="all")
    assert len(exported(member)) == 26
    assert status(member.press(question, "Remove 12 cases")) == "Removed 12 cases."
    member.press(question, "Remove 12 cases")
    assert len(exported(member)) == 14


def test_case_is_added_once_and_a_stale_edit_overwrites_nothing(member):
    page = member.get("/batches/1/cases/new")
    assert "at least one input" in errors(member.press(page, "Save"))[""]
    for _ in range(2):
        member.press(page, "Save", **{field_named(page, "ofício"): " a\r\nb ", "tags": "t"})
    assert exported(member)[26:] == [("Case 27", {"ofício": "a\nb"}, {}, ["t"])]

    page = member.get("/batches/1/cases/2")
    for _ in range(2):
        assert status(member.press(page, "Save", **{field_named(page, "Órgão"): "first"})) == "Saved L2."
    refused = member.press(page, "Save", **{field_named(page, "Órgão"): "second"})
    assert ("changed while" in errors(refused)[""], exported(member)[1][2]["Órgão"]) == (True, "first")
    member.press(refused, "Save")
    assert exported(member)[1][2]["Órgão"] == "second"


def test_settings_and_grader_options_are_saved_and_copied(member, bench):
    page = member.get(member.get("/batches/1/settings").select("#graders a")[1]["href"])
    path, accents = field_named(page, "Field"), field_named(page, "Ignore accents")
    assert "or a path such as" in errors(member.press(page, "Save", **{path: "a[["}))[path]
    member.press(page, "Save", **{path: "a", accents: "y"})
    page = member.press("/batches/1/settings", "Save", name="May", grading_mode="manual", instructions="frozen")
    page = member.press(page, "Save")
    for _ in range(2):
        member.press(page, "Duplicate this batch")
    first, second = bench.sql("SELECT name, version, grading_mode, pinned_version_id, graders FROM batches ORDER BY id")
    assert (first[:4], second[:2], second[2:]) == (("May", 3, "manual", 1), ("May (copy)", 1), first[2:])
    assert list(json.loads(first[4]).values()) == [
        {"name": "tolerant", "options": {"ignore_accents": True, "field": "a"}, "gates": [], "judge_id": None}
    ]
    assert exported(member, 2) == exported(member)


@pytest.mark.parametrize("address", ["/batches/1/delete", "/interpreters/1/delete"])
def test_deleting_counts_what_goes_waits_for_running_jobs_and_leaves_no_document(visit, bench, engine, address):
    store_job(engine, bench.suite([case | {"input": "a secret letter"} for case in letters(3, 2)]))
    member = visit("member")
    upload(member, b"oficio\na secret letter")
    page = member.get(address)
    button = words(page.select_one(".danger"))
    assert "3 cases, with their documents 1 job" in words(page.main)
    assert "Job 1 is running" in errors(member.press(page, button))[""]
    store_job(engine, bench.suite([case | {"input": "a secret letter"} for case in letters(3, 2)]))
    with database.writing(engine) as session:
        for job in (1, 2):
            controls.stop(session, find_job(session, job).lanes)
    page = member.press(page, button)
    assert "has changed" in errors(page)[""]
    member.press(page, button)
    assert bench.sql("SELECT id FROM batches UNION ALL SELECT id FROM jobs") == []
    assert [
        path.name for path in bench.home.rglob("*") if path.is_file() and b"secret letter" in path.read_bytes()
    ] == []
