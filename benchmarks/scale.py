"""Measures memory and time per step at 200 and at 20,000 cases, and the memory of the whole wide job."""

import statistics
import time
from typing import NamedTuple

from benchmarks.overhead import WIDE
from benchmarks.support.provider import Provider
from benchmarks.support.rig import LATENCY_S, LIST_PRICED, MODELS, STEPS, Rig, always_right, is_lane, megabytes, report

CONCURRENCY = WIDE.concurrency


class Measurement(NamedTuple):
    """What one job used."""

    lane_mb: float  # The peak of one lane.
    total_mb: float  # The peak of all processes together.
    step_s: float  # How long a step holds one of a lane's slots.


def measure_job(provider: Provider, cases: int, model_keys: dict[str, object] | None = None) -> Measurement:
    """Run a job of this many cases, and sample its processes' memory every second."""
    with Rig() as rig:
        provider.calls.clear()
        command = rig.start("run", rig.suite(provider.url, cases, CONCURRENCY, MODELS, model_keys))
        lane_mb = 0.0
        total_mb = 0.0
        while command.poll() is None:
            sizes = {process: megabytes(process) for process in rig.processes()}
            lane_sizes = [size for process, size in sizes.items() if size and is_lane(process)]
            if len(lane_sizes) == MODELS:  # The pages that they share count for more in each as the others end.
                lane_mb = max(lane_mb, *lane_sizes)
            total_mb = max(total_mb, sum(sizes.values()))
            time.sleep(1)
        if command.returncode or len(provider.calls) != cases * STEPS * MODELS:
            raise SystemExit(f"The job went wrong: {rig.log.read_text()}")
    # From a call to the one that takes its slot, which leaves out the start and the end that a small job mostly is.
    starts = [call.arrived for call in provider.calls if call.model == provider.calls[0].model]
    busy_starts = starts[: -CONCURRENCY * STEPS]
    step_s = statistics.mean(
        later - start for start, later in zip(busy_starts, busy_starts[CONCURRENCY:], strict=False)
    )
    return Measurement(lane_mb, total_mb, step_s)


def main() -> None:
    provider = Provider(LATENCY_S, always_right)
    wide = measure_job(provider, WIDE.cases)
    report("Memory of the whole wide job", f"{wide.total_mb:.0f} MB", "200 MB", wide.total_mb <= 200)

    priced = measure_job(provider, WIDE.cases, LIST_PRICED)
    figure = f"{priced.lane_mb:.0f}, {priced.total_mb:.0f} MB"
    report("With list prices, a lane and the whole", figure, "30, 200", priced.lane_mb <= 30 and priced.total_mb <= 200)

    small = measure_job(provider, 200)
    large = measure_job(provider, 20_000)
    figure = f"{small.lane_mb:.0f}, {large.lane_mb:.0f} MB"
    report("Memory of a lane at 200 and 20,000 cases", figure, "30 MB", max(small.lane_mb, large.lane_mb) <= 30)
    ratio = large.step_s / small.step_s
    figure = f"{ratio:.2f} ({large.step_s * 1000:.0f} ms, {small.step_s * 1000:.0f} ms)"
    report("Time per step at 20,000 cases ÷ at 200", figure, "1.2", ratio <= 1.2)


if __name__ == "__main__":
    main()
