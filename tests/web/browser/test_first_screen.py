"""A result's first screen holds the whole decision, with eight long names, on a phone and on a laptop."""

from decimal import Decimal

import pytest
from playwright.sync_api import expect

from curator_flask.db import database
from curator_flask.results.costs import currency
from tests.support.eight_models import DECISIONS, store_decision

pytestmark = pytest.mark.sqlite

PHONE, LAPTOP = {"width": 390, "height": 844}, {"width": 1366, "height": 768}


@pytest.fixture
def jobs(bench, engine):
    with database.writing(engine) as session:
        currency.save(session, "BRL", Decimal("5.40"))
    return {kind: store_decision(bench, engine, kind, name=kind) for kind in DECISIONS}


def test_decision_fits_the_first_screen_and_its_volume_can_be_changed(jobs, bench, browse):
    page = browse("member")
    for language in ("pt_BR", "en"):
        bench.sql(f"UPDATE users SET language = '{language}'")
        for window in (PHONE, LAPTOP):
            page.set_viewport_size(window)
            for job in jobs.values():
                page.goto(f"/jobs/{job}")
                for part in (".chosen", "#certainty", "#alternative", ".next-step .primary"):
                    expect(page.locator(part)).to_be_in_viewport(ratio=1, timeout=1000)

    page.get_by_text("Change the number of cases a month").click()
    page.get_by_label("Cases a month").fill("1000")
    page.get_by_role("button", name="Try without saving").click()
    expect(page.locator(".chosen")).to_contain_text("$38.25")
    page.get_by_text("Change the number of cases a month").click()
    page.get_by_role("button", name="Save for this batch").click()
    expect(page.locator("#trying")).to_have_count(0)
    expect(page.locator(".chosen")).to_contain_text("$38.25")
