"""A result's monthly costs: trying and saving a volume, a second currency, and the price of a mix."""

import json

from tests.support.eight_models import MINI as MIX_FIRST
from tests.support.eight_models import store_decision
from tests.support.web.sharing import FULL, MINI, NANO, race, share
from tests.support.web.visitor import Visitor, errors, part, words, workbook

COUNTS = {FULL: 38, MINI: 35, NANO: 20}


def test_suggested_mix_is_priced_against_the_recommended_model(bench, engine, visit):
    store_decision(bench, engine, "rule")
    assert part(visit("reviewer").get("/jobs/1/mix?margin=12"), "#mix-cost") == (
        f"This mix would cost about $2,813 a month, against $450 for {MIX_FIRST}. It costs an extra $2,363 a month."
    )


def test_any_reader_tries_a_volume_and_only_a_member_saves_one(bench, engine, visit):
    race(bench, engine, COUNTS)
    reviewer, member = visit("reviewer"), visit("member")
    page = reviewer.press("/jobs/1", "Calculate", volume="10,000", fix_cost="0,5")
    assert [words(cell) for cell in page.select(".ranking .monthly")] == ["$20,000", "$10,000", "$1,000"]
    assert "$20,250 with the cost of corrections" in part(page, "#verdict")
    assert "are not saved" in part(page, "#trying")
    assert "csrf" not in page.address
    refused = reviewer.press("/jobs/1", "Calculate", volume="10.000")
    assert "a whole number" in errors(refused)["volume"]
    assert "Cost of 1,000 cases $2,000" in part(refused, "#verdict")

    page = member.press("/jobs/1", "Try without saving", volume="500")
    assert bench.sql("SELECT monthly_volume FROM batches") == [(None,)]
    assert "a whole number" in errors(member.press(page, "Save for this batch", volume="x"))["volume"]
    assert member.press(page, "Save for this batch", fix_cost="2").select("#trying") == []
    assert "Monthly cost $1,000 estimated, for 500 cases" in part(reviewer.get("/jobs/1"), "#verdict")
    assert "Per fully right case, with corrections" in member.get("/jobs/1/scorecard").text


def test_second_currency_reaches_every_view_of_a_forecast(app, bench, engine, visit):
    race(bench, engine, COUNTS, monthly_volume=500, fix_cost_usd=2)
    admin = visit("admin")
    assert "Enter the exchange rate" in errors(admin.press("/settings/currency", "Save", code="BRL"))["rate"]
    assert "from 0.01" in errors(admin.press("/settings/currency", "Save", code="BRL", rate="0"))["rate"]
    assert "US$1 = R$5.4321," in admin.press("/settings/currency", "Save", code="BRL", rate="5,4321").text

    page = admin.get("/jobs/1")
    assert "Monthly cost $1,000 = R$5,432" in part(page, "#verdict")
    assert "It saves $500 (R$2,716) a month." in part(page, "#alternative")
    assert [words(cell) for cell in page.select(".monthly small")] == ["R$5,432", "R$2,716", "R$271.61"]
    summary = Visitor(app).get(share(admin))
    assert "$1,000 = R$5,432" in part(summary, "#decision")
    assert "US$1 = R$5.4321," in part(summary, "#cautions")
    book = workbook(admin)
    assert dict(book["Summary"].values)["Monthly cost"].startswith("$1,000 = R$5,432 ")
    assert "US$1 = R$5.4321," in dict(book["Summary"].values)["About the costs"]
    headings, *rows = book["Ranking"].values
    assert [row[headings.index("Monthly cost (BRL)")] for row in rows] == [5432, 2716, 271.61]
    assert [row[headings.index("Monthly cost, with corrections (US$)")] for row in rows] == [1050, 625, 550]
    assert book["Ranking"][2][headings.index("Monthly cost (US$)")].number_format == "[>=100]#,##0_W;#,##0.00_W"
    assert bench.result("job", "show", 1)["models"][0]["monthly_cost_usd"] == 1000

    admin.press("/settings/currency", "Save", code="")
    assert "R$" not in admin.get("/jobs/1").text


def test_chart_of_accuracy_against_cost_follows_the_volume(bench, engine, visit):
    race(bench, engine, COUNTS)
    chart = visit("reviewer").get("/jobs/1?volume=50").select_one("[data-points]")
    assert [point["x"] for point in json.loads(chart["data-points"])] == [100, 50, 5]
