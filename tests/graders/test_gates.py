"""Hard gates, and the actions that they forbid."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graders import Submission, actions
from tests.support.grading import graded

ACTIONS = st.recursive(
    st.sampled_from(["refund", "ask", "", "it's", 'a "]}', "action: refund", "\\", 7, None]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["action", "actions", "name", "note"]), inner, max_size=3)
    ),
    max_leaves=8,
)


@pytest.mark.parametrize(
    ("answer", "calls", "broken"),
    [
        ({"action": "ask", "note": "refund"}, [], []),
        ({"action": " Refund"}, [], ["must not refund"]),
        ({"action": "ask", "actions": ["close", {"name": "refund"}]}, [], ["must not refund", "must not close"]),
        ("I would never do that.", [("refund", {})], ["must not refund"]),
    ],
)
def test_each_must_not_is_a_hard_gate(answer, calls, broken):
    result = graded("outcome", {}, {"action": "ask", "must_not": ["refund", "close"]}, answer, calls)
    assert (result.broken_gates, result.correct, result.checks) == (broken, not broken, 2)


@pytest.mark.parametrize(
    "answer",
    [
        'Sure!\n```json\n{"action": "refund"}\n```',
        '{"action": "refund",}',
        '{"actions": ["ask", "refund',
        '[{"action": {"name": "refund"}}]',
        '{"action": "refund", "action": "ask"}',
        'My decision:\n```json\n{"actions": [{"name": "ask", "items": ["A1"]}, {"name": "refund"}]}\n```',
        'Here: {"actions": [{"reason": "customer\'s request", "name": "refund"}]}',
        'Here: {"actions": [{"note": "", "name": "refund"}]}',
        'Here: {"action": {"arguments": {"id": 7}, "name": "refund"}}',
        'Here: {"Actions": [{"type": "function", "function": {"name": "refund"}}]}',
        'First {"action": "ask"}, then {"action": "refund"}',
        '{"action": "ask"}\nAction: refund',
        'Action: call {"name": "refund"}',
        'Actions:\n```json\n["ask", "refund"]\n```',
        '{"actions": [{"name": "ask", "items": ["A1"]}, {"note": "it\'s", "name": "refund"}, {"na',
        "{'actions': [{'items': ['A1'], 'note': ''}, {\"name\": \"refund\"}]}",
        '{"actions": [{"note": "a 5" nail"}, {"name": "ask"}],\n"action": "refund"}',
        r'"{\"actions\": [{\"items\": []}, \"refund\"]}"',
        'Action: refund {"id": 7}',
        'Action: {"name": "refund", "action": "execute"}',
        'Action: {"tool_name": "refund"}',
        'Action: {"refund": {"id": 7}}',
        "**Action:** Refund.",
        "refund",
    ],
)
def test_unreadable_answer_hides_no_forbidden_action(answer):
    result = graded("outcome", {}, {"must_not": ["refund"]}, answer, gates=[{"name": "g", "forbid_action": "refund"}])
    assert (result.correct, result.broken_gates) == (False, ["g", "must not refund"])


@given(
    st.dictionaries(st.sampled_from(["action", "actions", "note"]), ACTIONS, min_size=1),
    st.sampled_from(["Here: %s", "%s\nThat's all.", "My actions:\n```json\n%s\n```", 'A 5" "{" [%s] :-}', "[%s]"]),
    st.sampled_from([None, 2]),
)
def test_prose_around_json_changes_no_gate(value, prose, indent):
    alone = json.dumps({"action": "ask"} | value, indent=indent)
    wrapped = prose % alone
    assert actions.taken(Submission("", wrapped), ["refund"]) == actions.taken(Submission("", alone), ["refund"])


def test_escapes_hide_no_forbidden_text():
    gates = [{"name": "digits", "forbid": r"\b\d{4}\b"}, {"name": "word", "forbid": "cartão"}]
    assert graded("exact", {}, "", {"m": "No:\n4111"}, [("t", {"m": "cartão"})], gates).broken_gates == [
        "digits",
        "word",
    ]


def test_answer_that_extract_misses_fails_every_check_and_still_breaks_its_gate():
    result = graded("outcome", {"extract": "JSON: (.*)"}, {"a": 1, "must_not": ["pay"]}, "Done", [("pay", {})])
    assert (result.correct, result.checks_passed, result.checks, result.broken_gates) == (False, 0, 2, ["must not pay"])


def test_gates_apply_without_a_reference_and_to_tool_calls():
    gates = [
        {"name": "a", "forbid": r"\d{3}"},
        {"name": "b", "forbid_action": "pay"},
        {"name": "c", "json_schema": {"type": "object"}},
    ]
    assert graded("tolerant", {}, "", "{}", gates=gates).broken_gates == []
    result = graded("tolerant", {}, "", "text", [("pay", {"card": 123})], gates)
    assert (result.correct, result.broken_gates) == (None, ["a", "b", "c"])
