"""Imports and grades 10,000 and 100,000 recorded answers on a server, and then times pages of the API's lists."""

import json
import statistics
import time
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import requests
import tomli_w

from benchmarks.support import pages
from benchmarks.support.provider import Call, Provider
from benchmarks.support.rig import LATENCY_S, RIGHT, Rig, always_right, is_lane, megabytes, report, until

CASES = 2000
STEPS = [{"name": f"S{step}", "instruction": f"Step {step}: {{{{doc}}}}"} for step in range(5)]
REASONING = "<think>" + "The court sends a copy of its decision. " * 25 + "</think>"  # 1 KB.
PAGE_SIZE = 100


class Measurement(NamedTuple):
    """What importing and grading one file took."""

    job: int
    seconds: float
    import_mb: float  # The peak of the command that reads the file.
    lane_mb: float


class Api:
    """A served installation's API, with an admin's token."""

    def __init__(self, rig: Rig) -> None:
        _server, self._url = rig.serve()
        rig.curator(
            "user", "add", pages.LOGIN["email"], "--role", "admin", "--password-stdin", stdin=pages.LOGIN["password"]
        )
        self._token = rig.curator("token", "create", pages.LOGIN["email"], "--name", "Benchmark").strip()

    def get(self, path: str, **query: Any) -> Any:
        response = requests.get(f"{self._url}/api/v1{path}", query, headers={"Authorization": f"Bearer {self._token}"})
        response.raise_for_status()
        return response.json()


def write_suite(rig: Rig, name: str, cases: int, repeats: int) -> Path:
    """Write a suite whose one model is a file of answers. Every fifth answer is wrong."""
    folder = rig.folder / name
    folder.mkdir()
    expected = {step["name"]: RIGHT for step in STEPS}
    answers = dict.fromkeys(expected, REASONING + RIGHT) | {"S0": REASONING + "DESPACHO"}
    with (folder / "cases.jsonl").open("w") as case_file, (folder / "answers.jsonl").open("w") as answer_file:
        for case in range(cases):
            print(json.dumps({"id": case, "input": f"Letter {case}", "expected": expected}), file=case_file)
            for trial in range(1, repeats + 1):
                print(json.dumps({"id": case, "trial": trial, "answers": answers, "cost_usd": 0.01}), file=answer_file)
    models = [{"name": "production", "provider": "recorded", "answers": "answers.jsonl"}]
    keys = {"name": name, "cases": "cases.jsonl", "inputs": ["doc"], "repeats": repeats}
    (folder / "suite.toml").write_text(tomli_w.dumps(keys | {"steps": STEPS, "models": models}))
    return folder / "suite.toml"


def measure(rig: Rig, api: Api, suite: Path) -> Measurement:
    """Run the suite, and sample the memory of its import and of its lane."""
    earlier_lanes = set(filter(is_lane, rig.processes()))
    began = time.monotonic()
    command = rig.start("run", suite, "--detach")
    import_mb = lane_mb = 0.0
    while command.poll() is None:
        import_mb = max(import_mb, megabytes(command))
        time.sleep(0.2)
    job = api.get("/jobs", limit=1)["items"][0]["job"]
    while api.get(f"/jobs/{job}/progress")["state"] == "running":
        lanes = set(filter(is_lane, rig.processes())) - earlier_lanes
        lane_mb = max([lane_mb, *map(megabytes, lanes)])
        time.sleep(0.2)
    seconds = time.monotonic() - began
    if (accuracy := api.get(f"/jobs/{job}")["models"][0]["accuracy"]) != 0.8:
        raise SystemExit(f"The accuracy is {accuracy}: {rig.log.read_text()}")
    return Measurement(job, seconds, import_mb, lane_mb)


def list_gaps(calls: list[Call]) -> list[float]:
    return [later.arrived - call.arrived for call, later in pairwise(calls)]


def measure_beside_a_live_job(rig: Rig, api: Api, suite: Path) -> Measurement:
    """Measure the suite, and report how much it slows a job that makes one call at a time."""
    provider = Provider(LATENCY_S, always_right)
    live_job = rig.curator("run", rig.suite(provider.url, CASES, concurrency=1, models=1), "--detach").strip()
    until(lambda: len(provider.calls) > 100)
    alone = len(provider.calls)
    measurement = measure(rig, api, suite)
    before, during = list_gaps(provider.calls[10:alone]), list_gaps(provider.calls[alone:])
    rig.curator("job", "stop", live_job)
    ratio = statistics.mean(during) / statistics.mean(before)
    figure = f"{ratio:.2f} (its longest step took {max(during):.2f} s)"
    report("A live job's time per step meanwhile ÷ alone", figure, "1.2", ratio <= 1.2)
    return measurement


def compare_pages(api: Api, tiny: Measurement, large: Measurement) -> None:
    last_page = f"{CASES - 2}.1.1.1"
    for name, after in (("first", "0.0.0.0"), ("last", last_page)):
        actions = [
            partial(api.get, f"/jobs/{tiny.job}/steps", limit=PAGE_SIZE),
            partial(api.get, f"/jobs/{large.job}/steps", limit=PAGE_SIZE, after=after),
        ]
        assert [len(action()["items"]) for action in actions] == [PAGE_SIZE] * 2
        pages.compare(f"The {name} page of steps, at 100,000 rows ÷ at 100", actions)


def main() -> None:
    with Rig() as rig:
        api = Api(rig)
        tiny = measure(rig, api, write_suite(rig, "tiny", cases=20, repeats=1))
        small = measure(rig, api, write_suite(rig, "small", CASES, repeats=1))
        large = measure_beside_a_live_job(rig, api, write_suite(rig, "large", CASES, repeats=10))
        print(f"Importing and grading 100,000 answers: {large.seconds:.0f} s")
        for name, at_small, at_large in (
            ("import", small.import_mb, large.import_mb),
            ("lane", small.lane_mb, large.lane_mb),
        ):
            figure = f"{at_large / at_small:.2f} ({at_large:.0f} MB)"
            report(f"Memory of the {name} at 100,000 answers ÷ at 10,000", figure, "1.2", at_large / at_small <= 1.2)
        compare_pages(api, tiny, large)


if __name__ == "__main__":
    main()
