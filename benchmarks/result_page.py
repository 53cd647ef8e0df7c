"""Times the result page of real jobs of 2,400, 24,000 and 120,000 results: worked out afresh, and shown again."""

import statistics
import tempfile
from functools import partial
from pathlib import Path

from sqlalchemy import update

from benchmarks.job_pages import MODELS, STEPS, run_job
from benchmarks.support import pages
from curator_flask.db import database
from curator_flask.db.tables import Job

RESULTS = (2_400, 24_000, 120_000)
RULE = "[rule]\nmin_accuracy = 0.5\n[rule.tags.t0]\nmin_perfect_rate = 0.1\n"


def main(folder: Path) -> None:
    client, engine = pages.start(folder / "home")
    for results in RESULTS:
        run_job(folder, results // MODELS // STEPS, "automatic", RULE)
    uncached_times: dict[int, list[float]] = {job: [] for job in range(1, len(RESULTS) + 1)}
    cached_times: dict[int, list[float]] = {job: [] for job in uncached_times}
    for _round in range(5):
        with database.writing(engine) as session:
            session.execute(update(Job).values(changes=Job.changes + 1))  # As a reviewer's mark would.
        for job in uncached_times:
            times = [pages.timed(partial(pages.fetch, client, f"/jobs/{job}")) for _ in range(6)]
            uncached_times[job].append(times[0])
            cached_times[job] += times[1:]
    for name, samples in (("worked out afresh", uncached_times), ("shown again", cached_times)):
        medians = list(map(statistics.median, samples.values()))
        print(f"{name}: " + ", ".join(f"{median / medians[0]:.2f} ({median * 1000:.0f} ms)" for median in medians))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
