"""The main journeys with no mouse, against gunicorn and a real supervisor."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.bench import letters
from tests.support.letters import table
from tests.support.stored import played
from tests.support.web.keyboard import Keyboard
from tests.support.web.visitor import PASSWORD

pytestmark = pytest.mark.sqlite


@pytest.fixture
def log_in(server, browser, visit):
    def log_in(width):
        visit("member")
        page = browser.new_page(base_url=server.url, viewport={"width": width, "height": 700})
        page.set_default_timeout(60_000)
        page.goto("/")
        keys = Keyboard(page)
        keys.type("Email", "member@example.org")
        keys.type("Password", PASSWORD)
        keys.go("button", "Log in")
        return page, keys

    return log_in


def test_batch_is_made_run_paused_read_and_reviewed(bench, engine, log_in, tmp_path):
    played(bench, engine, {"one": [True]})
    bench.provider.hold((2, 1))
    rows = [["label", "text", "Truth"], *([f"L{n}", f"This is letter {n}.", f"answer 1 to letter {n}"] for n in "123")]
    (path := tmp_path / "march.csv").write_text(table(rows))
    page, keys = log_in(1366)

    keys.go("link", "Batches")
    keys.go("link", "New batch")
    keys.go("button", "Continue")
    expect(page.get_by_role("alert")).to_be_focused()
    keys.press("link", re.compile("^Batch name: "))
    page.keyboard.type("March")
    keys.go("button", "Continue")
    keys.press("radio", re.compile("^Automatic"), "ArrowDown")
    for _stage in ("grading", "instructions"):
        keys.go("button", "Continue")
    keys.reach(page.get_by_label("Files"))
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Space")
    chooser.value.set_files(path)
    keys.go("button", "Upload and continue")
    keys.type("Q1", "C")
    expect(page.locator("#preview thead")).not_to_contain_text("Truth")
    expect(page.get_by_label("Q1", exact=True)).to_be_focused()
    keys.go("button", "Import 3 cases")

    keys.go("link", "Go to the batch")
    keys.go("link", "Run")
    keys.press("checkbox", re.compile("^one"), "Space")
    keys.go("button", "Continue")
    keys.go("button", re.compile("^Start 3 calls"))
    expect(page.locator("#current")).to_contain_text("This is letter 2.")
    keys.go("button", "Pause")
    bench.provider.gate.set()
    expect(page.locator("#lane .state")).to_have_text("Paused")
    keys.go("button", "Resume")

    keys.go("link", "Review the answers")
    keys.go("button", "Start reviewing")
    keys.type("Reason", "Too curt")
    for verdict in ("Incorrect", "Correct", "Correct"):
        keys.go("button", verdict)
    keys.go("link", "See the result")
    expect(page.locator(".ranking")).to_contain_text("66.7%")
    keys.reach(page.locator(".chart-accuracy summary"))
    page.keyboard.press("Enter")
    expect(page.locator(".chart-accuracy table")).to_be_visible()
    keys.go("link", "Cases")
    keys.go("link", "Q1: Incorrect, marked by a person")
    expect(page.locator(".marks")).to_contain_text("Too curt")


def test_wide_tables_and_charts_and_long_documents_scroll_by_arrow_keys(bench, engine, log_in):
    case = letters(1, 1)[0] | {"input": {"text": "A long letter.\n" * 100}}
    played(bench, engine, {f"model {number}": [True] for number in range(8)}, cases=[case])
    page, keys = log_in(375)
    for address, region, key, position in [
        ("/jobs/1", ".chart-grouped .scrolls:has(canvas)", "ArrowRight", "scrollLeft"),
        ("/jobs/1/cases", ".scrolls", "ArrowRight", "scrollLeft"),
        ("/jobs/1/review/steps/1", ".tall .document", "ArrowDown", "scrollTop"),
    ]:
        page.goto(address)
        keys.reach(page.locator(region))
        page.keyboard.press(key)
        expect(page.locator(region)).not_to_have_js_property(position, 0)


@pytest.mark.parametrize("width", [1366, 375])
def test_skip_link_passes_the_menu_and_no_sticky_part_hides_the_focus(bench, engine, log_in, width):
    played(bench, engine, {f"model {number}": [True] * 20 for number in range(4)}, steps=2)
    page, keys = log_in(width)
    keys.press("link", "Skip to the content")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Run a batch")).to_be_focused()
    page.goto("/batches/1")
    keys.press("checkbox", "L1", "Space")
    keys.reach(page.get_by_role("button", name="Add tag"))
    page.goto("/interpreters/1")
    keys.reach(page.get_by_role("link", name="Delete this interpreter"))
    page.goto("/jobs/1/cases")
    keys.reach(page.locator(".matrix a").last)
