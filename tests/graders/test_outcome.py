"""What the `outcome` grader passes, fails and leaves ungraded."""

import pytest

from tests.support.grading import graded


@pytest.mark.parametrize(
    ("options", "reference", "answer", "correct"),
    [
        ({}, {"action": "Refund", "sum": 5}, {"sum": 5.0, "action": "refund", "note": "x"}, True),
        ({}, {"action": "refund"}, 'Sure! {"action": "refund"}', False),
        ({}, {"order": {"id": 1}}, {"order": {"id": 1, "more": 2}}, False),
        ({}, {"note": None}, {}, False),
        ({}, {"must_not": ["refund"]}, "No refund, sorry.", True),
        ({}, {"must_not": ["pay"]}, 'Here: {"actions": [{"name": "ask", "instead_of": "pay"}]}', True),
        ({}, {"must_not": ["pay"]}, 'Action: {"name": "ask", "instead_of": "pay"}', True),
        ({}, {"must_not": ["pay"]}, '{"actions": ["ask"], "declined": ["pay"', True),
        ({}, {"must_not": ["pay"]}, 'Action: ask\n{"type": "pay"}', False),
        ({}, {"calls": ["refund"]}, {"calls": ["refund"], "action": "refund"}, False),
        ({}, {"calls": [{"tool": "refund"}]}, {}, None),
        ({}, {}, {}, None),
        ({}, "refund", "refund", None),
    ],
)
def test_grade(options, reference, answer, correct):
    result = graded("outcome", options, reference, answer)
    assert (result.correct, bool(result.reason)) == (correct, True), result.reason


@pytest.mark.parametrize(
    ("calls", "correct"),
    [
        ([("pay", {"id": 1, "note": "x"}), ("pay", {"id": 2})], True),
        ([("look", {}), ("pay", {"id": 1})], False),
        ([("pay", {"id": "1"}), ("pay", {"id": 2})], False),
        ([("pay", "{broken"), ("pay", {"id": 1})], True),
        ([("pay", "{broken")], False),
    ],
)
def test_each_expected_call_needs_one_of_its_own(calls, correct):
    reference = {"calls": ["pay", {"name": "pay", "arguments": {"id": 1}}]}
    assert graded("outcome", {}, reference, "Done.", calls).correct is correct
