"""The job that is run again and again: a plain step, a tool loop and a judged step. Its provider can misbehave."""

import asyncio
import json
import re
import socket
import struct
import zlib
from collections import Counter, deque
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.support.provider import Mischief, Provider, response
from benchmarks.support.rig import Rig, model

CASES, CONCURRENCIES, TIMEOUT_S = 40, (1, 2, 4), 3
MAX_MISCHIEF_FOR_ONE_REQUEST = 2


class Asked(NamedTuple):
    """What tells one request from another. A judge's does not say whose answer it is."""

    model: str
    case: int
    step: int
    turn: int


async def reset(writer: asyncio.StreamWriter) -> None:
    writer.write(response(b" " * 200)[:-100])
    writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


async def drip(writer: asyncio.StreamWriter) -> None:
    writer.write(response(b" " * 999)[:-999])
    for _ in range(TIMEOUT_S * 10):
        await writer.drain()
        await asyncio.sleep(0.2)
        writer.write(b" ")


async def hang(_writer: asyncio.StreamWriter) -> None:
    await asyncio.sleep(TIMEOUT_S * 2)


async def garbage(writer: asyncio.StreamWriter) -> None:
    writer.write(response(b'{"choices": [\x00\xff<html>'))


async def no_http(writer: asyncio.StreamWriter) -> None:
    writer.write(bytes(range(256)))


async def overloaded(writer: asyncio.StreamWriter) -> None:
    writer.write(response(b'{"error": {"message": "Overloaded"}}', 503))


MISCHIEF: list[Mischief] = [reset, drip, hang, garbage, no_http, overloaded]


class Scripted:
    """An answer depends only on the request, but its reasoning is never the same twice, so a replacement shows."""

    def __init__(self) -> None:
        self.received: Counter[Asked] = Counter()
        self.planned: deque[Mischief] = deque()
        self._spoiled: Counter[Asked] = Counter()
        self.provider = Provider(0.1, self._reply)

    def suite(self, rig: Rig, number: int) -> Path:
        def entry(name: str, concurrency: int) -> dict[str, Any]:
            keys = {"concurrency": concurrency, "timeout_s": TIMEOUT_S, "max_attempts": 10}
            return model(self.provider.url, name, model=f"{name}/{number}", **keys)

        steps: list[dict[str, Any]] = [{"name": f"S{n}", "instruction": f"Step {n}: {{{{doc}}}}"} for n in (1, 2, 3)]
        steps[1] |= {"tools": [{"name": "look", "result": "Found."}]}
        steps[2] |= {"grader": "judge", "options": {"model": "judge", "rubric": "It says yes."}}
        cases = [{"input": f"Case {n}.", "expected": {"S1": "yes", "S2": "yes"}} for n in range(1, CASES + 1)]
        models = [entry(f"m{each}", each) for each in CONCURRENCIES]
        return rig.write_suite(cases, {"steps": steps, "models": models, "judges": [entry("judge", 2)]})

    def _reply(self, body: dict[str, Any]) -> dict[str, Any] | Mischief:
        name, sent = body["model"].partition("/")[0], json.dumps(body["messages"])
        case, step = (max(map(int, re.findall(rf"{word} (\d+)", sent))) for word in ("Case", "Step"))
        turn = 1 + sum(message["role"] == "assistant" for message in body["messages"])
        self.received[asked := Asked(body["model"], case, step, turn)] += 1
        if self.planned and self._spoiled[asked] < MAX_MISCHIEF_FOR_ONE_REQUEST:
            self._spoiled[asked] += 1
            return self.planned.popleft()
        is_right = zlib.crc32(f"{name} {sent}".encode()) % 4 > 0
        if name == "judge":
            is_right = zlib.crc32(re.sub(r"[0-9a-f]{8,}", "", sent).encode()) % 4 > 0
            return {"content": json.dumps({"reason": "Because.", "verdict": "correct" if is_right else "incorrect"})}
        if "tools" in body and turn == 1:
            return {"tool_calls": [{"id": "1", "type": "function", "function": {"name": "look", "arguments": "{}"}}]}
        return {"content": f"<think>Call {len(self.provider.calls)}.</think>{'yes' if is_right else 'no'}"}
