"""`tolerant` on answers of up to 10 MB, and a regrade of 24,000 answers against the run that bought them."""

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


def long_answers() -> None:
    grader = registry.create("tolerant", {})
    for name, (reference, answer) in SHAPES.items():
        small, large = (timed(partial(grader.grade, Submission(reference, answer(size)))) for size in (10**6, 10**7))
        print(f"tolerant, {name}: 10 MB takes {large / small:.1f} times as long as 1 MB ({large:.2f} s)")


def suite(rig: Rig, url: str, ignore_accents: bool) -> Path:
    step = {"instruction": "{{doc}}", "options": {"ignore_accents": ignore_accents}}
    steps = [step | {"name": f"S{number}"} for number in range(STEPS)]
    expected = {f"S{number}": "OFICIO" for number in range(STEPS)}
    cases = [{"input": f"{case} {DOCUMENT}", "expected": expected} for case in range(CASES)]
    models = [model(url, f"model {number}", concurrency=16) for number in range(MODELS)]
    return rig.write_suite(cases, {"steps": steps, "models": models})


def regrade() -> None:
    numbers = count()  # No two answers are the same, so that the regrade must grade each one.
    provider = Provider(0, lambda _body: {"content": json.dumps({"kind": "Ofício", "number": next(numbers)})})
    with Rig() as rig:
        running = timed(partial(rig.curator, "run", suite(rig, provider.url, False)))
        rig.curator("run", suite(rig, provider.url, True), "--detach")  # Every verdict will change.
        regrading = timed(partial(rig.curator, "job", "regrade", 1))
    print(f"regrade ÷ run: {regrading / running:.2f} ({regrading:.1f} s, {running:.1f} s)")


if __name__ == "__main__":
    long_answers()
    regrade()
