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
MODELS, STEPS, LATENCY_S = 4, 3, 0.1
DOCUMENT = "Encaminho a Vossa Senhoria cópia da decisão, para ciência e cumprimento no prazo legal. " * 23
RIGHT = "OFICIO"
Found = TypeVar("Found")


def always_right(_body: dict[str, Any]) -> dict[str, Any]:
    return {"content": RIGHT}


def report(what: str, figure: str, target: str, is_met: bool) -> None:
    print(f"{'met   ' if is_met else 'MISSED'} {what}: {figure}; target {target}", flush=True)


def until(condition: Callable[[], Found | None], seconds: float = 120) -> Found:
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s in vain.")
        time.sleep(0.02)
    return found


def megabytes(process: psutil.Process) -> float:
    """Its proportional set size, in which a shared page counts in part. Zero once it has ended."""
    with suppress(psutil.Error):
        return process.memory_full_info().pss / 1e6
    return 0


def is_supervisor(process: psutil.Process) -> bool:
    return _title(process) == titles.SUPERVISOR


def is_lane(process: psutil.Process) -> bool:
    return _title(process) == titles.LANE


def _title(process: psutil.Process) -> str | None:
    with suppress(psutil.Error):
        return process.name()
    return None


class Rig:
    """Leaving it ends every process that it started."""

    def __init__(self, database_url: str = "") -> None:
        self._scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self._scratch.name)
        self.home, self.log = self.folder / "home", self.folder / "log.txt"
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
        steps = [{"name": f"S{step}", "instruction": f"Step {step}: {{{{doc}}}}"} for step in range(STEPS)]
        expected = {step["name"]: RIGHT for step in steps}
        lines = [{"input": f"{case} {DOCUMENT}", "expected": expected} for case in range(cases)]
        entries = [
            model(url, f"model {number}", concurrency=concurrency, **model_keys or {}) for number in range(models)
        ]
        return self.write_suite(lines, {"steps": steps, "models": entries, **keys})

    def write_suite(self, cases: list[dict[str, Any]], keys: dict[str, Any]) -> Path:
        (self.folder / "cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
        path = self.folder / "suite.toml"
        path.write_text(tomli_w.dumps({"name": "Letters", "cases": "cases.jsonl", "inputs": ["doc"], **keys}))
        return path

    def curator(self, *arguments: object, stdin: str = "") -> str:
        command = [CURATOR, *map(str, arguments)]
        done = subprocess.run(command, env=self.env, cwd=self.folder, input=stdin, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"curator {arguments} ended with status {done.returncode}: {done.stderr}{done.stdout}")
        return done.stdout

    def rows(self, query: Executable) -> Sequence[Any]:
        with self.engine.connect() as connection:
            return connection.execute(query).all()

    def details(self, job: int) -> list[dict[str, Any]]:
        self.curator("job", "export", job, "details.jsonl")
        return list(map(json.loads, (self.folder / "details.jsonl").read_bytes().splitlines()))

    def start(self, *arguments: object) -> psutil.Popen:
        with self.log.open("a") as log:
            options: dict[str, Any] = {"env": self.env, "cwd": self.folder, "stdout": log, "stderr": log}
            return psutil.Popen([CURATOR, *map(str, arguments)], stdin=subprocess.DEVNULL, **options)

    def serve(self) -> tuple[psutil.Popen, str]:
        """The process, and its address."""
        self.log.touch()
        before, process = len(self.log.read_text()), self.start("serve", "--port", 0)
        return process, until(lambda: re.search(r"is at (http://\S+)/", self.log.read_text()[before:]))[1]

    def processes(self) -> list[psutil.Process]:
        """All that it started and all that those started, orphans included."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.pid != os.getpid() and process.environ().get("CURATOR_HOME") == str(self.home):
                    found.append(process)
        return found


def model(url: str, name: str, **keys: Any) -> dict[str, Any]:
    """One call costs $0.001. A key set to None is left out."""
    entry: dict[str, Any] = {"name": name, "provider": "openai-compatible", "base_url": url, "api_key_env": "KEY"}
    entry |= {"price": {"input": 1, "output": 4}, **keys}
    return {key: value for key, value in entry.items() if value is not None}
