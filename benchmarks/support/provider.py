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

Mischief = Callable[[asyncio.StreamWriter], Awaitable[None]]


@dataclass
class Call:
    model: str
    arrived: float
    answered: float = 0


class Provider:
    """`script` takes a request's body, and gives the message to answer with, or something to do to the connection."""

    def __init__(self, latency_s: float, script: Callable[[dict[str, Any]], dict[str, Any] | Mischief]) -> None:
        self.latency_s, self.script = latency_s, script
        self.calls: list[Call] = []
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=1024))
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while length := re.search(rb"(?i)content-length: *(\d+)", await reader.readuntil(b"\r\n\r\n")):
                body = json.loads(await reader.readexactly(int(length[1])))
                self.calls.append(call := Call(body["model"], time.monotonic()))
                if callable(message := self.script(body)):
                    await message(writer)
                    break
                await asyncio.sleep(self.latency_s)
                choices = [{"finish_reason": "stop", "message": {"role": "assistant", **message}}]
                usage = {"prompt_tokens": 500, "completion_tokens": 125}
                call.answered = time.monotonic()
                writer.write(response(json.dumps({"choices": choices, "usage": usage}).encode()))
        writer.close()


def response(data: bytes, status: int = 200) -> bytes:
    return b"HTTP/1.1 %d X\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s" % (
        status,
        len(data),
        data,
    )
