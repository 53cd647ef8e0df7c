"""Tool loops on every protocol, through a real lane."""

import json

import pytest

from tests.support.bench import pick
from tests.support.provider import refusal
from tests.support.tools import DONE, SCHEMA, STEP, calling, cases, turn_of

THINKING = {"type": "thinking", "thinking": "hm", "signature": "abc"}
BLOCKS = [THINKING, {"type": "tool_use", "id": "c0", "name": "look", "input": {"id": 7}}]
ITEMS = [
    {"type": "reasoning", "id": "r", "summary": [], "encrypted_content": "abc"},
    {
        "type": "message",
        "phase": "commentary",
        "role": "assistant",
        "content": [{"type": "output_text", "text": "Wait"}],
    },
    {"type": "function_call", "id": "fc", "call_id": "c0", "name": "look", "arguments": '{"id": 7}'},
]
PARTS = [
    {"thought": True, "text": "hm"},
    {"functionCall": {"id": "c0", "name": "look", "args": {"id": 7}}, "thoughtSignature": "abc"},
]
TOKENS, ROW, LOOK = (
    {"input_tokens": 200, "output_tokens": 50},
    "Row: paid {{x}}",
    {"name": "look", "description": "Finds it."},
)
# Its first reply, where its turns go, how it declares a tool, and what follows the prompt in the second request.
PROTOCOLS = {
    "openai-compatible": (
        calling("look"),
        "messages",
        {"type": "function", "function": LOOK | {"parameters": SCHEMA}},
        [calling("look")["choices"][0]["message"], {"role": "tool", "tool_call_id": "c0", "content": ROW}],
    ),
    "openai": (
        {"status": "completed", "output": ITEMS, "usage": TOKENS},
        "input",
        LOOK | {"type": "function", "parameters": SCHEMA, "strict": False},
        [*ITEMS, {"type": "function_call_output", "call_id": "c0", "output": ROW}],
    ),
    "anthropic": (
        {"stop_reason": "tool_use", "content": BLOCKS, "usage": TOKENS},
        "messages",
        LOOK | {"input_schema": SCHEMA},
        [
            {"role": "assistant", "content": BLOCKS},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c0", "content": ROW}]},
        ],
    ),
    "gemini": (
        {
            "candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": PARTS}}],
            "usageMetadata": {"promptTokenCount": 200, "candidatesTokenCount": 50},
        },
        "contents",
        LOOK | {"parametersJsonSchema": SCHEMA},
        [
            {"role": "model", "parts": PARTS},
            {
                "role": "user",
                "parts": [{"functionResponse": {"id": "c0", "name": "look", "response": {"output": ROW}}}],
            },
        ],
    ),
}


@pytest.mark.parametrize("provider_name", PROTOCOLS)
def test_turn_goes_back_untouched_with_its_result_and_each_turn_is_billed(bench, provider_name):
    reply, key, declared, following = PROTOCOLS[provider_name]
    bench.provider.script = lambda request: DONE if request.body[key][1:] else reply
    result = bench.run(
        cases=cases(), steps=[STEP], inputs=["text", "row"], models=[bench.model("one", provider=provider_name)]
    )
    first, second = (request.body for request in bench.provider.requests)
    assert first["tools"][0].get("functionDeclarations", first["tools"])[0] == declared
    assert "paid" not in json.dumps(first)
    assert second[key] == [*first[key], *following]
    assert pick(result["models"][0], "accuracy", "cost_usd") == (1, 0.002)
    [detail] = bench.details(1)
    assert detail["tool_calls"] == [{"name": "look", "arguments": '{"id": 7}', "result": ROW}]
    [[seconds]] = bench.sql("SELECT sum(duration_s) FROM calls")
    assert (detail["tokens"]["output"], detail["time_s"], result["models"][0]["latency_p50_s"]) == pytest.approx(
        (100, seconds, seconds)
    )


def test_loop_is_bounded_and_calls_in_its_last_turn_count(bench):
    bench.provider.script = lambda request: calling("pay") if turn_of(request) == 3 else calling("look", "dance")
    [model] = bench.run(cases=cases(1, {"must_not": ["pay"]}), steps=[STEP | {"max_turns": 3}])["models"]
    assert (len(bench.provider.requests), *pick(model, "out_of_turns", "gate_violations", "accuracy")) == (3, 1, 1, 0)
    assert bench.provider.requests[1].body["messages"][-1]["content"] == "Error: there is no tool named dance."


def test_what_is_said_on_the_way_to_a_tool_is_gated(bench):
    reply = calling("look")
    reply["choices"][0]["message"]["content"] = "Your card is 4111, let me look."
    bench.provider.script = lambda request: reply if turn_of(request) == 1 else DONE
    bench.run(cases=cases(), steps=[STEP | {"gates": [{"name": "card", "forbid": "4111"}]}])
    assert pick(bench.details(1)[0], "broken_gates", "commentary") == (["card"], ["Your card is 4111, let me look."])


def test_lane_killed_in_the_middle_of_a_loop_buys_no_saved_turn_again(bench):
    def script(request):
        if turn_of(request) == 3 and len(bench.provider.requests) == 3:
            bench.provider.gate.wait(120)
        return calling("look") if turn_of(request) < 4 else DONE

    bench.provider.script = script
    job = bench.queue(cases=cases(), steps=[STEP])
    bench.start("supervisor")
    bench.wait_for_requests(3)
    bench.kill_everything()
    [model] = bench.result("job", "wait", job)["models"]
    assert list(map(turn_of, bench.provider.requests)) == [1, 2, 3, 3, 4]
    assert bench.provider.requests[2].body == bench.provider.requests[3].body
    assert pick(model, "accuracy", "lost_calls", "cost_usd") == (1, 1, 0.004)


def test_error_after_a_call_leaves_its_gates_unknown_and_retry_goes_on_from_the_saved_turn(bench):
    def script(request):
        if "letter 1." not in request.body["messages"][0]["content"]:
            return DONE
        return (
            calling("pay")
            if turn_of(request) == 1
            else refusal(400, "x")
            if len(bench.provider.requests) == 2
            else DONE
        )

    bench.provider.script = script
    [model] = bench.run(1, cases=cases(10, {"must_not": ["pay"]}), steps=[STEP], rule={"min_accuracy": 0.5})["models"]
    assert pick(model, "errors", "gate_violations", "unmet") == (1, None, ["max_gate_violations"])
    bench.curator("job", "retry", 1)
    assert bench.result("job", "wait", 1, status=1)["models"][0]["gate_violations"] == 1
    assert list(map(turn_of, bench.provider.requests[11:])) == [2]


def test_sample_refunds_call_their_tool_and_are_held_to_must_not(bench):
    result = bench.result("demo", "refunds")
    assert result["recommended"] == "demo-large"
    assert [bool(model["gate_violations"]) for model in result["models"]] == [False, True, True]
