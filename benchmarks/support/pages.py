"""What the page benchmarks share: the app in this process, on a fresh data folder, with an admin logged in."""

import os
import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from flask.testing import FlaskClient
from sqlalchemy import Engine

from curator_flask.accounts import passwords, users
from curator_flask.app import create_app
from curator_flask.config import settings
from curator_flask.db import database
from curator_flask.db.migrate import open_database
from curator_flask.db.tables import Role

LOGIN = {"email": "admin@example.org", "password": "three words suffice"}


def start(home: Path) -> tuple[FlaskClient, Engine]:
    """Create the app on a new data folder. Return a client that is logged in as an admin, and the database."""
    os.environ.update(CURATOR_HOME=str(home), CURATOR_DATABASE_URL="")
    settings.cache_clear()
    engine = open_database()
    app = create_app()
    app.config["WTF_CSRF_ENABLED"] = False
    with database.writing(engine) as session:
        users.add(session, LOGIN["email"], Role.ADMIN, passwords.hash_new(LOGIN["password"]))
    client = app.test_client()
    client.post("/login", data=LOGIN)
    return client, engine


def fetch(client: FlaskClient, url: str) -> str:
    response = client.get(url)
    if response.status_code != 200:
        raise SystemExit(f"{url} gave {response.status}")
    return response.text


def timed(action: Callable[[], object]) -> float:
    """Call `action`, and return the seconds that it took."""
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def compare(name: str, actions: Sequence[Callable[[], object]], rounds: int = 25) -> None:
    """Time an action on a small job and one on a large job, alternately. Print their medians and the ratio."""
    times_by_round = [[timed(action) for action in actions] for _ in range(rounds)]
    small, large = map(statistics.median, zip(*times_by_round, strict=True))
    print(f"{name}: {large / small:.2f} ({small * 1000:.0f} ms, {large * 1000:.0f} ms)")
