"""Follows docs/tutorial.md in Chromium, on a server with a temporary data folder, and saves its pictures."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from playwright.sync_api import Locator, Page, expect, sync_playwright

DOCS = Path(__file__).resolve().parent
PASSWORD = "three words suffice"


def press(page: Page, name: str) -> None:
    """Press the first button or link whose name starts with these words."""
    pattern = re.compile(f"^{name}\\b")
    page.get_by_role("button", name=pattern).or_(page.get_by_role("link", name=pattern)).first.click()
    page.wait_for_load_state()


def save_picture(subject: Page | Locator, name: str) -> None:
    subject.screenshot(path=DOCS / "images" / f"{name}.png")


def get_demo_models(page: Page, first_admin_link: str) -> None:
    page.goto(first_admin_link)
    page.get_by_label("Email").fill("ana@example.org")
    for box in page.get_by_label("New password").all():
        box.fill(PASSWORD)
    for name in ("Create the account", "Run the sample", "See the result"):
        press(page, name)


def write_interpreter(page: Page) -> None:
    [instruction] = re.findall(r"```text\n(.*?)\n```", (DOCS / "tutorial.md").read_text("utf-8"), re.DOTALL)
    press(page, "Interpreters")
    press(page, "New interpreter")
    page.get_by_label("Name", exact=True).fill("Court letters")
    page.get_by_label("Input name").fill("oficio")
    page.get_by_label("Kind").select_option("Document")
    page.get_by_label("Step name").fill("Dados")
    instruction_box = page.get_by_label("Instruction", exact=True)
    instruction_box.fill(instruction)
    instruction_box.evaluate("box => { box.rows = 9 }")  # Tall enough to show the whole text.
    save_picture(page.locator("main"), "interpreter")
    press(page, "Save")


def import_letters(page: Page, scratch: Path) -> None:
    press(page, "Batches")
    press(page, "New batch")
    page.get_by_label("Batch name").fill("March letters")
    page.get_by_label("Interpreter").select_option(label="Court letters")
    for _question in range(3):
        press(page, "Continue")
    letters = scratch / "letters.zip"
    sample = DOCS.parent / "examples" / "documents"
    subprocess.run(
        [sys.executable, "-m", "zipfile", "-c", letters, sample / "cases.csv", sample / "letters"], check=True
    )
    page.get_by_label("Files").set_input_files(letters)
    press(page, "Upload and continue")
    save_picture(page.get_by_role("group").filter(has_text="are fields of Dados").last, "columns")
    press(page, "Import 30 cases")
    press(page, "Go to the batch")


def run_job(page: Page) -> None:
    press(page, "Decision rule")
    page.get_by_label("Accuracy", exact=True).first.fill("80")
    press(page, "Save")
    press(page, "Run")
    for model in ("demo-large", "demo-medium", "demo-small"):
        page.get_by_role("checkbox", name=model).check()
    press(page, "Continue")
    save_picture(page.locator("main"), "check")
    press(page, "Start 90 calls")
    press(page, "See the result")


def decide_and_share(page: Page, scratch: Path) -> None:
    page.get_by_text("Calculate the monthly cost").click()
    page.get_by_label("Cases a month").fill("20000")
    press(page, "Save for this batch")
    decision = page.locator("#verdict")
    for words in ("demo-large", "29 of 30", "20,000", "clearly good enough", "demo-medium"):
        expect(decision).to_contain_text(words)  # The tutorial's text says these too.
    save_picture(decision, "decision")
    save_picture(page.locator(".by-field"), "fields")
    press(page, "Share this result")
    with page.expect_download() as download:
        press(page, "Download the summary")
    download.value.save_as(scratch / "summary.html")
    page.goto((scratch / "summary.html").as_uri())
    save_picture(page, "summary")


def read_first_admin_link(server_output: Iterable[str]) -> str:
    for line in server_output:
        if link := re.search(r"http://\S+/welcome/\S+", line):
            return link[0]
    raise SystemExit("The server ended without printing the link that creates the first admin.")


def follow_tutorial(first_admin_link: str, scratch: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1000, "height": 700}, locale="en-US")
        page.set_default_timeout(60_000)
        get_demo_models(page, first_admin_link)
        write_interpreter(page)
        import_letters(page, scratch)
        run_job(page)
        decide_and_share(page, scratch)


def main(scratch: Path) -> None:
    command = [str(Path(sys.executable).with_name("curator")), "serve", "--port", "0"]
    environment = os.environ | {"CURATOR_HOME": str(scratch / "data"), "CURATOR_DATABASE_URL": ""}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            follow_tutorial(read_first_admin_link(server.stderr or ()), scratch)
        finally:
            server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
