"""Runs a throwaway PostgreSQL server on loopback, for the tests and the chaos run."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import Self

import psycopg


def find_programs_folder() -> Path | None:
    """Return the folder of PostgreSQL's server programs, if they are installed. Debian keeps them off the PATH."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(initdb).resolve().parent if initdb else None


class Postgres:
    """A server that runs, in a temporary folder, for as long as its `with` block lasts."""

    def __enter__(self) -> Self:
        self._user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        self._folder = Path(tempfile.mkdtemp(prefix="curator-postgres-"))
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.password = secrets.token_hex(8)
        (self._folder / "password").write_text(self.password)
        if self._user:
            shutil.chown(self._folder, self._user)
        # A collation other than SQLite's, as most servers have.
        locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"]
        self._run("initdb", "--username=curator", "--pwfile=password", "--auth=md5", "--no-sync", *locale)
        self.start()
        return self

    def __exit__(self, *_details: object) -> None:
        self.stop("immediate")
        shutil.rmtree(self._folder)

    def start(self) -> None:
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._run("pg_ctl", "start", "--log=log", "--options", options)

    def stop(self, mode: str = "fast") -> None:
        """Stop the server. The mode "immediate" is a crash."""
        self._run("pg_ctl", "stop", f"--mode={mode}")

    def address(self, name: str) -> str:
        """Return the URL of the database that has this name."""
        return f"postgresql://curator:{self.password}@127.0.0.1:{self.port}/{name}"

    def new_database(self, options: str = "") -> str:
        """Create an empty database, and return its URL."""
        name = f"curator_{secrets.token_hex(6)}"
        self._execute(f"CREATE DATABASE {name} {options}")
        return self.address(name)

    def drop(self, url: str) -> None:
        self._execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def _execute(self, sql: str) -> None:
        with psycopg.connect(self.address("postgres"), autocommit=True) as connection:
            connection.execute(sql.encode())

    def _run(self, program: str, *arguments: str) -> None:
        folder = find_programs_folder()
        if not folder:
            raise SystemExit("PostgreSQL's server is not installed.")
        command = [str(folder / program), "--pgdata=data", *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, env={}, check=True, stdout=subprocess.DEVNULL)
