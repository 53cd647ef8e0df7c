from functools import partial
from itertools import permutations

import pytest
from babel.messages.extract import extract_from_dir
from bs4 import BeautifulSoup

from curator_flask.app import create_app
from curator_flask.config import PACKAGE
from curator_flask.eval_logs.types import INSPECT, LM_EVAL, PROMPTFOO
from tests.support.stored import play_lane, played, right_answers, store_job
from tests.support.web.visitor import words


@pytest.fixture
def get(visit):
    return visit("reviewer").get


def test_ranking_shows_the_results_figures_with_dashes_for_the_unknown(bench, engine, get):
    job = store_job(engine, bench.suite(models=["locked", bench.model("patchy", price=None), "good"]))
    play_lane(engine, job, "good", right_answers(3, 2) | {(1, 1): "no"})
    play_lane(engine, job, "patchy", right_answers(3, 2) | {(3, 2): None})
    play_lane(engine, job, "locked", {}, "failed", "bad_key")
    page = get(get("/").select_one(".job a")["href"])
    assert [[words(cell) for cell in row.select("th, td")] for row in page.select(".ranking tbody tr")] == [
        ["1", "good", "83.3% 5 of 6 right", "$2.00", "$0.006", "12.3 s", "Completed"],
        ["2", "patchy", "100.0% 5 of 5 right 1 not graded", "—", "—", "12.3 s", "Completed partial"],
        ["3", "locked", "— 6 not graded", "—", "$0.00", "12.3 s", "Failed"],
    ]
    assert words(page.select_one(".best-name")) == "good"
    assert "locked: The provider rejected the key." in words(page.select_one(".notices"))


def test_names_and_answers_stay_text_on_every_page_of_a_job(bench, engine, visit):
    name = '<img src=x onerror="alert(1)"> 100%s {{7*7}} </script>\' ../'
    case = {"id": name, "input": name, "expected": name + "!", "tags": [name]}
    played(bench, engine, {name: [name + "\x07" + "x" * 2_000_000]}, cases=[case], name=name)
    member = visit("member")
    member.press("/jobs/1/steps/1", "The reference is wrong", reason=name)
    member.press("/jobs/1/steps/1", "Incorrect I", reason=name)
    for path in (
        "",
        "/live",
        "/cases",
        "/steps/1",
        "/review",
        "/review/steps/1",
        "/delete",
        "/models",
        "/scorecard",
        "/record",
        "/compare",
        "/mix",
        "/failures",
        "/again",
    ):
        page = member.get(f"/jobs/1{path}")
        assert (page.select("main img"), name in page.main.text, len(page.text) < 1_200_000) == ([], True, True), path
    assert (
        member.get("/jobs/1").select_one("[data-name]")["data-name"]
        == member.get("/").select_one(".job a").text
        == name
    )
    assert set("<>/'") & set(member.client.get("/jobs/1/report.xlsx").headers["Content-Disposition"]) == set()


def test_waiting_job_shows_progress_and_that_no_supervisor_runs(bench, engine, get):
    store_job(engine, bench.suite())
    for path in ("/", "/jobs/1"):
        assert "0 of 6 steps" in get(path).text
        assert "No supervisor is running" in get(path).text


def test_long_list_is_paged_newest_first(bench, engine, get):
    for _ in range(21):
        store_job(engine, bench.suite(1, 1))
    first = get("/")
    assert (len(first.select(".job")), first.select_one(".job a")["href"]) == (20, "/jobs/21/live")
    assert [link["href"] for link in get(first.select_one("[rel=next]")["href"]).select(".job a")] == ["/jobs/1/live"]


@pytest.mark.parametrize("path", ["/jobs/1", f"/jobs/{10**30}", "/assets/..", "/nowhere"])
def test_missing_page_says_what_to_do(get, path):
    assert "See the jobs" in get(path, status=404).text


def test_every_word_of_every_template_is_marked_for_translation():
    found = {
        message
        for _, _, message, _, _ in extract_from_dir(
            PACKAGE.parent / "templates", [("**.html", "jinja2")], {"**.html": {"silent": "false"}}
        )
    }
    assert "Ranking" in found
    environment = create_app().jinja_env
    for name in environment.list_templates():
        source = environment.loader.get_source(environment, name)[0]
        markup, in_trans = [], False
        for _, kind, value in environment.lex(source):
            in_trans = {"trans": True, "endtrans": False}.get(value, in_trans) if kind == "name" else in_trans
            if kind == "data" and not in_trans:
                markup.append(value)
        unmarked = words(BeautifulSoup("".join(markup), "html.parser"))
        for allowed in ("Curator Benchmarks", INSPECT, LM_EVAL, PROMPTFOO, "colour-", "medium", "narrow", "roomy"):
            unmarked = unmarked.replace(allowed, "")
        assert not any(map(str.isalpha, unmarked)), f"{name}: {unmarked}"


def test_page_says_when_the_database_is_out_of_reach_and_works_again_after(bench, admin, request):
    if bench.database_url:
        server = request.getfixturevalue("postgres")
        away, back = server.stop, server.start
    else:
        away, back = (
            partial(bench.sql, f"ALTER TABLE {a} RENAME TO {b}") for a, b in permutations(["logins", "elsewhere"])
        )
    away()
    try:
        reply = admin.client.get("/")
    finally:
        back()
    assert (reply.status_code, "Saved answers are safe" in reply.text) == (503, True)
    assert admin.client.get("/").status_code == 200
