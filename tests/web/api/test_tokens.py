"""A token does no more than its user, and no longer. Its budget holds however its jobs are started."""

import pytest

from tests.support.bench import ago, pick
from tests.support.stored import played
from tests.support.web.api import Program, make_token
from tests.support.web.visitor import errors, words

EMAIL = "member.program@example.org"


def test_token_is_made_in_the_pages_shown_once_and_revoked(app, bench, visit):
    member = visit("member")
    assert "what the token is for" in errors(member.press("/account/tokens", "Make the token"))["name"]
    page = member.press("/account/tokens", "Make the token", name="CI", role="reviewer", budget="12,50")
    program = Program(app, words(page.select_one(".to-copy")))
    assert pick(program.get("/token"), "email", "role", "monthly_budget_usd") == (
        "member@example.org",
        "reviewer",
        12.5,
    )
    program.get("/batches", 403)
    assert program.token not in member.get("/account/tokens").text
    assert program.token not in str(bench.sql("SELECT * FROM api_tokens"))

    other = visit("admin")
    csrf_token = other.get("/account/tokens").select_one("[name=csrf_token]")["value"]
    assert other.client.post("/account/tokens/1/revoke", data={"csrf_token": csrf_token}).status_code == 404
    member.press("/account/tokens", "Revoke CI")
    assert program.get("/token", 401)["code"] == "unauthorized"


def test_commands_make_list_and_revoke_a_token(app, bench, visit):
    visit("reviewer")
    create = ("token", "create", "reviewer@example.org", "--name", "CI")
    assert "more rights" in bench.curator(*create, "--role", "member", status=2).stderr
    program = Program(app, bench.curator(*create).stdout.removesuffix("\n"))
    assert program.get("/jobs") == {"items": [], "next": None}
    assert bench.curator("token", "list").stdout.startswith("1\treviewer@example.org\tCI\treviewer\t")
    bench.curator("token", "revoke", 1)
    program.get("/jobs", 401)


def test_token_follows_its_users_role_and_dies_with_a_deactivation(bench, api):
    bench.curator("user", "role", EMAIL, "reviewer")
    api.get("/batches", 403)
    bench.curator("user", "role", EMAIL, "admin")
    assert api.get("/token")["role"] == "member"
    bench.curator("user", "add", "other@example.org", "--role", "admin", "--password-stdin", stdin="long enough words")
    bench.curator("user", "deactivate", EMAIL)
    bench.curator("user", "activate", EMAIL)
    api.get("/token", 401)


def test_token_expires(bench, api):
    bench.sql("UPDATE api_tokens SET expires_at = ?", ago(seconds=1))
    api.get("/token", 401)


@pytest.fixture
def budgeted(app, bench, engine):
    """A program that may spend $0.005, and a batch of three cases at $0.001 each."""
    played(bench, engine, {"one": [True] * 3})
    return Program(app, make_token(engine, budget_usd=0.005))


def start(program, status=201, **keys):
    return program.post("/jobs", {"batch": 1, "models": ["one"], **keys}, status)


def test_budget_caps_each_job_at_what_is_left(bench, budgeted):
    assert "all that its token has left" in start(budgeted)["warnings"][0]
    assert start(budgeted, 409)["code"] == "over_budget"  # The unfinished job may yet spend it all.
    bench.curator("job", "wait", 2)
    assert budgeted.get("/token")["used_this_month_usd"] == 0.003

    job = budgeted.post("/jobs/2/again", status=201)["job"]
    assert budgeted.get(f"/jobs/{job}/progress")["max_cost_usd"] == 0.002
    bench.curator("job", "wait", job, status=1)
    assert len(bench.provider.requests) == 5
    assert budgeted.post(f"/jobs/{job}/resume", {"max_cost_usd": 100}, 409)["code"] == "over_budget"
    assert budgeted.post("/jobs/1/retry", status=409)["code"] == "over_budget"
    assert budgeted.get(f"/jobs/{job}/progress")["max_cost_usd"] == 0.002


def test_jobs_with_small_caps_run_side_by_side(budgeted):
    assert [start(budgeted, max_cost_usd=0.002)["warnings"] == [] for _ in range(3)] == [True, True, False]


def test_deleting_a_job_gives_no_budget_back_but_a_new_month_does(bench, budgeted, admin):
    bench.curator("job", "wait", start(budgeted)["job"])
    page = admin.get("/jobs/2/delete")
    admin.press(page, words(page.select_one("button.danger")))
    assert budgeted.get("/token")["used_this_month_usd"] == 0.003
    bench.sql("UPDATE api_starts SET created_at = ?", ago(days=32))
    assert budgeted.get("/token")["used_this_month_usd"] == 0


def test_budget_refuses_a_model_without_a_price(bench, budgeted):
    bench.sql("UPDATE models SET rates = NULL")
    assert "price" in start(budgeted, 422)["message"]
    assert bench.sql("SELECT count(*) FROM jobs") == [(1,)]


def test_only_its_own_token_carries_on_a_job_that_its_budget_paused(app, bench, engine, budgeted):
    bench.curator("job", "wait", start(budgeted)["job"])
    paused = budgeted.post("/jobs/1/again", status=201)["job"]
    bench.curator("job", "wait", paused, status=1)
    other = Program(app, make_token(engine, email="other@example.org"))
    assert other.post("/jobs/1/again", status=201)["is_new"]
    assert bench.result("job", "again", 1)["job"] == paused + 2
    assert budgeted.get("/token")["used_this_month_usd"] == 0.005
