import re

import pytest
from jinja2 import FileSystemBytecodeCache
from playwright.sync_api import expect, sync_playwright
from werkzeug.security import generate_password_hash

from curator_flask.accounts import users
from curator_flask.app import create_app
from curator_flask.db import database
from tests.support.bench import wait_until
from tests.support.programs import program
from tests.support.web.api import Program, make_token
from tests.support.web.visitor import PASSWORD, Visitor

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def password_hash():
    """A hash that is quick to check. A real one takes a fifth of a second at each login, on purpose."""
    return generate_password_hash(PASSWORD, method="pbkdf2:sha256:1")


@pytest.fixture(scope="session")
def compiled_templates(tmp_path_factory):
    return FileSystemBytecodeCache(str(tmp_path_factory.mktemp("templates")))


@pytest.fixture
def app(compiled_templates):
    app = create_app()
    app.jinja_env.bytecode_cache = compiled_templates
    return app


@pytest.fixture
def visit(app, engine, password_hash):
    """Makes an account with this role, and gives a visitor who is logged in to it."""

    def visit(role, email=None):
        email, visitor = email or f"{role}@example.org", Visitor(app)
        with database.writing(engine) as session:
            users.add(session, email, role, password_hash)
        visitor.log_in(email)
        return visitor

    return visit


@pytest.fixture
def admin(visit):
    return visit("admin")


@pytest.fixture
def api(app, engine):
    """A program with a member's token."""
    return Program(app, make_token(engine))


@pytest.fixture
def server(bench):
    for name in ("wsgi.py", "gunicorn.conf.py"):
        (bench.folder / name).write_text("raise SystemExit('a file of the working folder was run')")
    process = bench.start("serve", "--port", 0)
    process.url = wait_until(lambda: re.search(r"http://\S+", bench.log.read_text()))[0]
    return process


@pytest.fixture
def browser():
    chromium = program("Browser tests", "chromium", "chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def browse(server, browser, engine, password_hash):
    """Gives a page that is logged in with this role. The test fails on anything in its console."""
    problems = []

    def browse(role, **options):
        with database.writing(engine) as session:
            users.add(session, f"{role}@example.org", role, password_hash)
        page = browser.new_page(base_url=server.url, **options)
        page.set_default_timeout(60_000)
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.goto("/")
        page.get_by_label("Email").fill(f"{role}@example.org")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Log in").click()
        expect(page.get_by_role("heading", name="Jobs", exact=True)).to_be_visible()
        return page

    yield browse
    assert problems == []
