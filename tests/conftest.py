import os
import re
import signal

import pytest
from hypothesis import settings as hypothesis_settings

pytest.register_assert_rewrite("tests.support")

from benchmarks.postgres import Postgres, programs  # noqa: E402
from curator_flask.core.migrating import open_database  # noqa: E402
from curator_flask.core.settings import settings  # noqa: E402
from tests.support.bench import KEY, Bench  # noqa: E402
from tests.support.programs import missing  # noqa: E402
from tests.support.provider import Provider  # noqa: E402

OUTSIDE_SETTINGS = re.compile(r"(?i)CURATOR_.*|.*_PROXY|.*_API_KEY|AZURE_.*|REQUESTS_CA_BUNDLE|SSL_CERT_FILE")

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
hypothesis_settings.load_profile("seeded")

# Under nohup, the processes that tests start would inherit a deaf ear to the SIGHUP that one test sends.
if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)


def pytest_addoption(parser):
    parser.addoption("--postgresql", action="store_true", help="run the tests that use a database, on PostgreSQL")


def pytest_collection_modifyitems(config, items):
    def applies(item):
        if config.getoption("postgresql"):
            return {"bench", "engine", "app"} & set(item.fixturenames) and not item.get_closest_marker("sqlite")
        return not item.get_closest_marker("postgresql")

    config.hook.pytest_deselected(items=[item for item in items if not applies(item)])
    items[:] = filter(applies, items)


@pytest.fixture(scope="session")
def postgres():
    if not programs():
        missing("These tests need PostgreSQL's server.")
    with Postgres() as server:
        yield server


@pytest.fixture(autouse=True)
def setting(request, tmp_path, monkeypatch):
    """Keeps every test away from the user's own data, keys and proxy. Call it to change a setting in this process."""
    for name in [name for name in os.environ if OUTSIDE_SETTINGS.fullmatch(name)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("TEST_KEY", KEY)

    def change(name, value):
        monkeypatch.setenv(f"CURATOR_{name.upper()}", str(value))
        settings.cache_clear()

    change("home", tmp_path / "home")
    if not request.config.getoption("postgresql"):
        yield change
        return
    server = request.getfixturevalue("postgres")
    change("database_url", address := server.new_database())
    yield change
    server.drop(address)


@pytest.fixture
def provider():
    server = Provider()
    yield server
    server.close()


@pytest.fixture
def bench(tmp_path, provider):
    bench = Bench(tmp_path, provider)
    yield bench
    bench.kill_everything()


@pytest.fixture
def engine():
    """The database that `bench` uses too."""
    engine = open_database()
    yield engine
    engine.dispose()
