"""Measures how long after its answer a step shows on the live page, in Chromium, while the sample runs."""

import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable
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


def watch_live_page(base_url: str) -> dict[str, float]:
    """Run the sample, and return when each row of the slowest model's log appeared, by the row's id."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(base_url=base_url)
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
        return {row: arrived_at for row, arrived_at in page.evaluate("arrivals").items() if row not in shown_at_first}


def read_url(lines: Iterable[str]) -> str:
    """Return the first URL in the server's output."""
    for line in lines:
        if match := re.search(r"http://\S+", line):
            return match[0]
    raise SystemExit("The server ended without giving its URL.")


def main(folder: Path) -> None:
    _client, engine = pages.start(folder)
    command = [str(Path(sys.executable).with_name("curator")), "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            arrivals = watch_live_page(read_url(server.stderr or ()))
        finally:
            server.terminate()
    with database.reading(engine) as session:
        calls = session.execute(select(StepResult.id, Call.started_at, Call.duration_s).join(Call))
        answered = {f"logged-{step}": started.timestamp() + (seconds or 0) for step, started, seconds in calls}
    delays = [arrived_at - answered[row] for row, arrived_at in arrivals.items()]
    print(f"{len(delays)} steps: median {statistics.median(delays):.2f} s, longest {max(delays):.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
