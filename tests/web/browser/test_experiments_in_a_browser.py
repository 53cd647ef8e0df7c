"""Racing wordings, screening and settling a lead, against gunicorn and a real supervisor."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.provider import right_answer
from tests.support.stored import played

pytestmark = pytest.mark.sqlite


@pytest.fixture
def start_page(bench, engine, browse):
    """Gives the start page of a batch of this size, with these models ticked."""

    def start_page(models, cases, steps):
        played(bench, engine, {model: [True] * steps for model in models}, steps, cases=cases, sample=1)
        bench.sql("UPDATE models SET concurrency = 4")
        page = browse("member", viewport={"width": 1366, "height": 768})
        page.goto("/batches/1/run")
        for model in models:
            page.get_by_role("checkbox", name=re.compile(f"^{model} ")).check()
        return page

    return start_page


def test_two_wordings_race_on_two_models_and_the_winner_is_applied(start_page, bench):
    bench.provider.script = lambda request: (
        right_answer(request) if request.place[1] == 1 or "Carefully" in request.prompt else "no"
    )
    page = start_page(["one", "two"], cases=10, steps=2)
    page.get_by_text("Advanced: compare instructions").click()
    for name in ("Carefully", "Briefly"):
        page.get_by_role("button", name="Type another wording").click()
        page.get_by_label("Name").fill(name.lower())
        page.get_by_label("Q2").fill(f"{name}, Question 2: {{{{text}}}}")
        page.get_by_role("button", name="Save, and add it to the job").click()
    page.get_by_role("button", name="Continue").click()
    expect(page.locator("#shared")).to_contain_text("40 of them are the same in several wordings")
    page.get_by_role("button", name=re.compile("^Start 80 calls")).click()
    page.get_by_role("link", name="See the result").click()
    assert len(bench.provider.requests) == 80
    expect(page.locator("#remarks")).to_contain_text("The wording makes a clear difference")
    page.get_by_role("link", name="Make it the interpreter's model").click()
    expect(page.locator("ins")).to_contain_text("Carefully,")
    page.get_by_role("button", name="Apply these changes").click()
    expect(page.get_by_role("status")).to_contain_text("Saved as version 2")
    assert bench.sql("SELECT instruction FROM steps WHERE version_id = 2 AND position = 2") == [
        ("Carefully, Question 2: {{text}}",)
    ]


def test_eight_models_are_screened_and_the_verdicts_button_settles_the_lead(start_page, bench):
    def script(request):
        case = request.place[0]
        if len(bench.provider.to(request.model)) > 40:
            bench.provider.gate.wait(120)
        is_right = {"best": True, "close": case % 14}.get(request.model, case % 4 == 0)
        return right_answer(request) if is_right else "no"

    bench.provider.script = script
    page = start_page(["best", "close", *(f"weak-{number}" for number in range(6))], cases=200, steps=1)
    page.get_by_label("Sample of cases").fill("50")
    page.get_by_text("Advanced: compare instructions").click()
    page.get_by_label("Stop models that clearly cannot win").check()
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("button", name=re.compile("^Start at most 400 calls")).click()
    reasons = page.get_by_role("navigation", name="Models").get_by_text("It is clearly less accurate than best")
    expect(reasons).to_have_count(6)
    expect(page.get_by_text("You can close this page")).to_be_visible()
    bench.provider.gate.set()
    page.get_by_role("link", name="See the result").click()
    expect(page.locator("#dropped")).to_contain_text("Screening dropped 6 models")

    lead = page.locator("#answer-lead")
    expect(lead).to_contain_text("Its difference from close may be only luck")
    lead.get_by_role("button", name=re.compile(r"^Run 150 more cases \(about \$0.30")).click()
    page.get_by_role("link", name="See the result").click()
    expect(lead.locator("dd > p > strong")).to_have_text("Yes, among the fully measured models.")
    expect(lead).to_contain_text("Of 200 cases, best did better than close on 14")
    assert [len(bench.provider.to(model)) for model in ("best", "close", "weak-0")] == [200, 200, 30]
