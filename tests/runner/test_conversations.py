"""Conversations as inputs: how they are read from files, and what each kind of model is sent."""

import csv
import hashlib
import json

import pytest

from curator_flask.db.records.conversations import make_conversation
from curator_flask.db.records.interpreters import Input
from curator_flask.interpreters import prompts
from curator_flask.interpreters.definitions import Definition, StepDefinition
from curator_flask.providers.types import Request
from tests.support.bench import pick
from tests.support.endpoints import CHAT, endpoint, right_reply
from tests.support.judging import judged, judging, verdict

SYSTEM, *HISTORY, LAST = CHAT
QUESTION = "Question 1: This is letter 1."
TRANSCRIPT = 'User: Is "letter 0" <b>in</b>?\n\nAssistant: It is.\nAnything else?\n\nUser: '
STEP = {"name": "Q1", "instruction": "Question 1: {{text}}", "system": "Be brief."}
BOTH_SYSTEMS = "Be brief.\n\nYou work at the registry."


def case(value):
    return {"id": "L1", "input": {"text": value}, "expected": "answer 1 to letter 1"}


def said(*pairs):
    return [{"role": role, "content": content} for role, content in pairs]


def build(instruction, system=None, **inputs):
    definition = Definition(tuple(map(Input, inputs)), (StepDefinition("S", instruction, system),))
    return prompts.build(definition, {name: make_conversation(value) for name, value in inputs.items()}, [])


def test_every_protocol_and_an_endpoint_get_real_turns(bench):
    bench.provider.script = right_reply
    models = [bench.model(name, provider=name) for name in ("vllm", "openai", "anthropic", "gemini")]
    body = {"q": "{{prompt}}", "chat": "{{text}}", "all": "{{messages}}", "note": "Said: {{text}}"}
    result = bench.run(cases=[case(CHAT)], steps=[STEP], models=[*models, endpoint(bench, body=body)])
    assert [model["correct"] for model in result["models"]] == [1] * 5
    sent = {request.model: request.body for request in bench.provider.requests}
    turns = [*HISTORY, {"role": "user", "content": QUESTION}]
    assert sent["vllm"]["messages"] == sent["ask"]["all"] == [{"role": "system", "content": BOTH_SYSTEMS}, *turns]
    assert pick(sent["openai"], "instructions", "input") == (BOTH_SYSTEMS, turns)
    assert pick(sent["anthropic"], "system", "messages") == (BOTH_SYSTEMS, turns)
    assert [(turn["role"], turn["parts"]) for turn in sent["gemini"]["contents"]] == [
        (role, [{"text": turn["content"]}]) for role, turn in zip(("user", "model", "user"), turns, strict=True)
    ]
    assert pick(sent["ask"], "chat", "q") == (CHAT, TRANSCRIPT + QUESTION)
    assert sent["ask"]["note"] == f"Said: System: {SYSTEM['content']}\n\n{TRANSCRIPT}{LAST['content']}"


def test_greeting_gets_a_line_before_it_only_where_the_user_must_speak_first(bench):
    models = [bench.model(name, provider=name) for name in ("vllm", "anthropic")]
    bench.run(cases=[case(CHAT[2:])], steps=1, models=models)
    roles = {request.model: [turn["role"] for turn in request.body["messages"]] for request in bench.provider.requests}
    assert roles == {"vllm": ["assistant", "user"], "anthropic": ["user", "assistant", "user"]}


def test_demo_reads_the_earlier_turns(bench):
    chat = said(("user", "I want a REFUND."), ("assistant", "Sure?"), ("user", "Yes."))
    steps = [{"name": "Kind", "instruction": "Answer PRAISE or REFUND. {{text}}"}]
    models = [{"name": "demo-small", "provider": "demo"}]
    assert (
        bench.run(cases=[case(chat) | {"expected": "REFUND"}], steps=steps, models=models)["models"][0]["correct"] == 1
    )


def test_judge_reads_the_whole_conversation(bench):
    judging(bench, lambda request: verdict())
    bench.run(**judged(bench, cases=[case(CHAT)]))
    assert "Assistant: It is." in bench.provider.to("umpire")[0].prompt


