"""How long after its answer a step shows on the live page, in Chromium, with `curator serve` running the sample."""

import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright
from sqlalchemy import select

from benchmarks.support import pages
from curator_flask.db import database
from curator_flask.db.tables import Call, StepResult

NOTE_ARRIVALS = """() => {
    window.arrivals = {};
    const note = () => document.querySelectorAll(".logged").forEach((row) => (arrivals[row.id] ??= Date.now() / 1000));
    new MutationObserver(note).observe(document.body, { childList: true, subtree: true });
}"""


def watch(address: str) -> dict[str, float]:
    """When each row of the slowest model's log appeared."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(base_url=address)
        page.goto("/")
        for name, value in pages.LOGIN.items():
            page.fill(f"#{name}", value)
        for button in ("Log in", "Run the sample"):
            page.get_by_role("button", name=button).click()
        page.locator(".lane").last.click()
        page.wait_for_url(re.compile("model="))
        shown_at_first = page.locator(".logged").evaluate_all("rows => rows.map((row) => row.id)")
        page.evaluate(NOTE_ARRIVALS)
        page.get_by_role("link", name="See the result").wait_for()
        return {row: at for row, at in page.evaluate("arrivals").items() if row not in shown_at_first}


def main(folder: Path) -> None:
    _client, engine = pages.start(folder)
    command = [str(Path(sys.executable).with_name("curator")), "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            arrivals = watch(
                next(found[0] for line in server.stderr or () if (found := re.search(r"http://\S+", line)))
            )
        finally:
            server.terminate()
    with database.reading(engine) as session:
        calls = session.execute(select(StepResult.id, Call.started_at, Call.duration_s).join(Call))
        answered = {f"logged-{step}": started.timestamp() + (seconds or 0) for step, started, seconds in calls}
    delays = [at - answered[row] for row, at in arrivals.items()]
    print(f"{len(delays)} steps: median {statistics.median(delays):.2f} s, longest {max(delays):.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
