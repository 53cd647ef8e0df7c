"""`curator serve`: gunicorn, a supervisor and a real browser."""

import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from playwright.sync_api import expect

from tests.support.bench import KEY, wait_until
from tests.support.provider import refusal, right_answer
from tests.support.web.visitor import PASSWORD


def test_ranking_is_one_click_from_the_list_on_a_laptop_and_a_phone(bench, server, browser):
    job = bench.queue(models=["a-model-with-a-very-long-name/" * 3, "two"])
    bench.wait_for_state("two", "completed")
    bench.curator("job", "wait", job)
    bench.curator("user", "add", "reviewer@example.org", "--role", "reviewer", "--password-stdin", stdin=PASSWORD)
    for width in (1280, 360):
        page = browser.new_page(viewport={"width": width, "height": 800})
        problems = []
        page.on("console", problems.append)
        page.goto(server.url)
        page.get_by_label("Email").fill("reviewer@example.org")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Log in").click()
        expect(page.get_by_role("heading", name="Jobs")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == width
        page.get_by_role("link", name="Letters").click()
        expect(page.locator(".ranking").get_by_role("row", name="two")).to_contain_text("100.0%")
        expect(page.locator(".chosen")).to_have_css("display", "flex")
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert problems == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_dead_supervisor_and_web_server_are_replaced_and_a_signal_leaves_no_process(bench, server, number):
    wait_until(lambda: "Supervisor ready" in bench.log.read_text())
    for child in server.children():
        child.kill()
    wait_until(lambda: bench.log.read_text().count("so another was started") == 2)
    with requests.Session() as session:
        session.trust_env = False
        assert "There is no account yet" in session.get(server.url, timeout=60).text
    bench.provider.hold((2, 2))
    bench.queue()
    bench.wait_for_requests(4)
    os.killpg(server.pid, number) if number == signal.SIGINT else server.send_signal(number)
    wait_until(lambda: "Waiting for the calls in progress" in bench.log.read_text())
    bench.provider.gate.set()
    assert server.wait(60) == 0
    wait_until(lambda: not bench.processes())
    assert "Traceback" not in bench.log.read_text()
    bench.start("serve", "--port", 0)
    bench.wait_for_state("one", "completed")
    assert len(bench.provider.requests) == 6


def test_killed_server_leaves_no_process_holding_its_port(bench, server):
    server.kill()
    wait_until(lambda: not bench.processes())
    assert "Traceback" not in bench.log.read_text()


def test_admin_goes_from_the_printed_link_to_a_model_that_a_job_can_use(bench, server, browser):
    def script(request):
        if request.headers.get("x-api-key") != KEY:
            return refusal(401, "authentication_error", "invalid x-api-key")
        return "OK" if "Question" not in request.prompt else right_answer(request)

    bench.provider.script = script
    page = browser.new_page(viewport={"width": 360, "height": 800})
    problems = []
    page.on("console", problems.append)
    page.goto(wait_until(lambda: re.search(r"http://\S+/welcome/\S+", bench.log.read_text()))[0])
    page.get_by_label("Email").fill("admin@example.org")
    for label in ("New password", "New password again"):
        page.get_by_label(label, exact=True).fill(PASSWORD)
    page.get_by_role("button", name="Create the account").click()
    for link in ("Settings", "Add a connection", "Anthropic"):
        page.get_by_role("link", name=link).click()
    page.get_by_text("Advanced: address and headers").click()
    page.get_by_label("Address").fill(bench.provider.url)
    for key in ("a wrong key", KEY):
        page.get_by_label("API key").fill(key)
        page.get_by_role("button", name="Test connection and save").click()
        if key != KEY:
            expect(page.get_by_role("alert")).to_be_focused()
            expect(page.get_by_label("API key")).to_have_accessible_description(re.compile("invalid x-api-key"))
    expect(page.get_by_role("status")).to_contain_text("claude-haiku-5-5 answered")
    assert (page.evaluate("document.documentElement.scrollWidth"), problems) == (360, [])

    [model] = bench.run(models=[{"name": "Haiku", "connection": "anthropic", "model": "claude-haiku-5-5"}])["models"]
    assert (model["correct"], model["price_sources"]) == (6, ["anthropic/claude-haiku-5-5"])
    assert KEY not in bench.log.read_text()


def test_wrong_passwords_are_counted_across_workers_even_at_the_same_moment(server):
    def guess(_):
        with requests.Session() as session:
            session.trust_env = False
            token = re.search(r'name="csrf_token" value="(.+?)"', session.get(server.url, timeout=60).text)[1]
            form = {"csrf_token": token, "email": "admin@example.org", "password": "a wrong guess"}
            return session.post(f"{server.url}login", form, timeout=60).status_code

    with ThreadPoolExecutor(12) as threads:
        assert sorted(threads.map(guess, range(12))) == [200] * 5 + [429] * 7
