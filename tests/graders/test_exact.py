"""What the `exact` grader passes and fails."""

import pytest

from tests.support.grading import graded


@pytest.mark.parametrize(
    ("options", "reference", "answer", "correct"),
    [
        ({}, "Ação", "<think>hm</think>Ação", True),
        ({}, "Ação", "Ação\n", False),
    ],
)
def test_grade(options, reference, answer, correct):
    result = graded("exact", options, reference, answer)
    assert (result.correct, bool(result.reason)) == (correct, True), result.reason
