"""From a ZIP to the weakest field, and from bare documents to references, against gunicorn and a real supervisor."""

import re

import pytest
from playwright.sync_api import expect

from tests.support import summonses
from tests.support.documents import zipped
from tests.support.letters import table
from tests.support.stored import played
from tests.support.web.keyboard import Keyboard

pytestmark = pytest.mark.sqlite


@pytest.fixture
def run_on(bench, engine, browse):
    """Uploads these files into a new batch, runs three models on it, and gives the page of the result."""

    def run_on(files):
        played(bench, engine, {model: [True] for model in summonses.MODELS})
        bench.provider.script = summonses.script
        batch = summonses.empty_batch(engine)
        page = browse("member", viewport={"width": 1366, "height": 768})
        page.goto(f"/batches/{batch}/import")
        page.get_by_label("Files").set_input_files(
            [{"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in files.items()]
        )
        page.get_by_role("button", name="Upload and continue").click()
        expect(page.get_by_role("heading", name="Documents: 30 matched")).to_be_visible()
        page.get_by_role("button", name="Import 30 cases").click()
        page.get_by_role("link", name="Go to the batch").click()
        page.get_by_role("link", name="Run", exact=True).click()
        for model in summonses.MODELS:
            page.get_by_role("checkbox", name=re.compile(f"^{model}")).check()
        page.get_by_role("button", name="Continue").click()
        page.get_by_role("button", name=re.compile("^Start 90 calls")).click()
        page.get_by_role("link", name="See the result").click()
        return page

    return run_on


def test_weakest_field_leads_to_a_review_with_the_page_beside_the_answer(run_on):
    page = run_on({"lote.zip": zipped({"casos.csv": table(summonses.rows(30)), **summonses.files(30)})})
    weakest = page.locator(".by-field tr", has_text="weakest")
    expect(weakest).to_contain_text("15 of 30")
    weakest.get_by_role("link", name="data", exact=True).click()
    expect(page.locator(".matrix tbody tr")).to_have_count(18)
    page.get_by_role("link", name="Dados.data: Incorrect").first.click()

    expect(page.get_by_text("We rebuilt this prompt")).to_have_count(0)
    image = page.get_by_role("img", name="Page 1")
    expect(image).to_have_js_property("naturalWidth", 1240)
    wrong_field = page.get_by_role("row").filter(has_text="02/03/2026")
    expect(wrong_field).to_contain_text("02/04/2026")
    assert image.bounding_box()["x"] + image.bounding_box()["width"] < wrong_field.bounding_box()["x"]
    page.get_by_label("Reason").fill("Trocou o mês.")
    page.get_by_role("button", name="Incorrect").click()
    expect(page.locator(".marks")).to_contain_text("Trocou o mês.")


def test_documents_with_no_sheet_get_their_references_by_keyboard(run_on):
    page = run_on(summonses.files(30))
    keys = Keyboard(page)

    def enter():
        page.wait_for_load_state()
        with page.expect_navigation():
            page.keyboard.press("Enter")
        page.wait_for_load_state()

    keys.go("link", "Build the references")
    keys.go("button", "Continue")
    keys.go("button", "Start the spot check")
    page.wait_for_load_state()
    for _check in range(20):
        page.keyboard.press("1")
        enter()
    keys.go("button", "Accept the other 42")
    keys.go("link", "Choose the right answers")
    page.wait_for_load_state()
    while questions := page.locator(".question").all():
        number = int(page.locator("[name=case]").input_value())
        for question in questions:
            if "valor" in question.locator("legend").inner_text():
                page.keyboard.press("e")
                page.keyboard.type(f"{number}500")
            else:
                answers = question.locator(".choice span").all_inner_texts()
                page.keyboard.press(str(answers.index(f"{number:02}/03/2026") + 1))
        enter()
    expect(page.get_by_text("90 of 90 have a reference")).to_be_visible()
    keys.go("button", "Grade with these references")
    keys.go("link", "See the result")
    expect(page.locator("#verdict")).to_contain_text("42 of the 90 references come from the models' own")
    expect(page.locator(".by-field tr", has_text="weakest")).to_contain_text("15 of 30")
