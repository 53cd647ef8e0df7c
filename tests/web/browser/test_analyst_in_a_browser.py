import openpyxl
import pytest
from playwright.sync_api import expect


@pytest.mark.parametrize("scripts", [True, False], ids=["scripts", "no scripts"])
def test_analyst_goes_from_nothing_to_an_edited_batch(browse, tmp_path, scripts):
    page = browse("member", java_script_enabled=scripts, viewport={"width": 1280 if scripts else 360, "height": 800})

    def press(name, role="button"):
        page.get_by_role(role, name=name, exact=True).click()

    press("Interpreters", "link")
    press("New interpreter", "link")
    for label, text in {
        "Name": "Ofícios",
        "Input name": "ofício",
        "Step name": "Espécie",
        "Instruction": "Classify",
    }.items():
        page.get_by_label(label, exact=True).fill(text)
    press("Add a step")
    page.get_by_label("Step name").nth(1).fill("Órgão")
    page.get_by_label("Instruction", exact=True).nth(1).fill("Who issued this {{Espécie}}?")
    page.get_by_label("Step name").nth(1).press("Enter")
    expect(page.get_by_role("status")).to_have_text("Saved as version 1.")

    press("New batch", "link")
    page.get_by_label("Batch name").fill("Março")
    for heading in ("graded", "instructions", "cases"):
        press("Continue")
        expect(page.locator("h1")).to_contain_text(heading)
    page.reload()
    with page.expect_download() as download:
        press("Download the template", "link")
    path = tmp_path / download.value.suggested_filename
    download.value.save_as(path)
    book = openpyxl.load_workbook(path)
    book["cases"]["D1"] = "Tribunal"
    book["cases"].append(["007", "Cumpra-se", "DESPACHO", "TRT-2", "trabalho"])
    book["cases"].append(["008", "Julgo procedente", "SENTENCA", "TJSP"])
    book.save(path)
    page.get_by_label("Files").set_input_files(path)
    press("Upload and continue")

    expect(page.locator("#preview")).to_contain_text('No case has a reference for "Órgão"')
    page.get_by_label("Órgão", exact=True).select_option(label="D: Tribunal")
    if not scripts:
        press("Update the preview")
    expect(page.locator("#preview")).not_to_contain_text("No case has a reference")
    press("Import 2 cases")
    expect(page.locator("main")).to_contain_text("2 example rows of the template were left untouched")
    press("Go to the batch", "link")
    press("008", "link")
    page.get_by_label("Órgão").fill("TJRJ")
    press("Save")
    expect(page.locator(".case-cards li")).to_contain_text(["Órgão: TRT-2", "Órgão: TJRJ"])
