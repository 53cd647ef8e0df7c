"""deploy/nginx.conf in front of the real services, at the root and under a path prefix."""

import re
from urllib.parse import urlsplit

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.deploy.client import ADMIN, Client, heading
from tests.support.bench import wait_until
from tests.support.letters import HEADER, table
from tests.support.stored import played
from tests.support.web.analyst import empty_batch
from tests.support.web.visitor import PASSWORD, errors, words

pytestmark = [pytest.mark.sqlite, pytest.mark.parametrize("prefix", ["", "/curator"], ids=["root", "prefix"])]
NEW = {"password": PASSWORD, "repeat": PASSWORD}
LIMIT = 50_000_000


def case_file(size):
    rows = table([HEADER, *([f"L{n}", f"Letter {n}. " + "word " * 9950, "X", "P", ""] for n in range(1000))]).encode()
    return rows + b"last," + b"a" * (size - len(rows) - 11) + b",X,P,\n"


def test_login_returns_to_the_page_asked_for_with_a_cookie_for_this_site_alone(site, account, prefix):
    client = site.client()
    reply = client.log_in("settings/users?page=1")
    assert (reply.url, heading(reply)) == (f"{site.url}settings/users?page=1", "Settings")
    assert [(each.path, each.secure) for each in client.cookies] == [(f"{prefix}/", True)]
    assert "max-age" in reply.headers["Strict-Transport-Security"]
    assert client.get(site.url.removesuffix("/")).url == site.url

    styles = client.get(reply.page.select_one("link[rel=stylesheet]")["href"])
    assert [each.headers.get("Content-Encoding") for each in (reply, styles)] == [None, "gzip"]
    plain = Client(f"http://127.0.0.1:{site.plain_port}").get(f"{prefix}/login", allow_redirects=False)
    assert plain.headers["Location"] == f"https://127.0.0.1{prefix}/login"


def test_browser_watches_a_job_and_downloads_its_report(site, services, account, bench, browser, tmp_path):
    bench.provider.hold((2, 1))
    job = bench.queue()
    services.start_supervisor()
    page, problems, asked = browser.new_page(ignore_https_errors=True), [], []
    page.set_default_timeout(60_000)
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{site.url}jobs/{job}/live")
    page.get_by_label("Email").fill(ADMIN)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    expect(page.locator("#overall")).to_contain_text("2 of 6 steps")
    bench.provider.gate.set()
    page.get_by_role("link", name="See the result").click()  # Only a poll can bring this link.
    page.wait_for_load_state()
    assert page.evaluate("Object.keys(Chart.instances).length") >= 1
    with page.expect_download() as download:
        page.get_by_role("link", name="Excel report").click()
    download.value.save_as(tmp_path / "report.xlsx")
    assert openpyxl.load_workbook(tmp_path / "report.xlsx")["Details"].max_row == 7
    assert any("partial" in url for url in asked)
    assert ([url for url in asked if not url.startswith(site.url)], problems) == ([], [])


def test_no_page_points_outside_the_site(admin, bench, prefix):
    bench.run()
    waiting, kinds, outside = [f"{prefix}/"], set(), set()
    while waiting:
        path = waiting.pop()
        if (kind := re.sub(r"\d+", "", urlsplit(path).path)) in kinds:
            continue
        kinds.add(kind)
        reply = admin.get(path)
        assert (reply.status_code, reply.url.startswith(admin.url)) == (200, True), path
        values = [str(value) for element in reply.page.select("*") for value in element.attrs.values()]
        outside |= {value for value in values if value.startswith("/") and not value.startswith(f"{prefix}/")}
        waiting += [link["href"] for link in reply.page.select(f"a[href^='{prefix}/']")]
    assert (outside, len(kinds) > 30) == (set(), True)


