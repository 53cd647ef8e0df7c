"""Memory and time per step at 200 and at 20,000 cases, and the memory of the whole wide job."""

import statistics
import time

from benchmarks.overhead import WIDE
from benchmarks.support.provider import Provider
from benchmarks.support.rig import LATENCY_S, MODELS, STEPS, Rig, always_right, is_lane, megabytes, report

CONCURRENCY = WIDE[1]


def watch(provider: Provider, cases: int, model_keys: dict[str, object] | None = None) -> tuple[float, float, float]:
    """The peak MB of a lane and of all processes together, and the seconds that a step holds one of a lane's slots."""
    with Rig() as rig:
        provider.calls.clear()
        command = rig.start("run", rig.suite(provider.url, cases, CONCURRENCY, MODELS, model_keys))
        lane = whole = 0.0
        while command.poll() is None:
            sizes = {process: megabytes(process) for process in rig.processes()}
            lanes = [size for process, size in sizes.items() if size and is_lane(process)]
            if len(lanes) == MODELS:  # The pages that they share count for more in each as the others end.
                lane = max(lane, *lanes)
            whole = max(whole, sum(sizes.values()))
            time.sleep(1)
        if command.returncode or len(provider.calls) != cases * STEPS * MODELS:
            raise SystemExit(f"The job went wrong: {rig.log.read_text()}")
    # From a call to the one that takes its slot, which leaves out the start and the end that a small job mostly is.
    starts = [call.arrived for call in provider.calls if call.model == provider.calls[0].model]
    full = starts[: -CONCURRENCY * STEPS]
    return lane, whole, statistics.mean(later - start for start, later in zip(full, full[CONCURRENCY:], strict=False))


def main() -> None:
    provider = Provider(LATENCY_S, always_right)
    whole = watch(provider, WIDE[0])[1]
    report("Memory of the whole wide job", f"{whole:.0f} MB", "200 MB", whole <= 200)
    lane, whole, _ = watch(provider, WIDE[0], {"provider": "mistral", "model": "mistral-small-latest", "price": None})
    report(
        "With list prices, a lane and the whole", f"{lane:.0f}, {whole:.0f} MB", "30, 200", lane <= 30 and whole <= 200
    )
    (small, _, small_s), (large, _, large_s) = watch(provider, 200), watch(provider, 20_000)
    report("Memory of a lane at 200 and 20,000 cases", f"{small:.0f}, {large:.0f} MB", "30 MB", max(small, large) <= 30)
    figure = f"{large_s / small_s:.2f} ({large_s * 1000:.0f} ms, {small_s * 1000:.0f} ms)"
    report("Time per step at 20,000 cases ÷ at 200", figure, "1.2", large_s / small_s <= 1.2)


if __name__ == "__main__":
    main()
