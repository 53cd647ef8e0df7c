"""Drives the real `curator` command, in a data folder of its own."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil
import psycopg
import tomli_w
from psycopg.types.string import TextLoader

from tests.support.forks import run_curator

CURATOR = str(Path(sys.executable).with_name("curator"))
KEY = "sk-test-0123456789abcdefghij"
TIMEOUT_S = 90


def wait_until(condition):
    """Poll until the condition returns something true, and return that."""
    deadline = time.monotonic() + TIMEOUT_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.03)
    return result


def ago(**span):
    """Return the time that long ago, as the database holds a time."""
    return str((datetime.now(UTC) - timedelta(**span)).replace(tzinfo=None))


def by_name(result):
    """Return the models of a job's JSON result, by name."""
    return {model["name"]: model for model in result["models"]}


def pick(mapping, *keys):
    return tuple(mapping[key] for key in keys)


def letters(count, steps):
    """Return the usual cases, which the provider's `right_answer` gets right."""
    return [
        {
            "id": f"L{case}",
            "input": {"text": f"This is letter {case}."},
            "expected": {f"Q{step}": f"answer {step} to letter {case}" for step in range(1, steps + 1)},
        }
        for case in range(1, count + 1)
    ]


class Bench:
    """One test's installation: a working folder, a data folder, an environment and a provider to call."""

    def __init__(self, folder, provider):
        self.folder = folder
        self.provider = provider
        self.home = folder / "home"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("CURATOR_")}
        self.env |= {"CURATOR_HOME": str(self.home), "TEST_KEY": KEY}
        self.database_url = os.environ.get("CURATOR_DATABASE_URL", "")
        self.env["CURATOR_DATABASE_URL"] = self.database_url
        self.log = folder / "log.txt"

    def model(self, name, **keys):
        """Return a suite's entry for a model. A key set to None is left out.

        One call at the provider's usual usage costs $0.001.
        """
        entry = {"name": name, "provider": "openai-compatible", "base_url": self.provider.url}
        entry |= {"api_key_env": "TEST_KEY", "price": {"input": 2.5, "output": 10}, **keys}
        return {key: value for key, value in entry.items() if value is not None}

    def suite(self, cases=3, steps=2, models=("one",), **keys):
        """Write a suite and its cases, and return its path. Counts and names stand for the usual contents."""
        if isinstance(steps, int):
            steps = [{"name": f"Q{n}", "instruction": f"Question {n}: {{{{text}}}}"} for n in range(1, steps + 1)]
        lines = letters(cases, len(steps)) if isinstance(cases, int) else cases
        (self.folder / "cases.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
        entries = [self.model(model) if isinstance(model, str) else model for model in models]
        suite = {"name": "Letters", "cases": "cases.jsonl", "inputs": ["text"], "steps": steps, "models": entries}
        path = self.folder / "suite.toml"
        path.write_text(tomli_w.dumps(suite | keys), encoding="utf-8")
        return path

    def curator(self, *arguments, status=0, stdin=""):
        """Run a command to its end, check its exit status, and return the completed process."""
        words = [str(argument) for argument in arguments]
        done = run_curator(words, cwd=self.folder, env=self.env, stdin=stdin, timeout=TIMEOUT_S)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    def result(self, *arguments, status=0):
        """Run a command with `--json`, and return what it printed, parsed."""
        return json.loads(self.curator(*arguments, "--json", status=status).stdout)

    def run(self, status=0, **suite):
        """Write a suite, run it, and return its JSON result."""
        return self.result("run", self.suite(**suite), status=status)

    def queue(self, **suite):
        """Write a suite, queue its job without running it, and return the job's id."""
        return int(self.curator("run", self.suite(**suite), "--detach").stdout)

    def details(self, job):
        """Return the exported details of each of a job's steps."""
        self.curator("job", "export", job, "details.jsonl")
        return [json.loads(line) for line in (self.folder / "details.jsonl").read_bytes().splitlines()]

    def start(self, *arguments):
        """Start a command in a process group of its own, as a shell would. Its output goes to the log."""
        with self.log.open("a") as log:
            return psutil.Popen(
                [CURATOR, *map(str, arguments)],
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                # Tests that were started in the background would hand on that they ignore Ctrl-C.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )

    def sql(self, query, *values):
        """Run and commit a statement on either database, and return its rows. `?` stands for each value."""
        if self.database_url:
            with psycopg.connect(self.database_url) as connection:
                connection.adapters.register_loader("json", TextLoader)
                cursor = connection.execute(query.replace("?", "%s"), values or None)
                return cursor.fetchall() if cursor.description else []
        with closing(sqlite3.connect(self.home / "curator.db", timeout=30)) as connection, connection:
            return connection.execute(query, values).fetchall()

    def wait_for_state(self, name, state):
        wait_until(lambda: self.sql("SELECT 1 FROM lanes WHERE name = ? AND state = ?", name, state))

    def wait_for_requests(self, count):
        wait_until(lambda: len(self.provider.requests) >= count)

    def processes(self):
        """Return every process that this bench started, and all that those started, orphans included."""
        processes = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                is_ours = process.pid != os.getpid() and process.environ().get("CURATOR_HOME") == str(self.home)
                if is_ours and process.status() != psutil.STATUS_ZOMBIE:
                    processes.append(process)
        return processes

    def lane_processes(self):
        """Return the processes that hold a connection to the provider."""
        lanes = []
        for process in self.processes():
            with suppress(psutil.Error):
                remote_ports = [link.raddr.port for link in process.net_connections() if link.raddr]
                if self.provider.server_port in remote_ports:
                    lanes.append(process)
        return lanes

    def kill_everything(self):
        while processes := self.processes():
            for process in processes:
                with suppress(psutil.Error):
                    process.kill()
