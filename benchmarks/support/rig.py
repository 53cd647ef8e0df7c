"""What the benchmarks of whole commands share: a fresh data folder, the usual suite, and the processes started."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import psutil
import tomli_w
from sqlalchemy import Executable, make_url

from curator_flask.db import database
from runner import titles

CURATOR = str(Path(sys.executable).with_name("curator"))
MODELS = 4
STEPS = 3
LATENCY_S = 0.1
DOCUMENT = "Encaminho a Vossa Senhoria cópia da decisão, para ciência e cumprimento no prazo legal. " * 23
RIGHT = "OFICIO"
# The keys of a model that has no price of its own, so that the price list is loaded.
LIST_PRICED: dict[str, Any] = {"provider": "mistral", "model": "mistral-small-latest", "price": None}
Result = TypeVar("Result")


def always_right(_body: dict[str, Any]) -> dict[str, Any]:
    return {"content": RIGHT}


def report(what: str, figure: str, target: str, is_met: bool) -> None:
    """Print a figure beside its target. `python -m benchmarks` looks for lines that start with MISSED."""
    print(f"{'met   ' if is_met else 'MISSED'} {what}: {figure}; target {target}", flush=True)


def until(condition: Callable[[], Result | None], seconds: float = 120) -> Result:
    """Poll until the condition returns something true, and return that. Raise TimeoutError after `seconds`."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s in vain.")
        time.sleep(0.02)
    return result


def megabytes(process: psutil.Process) -> float:
    """Return a process's proportional set size, in which a shared page counts in part. It is zero once it has ended."""
    with suppress(psutil.Error):
        return process.memory_full_info().pss / 1e6
    return 0


def is_supervisor(process: psutil.Process) -> bool:
    return _read_title(process) == titles.SUPERVISOR


def is_lane(process: psutil.Process) -> bool:
    return _read_title(process) == titles.LANE


def _read_title(process: psutil.Process) -> str | None:
    with suppress(psutil.Error):
        return process.name()
    return None


class Rig:
    """A temporary installation to run `curator` in. Leaving its `with` block ends every process that it started."""

    def __init__(self, database_url: str = "") -> None:
        self._scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self._scratch.name)
        self.home = self.folder / "home"
        self.log = self.folder / "log.txt"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "LANG": "C.UTF-8", "KEY": "a-test-key"}
        self.env |= {"CURATOR_HOME": str(self.home), "CURATOR_DATABASE_URL": database_url}
        self.engine = database.connect(make_url(database_url or f"sqlite:///{self.home / database.FILE_NAME}"))

    def __enter__(self) -> Self:
        self.curator("job", "list")  # Makes the database.
        return self

    def __exit__(self, *_details: object) -> None:
        while processes := self.processes():
            for process in processes:
                with suppress(psutil.Error):
                    process.kill()
        self.engine.dispose()
        self._scratch.cleanup()

    def suite(
        self,
        url: str,
        cases: int,
        concurrency: int,
        models: int = MODELS,
        model_keys: dict[str, Any] | None = None,
        **keys: Any,
    ) -> Path:
        """Write the usual suite, and return its path. `model_keys` go in each model's entry, and `keys` at the top."""
        steps = [{"name": f"S{step}", "instruction": f"Step {step}: {{{{doc}}}}"} for step in range(STEPS)]
        expected = {step["name"]: RIGHT for step in steps}
        lines = [{"input": f"{case} {DOCUMENT}", "expected": expected} for case in range(cases)]
        entries = [
            model(url, f"model {number}", concurrency=concurrency, **(model_keys or {})) for number in range(models)
        ]
        return self.write_suite(lines, {"steps": steps, "models": entries, **keys})

    def write_suite(self, cases: list[dict[str, Any]], keys: dict[str, Any]) -> Path:
        (self.folder / "cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
        path = self.folder / "suite.toml"
        path.write_text(tomli_w.dumps({"name": "Letters", "cases": "cases.jsonl", "inputs": ["doc"], **keys}))
        return path

    def curator(self, *arguments: object, stdin: str = "") -> str:
        """Run a command to its end, and return its standard output. Raise if it fails."""
        command = [CURATOR, *map(str, arguments)]
        done = subprocess.run(command, env=self.env, cwd=self.folder, input=stdin, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"curator {arguments} ended with status {done.returncode}: {done.stderr}{done.stdout}")
        return done.stdout

    def rows(self, query: Executable) -> Sequence[Any]:
        with self.engine.connect() as connection:
            return connection.execute(query).all()

    def details(self, job: int) -> list[dict[str, Any]]:
        """Return the exported details of each of a job's steps."""
        self.curator("job", "export", job, "details.jsonl")
        return list(map(json.loads, (self.folder / "details.jsonl").read_bytes().splitlines()))

    def start(self, *arguments: object) -> psutil.Popen:
        """Start a command in the background, with its output in the log."""
        command = [CURATOR, *map(str, arguments)]
        with self.log.open("a") as log:
            return psutil.Popen(
                command, env=self.env, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def serve(self) -> tuple[psutil.Popen, str]:
        """Start `curator serve`. Return its process and its base URL."""
        self.log.touch()
        log_length = len(self.log.read_text())
        process = self.start("serve", "--port", 0)
        announcement = until(lambda: re.search(r"is at (http://\S+)/", self.log.read_text()[log_length:]))
        return process, announcement[1]

    def processes(self) -> list[psutil.Process]:
        """Return every process that this rig started, and all that those started, orphans included."""
        processes = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.pid != os.getpid() and process.environ().get("CURATOR_HOME") == str(self.home):
                    processes.append(process)
        return processes


def model(url: str, name: str, **keys: Any) -> dict[str, Any]:
    """Return a suite's entry for a model of which one call costs $0.001. A key set to None is left out."""
    entry: dict[str, Any] = {"name": name, "provider": "openai-compatible", "base_url": url, "api_key_env": "KEY"}
    entry |= {"price": {"input": 1, "output": 4}, **keys}
    return {key: value for key, value in entry.items() if value is not None}
