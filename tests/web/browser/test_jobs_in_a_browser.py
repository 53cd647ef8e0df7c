"""Against gunicorn and a real supervisor."""

import re
import threading

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.support.bench import wait_until
from tests.support.provider import right_answer
from tests.support.stored import played
from tests.support.web.visitor import PASSWORD

PAINTED = """canvas => {
    const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
    const isAnyModel = (red, at) => at % 4 === 0 && pixels[at + 3] === 255 && Math.abs(red - pixels[at + 2]) > 80;
    return pixels.some(isAnyModel);
}"""


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def expect_charts(page):
    expect(page.locator("canvas")).to_have_count(2)
    expect(page.locator(".bars:has(rect)")).to_have_count(3)
    for canvas in page.locator("canvas").all():
        expect(canvas).to_be_visible()
        assert canvas.evaluate(PAINTED)


def test_three_models_are_started_steered_joined_by_a_fourth_and_reported(browse, bench, engine, tmp_path):
    names = ["one", "two", "three", "four"]
    bench.run(cases=4, models=names)
    gate, before = threading.Event(), len(bench.provider.requests)
    bench.provider.script = lambda request: (request.place != (2, 1) or gate.wait(120)) and right_answer(request)
    page = browse("member")

    def select(name):
        page.locator(".lane", has_text=name).click()
        expect(page.locator("#lane h2")).to_have_text(name)

    def start(*chosen):
        for name in chosen:
            page.get_by_role("checkbox", name=re.compile(f"^{name}")).check()
        press(page, "Continue")
        page.get_by_role("button", name=f"Start {8 * len(chosen)} calls").click()

    press(page, "Run a batch", "link")
    press(page, "Run Letters", "link")
    start(*names[:3])
    expect(page.locator("#overall")).to_contain_text("6 of 24 steps")
    for name, action in (("two", "Pause"), ("three", "Stop")):
        select(name)
        expect(page.locator("#current")).to_contain_text("This is letter 2.")
        press(page, action)
    press(page, "Add models", "link")
    start("four")
    expect(page.locator(".logged")).to_have_count(2)

    page.set_viewport_size({"width": 1280, "height": 300})
    page.get_by_role("link", name="L1 · Q1").focus()
    top = page.evaluate("document.activeElement.getBoundingClientRect().top")
    for _ in range(2):
        page.wait_for_event("response")
    assert page.evaluate("document.activeElement.getBoundingClientRect().top") == top
    gate.set()
    expect(page.locator(".lane .state")).to_have_text(["Completed", "Interrupted", "Paused", "Completed"])
    expect(page.get_by_role("link", name="L1 · Q1")).to_be_focused()

    select("two")
    press(page, "Resume")
    press(page, "See the result", "link")
    expect_charts(page)
    with page.expect_download() as download:
        press(page, "Excel report", "link")
    download.value.save_as(tmp_path / "report.xlsx")
    ranking = list(openpyxl.load_workbook(tmp_path / "report.xlsx")["Ranking"].values)[1:]
    assert {row[1]: row[3] for row in ranking} == {"one": 8, "two": 8, "three": 3, "four": 8}
    assert len(bench.provider.requests) - before == 27


@pytest.mark.parametrize("keys", [True, False], ids=["by keyboard", "without scripts"])
def test_manual_batch_is_reviewed_to_its_end(browse, bench, keys):
    bench.provider.script = lambda request: "no" if request.place[0] == 2 else right_answer(request)
    bench.run(cases=3, steps=1, grading="manual")
    page = browse("reviewer", java_script_enabled=keys, viewport={"width": 1280 if keys else 360, "height": 800})
    press(page, "Letters", "link")
    expect(page.locator(".ranking")).to_contain_text("pending")
    press(page, "Review the answers", "link")
    press(page, "Start reviewing")
    for case, button in [
        (2, "Skip"),
        (1, "Incorrect"),
        (3, "Undo my last mark"),
        (1, "Correct"),
        (3, "Correct"),
        (2, "Incorrect"),
    ]:
        expect(page.locator("h1")).to_have_text(f"L{case}: Q1")
        page.wait_for_load_state()
        if button == "Incorrect":
            page.get_by_label("Reason").press_sequentially("is uncouth")  # Every key is in this.
            page.locator("h1").click()
        page.keyboard.press(button[0].lower()) if keys else press(page, button)
    press(page, "See the result", "link")
    expect(page.locator(".ranking")).to_contain_text("66.7%")
    assert bench.sql("SELECT reason FROM marks WHERE NOT correct") == [("is uncouth",)] * 2


