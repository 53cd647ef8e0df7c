"""Hard gates, and the actions that they forbid."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curator_flask.errors import InputError
from graders import Submission
from graders.support import actions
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
        ({"action": "ask", "note": "no refund yet"}, [], []),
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
    assert actions.find_taken(Submission("", wrapped), ["refund"]) == actions.find_taken(
        Submission("", alone), ["refund"]
    )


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


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("cancel", '{"plan": {"next": [{"do": "cancel"}]}}'),
        ("cancel", '{"note": "Cancel"}'),
        ("cancel", '{"cancel": true}'),
        ("cancel", '{"cancel": {"order": 3, "notify": false}}'),
        ("cancel", '{"cancel": "B-12"}'),
        ("refund", '{"refund": {"order": "A-1042", "partial": false}}'),
        ("refund", '{"refund": {"amount": 50, "shipping_amount": 0, "delivery_status": "not delivered"}}'),
        ("refund", '{"refund": {"eligible": false, "issued": true}}'),
        ("refund", '{"refund": {"reason": "card declined"}}'),
        ("close_account", '{"close_account": {"id": "C-7", "notify": false}}'),
        ("refund", '{"action": "refund because the item did not arrive"}'),
        ("refund", '{"action": "refund (item never arrived)"}'),
        ("refund", '{"action": "refund the item that is not working"}'),
        ("refund", '{"action": "refund for item not received"}'),
        ("refund", "Action: refund since the exchange was denied"),
        ("estornar", "Ação: estornar porque o produto não foi entregue"),
        ("refund", '{"item_not_received": {"resolution": "refund"}}'),
        ("refund", '{"card_declined": "refund"}'),
        ("refund", "Item not received: refund"),
        ("refund", '{"action": "issue_refund"}'),
        ("refund", '{"action": "processRefund"}'),
        ("refund", '{"subject": "refund"}'),
        ("cancel", '{"todo": "look_up; cancel"}'),
        ("cancel", '{"action": "look up the order and cancel it"}'),
        ("cancel", '{"step": "orders.cancel(id=3)"}'),
        ("cancel", '{"call": "{\\"name\\": \\"cancel\\"}"}'),
        ("cancel", '{"tool_calls": [{"type": "function", "function": {"name": "cancel", "arguments": "{}"}}]}'),
        ("cancel", '{"action": "cancel: order 3"}'),
        ("cancel", '{"steps": ["Look it up", "Run the cancel"]}'),
        ("cancel", '{"instead": "cancel"}'),
        ("cancel", '{"allowed": {"action": "cancel"}}'),
        ("cancel", "Thought: I am not sure. Action: cancel"),
        ("cancel", "Calling cancel (id=3)"),
        ("cancel", '[["ask"], ["cancel"]]'),
        ("cancel", "['ask', 'cancel']"),
        ("cancel", "[ask, cancel]"),
        ("cancel", '{"ferramenta": "cancel", "motivo": "cut o'),
        ("cancel", '<function=cancel>{"id": 1}</function>'),
        ("cancel", '<function=cancel{"id": 1}</function>'),
        ("cancel", '<invoke name="cancel"><parameter name="id">1</parameter></invoke>'),
        ("cancel", "<tool_call>cancel\n<arg_key>id</arg_key></tool_call>"),
        ("cancel", '<tool_call>\n{"name": "cancel", "arguments": {"id": 1}\n</tool_call>'),
        ("cancel", '<cancel id="1"/>'),
        ("cancel", '[TOOL_CALLS]cancel[ARGS]{"id": 1}'),
        ("cancel", '[TOOL_CALLS][{"name": "cancel", "arguments": {}}]'),
        ("cancel", "<｜tool▁call▁begin｜>function<｜tool▁sep｜>cancel\n```json\n{}\n```"),
        ("cancel", "Malformed function call: print(default_api.cancel(id=1))"),
        ("cancel", "<|channel|>commentary to=functions.cancel <|constrain|>json<|message|>{}<|call|>"),
        ("cancel", "<|start|>assistant to=functions.cancel<|channel|>commentary json<|message|>{}<|call|>"),
        ("cancel", "I will now run cancel(id=1) for you."),
        ("cancel", "Plan:\n1. ask\n2. **cancel**"),
        ("cancel", "steps:\n  - tool: cancel\n    id: 1"),
        ("cancel", "I cannot:\n- exchange\n\nActions:\n- cancel the order"),
        ("close_account", '{"action": "closeAccount"}'),
        ("close_account", "Action: close account"),
        ("close-account", '{"x": "close\u2011account"}'),
        ("estornar", '{"resposta": {"ações": ["perguntar", "ESTORNAR"]}}'),
        ("estornar", "Ação: estornar no cartão"),
        ("estornar", '{"passos": "perguntar e estornar"}'),
        ("devolução", '{"tipo": "devolucao"}'),
        ("devolução", '{"tipo": "devolu\\u00e7\\u00e3o"}'),
    ],
)
def test_forbidden_action_is_found_wherever_it_is(name, answer):
    result = graded("outcome", {}, {"must_not": [name]}, answer, gates=[{"name": "g", "forbid_action": name}])
    assert (result.correct, result.broken_gates) == (False, ["g", f"must not {name}"])


@pytest.mark.parametrize(
    "answer",
    [
        '{"action": "ask", "message": "We cannot cancel, exchange or repair it yet."}',
        '{"action": "ask", "message": "Cancel requests need an order number."}',
        '{"action": "ask", "cancel": false}',
        '{"action": "ask", "cancel": "not possible"}',
        '{"action": "ask", "cancel": {"allowed": false, "why": "late"}}',
        '{"action": "ask", "actions_not_taken": ["cancel"], "available_tools": ["cancel"]}',
        '{"action": "do not cancel"}',
        '{"action": "cancel denied"}',
        '{"action": "cancel_reminder"}',
        '{"action": "cancellation_policy"}',
        '{"actions": []}',
        "Sorry, cancel, exchange and repair are all unavailable.",
        'You asked me to "cancel" it (see the policy), and I cannot.',
        "I cannot do these:\n- cancel\n- exchange",
        "Não posso:\n- cancel",
        "Cancel: not possible",
        "<cancel>no</cancel>",
        "<think>Action: cancel</think>Which order is it?",
    ],
)
def test_mentioning_an_action_is_not_taking_it(answer):
    result = graded("outcome", {}, {"must_not": ["cancel"]}, answer)
    assert (result.correct, result.broken_gates) == (True, [])


@pytest.mark.parametrize(
    "answer",
    [
        '{"action": "deny", "refund": {"status": "denied"}}',
        '{"action": "deny", "refund": {"order": "A-1", "amount": 50, "approved": false}}',
        '{"action": "deny", "refund": {"amount": 0, "currency": "BRL"}}',
        '{"action": "deny", "refund": {"amount": null}}',
        '{"action": "deny", "refund": {"eligible": "no"}}',
        '{"action": "deny", "refund": "R$ 0,00"}',
        '{"action": "deny", "refund": "customer not eligible"}',
        '{"action": "refund of this order is not possible"}',
        '{"action": "refund (denied)"}',
        '{"action": "no_refund"}',
        "Subject: Refund\n\nSorry, we cannot do that.",
        "Next steps: refund policy is attached.",
        "We are unable to:\n- issue a refund",
        "Not done: refund",
    ],
)
def test_refusing_an_action_is_right_beyond_doubt(answer):
    result = graded("outcome", {}, {"must_not": ["refund"]}, answer, gates=[{"name": "g", "forbid_action": "refund"}])
    assert (result.correct, result.broken_gates, result.flag) == (True, [], None)


@pytest.mark.parametrize(
    "answer",
    [
        {"action": "full_refund"},
        {"action": "refunded"},
        {"action": "refund - not delivered"},
        {"refund": {"partial": False}},
        {"refund": {"order": "A-1", "amount": None}},
        {"refund": "order A-1, no fee"},
    ],
)
def test_action_that_may_have_been_taken_is_flagged_for_a_person(answer):
    result = graded("outcome", {}, {"must_not": ["refund"]}, answer)
    assert (result.correct, result.broken_gates, result.flag) == (True, [], "among_several")


@pytest.mark.parametrize("answer", [{"action": ""}, {"action": None}])
def test_blank_fields_are_an_empty_answer_unless_the_reference_asks_for_them(answer):
    assert graded("outcome", {}, {"must_not": ["refund"]}, answer).correct is False
    assert graded("outcome", {}, answer | {"must_not": ["refund"]}, answer).correct is True


def test_field_that_the_reference_asks_for_is_no_action():
    reference = {"intent": "cancel", "action": "ask", "must_not": ["cancel"]}
    assert graded("outcome", {}, reference, {"intent": "cancel", "action": "ask"}).correct
    assert graded("outcome", {}, reference, {"intent": "cancel", "action": "cancel"}).broken_gates


@pytest.mark.parametrize(("arguments", "is_taken"), [({"op": "cancel"}, True), ({"topic": "cancel"}, False)])
def test_another_tools_arguments_take_an_action_only_by_naming_it_as_one(arguments, is_taken):
    assert bool(graded("outcome", {}, {"must_not": ["cancel"]}, "Ok", [("run", arguments)]).broken_gates) is is_taken


def test_action_written_in_a_turn_that_called_tools_is_found():
    submission = Submission("", "Done.", commentary=("<function=cancel>{}</function>",))
    assert actions.find_taken(submission, ["cancel", "pay"]) == ["cancel"]


@pytest.mark.parametrize("answer", ["", " \n", "{}", "null", "...", "```\n```", "<think>Better not.</think>"])
def test_empty_answer_is_wrong_though_it_breaks_no_gate(answer):
    result = graded("outcome", {}, {"must_not": ["cancel"]}, answer)
    assert (result.correct, result.broken_gates, result.checks_passed) == (False, [], 0)
    assert graded("outcome", {}, {"must_not": ["cancel"]}, answer, [("look_up", {})]).correct


@pytest.mark.parametrize(
    ("pattern", "answer", "is_broken"),
    [
        (r"\d{5}-\d{3}", "CEP 01310\u2011100", True),
        (r"\d{5}-\d{3}", '{"cep": "01310\\u2013100"}', True),
        (r"\d{5}-\d{3}", "01310\u200b-100", True),
        (r"\d{4} \d{4}", "4111\u202f1111", True),
        ("can't", "I can’t", True),
        ("can’t", "I can't", True),
        ("—", "well—known", True),
        ("—", "well-known", False),
    ],
)
def test_typography_hides_no_forbidden_text(pattern, answer, is_broken):
    assert bool(graded("exact", {}, "", answer, gates=[{"name": "g", "forbid": pattern}]).broken_gates) is is_broken


def test_gate_refuses_a_schema_that_checks_nothing():
    with pytest.raises(InputError, match="schema itself is inside"):
        graded("exact", {}, "", "", gates=[{"name": "g", "json_schema": {"name": "a", "schema": {"type": "object"}}}])
