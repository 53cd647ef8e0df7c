"""What the `regex` grader passes, fails and leaves ungraded."""

import pytest

from graders.support import patterns
from tests.support.grading import graded

# This pattern backtracks on this text until its time is up.
RUNAWAY = r"(a|aa)+\1$"
BAIT = "a" * 60 + "!"


@pytest.fixture(autouse=True)
def short_pattern_timeout(monkeypatch):
    monkeypatch.setattr(patterns, "TIMEOUT_S", 0.3)


@pytest.mark.parametrize(
    ("options", "reference", "answer", "correct"),
    [
        ({}, r"^\d{4}$", "2026", True),
        ({}, "sim", "SIM", False),
        ({"ignore_case": True}, "ação", "AC\u0327A\u0303O", True),
        ({}, "(", "(", None),
        ({}, "(?:a{1000}){1000}", "a", None),
        ({}, RUNAWAY, BAIT, None),
    ],
)
def test_grade(options, reference, answer, correct):
    result = graded("regex", options, reference, answer)
    assert (result.correct, bool(result.reason)) == (correct, True), result.reason
