"""Many models with long names that differ only in the middle, on a small phone and on a laptop."""

from itertools import combinations

import pytest
from playwright.sync_api import expect

from tests.support.monitors import add_monitor, answers, play_run
from tests.support.stored import played
from tests.support.web.sharing import race

PHONE = {"width": 360, "height": 740}
LAPTOP = {"width": 1366, "height": 768}
TUNED = "ft:gpt-4.1-mini-2025-04-14:departamento-juridico:{}:triagem-de-oficios-judiciais:BxK29fLqZ7mN40"
# In ranking order. Several are equal in accuracy and price, so that their points lie on one another.
RIGHT_ANSWERS = {
    "claude-sonnet-4-5-20250929": 40,
    "gpt-4.1-mini-2025-04-14": 38,
    "gpt-4.1-nano-2025-04-14": 38,
    TUNED.format("piloto"): 38,
    TUNED.format("oficial"): 37,
    "claude-haiku-4-5-20250929": 36,
    "meta-llama/Llama-3.3-70B-Instruct-Turbo": 30,
    "meta-llama/Llama-3.1-70B-Instruct-Turbo": 29,
}
NAMES = list(RIGHT_ANSWERS)
PRICES = dict(zip(NAMES, [0.3, 0.01, 0.01, 0.011, 0.01, 0.1, 0.05, 0.05], strict=True))
# Notes where each model's number is written on each canvas. A drawing starts by clearing the whole canvas.
RECORD_NUMBERS = """
    const { fillText, clearRect } = CanvasRenderingContext2D.prototype;
    CanvasRenderingContext2D.prototype.clearRect = function (...box) {
        if (box[0] === 0 && box[1] === 0) this.canvas.numbers = [];
        clearRect.apply(this, box);
    };
    CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
        if (typeof text === "number" && this.font.startsWith("600")) (this.canvas.numbers ??= []).push({ text, x, y });
        fillText.call(this, text, x, y);
    };
"""
IS_CUT = "element => element.scrollWidth > element.clientWidth"


@pytest.fixture
def job(bench, engine):
    """A job whose models joined it in the opposite order to their ranking."""
    return race(bench, engine, dict(reversed(RIGHT_ANSWERS.items())), prices=PRICES)


@pytest.fixture
def page(browse):
    page = browse("admin", viewport=PHONE)
    page.add_init_script(RECORD_NUMBERS)
    return page


def expect_whole_names(names):
    """Check that every model's name is there in full, and inside the window."""
    assert sorted(names.all_inner_texts()) == sorted(NAMES)
    for name in names.all():
        box = name.bounding_box()
        assert box["x"] + box["width"] <= PHONE["width"]


def expect_numbers_apart(figure, groups=1):
    """Check that the chart has every model's number, each in a place of its own, and that its legend explains them."""
    numbers = figure.locator("canvas").evaluate("canvas => canvas.numbers")
    assert sorted(number["text"] for number in numbers) == sorted([*range(1, len(NAMES) + 1)] * groups)
    for one, other in combinations(numbers, 2):
        assert max(abs(one["x"] - other["x"]), abs(one["y"] - other["y"])) >= 18
    expect(figure.locator(".legend .chart-number")).to_have_text([str(number) for number in range(1, len(NAMES) + 1)])
    expect_whole_names(figure.locator(".legend .model-name"))


def test_every_chart_of_the_result_tells_the_models_apart(job, page):
    page.goto(f"/jobs/{job}")
    for metric in ("accuracy", "cost", "duration"):
        expect_whole_names(page.locator(f".chart-{metric} .bars .model-name"))
    expect_numbers_apart(page.locator(".chart-trade-off"))
    expect_numbers_apart(page.locator(".chart-grouped"), groups=3)


def test_summarys_charts_tell_the_models_apart(job, page):
    page.goto(f"/jobs/{job}/share/preview")
    for chart in page.locator("#charts figure").all():
        expect_whole_names(chart.locator(".name"))
    boxes = page.locator(".scatter .label").evaluate_all(
        "labels => labels.map((label) => label.getBBox()).map(({ x, y }) => [x, y])"
    )
    assert len(boxes) == len(NAMES)
    for one, other in combinations(boxes, 2):
        assert max(abs(one[0] - other[0]), abs(one[1] - other[1])) >= 14


def test_lines_over_time_are_numbered_even_where_they_coincide(bench, engine, browse):
    all_right = {name: answers() for name in NAMES}
    played(bench, engine, all_right)
    add_monitor(engine)
    play_run(engine, all_right)
    played(bench, engine, all_right)
    page = browse("admin", viewport=PHONE)
    page.add_init_script(RECORD_NUMBERS)
    for address in ("/batches/1/results", "/monitors/1"):
        page.goto(address)
        expect_numbers_apart(page.locator("#charts"))


@pytest.mark.parametrize("viewport", [PHONE, LAPTOP], ids=["phone", "laptop"])
def test_header_of_the_cases_stays_in_view(job, page, viewport):
    page.set_viewport_size(viewport)
    page.goto(f"/jobs/{job}/cases")
    page.locator(".matrix tbody tr").last.scroll_into_view_if_needed()
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    expect(page.locator(".matrix tbody tr").first).not_to_be_in_viewport()
    expect(page.locator(".matrix thead th").nth(1)).to_be_in_viewport(ratio=0.99)
    assert not page.locator("html").evaluate(IS_CUT)


def test_comparison_needs_no_sideways_scrolling(bench, engine, job, page):
    later = race(bench, engine, dict.fromkeys(NAMES, 35), prices=PRICES)
    page.goto(f"/jobs/{later}/compare")
    expect_whole_names(page.locator(".moved tbody th"))
    for number in range(len(NAMES)):
        page.locator(".moved tbody a").nth(number).click()
        assert not any(box.evaluate(IS_CUT) for box in page.locator("html, .card").all())


def test_admins_header_is_low_and_the_tabs_are_one_row_in_portuguese(bench, job, page):
    bench.sql("UPDATE users SET language = 'pt_BR'")
    page.goto(f"/jobs/{job}/record")
    assert page.locator(".masthead").bounding_box()["height"] <= 80
    assert len({tab.bounding_box()["y"] for tab in page.locator(".tabs a").all()}) == 1
    expect(page.get_by_role("link", name="Registro", exact=True)).to_be_in_viewport(ratio=0.99)
