"""A Chat Completions provider on loopback. It has one thread, so that it takes little from what is being timed."""

import asyncio
import json
import re
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

# Something done to a connection in place of a proper reply. The connection is closed afterwards.
Misbehaviour = Callable[[asyncio.StreamWriter], Awaitable[None]]


@dataclass
class Call:
    """One request that the provider received. Its times are by `time.monotonic`."""

    model: str
    arrived: float
    answered: float = 0


class Provider:
    """A server that answers each request after `latency_s`, and keeps a list of its `calls`.

    `script` takes a request's body, and returns the message to answer with or a `Misbehaviour`.
    """

    def __init__(self, latency_s: float, script: Callable[[dict[str, Any]], dict[str, Any] | Misbehaviour]) -> None:
        self.latency_s = latency_s
        self.script = script
        self.calls: list[Call] = []
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=1024))
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while length := re.search(rb"(?i)content-length: *(\d+)", await reader.readuntil(b"\r\n\r\n")):
                body = json.loads(await reader.readexactly(int(length[1])))
                call = Call(body["model"], time.monotonic())
                self.calls.append(call)
                message = self.script(body)
                if callable(message):
                    await message(writer)
                    break
                await asyncio.sleep(self.latency_s)
                choices = [{"finish_reason": "stop", "message": {"role": "assistant", **message}}]
                usage = {"prompt_tokens": 500, "completion_tokens": 125}
                call.answered = time.monotonic()
                writer.write(response(json.dumps({"choices": choices, "usage": usage}).encode()))
        writer.close()


def response(data: bytes, status: int = 200) -> bytes:
    """Return a whole HTTP response with this body."""
    head = b"HTTP/1.1 %d X\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n" % (status, len(data))
    return head + data
