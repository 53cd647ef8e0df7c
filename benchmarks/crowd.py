"""20 lanes at work, while 20 browsers poll the live page and 3 reviewers mark. `--postgresql` runs it on that."""

import re
import statistics
import sys
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any
from urllib.parse import urljoin

import requests

from benchmarks.support.postgres import Postgres
from benchmarks.support.provider import Provider
from benchmarks.support.rig import LATENCY_S, STEPS, Rig, report, until

LANES, BROWSERS, REVIEWERS, CASES, CONCURRENCY = 20, 20, 3, 400, 4
PASSWORD = "three words suffice"
TROUBLE = re.compile(r"locked|Traceback|waiting for the database|went silent")


class Browser:
    def __init__(self, address: str, email: str) -> None:
        self._session, self._address = requests.Session(), address
        self._session.trust_env = False
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.failures: list[str] = []
        self._send("login", self._send("login", "/login"), email=email, password=PASSWORD)

    def poll(self, done: threading.Event) -> None:
        while not done.wait(1):
            self._send("poll", "/jobs/1/live?partial=1")

    def review(self, done: threading.Event) -> None:
        """Each with no pause for thought."""
        while not done.is_set():
            page = self._send("page", self._send("page", "/jobs/1/review"), "/jobs/1/review/next")
            while 'name="seen"' in page.text and not done.is_set():
                page = self._send("mark", page, action="correct")

    def _send(self, kind: str, page: Any, action_at: str | None = None, **typed: str) -> Any:
        """Gets an address, or posts a page's hidden fields and those typed."""
        start = time.monotonic()
        if isinstance(page, str):
            reply = self._session.get(self._address + page, timeout=60)
        else:
            hidden = re.findall(r'name="(csrf_token|seen|token)" [^>]*?value="([^"]+)"', page.text)
            reply = self._session.post(urljoin(page.url, action_at or ""), dict(hidden) | typed, timeout=60)
        self.seconds[kind].append(time.monotonic() - start)
        if reply.status_code != 200:
            self.failures.append(f"{reply.status_code} at {reply.url}")
        return reply


def main(rig: Rig) -> None:
    provider = Provider(LATENCY_S, lambda _body: {"content": f"Answer {len(provider.calls)}"})
    for number in range(REVIEWERS):
        rig.curator("user", "add", f"user{number}@example.org", "--role=reviewer", "--password-stdin", stdin=PASSWORD)
    address, done = rig.serve()[1], threading.Event()
    browsers = [Browser(address, f"user{number % REVIEWERS}@example.org") for number in range(REVIEWERS + BROWSERS)]
    rig.curator("run", rig.suite(provider.url, CASES, CONCURRENCY, LANES, grading="manual"), "--detach")
    until(lambda: provider.calls)
    with ThreadPoolExecutor(len(browsers)) as threads:
        works = [threads.submit(each.review if at < REVIEWERS else each.poll, done) for at, each in enumerate(browsers)]
        try:
            rig.curator("job", "wait", 1)
        finally:
            done.set()
    for work in works:
        work.result()
    for kind in ("poll", "mark"):
        times = [seconds for browser in browsers for seconds in browser.seconds[kind]]
        print(f"       {len(times)} {kind}s: median {statistics.median(times):.2f} s, at worst {max(times):.1f} s")
    print(f"       {len(provider.calls):,} calls in {provider.calls[-1].arrived - provider.calls[0].arrived:.0f} s")
    problems = [failure for browser in browsers for failure in browser.failures] + TROUBLE.findall(rig.log.read_text())
    if len(provider.calls) != LANES * CASES * STEPS:
        problems.append("calls were repeated")
    report("Failed requests and locks in a crowd", f"{len(problems)} {problems[:3] or ''}".strip(), "0", not problems)


if __name__ == "__main__":
    with ExitStack() as stack:
        url = stack.enter_context(Postgres()).new_database() if "--postgresql" in sys.argv else ""
        main(stack.enter_context(Rig(url)))
