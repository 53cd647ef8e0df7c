import pytest

from tests.support.bench import letters, wait_until
from tests.support.provider import Http, refusal, right_answer
from tests.support.stored import played, store_job
from tests.support.web.visitor import errors, in_another_tab, status, words

CHECK = "/batches/1/run/check?"


@pytest.fixture
def member(visit, bench, engine):
    """With a finished job 1 of four cases and two steps, on the models 1 and 2."""
    cases = [case | {"tags": ["even"] if number % 2 else []} for number, case in enumerate(letters(4, 2))]
    played(bench, engine, {"one": [True] * 8, "two": [True] * 8}, 2, cases=cases)
    return visit("member")


def start(visitor, page):
    return visitor.press(page, words(page.select("main button")[-1]))


def test_calls_cost_prompt_and_recipients_are_shown_and_two_presses_start_one_job(member, bench):
    page = member.get(f"{CHECK}model=1&model=2&repeats=3&tags=even&cap=0,5")
    # Each answer is taken to be the 50 tokens of job 1, at $10 a million. The prompts add 9 and 17 tokens, at $2.50.
    assert words(page.select("main button")[-1]) == "Start 24 calls (about $0.013)"
    assert page.select_one(".document").text == "Question 1: This is letter 2."
    assert f"127.0.0.1:{bench.provider.server_port}" in words(page.tbody)
    assert [start(member, page).address for _ in range(2)] == ["/jobs/2/live"] * 2
    assert bench.sql("SELECT case_count, repeats, max_cost_nano FROM jobs WHERE id > 1") == [(2, 3, 500_000_000)]
    assert bench.sql("SELECT case_id FROM job_cases WHERE job_id = 2 ORDER BY position") == [(2,), (4,)]
    assert 'ran 2 of the 4 cases in its batch. Only those tagged "even"' in member.get("/jobs/2").text


def test_warning_that_may_count_cases_left_out_says_that_it_is_about_the_whole_batch(visit, bench, engine):
    cases = letters(3, 1)
    cases[0] |= {"expected": {}}
    store_job(engine, bench.suite(cases=cases, steps=1))
    member = visit("member")
    whole, part = (member.get(f"{CHECK}model=1{more}").text for more in ("", "&sample=2"))
    assert "1 case has no reference" in whole
    assert "In the whole batch" not in whole
    assert "In the whole batch: 1 case has no reference" in part


def test_estimate_follows_long_answers_down_the_chain_and_trusts_only_the_same_settings(member, bench, engine):
    def check():
        page = member.get(f"{CHECK}model=1")
        return words(page.select_one("td.number")), "many times more" in page.text

    played(bench, engine, {"one": ["x" * 35_000] * 8}, 2)
    played(bench, engine, {"one": [None] * 8}, 2)
    assert check() == ("$0.10", False)  # Step 2 receives 10,000 tokens in each of four cases, at $2.50 a million.
    bench.sql("""UPDATE models SET parameters = '{"reasoning_effort": "high"}'""")
    assert check() == ("$0.10", True)


def test_retry_is_not_offered_for_steps_behind_a_marked_error(member, bench):
    bench.provider.script = lambda request: (
        refusal(400, "x", "no") if request.place == (1, 1) else right_answer(request)
    )
    bench.run(1, cases=2)
    stale = member.get("/jobs/2/live")
    [[step]] = bench.sql("SELECT id FROM step_results WHERE status = 'error'")
    member.press(f"/jobs/2/steps/{step}", "Incorrect I")
    assert member.get("/jobs/2/live").select("#retry") == []
    assert "Nothing was changed" in status(member.press(stale, "Retry"))


def test_sample_is_the_same_in_the_pages_and_a_suite(member, bench, engine):
    start(member, member.get(f"{CHECK}model=1&sample=2"))
    store_job(engine, bench.suite(4, sample=2))
    first, second = (
        bench.sql("SELECT case_id FROM job_cases WHERE job_id = ? ORDER BY position", job) for job in (2, 3)
    )
    assert (len(first), first) == (2, sorted(second))


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("repeats=1", "at least one model"),
        ("model=9", "has been removed"),
        ("model=own", 'No model is set for "Q1", "Q2"'),
        ("model=1&repeats=21", "from 1 to 20"),
        ("model=1&sample=0", "from 1 to"),
        ("model=1&tags=none", "No case has the tag"),
        ("model=2&cap=1", '"two" has none'),
        ("model=1&model=2&repeats=20", "The limit is 200"),
    ],
)
def test_unusable_choice_is_refused_before_anything_starts(member, bench, setting, query, words):
    setting("max_planned_steps", 200)
    bench.sql("UPDATE models SET rates = NULL WHERE name = 'two'")
    assert words in " ".join(errors(member.get(CHECK + query)).values())


def test_model_with_no_key_is_blocked_with_the_way_to_mend_it(member, admin, bench):
    bench.sql("UPDATE connections SET provider = 'openai', encrypted_key = NULL")
    assert "An admin can enter it" in words(member.get("/batches/1/run").select_one("li:has([disabled])"))
    assert admin.follow(admin.get("/batches/1/run"), "Enter its key").address == "/settings/connections/1"
    assert "has no key" in errors(member.get(f"{CHECK}model=1"))["model"]


