"""From Share to a director's phone, and then to a revoked link, against gunicorn."""

import pytest
from playwright.sync_api import expect

from tests.support.web.sharing import FULL, MINI, NANO, race

pytestmark = pytest.mark.sqlite

PHONE = {"width": 360, "height": 740}
# The names that are cut short, or reach past the edge of the window.
HIDDEN_NAMES = """() => [...document.querySelectorAll(".name, .chosen-name")]
    .filter((name) => name.getBoundingClientRect().right > innerWidth || name.scrollWidth > name.clientWidth)
    .map((name) => name.textContent)"""


@pytest.fixture
def job(bench, engine):
    return race(bench, engine, {FULL: 38, MINI: 35, NANO: 20}, rule={"min_accuracy": 0.8}, monthly_volume=500)


def check_fits_a_phone(page):
    for answer in (".chosen-name", ".key-figures", "#certainty strong"):
        expect(page.locator(answer)).to_be_in_viewport(ratio=1)
    expect(page.locator(".chosen-name")).to_have_text(MINI)
    expect(page.locator(".bars").first.locator(".name")).to_have_text([FULL, MINI, NANO])
    expect(page.locator(".chosen rect.mark").first).to_have_css("fill", "rgb(221, 138, 30)")
    assert page.evaluate(HIDDEN_NAMES) == []
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_summary_is_shared_opened_logged_out_and_revoked(job, browse, browser, bench):
    member = browse("member")
    member.goto(f"/jobs/{job}")
    member.get_by_role("link", name="Share").click()
    member.get_by_label("Who it is for").fill("The director")
    member.get_by_role("button", name="Make the link").click()
    url = member.locator(".to-copy").inner_text()
    member.get_by_role("link", name="Done").click()

    director = browser.new_page(viewport=PHONE)
    problems = []
    director.on("console", lambda message: problems.append(message.text))
    director.goto(url)
    check_fits_a_phone(director)
    assert (problems, director.context.cookies()) == ([], [])

    with member.expect_download() as download:
        member.get_by_role("link", name="Download the summary").click()
    download.value.save_as(bench.folder / "summary.html")
    offline = browser.new_page(viewport=PHONE, offline=True, java_script_enabled=False)
    offline.goto((bench.folder / "summary.html").as_uri())
    check_fits_a_phone(offline)

    member.get_by_role("button", name="Revoke The director").click()
    expect(member.get_by_role("status")).to_contain_text("revoked")
    assert director.reload().status == 404
    expect(director.locator("h1")).to_have_text("This link no longer works")
    assert url.rpartition("/")[2] not in bench.log.read_text()
