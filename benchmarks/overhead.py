"""Times whole `curator run` commands beside the bare loop, and checks the step times that they report."""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.support.provider import Provider
from benchmarks.support.rig import DOCUMENT, LATENCY_S, MODELS, STEPS, Rig, always_right, report

ROUNDS = 3


class JobSize(NamedTuple):
    """How many cases a job has, and how many calls each of its models makes at once."""

    cases: int
    concurrency: int


USUAL = JobSize(cases=50, concurrency=1)
WIDE = JobSize(cases=500, concurrency=16)


def time_ours(provider: Provider, cases: int, concurrency: int) -> tuple[float, float]:
    """Return the command's seconds, and the mean step time that it reports divided by the provider's."""
    with Rig() as rig:
        suite = rig.suite(provider.url, cases, concurrency)
        provider.calls.clear()
        start = time.monotonic()
        result = json.loads(rig.curator("run", suite, "--json"))
        seconds = time.monotonic() - start
        if [model["correct"] for model in result["models"]] != [cases * STEPS] * MODELS:
            sys.exit("The job lost answers, so its time means nothing.")
        reported = statistics.mean(row["time_s"] for row in rig.details(1))
    return seconds, reported / statistics.mean(call.answered - call.arrived for call in provider.calls)


def time_bare(provider: Provider, cases: int, concurrency: int) -> float:
    """Return the seconds that `bare_loop.py` takes to make the same calls."""
    command = [sys.executable, "-P", Path(__file__).parent / "support" / "bare_loop.py", provider.url, DOCUMENT]
    arguments = [str(part) for part in (*command, cases, STEPS, MODELS, concurrency)]
    start = time.monotonic()
    subprocess.run(arguments, check=True)
    return time.monotonic() - start


def main() -> None:
    provider = Provider(LATENCY_S, always_right)
    for name, size, target in (("Usual job", USUAL, 1.2), ("Wide job", WIDE, 1.4)):
        runs = [(*time_ours(provider, *size), time_bare(provider, *size)) for _ in range(ROUNDS)]
        ours, step_time, bare = map(statistics.median, zip(*runs, strict=True))
        figure = f"{ours / bare:.2f} ({ours:.1f} s, {bare:.1f} s)"
        report(f"{name} ÷ the bare loop", figure, f"{target}", ours / bare <= target)
        if size == USUAL:
            report("Reported step time ÷ the provider's", f"{step_time:.3f}", "1.05", abs(step_time - 1) <= 0.05)
        else:
            print(f"       Reported step time ÷ the provider's, wide job: {step_time:.3f}")


if __name__ == "__main__":
    main()
