"""`curator serve`: gunicorn, a supervisor and a real browser."""

import os
import re
import shutil
import signal

import pytest
import requests
from playwright.sync_api import expect, sync_playwright

from tests.support.bench import wait_until


@pytest.fixture
def server(bench):
    for name in ("wsgi.py", "gunicorn.conf.py"):
        (bench.folder / name).write_text("raise SystemExit('a file of the working folder was run')")
    process = bench.start("serve", "--port", 0)
    process.url = wait_until(lambda: re.search(r"http://\S+", bench.log.read_text()))[0]
    return process


@pytest.fixture
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Browser tests need `chromium` on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def test_ranking_is_one_click_from_the_list_on_a_laptop_and_a_phone(bench, server, browser):
    job = bench.queue(models=["a-model-with-a-very-long-name/" * 3, "two"])
    bench.wait_for_state("two", "completed")
    bench.curator("job", "wait", job)
    for width in (1280, 360):
        page = browser.new_page(viewport={"width": width, "height": 800})
        problems = []
        page.on("console", problems.append)
        page.goto(server.url)
        assert page.evaluate("document.documentElement.scrollWidth") == width
        page.get_by_role("link", name="Letters").click()
        expect(page.get_by_role("row", name="two")).to_contain_text("100.0%")
        expect(page.locator(".best")).to_have_css("display", "flex")
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert problems == []


def test_dead_supervisor_is_replaced_and_ctrl_c_leaves_no_process(bench, server):
    with requests.Session() as session:
        session.trust_env = False
        assert "No jobs yet" in session.get(server.url, timeout=60).text
    wait_until(lambda: "Supervisor ready" in bench.log.read_text())
    [supervisor] = [child for child in server.children() if "runner" in child.cmdline()]
    supervisor.kill()
    bench.queue()
    bench.wait_for_state("one", "completed")
    os.killpg(server.pid, signal.SIGINT)
    assert server.wait(60) == 0
    wait_until(lambda: not bench.processes())
    assert "Traceback" not in bench.log.read_text()
