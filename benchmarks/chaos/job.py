"""The job that the chaos run repeats, and its provider, which can misbehave.

The job has a plain step, a tool loop and a judged step. One model has a variant, which shares the first two steps with
it. One is hopeless, and is dropped by screening. One takes all its answers from the first, undisturbed job.
"""

import asyncio
import json
import re
import socket
import struct
import zlib
from collections import Counter, deque
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.support.provider import Misbehaviour, Provider, response
from benchmarks.support.rig import Rig, model

CASES = 40
CONCURRENCIES = (1, 2, 4)  # A model for each.
HOPELESS = "hopeless"
REUSED = "reused"
TIMEOUT_S = 3
MAX_SPOILED_REPLIES_PER_REQUEST = 2


class RequestKey(NamedTuple):
    """What tells one request from another. A judge's does not say whose answer it is."""

    model: str
    case: int
    step: int
    turn: int


async def reset(writer: asyncio.StreamWriter) -> None:
    """Send part of a reply, and then reset the connection."""
    writer.write(response(b" " * 200)[:-100])
    writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


async def drip(writer: asyncio.StreamWriter) -> None:
    """Send a reply a byte at a time, for longer than the timeout."""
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


MISBEHAVIOURS: list[Misbehaviour] = [reset, drip, hang, garbage, no_http, overloaded]


class ScriptedProvider:
    """The job's provider. It counts the requests `received`, and spoils a reply for each item in `planned`.

    An answer depends only on the request, but its reasoning is never the same twice, so a replacement shows.
    """

    def __init__(self) -> None:
        self.received: Counter[RequestKey] = Counter()
        self.planned: deque[Misbehaviour] = deque()
        self._spoiled: Counter[RequestKey] = Counter()
        self.provider = Provider(0.1, self._reply)

    def write_suite(self, rig: Rig, number: int) -> Path:
        """Write the job's suite. Its model ids end in `number`, which tells its requests from other jobs'."""

        def build_entry(name: str, concurrency: int) -> dict[str, Any]:
            return model(
                self.provider.url,
                name,
                model=f"{name}/{number}",
                concurrency=concurrency,
                timeout_s=TIMEOUT_S,
                max_attempts=10,
            )

        steps: list[dict[str, Any]] = [{"name": f"S{n}", "instruction": f"Step {n}: {{{{doc}}}}"} for n in (1, 2, 3)]
        steps[1] |= {"tools": [{"name": "look", "result": "Found."}]}
        steps[2] |= {"grader": "judge", "options": {"model": "judge", "rubric": "It says yes."}}
        cases = [{"input": f"Case {n}.", "expected": {"S1": "yes", "S2": "yes"}} for n in range(1, CASES + 1)]
        models = [build_entry(f"m{concurrency}", concurrency) for concurrency in CONCURRENCIES]
        models += [build_entry(HOPELESS, 4), build_entry(REUSED, 2) | {"model": REUSED}]
        variant = {"name": "brief", "steps": {"S3": {"instruction": "Step 3, briefly: {{doc}}"}}, "models": ["m2"]}
        keys = {"steps": steps, "variants": [variant], "models": models, "judges": [build_entry("judge", 2)]}
        return rig.write_suite(cases, keys | {"screen": True, "reuse": True})

    def _reply(self, body: dict[str, Any]) -> dict[str, Any] | Misbehaviour:
        name = body["model"].partition("/")[0]
        conversation = json.dumps(body["messages"])
        turn = 1 + sum(message["role"] == "assistant" for message in body["messages"])
        request = RequestKey(
            body["model"], _find_highest_number("Case", conversation), _find_highest_number("Step", conversation), turn
        )
        self.received[request] += 1
        if self.planned and self._spoiled[request] < MAX_SPOILED_REPLIES_PER_REQUEST:
            self._spoiled[request] += 1
            return self.planned.popleft()
        if name == "judge":
            # Long hexadecimal tokens are left out, so that they cannot change the verdict.
            is_right = _is_right(re.sub(r"[0-9a-f]{8,}", "", conversation))
            return {"content": json.dumps({"reason": "Because.", "verdict": "correct" if is_right else "incorrect"})}
        if "tools" in body and turn == 1:
            return {"tool_calls": [{"id": "1", "type": "function", "function": {"name": "look", "arguments": "{}"}}]}
        answer = "yes" if name != HOPELESS and _is_right(f"{name} {conversation}") else "no"
        return {"content": f"<think>Call {len(self.provider.calls)}.</think>{answer}"}


def _find_highest_number(word: str, text: str) -> int:
    """Return the highest number that follows the word, such as 2 for "Step" in "Step 1 … Step 2"."""
    return max(int(number) for number in re.findall(rf"{word} (\d+)", text))


def _is_right(text: str) -> bool:
    """Return True for three texts in four, and always the same for the same text."""
    return zlib.crc32(text.encode()) % 4 > 0