def test_newcomer_reaches_the_samples_charts_in_two_clicks(bench, server, browser):
    page = browser.new_page(viewport={"width": 360, "height": 800})
    page.set_default_timeout(90_000)
    page.goto(wait_until(lambda: re.search(r"http://\S+/welcome/\S+", bench.log.read_text()))[0])
    page.get_by_label("Email").fill("admin@example.org")
    for label in ("New password", "New password again"):
        page.get_by_label(label, exact=True).fill(PASSWORD)
    press(page, "Create the account")
    press(page, "Run the sample")
    press(page, "See the result", "link")
    expect_charts(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_enter_gives_no_verdict(browse, bench):
    bench.run(cases=1, steps=1, models=["one", "two"])
    page = browse("reviewer")
    page.goto("/jobs/1/steps/1")
    page.get_by_label("Mark only this answer").press("Enter")
    press(page, "Incorrect")
    expect(page.get_by_role("status")).to_have_text("Marked 2 identical answers Incorrect.")
    assert bench.sql("SELECT correct FROM marks") == [(0,), (0,)]


def test_edited_instruction_is_run_again_and_shows_what_it_fixed_and_broke(browse, bench):
    def script(request):
        wrong = {3} if "Think first" in request.prompt else {1, 2}
        return "no idea" if request.place[0] in wrong else right_answer(request)

    bench.provider.script = script
    bench.run(cases=5, steps=1)
    page = browse("member")
    press(page, "Letters", "link")
    page.locator(".record dd a").nth(1).click()
    press(page, "Edit", "link")
    page.get_by_label("Instruction", exact=True).fill("Think first. Question 1: {{text}}")
    page.locator(".action-bar").get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("status")).to_contain_text("2")
    page.goto("/jobs/1")
    press(page, "Run again", "link")
    press(page, "Run as things are now", "link")
    page.get_by_role("button", name="Start 5 calls").click()
    press(page, "See the result", "link")
    press(page, "Compare with job 1", "link")

    expect(page.locator(".changes .title-row")).to_have_text(["L3 worse", "L1 better", "L2 better"])
    expect(page.locator("#differed")).to_contain_text("Only the instructions changed.")
    expect(page.locator("#differences + ul h3")).to_have_text(["Q1: instruction"])
    expect(page.locator("ins")).to_have_text("Think first.")
    page.goto("/batches/1/results")
    assert page.locator("canvas").evaluate(PAINTED)


def test_verdicts_key_works_in_the_list_of_labels_and_escape_leaves_a_field(browse, bench, engine):
    played(bench, engine, {"one": [False, False]}, grading="manual")
    page = browse("reviewer")
    page.goto("/jobs/1/review/steps/1")
    page.locator("#reason").fill("Not so")
    page.keyboard.press("Escape")
    expect(page.locator("#reason")).not_to_be_focused()
    page.locator("#failure_label").focus()
    [label] = page.locator("#failure_label").select_option(index=1)
    page.keyboard.press("i")
    expect(page.get_by_role("status")).to_contain_text("Incorrect")
    assert bench.sql("SELECT DISTINCT reason, failure_label FROM marks") == [("Not so", label)]


def test_mark_made_after_the_login_ended_is_saved_by_logging_in(server, browser, visit, bench, engine):
    played(bench, engine, {"one": [False]}, grading="manual")
    cookie = visit("reviewer").client.get_cookie("curator_session").value
    page = browser.new_page(base_url=server.url)
    page.context.add_cookies([{"name": "curator_session", "value": cookie, "url": server.url}])
    page.goto("/jobs/1/review/steps/1")
    page.locator("#reason").fill("Não é isso")
    bench.sql("DELETE FROM logins")
    press(page, "Incorrect")
    page.get_by_label("Email").fill("reviewer@example.org")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Log in")
    expect(page.get_by_role("status").first).to_contain_text("Incorrect")
    assert bench.sql("SELECT reason FROM marks") == [("Não é isso",)]


def test_leaving_a_form_with_typed_values_asks_first(browse, bench, engine):
    played(bench, engine, {"one": [True]})
    page = browse("member")
    page.goto("/batches/1/rule")
    page.locator("form.form-column input[type=text]").first.press_sequentially("90")
    page.on("dialog", lambda leaving: leaving.dismiss())
    page.get_by_role("link", name="Holdout").click(no_wait_after=True)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_contain_text("Saved")
