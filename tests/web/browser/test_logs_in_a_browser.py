"""From another tool's logs to a ranking, against gunicorn and a real supervisor."""

import pytest
from playwright.sync_api import expect

from tests.eval_logs.files import LOGS

pytestmark = pytest.mark.sqlite


def test_inspect_logs_are_imported_and_ranked(browse):
    page = browse("member", viewport={"width": 1366, "height": 768})
    page.get_by_text("Already have results").click()
    page.get_by_role("link", name="Import another tool's logs").click()
    page.get_by_label("Logs").set_input_files(LOGS / "README.md")
    page.get_by_role("button", name="Import the logs").click()
    expect(page.locator(".field-error")).to_contain_text("README.md")

    page.get_by_label("Logs").set_input_files([LOGS / "inspect/large.eval", LOGS / "inspect/small.eval"])
    page.get_by_role("button", name="Import the logs").click()
    page.get_by_role("link", name="See the result").click()
    expect(page.get_by_role("row").filter(has_text="large").first).to_contain_text("62.5%")
    expect(page.locator("main")).to_contain_text("Inspect AI reported 37.5%")
