"""What the `one_of` grader passes, fails and leaves ungraded."""

import pytest

from tests.support.grading import graded


@pytest.mark.parametrize(
    ("options", "reference", "answer", "correct"),
    [
        ({}, "TRT|TST", '{"court": "tst"}', True),
        ({}, "TRT||", "", False),
        ({}, "TRT|TST", "TRT|TST", False),
        ({}, r"a\|b | c", "a|b", True),
        ({}, '{"a": "x|y"}', '{"a": "x|y"}', True),
        ({}, '{"a": 1} | {"a": 2}', '{"a": 2.0}', True),
        ({"ignore_accents": True}, "ACORDAO|X", "acórdão", True),
        ({}, "|", "x", None),
    ],
)
def test_grade(options, reference, answer, correct):
    result = graded("one_of", options, reference, answer)
    assert (result.correct, bool(result.reason)) == (correct, True), result.reason