def test_conversation_that_ends_on_the_assistants_turn_needs_a_question(bench):
    prompt = build("Was that polite? {{chat}}", chat=HISTORY)
    assert (list(prompt.history), prompt.text) == (HISTORY, "Was that polite?")
    assert build("Was that polite?", chat=HISTORY).text == "Was that polite?"
    bench.run(1, cases=[case(HISTORY)], steps=[{"name": "Q1", "instruction": "{{text}}"}])
    assert ("ends with the assistant's message" in bench.details(1)[0]["error"], bench.provider.requests) == (True, [])


def test_turns_alternate_and_text_parts_are_joined():
    parts = [{"type": "text", "text": "a"}, {"type": "input_text", "text": "{{chat}}"}]
    prompt = build(
        "{{chat}}", chat=said(("Human", parts), ("developer", "S"), ("user", "c"), ("ai", "d"), ("user", "e"))
    )
    assert (prompt.system, list(prompt.history)) == ("S", said(("user", "a\n{{chat}}\n\nc"), ("assistant", "d")))
    assert prompt.text == "e"


def test_two_conversations_or_one_in_the_system_text_are_transcripts():
    prompt = build("{{a}} | {{b}}", a=said(("user", "1"), ("assistant", "2")), b=said(("user", "3")))
    assert (prompt.history, prompt.text) == ((), "User: 1\n\nAssistant: 2 | User: 3")
    assert build("Go.", "So far: {{a}}", a=said(("user", "1"))).whole == "So far: User: 1\n\nGo."


@pytest.mark.parametrize(
    ("messages", "words"),
    [
        ([], "no message"),
        (said(("system", "a")), "no message"),
        (said(("user", "a"), ("tool", "b")), "Message 2 needs the role"),
        (said(("user", " ")), "Message 1 is blank"),
        (said(("user", "a\0")), "only text"),
        (said(("user", [{"type": "image_url", "image_url": "x"}])), "only text"),
        ([{"role": "assistant", "content": "a", "tool_calls": [{}]}], "has tool calls"),
    ],
)
def test_messages_that_cannot_be_a_conversation_are_refused(messages, words):
    with pytest.raises(ValueError, match=words):
        make_conversation(messages)


def test_faulty_conversation_in_a_file_is_refused_with_its_place(bench):
    refused = bench.curator("run", bench.suite(cases=[case(said(("user", "a"), ("tool", "b")))], steps=1), status=2)
    assert 'Line 1: "text" cannot be sent as a conversation. Message 2' in " ".join(refused.stderr.split())


def test_cell_of_a_sheet_is_a_conversation_and_other_keys_are_reported(bench):
    path = bench.suite(steps=1)
    path.write_text(path.read_text().replace("cases.jsonl", "cases.csv"))
    with (bench.folder / "cases.csv").open("w", newline="") as file:
        cell = json.dumps([*HISTORY, LAST | {"sent_at": "noon"}])
        csv.writer(file).writerows([["text", "expected"], [cell, "answer 1 to letter 1"]])
    assert 'left out: "sent_at"' in " ".join(bench.curator("run", path).stderr.split())
    assert bench.provider.requests[0].body["messages"] == [*HISTORY, {"role": "user", "content": QUESTION}]


@pytest.mark.parametrize("value", [json.dumps([LAST]), [{"role": "plaintiff", "content": "This is letter 1."}]])
def test_stored_text_and_other_lists_stay_text(bench, value):
    job = bench.queue(cases=[case(value)], steps=1)
    text = value if isinstance(value, str) else json.dumps(value)
    assert list(json.loads(bench.sql("SELECT inputs FROM case_revisions")[0][0]).values()) == [text]
    bench.curator("job", "wait", job)
    assert bench.provider.requests[0].body["messages"] == [{"role": "user", "content": f"Question 1: {text}"}]


def test_hash_of_a_request_without_the_new_fields_is_as_it_was():
    assert (
        Request("m", "Hi", "Be brief").digest()
        == hashlib.sha256(b'{"model": "m", "prompt": "Hi", "system": "Be brief"}').hexdigest()
    )