def test_file_at_the_limit_is_imported_and_a_larger_one_gets_the_apps_own_refusal(admin, engine, bench):
    empty_batch(engine)
    content = case_file(LIMIT)
    assert len(content) == LIMIT
    assert admin.press(admin.upload(content), "Import 1,001 cases").url.endswith("/report")
    assert bench.sql("SELECT count(*) FROM cases") == [(1001,)]
    assert len(admin.get("batches/1/export.jsonl").content.splitlines()) == 1001

    assert "limit of 50 MB" in errors(admin.upload(content + b"\n").page)["file"]
    # Only the pages that take documents let more through.
    assert "limit of 50 MB" in errors(admin.upload(content.ljust(60_000_000)).page)["file"]
    # The first passes nginx and is refused by the app, and the second is stopped by nginx.
    for size in (52_000_000, 60_000_000):
        refusal = admin.post("batches/1/settings", data={"name": "x" * size})
        assert (refusal.status_code, heading(refusal)) == (413, "That is too large")
        assert "50 MB" in refusal.text
        assert admin.get(refusal.page.select_one("link[rel=stylesheet]")["href"]).ok

    left_open = admin.get("batches/1/import")
    admin.cookies.clear()
    assert heading(admin.press(left_open, "Upload", {"file": ("cases.csv", content)})) == "Log in"


def test_one_time_links_work_and_stay_out_of_nginxs_logs_even_when_the_app_is_away(site, bench):
    first, invited = site.client(), site.client()
    first.get("login")
    welcome = re.search(r"welcome/\S+", bench.log.read_text())[0]
    first.press(welcome, "Create the account", email=ADMIN, **NEW)
    made = first.press("settings/users/new", "Make the invitation link", email="new@example.org")
    link = words(made.page.select_one(".to-copy"))
    assert link.startswith(f"{site.url}password/")
    assert invited.get(link).headers["Referrer-Policy"] == "strict-origin"
    assert invited.press(link, "Set the password", **NEW).url == site.url
    plain = Client(f"http://127.0.0.1:{site.plain_port}").get(urlsplit(link).path, allow_redirects=False)
    assert plain.status_code == 301
    assert invited.post(link, data="a" * 2_000_000).status_code == 413

    site.web.terminate()
    site.web.wait(60)
    for away in (invited.get(link), invited.get("")):
        assert (away.status_code, "Reload in a moment" in away.text) == (503, True)
    wait_until(lambda: site.logs().count('" 503 ') == 2)
    assert f'"POST {site.prefix}/password/-" 302' in site.logs()
    assert "connect() to unix:" in site.logs()
    assert welcome.rpartition("/")[2] not in site.logs()
    assert link.rpartition("/")[2] not in site.logs() + bench.log.read_text()


def test_shared_link_works_and_stays_out_of_nginxs_logs_even_when_the_app_is_away(site, admin, bench, engine):
    job = played(bench, engine, {"one": [True]})
    link = words(admin.press(f"jobs/{job}/share", "Make the link").page.select_one(".to-copy"))
    assert link.startswith(f"{site.url}summary/")
    director = site.client()
    summary = director.get(link)
    assert heading(summary) == "Letters"
    assert director.get(summary.page.select_one("link[rel=stylesheet]")["href"]).status_code == 200

    site.web.terminate()
    site.web.wait(60)
    assert director.get(link).status_code == 503
    wait_until(lambda: '" 503 ' in site.logs())
    assert f'"GET {site.prefix}/summary/-" 200' in site.logs()
    assert link.rpartition("/")[2] not in site.logs() + bench.log.read_text()


def test_wrong_passwords_count_against_the_visitors_own_address_whatever_it_claims(site, account, bench):
    guesser, owner = site.client("127.0.0.2"), site.client("127.0.0.3")
    statuses = []
    for number in range(6):
        guesser.headers["X-Forwarded-For"] = f"127.0.1.{number}"
        statuses.append(guesser.log_in(password="a wrong guess").status_code)
    assert statuses == [200] * 5 + [429]
    assert heading(owner.log_in()) == "Jobs"
    assert "Refused POST '/login' from 127.0.0.2 with status 429" in bench.log.read_text()
