"""Times `curator run` beside a bare `requests` loop that makes the same calls and stores and grades nothing.

python benchmarks/overhead.py [--cases 50] [--concurrency 1]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import requests

MODELS, STEPS, LATENCY_S = "abcd", 3, 0.1
DOCUMENT = "Encaminho a Vossa Senhoria cópia da decisão, para ciência e cumprimento no prazo legal. " * 23
REPLY = json.dumps(
    {
        "choices": [{"finish_reason": "stop", "message": {"content": "OFICIO"}}],
        "usage": {"prompt_tokens": 500, "completion_tokens": 2},
    }
).encode()


class Provider(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(LATENCY_S)
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(REPLY), REPLY))


class Server(ThreadingHTTPServer):
    request_queue_size = 512


def bare_loop(url: str, cases: int, concurrency: int) -> None:
    def work(model: str, todo: Iterator[int]) -> None:
        session = requests.Session()
        session.trust_env = False
        for case in todo:
            for step in range(STEPS):
                messages = [{"role": "user", "content": f"Step {step}: {case} {DOCUMENT}"}]
                session.post(f"{url}/chat/completions", json={"model": model, "messages": messages}).json()

    for model in MODELS:
        todo = iter(range(cases))
        for _ in range(concurrency):
            threading.Thread(target=work, args=(model, todo)).start()


def write_suite(folder: Path, url: str, cases: int, concurrency: int) -> Path:
    expected = {f"S{step}": "OFICIO" for step in range(STEPS)}
    lines = (json.dumps({"input": f"{case} {DOCUMENT}", "expected": expected}) + "\n" for case in range(cases))
    (folder / "cases.jsonl").write_text("".join(lines))
    suite = 'name = "Overhead"\ncases = "cases.jsonl"\ninputs = ["doc"]\n'
    for step in range(STEPS):
        suite += f'[[steps]]\nname = "S{step}"\ninstruction = "Step {step}: {{{{doc}}}}"\n'
    for model in MODELS:
        suite += f'[[models]]\nname = "{model}"\nprovider = "openai-compatible"\nbase_url = "{url}"\n'
        suite += f"concurrency = {concurrency}\nprice = {{ input = 1, output = 4 }}\n"
    (folder / "suite.toml").write_text(suite)
    return folder / "suite.toml"


def compare(cases: int, concurrency: int) -> None:
    server = Server(("127.0.0.1", 0), Provider)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url, curator = f"http://127.0.0.1:{server.server_port}/v1", Path(sys.executable).with_name("curator")
    with tempfile.TemporaryDirectory() as folder:
        env = {**os.environ, "CURATOR_HOME": f"{folder}/home", "CURATOR_DATABASE_URL": ""}

        def timed(*command: str | Path) -> tuple[float, bytes]:
            start = time.monotonic()
            output = subprocess.run(command, env=env, check=True, capture_output=True).stdout
            return time.monotonic() - start, output

        timed(curator, "job", "list")  # Makes the database.
        ours, output = timed(curator, "run", write_suite(Path(folder), url, cases, concurrency), "--json")
        bare, _ = timed(sys.executable, __file__, f"--cases={cases}", f"--concurrency={concurrency}", f"--bare={url}")
    if any(model["correct"] != cases * STEPS for model in json.loads(output)["models"]):
        sys.exit("The job lost answers, so its time means nothing.")
    print(f"{ours / bare:.2f} × the bare loop ({ours:.1f} s against {bare:.1f} s)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=50)
    parser.add_argument("--concurrency", type=int, default=1)
    parser.add_argument("--bare", metavar="URL", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.bare:
        bare_loop(options.bare, options.cases, options.concurrency)
    else:
        compare(options.cases, options.concurrency)
