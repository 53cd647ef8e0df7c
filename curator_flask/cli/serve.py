"""The commands that keep running: `curator serve` and `curator supervisor`."""

import ipaddress
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import click

from curator_flask.accounts import users
from curator_flask.cli import processes
from curator_flask.config import PACKAGE, settings
from curator_flask.db import database, migrate
from curator_flask.errors import InputError
from curator_flask.system import encryption

GUNICORN = [sys.executable, "-P", "-m", "gunicorn", "--no-control-socket", "--log-level", "warning"]
# Threads, because a browser's idle spare connection would hold a whole synchronous worker.
WORKERS = ["--workers", "2", "--threads", "8", "--preload", "--graceful-timeout", "5"]
# Well past the time between polls, or on a busy machine a connection is closed just as it is used again.
KEEP_ALIVE = ["--keep-alive", "30"]
CHECK_CHILDREN_EVERY_S = 1.0


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
def serve(host: str, port: int) -> None:
    """Start the web app, and run its jobs. Press Ctrl-C to stop."""
    first_admin_token = _prepare()
    with suppress(KeyboardInterrupt), processes.ended_afterwards() as children, _listen(host, port) as listener:
        starters: dict[str, Callable[[], processes.Process]] = {
            "web server": partial(_start_gunicorn, listener),
            "supervisor": processes.start_supervisor,
        }
        for start in starters.values():
            children.append(start())
        _announce(host, listener, first_admin_token)
        while True:
            time.sleep(CHECK_CHILDREN_EVERY_S)
            _restart_ended(children, starters)


@click.command()
def supervisor() -> None:
    """Run waiting jobs and monitors, without the web app. `curator serve` does this too."""
    os.execv(sys.executable, processes.SUPERVISOR_COMMAND)


def _restart_ended(children: list[processes.Process], starters: dict[str, Callable[[], processes.Process]]) -> None:
    """Replace each child that has ended. `starters` has the name and the starter of each, in the same order."""
    for index, (name, start) in enumerate(starters.items()):
        if children[index].poll() is not None:
            with suppress(OSError):  # Memory or the log's disk may be full, and that may pass.
                children[index] = start()
                click.echo(f"The {name} ended, so another was started.", err=True)


def _prepare() -> str | None:
    """Migrate the database and check the secret key. Return the first admin's token, if there is no account."""
    engine = migrate.open_database()
    encryption.check_secret()
    with database.reading(engine) as session:
        token = users.first_admin_token(session)
    engine.dispose()
    return token


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as problem:
        cause = str(getattr(problem, "strerror", problem)).partition(" (")[0]
        raise InputError(f"Cannot listen on {host}, port {port}: {cause}. Choose another --host or --port.") from None


def _start_gunicorn(listener: socket.socket) -> processes.Process:
    bind = ["--bind", f"fd://{listener.fileno()}"]
    # gunicorn imports from, and reads its settings in, its working folder: so that must not be the user's.
    folder = ["--chdir", str(PACKAGE.parent), "--config", "python:curator_flask"]
    return subprocess.Popen(
        [*GUNICORN, *WORKERS, *KEEP_ALIVE, *bind, *folder, "curator_flask.app:create_app()"],
        stdin=subprocess.DEVNULL,
        pass_fds=[listener.fileno()],
        env=os.environ | {"CURATOR_HOME": str(settings().home)},
        preexec_fn=processes.end_with_parent,
    )


def _announce(host: str, listener: socket.socket, first_admin_token: str | None) -> None:
    """Say where the app is, and how to create the first admin if there is none."""
    bound_host, port = listener.getsockname()[:2]
    ip_address = ipaddress.ip_address(bound_host)
    if ip_address.is_unspecified:
        url_host = "localhost"
    elif ":" in host:  # IPv6.
        url_host = f"[{host}]"
    else:
        url_host = host
    click.echo(f"Curator Benchmarks is at http://{url_host}:{port}/ (press Ctrl-C to stop it)", err=True)
    if first_admin_token:
        link = f"http://{url_host}:{port}/welcome/{first_admin_token}"
        click.echo(f"There is no account yet. Create the first admin at this link, which works once:\n{link}", err=True)
    if not ip_address.is_loopback:
        click.echo(
            "Warning: this is plain HTTP, so passwords are not encrypted. On a network, use an HTTPS proxy.", err=True
        )
