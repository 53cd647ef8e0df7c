"""Times the `tolerant` grader on answers of up to 10 MB, and a regrade of 24,000 answers against their run."""

import json
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.support.pages import timed
from benchmarks.support.provider import Provider
from benchmarks.support.rig import DOCUMENT, MODELS, STEPS, Rig, model
from graders import Submission, registry

CASES = 2000
# A reference, and a wrong answer of about that many characters. A wrong one is compared the most times.
SHAPES: dict[str, tuple[str, Callable[[int], str]]] = {
    "prose": ("deferido", lambda size: "Ação, pedido e razão.\n" * (size // 22)),
    "one word": ("deferido", lambda size: "é" * size),
    "spaces and punctuation": ("deferido", lambda size: " .*" * (size // 3) + "x"),
    "a JSON list": ("deferido", lambda size: json.dumps([{"item": "razão"}] * (size // 24))),
    "JSON against JSON": ('{"a": ["b"]}', lambda size: json.dumps({"a": ["razão"] * (size // 14)})),
    "tags and fences": ("deferido", lambda size: "```<think>" * (size // 10) + "```"),
}


def time_long_answers() -> None:
    grader = registry.create("tolerant", {})
    for name, (reference, build_answer) in SHAPES.items():
        small_s = timed(partial(grader.grade, Submission(reference, build_answer(10**6))))
        large_s = timed(partial(grader.grade, Submission(reference, build_answer(10**7))))
        print(f"tolerant, {name}: 10 MB takes {large_s / small_s:.1f} times as long as 1 MB ({large_s:.2f} s)")


def write_suite(rig: Rig, url: str, ignore_accents: bool) -> Path:
    step = {"instruction": "{{doc}}", "options": {"ignore_accents": ignore_accents}}
    steps = [step | {"name": f"S{number}"} for number in range(STEPS)]
    expected = {f"S{number}": "OFICIO" for number in range(STEPS)}
    cases = [{"input": f"{case} {DOCUMENT}", "expected": expected} for case in range(CASES)]
    models = [model(url, f"model {number}", concurrency=16) for number in range(MODELS)]
    return rig.write_suite(cases, {"steps": steps, "models": models})


def time_regrade() -> None:
    numbers = count()  # No two answers are the same, so that the regrade must grade each one.
    provider = Provider(0, lambda _body: {"content": json.dumps({"kind": "Ofício", "number": next(numbers)})})
    with Rig() as rig:
        run_s = timed(partial(rig.curator, "run", write_suite(rig, provider.url, ignore_accents=False)))
        rig.curator("run", write_suite(rig, provider.url, ignore_accents=True), "--detach")  # Every grade will change.
        regrade_s = timed(partial(rig.curator, "job", "regrade", 1))
    print(f"regrade ÷ run: {regrade_s / run_s:.2f} ({regrade_s:.1f} s, {run_s:.1f} s)")


if __name__ == "__main__":
    time_long_answers()
    time_regrade()
