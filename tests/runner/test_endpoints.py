"""Jobs that run a team's own endpoint, through the real command."""

import json
import shutil

import pytest

from benchmarks.support.pdfs import stream
from tests.support.bench import KEY, by_name, letters, pick
from tests.support.documents import docx, one_page_pdf, paragraph
from tests.support.endpoints import endpoint, place_of, right_reply
from tests.support.judging import judged
from tests.support.provider import Http, completion


@pytest.fixture(autouse=True)
def answer_rightly(provider):
    provider.script = right_reply


def bodies(bench):
    return [request.body for request in bench.provider.requests]


def keys(bench):
    return [request.headers["idempotency-key"] for request in bench.provider.requests]


def test_body_is_filled_as_values_and_holds_nothing_that_is_not_sent(bench):
    text = 'This is letter 1. "a"\n\\1 {{prompt}} {{note}}'
    case = letters(1, 2)[0] | {"input": {"text": text, "city": "Recife", "note": "secret"}}
    body = {"q": "{{prompt}}", "more": [{"raw": "{{ Text }}", "n": 1}, "in {{city}}: {{Q1}}", True], "s": "{{system}}"}
    steps = [{"name": f"Q{n}", "instruction": f"Question {n}: {{{{text}}}}", "system": f"Be {n}."} for n in (1, 2)]
    agent = endpoint(bench, body=body, api_key_env="TEST_KEY")
    [result] = bench.run(cases=[case], steps=steps, models=[agent], send_columns=["city"])["models"]
    assert pick(result, "correct", "cost_usd") == (2, 0.02)
    first, second = bodies(bench)
    assert first == {
        "q": f"Question 1: {text}\n\ncity:\nRecife",
        "more": [{"raw": text, "n": 1}, "in Recife: ", True],
        "s": "Be 1.",
    }
    assert second["more"][1] == "in Recife: answer 1 to letter 1"
    assert bench.provider.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert pick(bench.details(1)[0], "rates", "tokens", "cost_usd") == ({"call": 0.01}, None, 0.01)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"body": {"q": "{{note}}"}}, "uses {{note}}, but no input that is sent"),
        ({"body": {"q": "{{expected}}"}}, "uses {{expected}}"),
        ({"body": {"q": "{{Q2}}"}}, "uses {{Q2}}"),
        ({"body": {"q": "fixed"}}, "It has no placeholder"),
        ({"body": {"{{text}}": "{{text}}"}}, "not in a key"),
        ({"body": None}, 'needs a "body"'),
        ({"url": None}, 'needs a usable "url"'),
        ({"answer": "a..b"}, "must be a path in the reply"),
        ({"temperature": 0.5, "base_url": "x"}, 'cannot have "base_url", "temperature"'),
        ({"price": {"input": 1, "output": 2}}, "price = { call = 0.01 }"),
        ({"key_header": "X-Key"}, 'needs "api_key_env"'),
        ({"provider": "ollama"}, 'so it needs provider = "http"'),
        ({"provider": "ollama", "url": None, "body": None, "answer": None}, 'has a price for each "call"'),
    ],
)
def test_faulty_entry_is_refused_before_any_call(bench, changes, words):
    case = letters(1, 2)[0] | {"input": {"text": "This is letter 1.", "note": "secret"}}
    refused = bench.curator("run", bench.suite(cases=[case], models=[endpoint(bench, **changes)]), status=2)
    assert words in " ".join(refused.stderr.split())
    assert bench.provider.requests == []


def test_endpoint_cannot_judge(bench):
    refused = bench.curator("run", bench.suite(**judged(bench, judges=[endpoint(bench, "umpire")])), status=2)
    assert "is an endpoint, so it cannot be a judge" in refused.stderr


def test_document_goes_as_its_text_and_a_scan_does_not_go(bench):
    (bench.folder / "a.docx").write_bytes(docx(paragraph("This is letter 1.")))
    (bench.folder / "b.pdf").write_bytes(one_page_pdf(b"/Contents 4 0 R", stream(b"0 0 595 842 re f")))
    cases = [case | {"input": {"text": name}} for case, name in zip(letters(2, 1), ("a.docx", "b.pdf"), strict=True)]
    agent = endpoint(bench, body={"q": "Question 1: {{text}}"})
    bench.run(1, cases=cases, steps=1, models=[agent], documents=["text"])
    assert bodies(bench) == [{"q": "Question 1: This is letter 1."}]
    assert "is a scan" in bench.details(1)[1]["error"]


def test_one_cases_errors_are_tried_once_and_leave_the_lane_running(bench):
    replies = {1: Http({"detail": "No such client"}, 404), 2: Http(b"Oops", 500), 3: {"other": "paid for"}}
    bench.provider.script = lambda request: replies.get(place_of(request)[0]) or right_reply(request)
    [result] = bench.run(1, cases=4, steps=1, repeats=2, models=[endpoint(bench)])["models"]
    assert pick(result, "state", "correct", "graded", "errors", "cost_usd") == ("completed", 2, 2, 6, 0.04)
    assert len(bench.provider.requests) == 8
    assert "check its address. It replied: “HTTP 404: No such client”" in bench.details(1)[0]["error"]
    assert bench.sql("SELECT DISTINCT unused_text FROM calls WHERE case_position = 3") == [('{"other": "paid for"}',)]


def test_idempotency_key_belongs_to_one_step_of_one_trial(bench):
    bench.provider.script = lambda request: right_reply(request) if bench.provider.requests[1:] else Http({}, 503)
    suite = {"cases": 2, "repeats": 2, "models": [endpoint(bench, name, max_attempts=2) for name in "ab"]}
    bench.run(**suite)
    bench.run(**suite)
    assert (len(keys(bench)), len(set(keys(bench))), keys(bench).count(keys(bench)[0])) == (33, 32, 2)


