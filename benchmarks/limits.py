"""Each stated limit at its real size, just past its edge, under a cap on memory and time."""

import asyncio
import os
import resource
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
from sqlalchemy import select

from benchmarks.support.provider import Provider, response
from benchmarks.support.rig import CURATOR, Rig, model, report
from curator_flask.db.tables import Batch

MEMORY_MB, SECONDS, CALL_S = 500, 10, 300
STEP = {"name": "S0", "instruction": "{{doc}}"}


def workbook(path: Path, rows: int, padding_mb: int = 0) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in ["doc", *map(str, range(rows))]:
        sheet.append([row])
    book.save(path)
    with ZipFile(path, "a", ZIP_DEFLATED) as archive, archive.open("xl/media/padding", "w") as padding:
        for _ in range(padding_mb):
            padding.write(bytes(1_000_000))


def nested(depth: int) -> str:
    return '{"input": "x", "expected": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}\n"


def files(folder: Path) -> Iterator[tuple[str, str, str]]:
    """Each is named, written, and has the words that its refusal must hold."""
    texts: list[tuple[str, str, str, Callable[[], str]]] = [
        ("50 MB file", "big.csv", "50 MB", lambda: "doc\n" + ("x" * 9_999 + "\n") * 5000),
        ("20,000 cases in CSV", "cases.csv", "20,000", lambda: "doc\n" + ("x" * 2400 + "\n") * 20_001),
        ("20,000 cases in JSON Lines", "many.jsonl", "20,000", lambda: f'{{"input": "{"x" * 2400}"}}\n' * 20_001),
        ("200 columns", "wide.csv", "200", lambda: "doc" + "".join(f",c{n}" for n in range(200)) + "\nx" + ",y" * 200),
        ("1,000,000 characters", "cell.csv", "1,000,000", lambda: "doc\n" + "é" * 1_000_001),
        ("JSON 100 deep", "deep.jsonl", "100", lambda: nested(101)),
    ]
    for name, file, words, text in texts:
        (folder / file).write_text(text())
        yield name, file, words
    workbook(folder / "padded.xlsx", 1, padding_mb=500)
    yield "500 MB unpacked", "padded.xlsx", "500 MB"
    workbook(folder / "cases.xlsx", 20_001)
    yield "20,000 cases in Excel", "cases.xlsx", "20,000"


def suites(url: str) -> Iterator[tuple[str, int, dict[str, Any], str]]:
    yield "20 steps", 1, {"steps": [STEP | {"name": f"S{n}"} for n in range(21)]}, "20"
    yield "30 models", 1, {"models": [model(url, f"m{n}") for n in range(31)]}, "30"
    yield "20 repeats", 1, {"repeats": 21}, "20"
    yield "Concurrency 64", 1, {"models": [model(url, "m", concurrency=65)]}, "64"
    yield "A time-out of 300 s", 1, {"models": [model(url, "m", timeout_s=CALL_S + 1)]}, "300"
    three = [model(url, f"m{n}") for n in range(3)]
    yield "1,000,000 planned steps", 16_667, {"models": three, "repeats": 20}, "1,000,000"


async def too_large(writer: asyncio.StreamWriter) -> None:
    start, end = b'{"choices": [{"finish_reason": "stop", "message": {"content": "', b'"}}]}'
    writer.write(response(start + b"x" * (10_000_001 - len(start) - len(end)) + end))
    await writer.drain()


async def endless(writer: asyncio.StreamWriter) -> None:
    writer.write(response(b" " * 9999)[:-9999])
    for _ in range(2 * CALL_S):
        await writer.drain()
        await asyncio.sleep(1)
        writer.write(b" ")


def attempt(rig: Rig, name: str, cases: int, keys: dict[str, Any], status: int, words: str, seconds: int) -> None:
    """The cap is on each process's data. The figure is the largest resident size among them."""

    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_MB * 1_000_000,) * 2)

    suite = rig.write_suite([{"input": f"{n}"} for n in range(cases)], {"steps": [STEP], **keys})
    command, start = ["timeout", "-sKILL", str(seconds), CURATOR, "run", str(suite)], time.monotonic()
    with rig.log.open("w") as log:
        process = subprocess.Popen(command, env=rig.env, stdout=log, stderr=log, preexec_fn=cap)
    _, ending, usage = os.wait4(process.pid, 0)
    said = " ".join(rig.log.read_text().split())
    is_met = (
        os.waitstatus_to_exitcode(ending) == status
        and words.replace(",", "") in said.replace(",", "")
        and "Traceback" not in said
    )
    figure = f"{time.monotonic() - start:.1f} s, {usage.ru_maxrss / 1000:.0f} MB" + ("" if is_met else f", {said}")
    report(f"Past the limit of {name}", figure, f"refused in {seconds} s and {MEMORY_MB} MB", is_met)


def main() -> None:
    provider = Provider(0, lambda body: too_large if body["model"] == "large" else endless)
    usual = {"models": [model(provider.url, "m")]}
    with Rig() as rig:
        for name, file, words in files(rig.folder):
            attempt(rig, name, 1, usual | {"cases": file}, 2, words, SECONDS)
        for name, cases, keys, words in suites(provider.url):
            attempt(rig, name, cases, usual | keys, 2, words, SECONDS)
        if provider.calls or rig.rows(select(Batch.id)):
            raise SystemExit("A refused suite made a call or stored a batch.")
        attempt(rig, "10 MB of reply", 1, {"models": [model(provider.url, "large")]}, 1, "10 MB", SECONDS)
        slow = {"models": [model(provider.url, "slow", max_attempts=1)]}
        attempt(rig, "300 s for a call", 1, slow, 1, "time", CALL_S + SECONDS)


if __name__ == "__main__":
    main()
