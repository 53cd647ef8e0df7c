"""Measures what a supervisor uses with nothing to do, and how soon it makes a new job's first call."""

import time

from sqlalchemy import select

from benchmarks.support.provider import Provider
from benchmarks.support.rig import LATENCY_S, LIST_PRICED, Rig, always_right, report, until
from curator_flask.db.tables import Job

WATCHED_S = 30
JOBS = 8


def main() -> None:
    provider = Provider(LATENCY_S, always_right)
    with Rig() as rig:
        supervisor = rig.start("supervisor")
        until(lambda: "Supervisor ready" in rig.log.read_text())
        time.sleep(2)
        cpu_before_s = sum(supervisor.cpu_times()[:2])
        time.sleep(WATCHED_S)
        share = (sum(supervisor.cpu_times()[:2]) - cpu_before_s) / WATCHED_S
        report("Idle supervisor", f"{share:.2%} of a core", "1%", share < 0.01)

        delays = []
        for number in range(JOBS):
            # The first job with list prices makes the supervisor load them.
            model_keys = LIST_PRICED if number % 2 else None
            provider.calls.clear()
            job_id = rig.curator(
                "run", rig.suite(provider.url, cases=1, concurrency=1, models=4, model_keys=model_keys), "--detach"
            ).strip()
            until(lambda: provider.calls)
            rig.curator("job", "wait", job_id)
            [[created]] = rig.rows(select(Job.created_at).filter_by(id=int(job_id)))
            first_call_timestamp = provider.calls[0].arrived + time.time() - time.monotonic()
            delays.append(first_call_timestamp - created.timestamp())
    report("A new job's first call, at worst", f"{max(delays):.2f} s", "1 s", max(delays) <= 1)


if __name__ == "__main__":
    main()
