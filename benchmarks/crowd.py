"""Looks for failed requests while 20 lanes work, 20 browsers poll the live page and 3 reviewers mark.

It runs on SQLite, or with `--postgresql` on PostgreSQL.
"""

import re
import statistics
import sys
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urljoin

import requests

from benchmarks.support.postgres import Postgres
from benchmarks.support.provider import Provider
from benchmarks.support.rig import LATENCY_S, STEPS, Rig, report, until

LANES = 20
BROWSERS = 20
REVIEWERS = 3
CASES = 400
CONCURRENCY = 4
PASSWORD = "three words suffice"
LOGGED_PROBLEM = re.compile(r"locked|Traceback|waiting for the database|went silent")
# The name and the value of a hidden field that a form must send back.
HIDDEN_FIELD = re.compile(r'name="(csrf_token|seen|token)" [^>]*?value="([^"]+)"')


class Browser:
    """A user who is logged in. It keeps the time that each kind of request took, and the requests that failed."""

    def __init__(self, base_url: str, email: str) -> None:
        self._base_url = base_url
        self._session = requests.Session()
        self._session.trust_env = False
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.failures: list[str] = []
        self._post("login", self._get("login", "/login"), email=email, password=PASSWORD)

    def poll(self, done: threading.Event) -> None:
        while not done.wait(1):
            self._get("poll", "/jobs/1/live?partial=1")

    def review(self, done: threading.Event) -> None:
        """Mark one answer after another, with no pause for thought."""
        while not done.is_set():
            page = self._post("page", self._get("page", "/jobs/1/review"), path="/jobs/1/review/next")
            while 'name="seen"' in page.text and not done.is_set():
                page = self._post("mark", page, action="correct")

    def _get(self, kind: str, path: str) -> requests.Response:
        start = time.monotonic()
        reply = self._session.get(self._base_url + path, timeout=60)
        self._record(kind, start, reply)
        return reply

    def _post(self, kind: str, page: requests.Response, path: str = "", **typed: str) -> requests.Response:
        """Post a page's hidden fields and those typed, to `path` or else to the page itself."""
        start = time.monotonic()
        fields = dict(HIDDEN_FIELD.findall(page.text)) | typed
        reply = self._session.post(urljoin(page.url, path), fields, timeout=60)
        self._record(kind, start, reply)
        return reply

    def _record(self, kind: str, start: float, reply: requests.Response) -> None:
        self.seconds[kind].append(time.monotonic() - start)
        if reply.status_code != 200:
            self.failures.append(f"{reply.status_code} at {reply.url}")


def main(rig: Rig) -> None:
    provider = Provider(LATENCY_S, lambda _body: {"content": f"Answer {len(provider.calls)}"})
    for number in range(REVIEWERS):
        rig.curator("user", "add", f"user{number}@example.org", "--role=reviewer", "--password-stdin", stdin=PASSWORD)
    _server, base_url = rig.serve()
    done = threading.Event()
    browsers = [Browser(base_url, f"user{number % REVIEWERS}@example.org") for number in range(REVIEWERS + BROWSERS)]
    rig.curator("run", rig.suite(provider.url, CASES, CONCURRENCY, models=LANES, grading="manual"), "--detach")
    until(lambda: provider.calls)
    with ThreadPoolExecutor(len(browsers)) as threads:
        futures = [threads.submit(browser.review, done) for browser in browsers[:REVIEWERS]]
        futures += [threads.submit(browser.poll, done) for browser in browsers[REVIEWERS:]]
        try:
            rig.curator("job", "wait", 1)
        finally:
            done.set()
    for future in futures:
        future.result()
    for kind in ("poll", "mark"):
        times = [seconds for browser in browsers for seconds in browser.seconds[kind]]
        print(f"       {len(times)} {kind}s: median {statistics.median(times):.2f} s, at worst {max(times):.1f} s")
    print(f"       {len(provider.calls):,} calls in {provider.calls[-1].arrived - provider.calls[0].arrived:.0f} s")
    problems = [failure for browser in browsers for failure in browser.failures]
    problems += LOGGED_PROBLEM.findall(rig.log.read_text())
    if len(provider.calls) != LANES * CASES * STEPS:
        problems.append("calls were repeated")
    report("Failed requests and locks in a crowd", f"{len(problems)} {problems[:3] or ''}".strip(), "0", not problems)


if __name__ == "__main__":
    with ExitStack() as stack:
        url = stack.enter_context(Postgres()).new_database() if "--postgresql" in sys.argv else ""
        main(stack.enter_context(Rig(url)))