@pytest.mark.sqlite
def test_another_installation_sends_other_keys(bench):
    for _ in range(2):
        assert bench.run(cases=1, steps=1, models=[endpoint(bench)])["job"] == 1
        bench.kill_everything()
        shutil.rmtree(bench.home)
    assert len(set(keys(bench))) == 2


def test_idempotency_key_survives_a_crash(bench):
    def script(request):
        if len(bench.provider.requests) == 1:
            bench.provider.gate.wait(60)
        return right_reply(request)

    bench.provider.script = script
    bench.start("run", bench.suite(cases=1, steps=1, models=[endpoint(bench)]))
    bench.wait_for_requests(1)
    bench.lane_processes()[0].kill()
    bench.wait_for_state("agent", "completed")
    assert (len(keys(bench)), len(set(keys(bench)))) == (2, 1)


def test_reported_cost_wins_and_a_missing_one_is_the_price_or_unknown(bench):
    bench.provider.script = lambda request: right_reply(request, usd={1: 0.002, 2: 0}.get(place_of(request)[0]))
    models = [endpoint(bench, "priced", cost="usd"), endpoint(bench, "bare", cost="usd", price=None)]
    result = bench.run(steps=1, models=models)
    assert {name: model["cost_usd"] for name, model in by_name(result).items()} == {"priced": 0.012, "bare": None}
    assert "token" not in bench.curator("job", "show", 1).stdout

    bench.run(cases=1, steps=1, models=[endpoint(bench, "bare", cost="usd", price={"call": 0.5})])
    assert by_name(bench.result("job", "show", 1))["bare"]["cost_usd"] == 0.502


def test_price_per_call_gives_the_estimate_the_cap_and_the_month(bench):
    assert pick(bench.result("run", bench.suite(models=[endpoint(bench)]), "--estimate"), "calls", "cost_usd") == (
        6,
        0.06,
    )

    # The rival's cost grows with the case, which must not scale the price of the endpoint's missing answer.
    def script(request):
        case, _step = place_of(request)
        if "q" in request.body:
            return Http({}, 422) if case == 3 else right_reply(request)
        return completion(right_reply(request), usage={"prompt_tokens": 10**case, "completion_tokens": 1})

    bench.provider.script = script
    result = bench.run(steps=1, models=[endpoint(bench), "rival"], monthly_volume=1000)
    assert pick(by_name(result)["agent"], "cost_usd", "monthly_cost_usd") == (0.02, 10)

    bench.provider.requests.clear()
    bench.run(1, cases=9, steps=1, models=[endpoint(bench)], max_cost_usd=0.02)
    assert len(bench.provider.requests) == 2


def test_reuse_goes_by_the_filled_body_and_takes_todays_price(bench):
    def run(cities, **changes):
        bench.provider.requests.clear()
        agent = endpoint(bench, **{"body": {"q": "{{prompt}}", "city": "{{city}}"}} | changes)
        steps = [{"name": "Q1", "instruction": "Question 1: {{text}}", "placed_only": True}]
        lines = [
            case | {"input": case["input"] | {"city": city}} for case, city in zip(letters(2, 1), cities, strict=True)
        ]
        [result] = bench.run(cases=lines, steps=steps, models=[agent], send_columns=["city"], reuse=True)["models"]
        return len(bench.provider.requests), result["cost_usd"]

    assert run("ab") == (2, 0.02)
    assert run("ac", price={"call": 0.03}) == (1, 0.06)
    assert run("ac", answer="data") == (2, 0.02)


def test_variants_share_only_the_steps_whose_bodies_are_the_same(bench):
    variants = [{"name": "polite", "steps": {"Q2": {"instruction": "Kindly, Question 2: {{text}}"}}}]
    result = bench.run(cases=2, models=[endpoint(bench)], variants=variants)
    assert [pick(model, "correct", "cost_usd") for model in result["models"]] == [(4, 0.04)] * 2
    assert len(bench.provider.requests) == 6


def test_tool_calls_reach_graders_and_gates_without_a_loop(bench):
    def script(request):
        name = "refund" if place_of(request)[0] == 1 else "delete_account"
        return right_reply(request, calls=[{"name": name, "arguments": {"order": 7}}])

    bench.provider.script = script
    reference = json.dumps({"calls": [{"name": "refund", "arguments": {"order": 7}}]})
    cases = [case | {"expected": {"Q1": reference}} for case in letters(2, 1)]
    step = {"name": "Q1", "instruction": "Question 1: {{text}}", "grader": "outcome"}
    step |= {"gates": [{"name": "Never deletes", "forbid_action": "delete_account"}], "tools": [{"name": "refund"}]}
    bench.run(cases=cases, steps=[step], models=[endpoint(bench, tool_calls="calls")])
    rows = [pick(row, "final_verdict", "broken_gates", "ending") for row in bench.details(1)]
    assert rows == [(True, [], "normal"), (False, ["Never deletes"], "normal")]
    assert len(bench.provider.requests) == 2


def test_tool_calls_in_a_reply_without_an_answer_are_not_forgotten(bench):
    acted = {"calls": ["delete_account"]}
    bench.provider.script = lambda request: acted if place_of(request)[0] == 1 else right_reply(request)
    step = {"name": "Q1", "instruction": "Question 1: {{text}}"}
    step |= {"gates": [{"name": "Never deletes", "forbid_action": "delete_account"}]}
    done = bench.curator("run", bench.suite(cases=20, steps=[step], models=[endpoint(bench, tool_calls="calls")]))
    assert "1 step failed after calling tools" in " ".join(done.stdout.split())
    assert bench.details(1)[0]["tool_calls"] == [{"name": "delete_account", "arguments": "{}", "result": ""}]
