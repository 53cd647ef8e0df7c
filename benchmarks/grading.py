"""`tolerant` on answers of up to 10 MB, and a regrade of 24,000 answers against the run that bought them."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path

from benchmarks.pages import timed
from graders import Submission, registry

MODELS, STEPS, CASES = 4, 3, 2000
# A reference, and a wrong answer of about that many characters. A wrong one is compared the most times.
SHAPES: dict[str, tuple[str, Callable[[int], str]]] = {
    "prose": ("deferido", lambda size: "Ação, pedido e razão.\n" * (size // 22)),
    "one word": ("deferido", lambda size: "é" * size),
    "spaces and punctuation": ("deferido", lambda size: " .*" * (size // 3) + "x"),
    "a JSON list": ("deferido", lambda size: json.dumps([{"item": "razão"}] * (size // 24))),
    "JSON against JSON": ('{"a": ["b"]}', lambda size: json.dumps({"a": ["razão"] * (size // 14)})),
    "tags and fences": ("deferido", lambda size: "```<think>" * (size // 10) + "```"),
}
SUITE = 'name = "Regrade"\ncases = "cases.jsonl"\ninputs = ["text"]\n'
STEP = '[[steps]]\nname = "Q{}"\ninstruction = "{{{{text}}}}"\noptions = {{ ignore_accents = {} }}\n'
MODEL = (
    '[[models]]\nname = "m{}"\nprovider = "openai-compatible"\nbase_url = "http://127.0.0.1:{}/v1"\nconcurrency = 16\n'
)


class InstantProvider(BaseHTTPRequestHandler):
    """No two answers are the same, so that the regrade must grade each one."""

    protocol_version, numbers = "HTTP/1.1", count()

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        text = json.dumps({"kind": "Ofício", "number": next(self.numbers)})
        body = json.dumps({"choices": [{"finish_reason": "stop", "message": {"content": text}}]}).encode()
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))


def long_answers() -> None:
    grader = registry.create("tolerant", {})
    for name, (reference, answer) in SHAPES.items():
        small, large = (timed(partial(grader.grade, Submission(reference, answer(size)))) for size in (10**6, 10**7))
        print(f"tolerant, {name}: 10 MB takes {large / small:.1f} times as long as 1 MB ({large:.2f} s)")


def regrade(folder: Path) -> None:
    ThreadingHTTPServer.request_queue_size = 256
    server = ThreadingHTTPServer(("127.0.0.1", 0), InstantProvider)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    case = {"input": "word " * 400, "expected": {f"Q{step}": "OFICIO" for step in range(STEPS)}}
    (folder / "cases.jsonl").write_text("".join(json.dumps(case | {"id": number}) + "\n" for number in range(CASES)))

    def curator(*arguments: str, ignore_accents: str = "false") -> None:
        tables = [STEP.format(n, ignore_accents) for n in range(STEPS)] + [
            MODEL.format(n, server.server_port) for n in range(MODELS)
        ]
        (folder / "suite.toml").write_text(SUITE + "".join(tables))
        env = os.environ | {"CURATOR_HOME": str(folder / "home"), "CURATOR_DATABASE_URL": ""}
        subprocess.run(
            [Path(sys.executable).with_name("curator"), *arguments],
            cwd=folder,
            env=env,
            check=True,
            capture_output=True,
        )

    running = timed(partial(curator, "run", "suite.toml"))
    curator("run", "suite.toml", "--detach", ignore_accents="true")  # Every verdict will change.
    regrading = timed(partial(curator, "job", "regrade", "1"))
    print(f"regrade ÷ run: {regrading / running:.2f} ({regrading:.1f} s, {running:.1f} s)")


if __name__ == "__main__":
    long_answers()
    with tempfile.TemporaryDirectory() as scratch:
        regrade(Path(scratch))