def test_job_that_changed_since_it_was_checked_is_not_started(member, bench):
    page = member.get(f"{CHECK}model=1")
    member.press("/interpreters/1", "Save", **{"steps-0-model": "1", "steps-1-model": "2"})
    assert "Nothing was started" in start(member, page).text
    start(member, member.get(f"{CHECK}model=own"))
    assert bench.sql("SELECT name, model FROM lanes JOIN lane_steps ON id = lane_id WHERE job_id > 1") == [
        ("As configured", "one"),
        ("As configured", "two"),
    ]


def test_model_is_added_once_and_a_stale_action_changes_nothing(member, bench):
    live = start(member, member.get(f"{CHECK}model=1"))
    page = member.get("/jobs/2/models/check?model=2")
    assert [status(start(member, page)) for _ in range(2)] == ['Added "two".'] * 2
    assert status(start(member, in_another_tab(page))) == "The job has those models already."
    stopped = member.press(live, "Stop")
    assert "You stopped" in status(stopped)
    assert "since the page was loaded (one: interrupted)" in status(member.press(live, "Pause"))
    member.press(member.press(stopped, "Retry"), "Stop")
    assert "since the page was loaded" in status(member.press(in_another_tab(stopped), "Retry"))
    assert bench.sql("SELECT name, state, round FROM lanes WHERE job_id = 2 ORDER BY id") == [
        ("one", "interrupted", 2),
        ("two", "queued", 1),
    ]


def test_model_paused_before_its_first_case_is_not_said_to_be_done(member):
    page = member.press(start(member, member.get(f"{CHECK}model=1")), "Pause")
    assert words(page.select_one("#lane p.quiet")) == "Press Resume to continue from where it paused."


def test_cap_is_raised_from_the_page(member, bench):
    start(member, member.get(f"{CHECK}model=1&cap=0.003"))
    bench.start("supervisor")
    bench.wait_for_state("one", "paused")
    assert "Raise the cap" in status(member.press("/jobs/2/live", "Resume"))
    assert "Raise the cap" in errors(member.press("/jobs/2/live", "Raise cap and resume", cap="0.003"))[""]
    stale = member.get("/jobs/2/live")
    member.press(stale, "Raise cap and resume", cap="1")
    assert "The cap is $1.00 now" in errors(member.press(stale, "Raise cap and resume", cap="0.5"))[""]
    wait_until(lambda: "See the result" in member.get("/jobs/2/live").text)
    assert len(bench.provider.requests) == 8


@pytest.mark.parametrize("headers", [{"Retry-After": "60"}, {}], ids=["told to wait", "backing off"])
def test_live_page_shows_where_a_model_is_and_that_it_is_rate_limited(member, bench, headers):
    limited = Http(refusal(429, "rate_limit_error", "slow down").body, 429, headers)
    bench.provider.script = lambda request: limited if request.place == (2, 2) else right_answer(request)
    start(member, member.get(f"{CHECK}model=1"))
    bench.start("supervisor")
    page = wait_until(lambda: (page := member.get("/jobs/2/live")).select("#waiting") and page)
    assert "rate limit was reached. Waiting" in words(page.select_one("#waiting"))
    assert words(page.select_one("#current")) == "L2 case 2 of 4 Q1Q2 textThis is letter 2."
    assert words(page.select_one("#current [aria-current]")) == "Q2"
    assert [words(each) for each in page.select(".logged a")] == ["L2 · Q1", "L1 · Q2", "L1 · Q1"]


def test_history_drops_the_oldest_but_none_that_is_kept_unfinished_or_awaiting_review(member, admin, bench, engine):
    def ids():
        return [job for [job] in bench.sql("SELECT id FROM jobs ORDER BY id")]

    member.press("/jobs/1", "Keep this job when old ones are deleted")
    played(bench, engine, {"one": [True]}, grading="manual")
    store_job(engine, bench.suite())
    for models in (["one"], ["one", "two"], ["one"]):
        played(bench, engine, {name: [True] for name in models})
    page = admin.press("/settings/history", "Save", max_jobs="6", max_jobs_with_several_models="1")
    assert ("1 job is over these limits" in page.text, ids()) == (True, [1, 2, 3, 4, 5, 6])
    played(bench, engine, {"one": [True]})
    assert ids() == [1, 2, 3, 4, 6, 7]
    played(bench, engine, {"one": [True]})
    assert ids() == [1, 2, 3, 6, 7, 8]
    admin.press("/settings/history", "Save", max_jobs="")
    played(bench, engine, {"one": [True]})
    assert len(ids()) == 7
    for query, wanted in {"state=kept": [1], "state=awaiting_review": [2], "state=running": [3], "q=7": [7]}.items():
        assert [int(card["id"][4:]) for card in member.get(f"/?{query}").select(".job")] == wanted
    member.press("/jobs/1/delete", "Delete job 1, Letters")
    assert (ids()[0], bench.sql("SELECT count(*) FROM step_results WHERE lane_id <= 2")) == (2, [(0,)])
