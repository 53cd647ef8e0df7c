"""Every page of the tour, in Chromium: axe-core's rules, a focus that can be seen, and nothing wider than a phone."""

import threading

import pytest
from werkzeug.serving import make_server

from curator_flask.config import PACKAGE
from tests.support.programs import missing
from tests.support.web.keyboard import ALL_FAULTS
from tests.support.web.tour import SESSION, Tour

pytestmark = pytest.mark.sqlite

AXE = PACKAGE.parent / ".venv/node_modules/axe-core/axe.min.js"
LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 375, "height": 740}
VIOLATIONS = """async () => {
    const rules = { "target-size": { enabled: true }, "label-content-name-mismatch": { enabled: true } };
    const { violations } = await axe.run({ rules, preload: false, resultTypes: ["violations"] });
    return violations.map(({ id, impact, nodes }) => `${id} (${impact}): ${nodes[0].html} ${nodes[0].failureSummary}`);
}"""
# Text that spills out of its card can stay inside the window, so cards are measured too.
TOO_WIDE = """async () => {
    for (const _ of ["resized", "charts redrawn"]) await new Promise(requestAnimationFrame);
    return [document.documentElement, ...document.querySelectorAll(".card:not(.scrolls)")]
        .filter((box) => box.scrollWidth > box.clientWidth)
        .map((box) => `${box.cloneNode().outerHTML} is ${box.scrollWidth - box.clientWidth} px too wide`);
}"""


@pytest.fixture
def axe():
    return AXE.read_text() if AXE.exists() else missing("Run `npm install --prefix .venv axe-core`.")


@pytest.fixture
def tour(app, bench, engine, visit, setting):
    return Tour(app, bench, engine, visit, setting)


@pytest.fixture
def site(app):
    """Without a supervisor, so that the tour's unfinished jobs stay as they are."""
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.port}"
    server.shutdown()


@pytest.fixture
def walk(tour, site, browser, axe):
    """Yields each stop's name, with a page that shows it and has all its details open."""

    def walk(**options):
        page = browser.new_page(base_url=site, **options)
        page.add_init_script(axe)
        page.on("dialog", lambda leaving: leaving.accept())
        for stop in tour:
            page.goto("about:blank")  # A page that polls would reload when its login went, and cut the next one off.
            page.context.clear_cookies()
            if stop.role:
                session = tour.visitors[stop.role].client.get_cookie(SESSION)
                page.context.add_cookies([{"name": session.key, "value": session.value, "url": site}])
            response = page.goto(stop.address)
            if stop.press:
                open_details(page)
                for name, value in stop.typed.items():
                    fill(page.locator(f"[name='{name}']"), value)
                with page.expect_navigation() as navigation:
                    page.locator(stop.press).click()
                response = navigation.value
            assert response.status == stop.status, stop.name
            open_details(page)
            yield stop.name, page

    return walk


def open_details(page):
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")


def fill(field, value):
    if isinstance(value, bytes):
        field.set_input_files({"name": "casos.csv", "mimeType": "text/csv", "buffer": value})
    elif field.first.get_attribute("type") == "hidden":
        field.evaluate_all("(fields, value) => fields.forEach((each) => (each.value = value))", value)
    elif field.evaluate("(element) => element.tagName") == "SELECT":
        field.select_option(value)
    else:
        field.fill(value)


@pytest.mark.parametrize(
    ("locale", "scheme", "viewport"),
    [("en", "light", LAPTOP), ("pt-BR", "dark", PHONE)],
    ids=["English, light, laptop", "Portuguese, dark, phone"],
)
def test_no_page_breaks_a_rule_of_axe_hides_the_focus_or_scrolls_sideways(walk, locale, scheme, viewport):
    faults = []
    for name, page in walk(locale=locale, color_scheme=scheme, viewport=viewport):
        found = page.evaluate(VIOLATIONS) + page.evaluate(ALL_FAULTS) + page.evaluate(TOO_WIDE)
        if viewport != PHONE:
            page.set_viewport_size(PHONE)
            found += page.evaluate(TOO_WIDE)
            page.set_viewport_size(viewport)
        faults += [f"{name}: {fault}" for fault in found]
    assert not faults, "\n".join(faults)
