"""A suite with a judge named umpire, and its replies."""

import json

from tests.support.provider import right_answer


def verdict(word="correct"):
    return json.dumps({"reason": "Because.", "verdict": word})


def judged(bench, rubric="Keeps the deadline.", judge=None, **keys):
    step = {"name": "Q1", "instruction": "Question 1: {{text}}", "grader": "judge"}
    return {
        "steps": [step | {"options": {"model": "umpire", "rubric": rubric}}],
        "judges": [bench.model("umpire", **judge or {})],
        **keys,
    }


def judging(bench, reply):
    bench.provider.script = lambda request: reply(request) if request.model == "umpire" else right_answer(request)
