"""Times a poll, a matrix page and a review step, on a job of 24,000 results against one of 2,400."""

import json
import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from flask.testing import FlaskClient

from benchmarks.support import pages

MODELS = 4
STEPS = 3
SUITE = 'name = "{cases}"\ncases = "cases.jsonl"\ninputs = ["text"]\ngrading = "{grading}"\n'
STEP = '[[steps]]\nname = "Q{number}"\ninstruction = "Is it ALPHA, BETA or GAMMA? {{{{text}}}}"\nplaced_only = true\n'
MODEL = '[[models]]\nname = "model {number}"\nprovider = "demo"\nmodel = "demo-small"\nconcurrency = 32\n'


def run_job(folder: Path, cases: int, grading: str = "manual", rule: str = "") -> None:
    """Run a real job on the demo model, in which a fifth of the answers are wrong."""
    with (folder / "cases.jsonl").open("w") as file:
        for number in range(cases):
            expected = {f"Q{step}": "BETA" if (number + step) % 5 else "GAMMA" for step in range(STEPS)}
            case = {"input": f"Beta, number {number}. " + "word " * 400, "expected": expected}
            print(json.dumps(case | {"tags": [f"t{number % 7}"]}), file=file)
    tables = [STEP.format(number=number) for number in range(STEPS)]
    tables += [MODEL.format(number=number) for number in range(MODELS)]
    (folder / "suite.toml").write_text(SUITE.format(cases=cases, grading=grading) + "".join(tables) + rule)
    subprocess.run(
        [Path(sys.executable).with_name("curator"), "run", folder / "suite.toml"], check=True, capture_output=True
    )


class Reviewer:
    """Someone who goes through a job's review, answer by answer."""

    def __init__(self, client: FlaskClient, job: int) -> None:
        self._client = client
        self._url = client.post(f"/jobs/{job}/review/next").location

    def mark_next(self) -> None:
        """Open an answer, mark it, and note where the next one is."""
        [seen] = re.findall(r'name="seen" [^>]*value="([^"]+)"', pages.fetch(self._client, self._url))
        self._url = self._client.post(self._url, data={"seen": seen, "action": "correct"}).headers["Location"]


def main(folder: Path) -> None:
    client, _engine = pages.start(folder / "home")
    sizes = [results // MODELS // STEPS for results in (2_400, 24_000)]
    for cases in sizes:
        run_job(folder, cases)
    for name, url_pattern in {
        "poll": "/jobs/{job}/live?partial=1",
        "matrix, first page": "/jobs/{job}/cases",
        "matrix, last page": "/jobs/{job}/cases?after={near_the_end}",
        "matrix, wrong answers": "/jobs/{job}/cases?show=wrong",
        "matrix, a filter that nothing matches": "/jobs/{job}/cases?show=disagree",
    }.items():
        urls = [url_pattern.format(job=job, near_the_end=cases - 25) for job, cases in enumerate(sizes, 1)]
        pages.compare(name, [partial(pages.fetch, client, url) for url in urls])
    pages.compare("review step", [Reviewer(client, job).mark_next for job in (1, 2)])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
