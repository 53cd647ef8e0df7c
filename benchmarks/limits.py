"""Checks that each stated limit refuses input just past its edge, at real size, under a cap on memory and time."""

import asyncio
import os
import resource
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
from sqlalchemy import select

from benchmarks.support.provider import Provider, response
from benchmarks.support.rig import CURATOR, Rig, model, report
from curator_flask.db.tables import Batch

MEMORY_MB = 500
SECONDS = 10
CALL_S = 600
STEP = {"name": "S0", "instruction": "{{doc}}"}


class Limit(NamedTuple):
    """A limit, and a suite that goes past it."""

    name: str
    suite_keys: dict[str, Any]
    words: str  # What the refusal must say.
    cases: int = 1


def write_workbook(path: Path, rows: int, padding_mb: int = 0) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in ["doc", *map(str, range(rows))]:
        sheet.append([row])
    book.save(path)
    with ZipFile(path, "a", ZIP_DEFLATED) as archive, archive.open("xl/media/padding", "w") as padding:
        for _ in range(padding_mb):
            padding.write(bytes(1_000_000))


def build_nested_line(depth: int) -> str:
    return '{"input": "x", "expected": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}\n"


def iter_file_limits(folder: Path) -> Iterator[Limit]:
    """Yield the limits on a file of cases, writing each file just before."""
    texts: list[tuple[str, str, str, Callable[[], str]]] = [
        ("50 MB file", "big.csv", "50 MB", lambda: "doc\n" + ("x" * 9_999 + "\n") * 5000),
        ("20,000 cases in CSV", "cases.csv", "20,000", lambda: "doc\n" + ("x" * 2400 + "\n") * 20_001),
        ("20,000 cases in JSON Lines", "many.jsonl", "20,000", lambda: f'{{"input": "{"x" * 2400}"}}\n' * 20_001),
        ("200 columns", "wide.csv", "200", lambda: "doc" + "".join(f",c{n}" for n in range(200)) + "\nx" + ",y" * 200),
        ("1,000,000 characters", "cell.csv", "1,000,000", lambda: "doc\n" + "é" * 1_000_001),
        ("JSON 100 deep", "deep.jsonl", "100", lambda: build_nested_line(101)),
    ]
    for name, file, words, build_text in texts:
        (folder / file).write_text(build_text())
        yield Limit(name, {"cases": file}, words)
    write_workbook(folder / "padded.xlsx", 1, padding_mb=500)
    yield Limit("500 MB unpacked", {"cases": "padded.xlsx"}, "500 MB")
    write_workbook(folder / "cases.xlsx", 20_001)
    yield Limit("20,000 cases in Excel", {"cases": "cases.xlsx"}, "20,000")


def iter_suite_limits(url: str) -> Iterator[Limit]:
    yield Limit("20 steps", {"steps": [STEP | {"name": f"S{n}"} for n in range(21)]}, "20")
    yield Limit("30 models", {"models": [model(url, f"m{n}") for n in range(31)]}, "30")
    yield Limit("20 repeats", {"repeats": 21}, "20")
    yield Limit("Concurrency 64", {"models": [model(url, "m", concurrency=65)]}, "64")
    yield Limit("A time-out of 600 s", {"models": [model(url, "m", timeout_s=CALL_S + 1)]}, "600")
    three_models = [model(url, f"m{n}") for n in range(3)]
    yield Limit("1,000,000 planned steps", {"models": three_models, "repeats": 20}, "1,000,000", cases=16_667)


async def reply_too_large(writer: asyncio.StreamWriter) -> None:
    start = b'{"choices": [{"finish_reason": "stop", "message": {"content": "'
    end = b'"}}]}'
    writer.write(response(start + b"x" * (10_000_001 - len(start) - len(end)) + end))
    await writer.drain()


async def reply_endlessly(writer: asyncio.StreamWriter) -> None:
    writer.write(response(b" " * 9999)[:-9999])
    for _ in range(2 * CALL_S):
        await writer.drain()
        await asyncio.sleep(1)
        writer.write(b" ")


def check_limit(rig: Rig, url: str, limit: Limit, expected_status: int, seconds: int = SECONDS) -> None:
    """Run a suite that goes past the limit, and report whether it was refused in time.

    The cap is on each process's data. The figure is the largest resident size among them.
    """

    def cap_memory() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_MB * 1_000_000,) * 2)

    cases = [{"input": f"{n}"} for n in range(limit.cases)]
    suite = rig.write_suite(cases, {"steps": [STEP], "models": [model(url, "m")], **limit.suite_keys})
    command = ["timeout", "-sKILL", str(seconds), CURATOR, "run", str(suite)]
    start = time.monotonic()
    with rig.log.open("w") as log:
        process = subprocess.Popen(command, env=rig.env, stdout=log, stderr=log, preexec_fn=cap_memory)
    _pid, wait_status, usage = os.wait4(process.pid, 0)
    output = " ".join(rig.log.read_text().split())
    is_met = (
        os.waitstatus_to_exitcode(wait_status) == expected_status
        and limit.words.replace(",", "") in output.replace(",", "")
        and "Traceback" not in output
    )
    figure = f"{time.monotonic() - start:.1f} s, {usage.ru_maxrss / 1000:.0f} MB"
    if not is_met:
        figure += f", {output}"
    report(f"Past the limit of {limit.name}", figure, f"refused in {seconds} s and {MEMORY_MB} MB", is_met)


def main() -> None:
    provider = Provider(0, lambda body: reply_too_large if body["model"] == "large" else reply_endlessly)
    url = provider.url
    with Rig() as rig:
        for limit in iter_file_limits(rig.folder):
            check_limit(rig, url, limit, expected_status=2)
        for limit in iter_suite_limits(url):
            check_limit(rig, url, limit, expected_status=2)
        if provider.calls or rig.rows(select(Batch.id)):
            raise SystemExit("A refused suite made a call or stored a batch.")
        reply_size = Limit("10 MB of reply", {"models": [model(url, "large")]}, "10 MB")
        check_limit(rig, url, reply_size, expected_status=1)
        call_time = Limit("600 s for a call", {"models": [model(url, "slow", max_attempts=1)]}, "time")
        check_limit(rig, url, call_time, expected_status=1, seconds=CALL_S + SECONDS)


if __name__ == "__main__":
    main()
