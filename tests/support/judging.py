"""A suite with a judge named umpire, and its replies."""

import json

from tests.support.provider import right_answer


def verdict(word="correct"):
    """Return a judge's reply with this verdict."""
    return json.dumps({"reason": "Because.", "verdict": word})


def judged(bench, rubric="Keeps the deadline.", judge=None, **keys):
    """Return the keys of a suite whose one step is judged. `judge` has further keys for the judge's entry."""
    step = {"name": "Q1", "instruction": "Question 1: {{text}}", "grader": "judge"}
    return {
        "steps": [step | {"options": {"model": "umpire", "rubric": rubric}}],
        "judges": [bench.model("umpire", **(judge or {}))],
        **keys,
    }


def judging(bench, reply):
    """Have `reply` answer the judge's requests. Every other model answers rightly."""
    bench.provider.script = lambda request: reply(request) if request.model == "umpire" else right_answer(request)
