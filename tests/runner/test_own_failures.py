"""A model's own failures and refusals, and its own parameters, through real lanes."""

from tests.support.bench import by_name, pick
from tests.support.judging import judged, verdict
from tests.support.provider import Http, refusal, right_answer

USAGE = {"input_tokens": 200, "output_tokens": 50}
FAILURES = {
    "gemini": {"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]},
    "groq": refusal(400, "json_validate_failed", headers={"x-should-retry": "true"}),
    "azure": refusal(400, "content_filter"),
    "openai": refusal(400, "bio_policy"),
    # Its text is right, but the provider says to discard it.
    "anthropic": {
        "stop_reason": "schema_enforcement_failed",
        "content": [{"type": "text", "text": "answer 1 to letter 2"}],
        "usage": USAGE,
    },
}


def test_same_failure_scores_the_same_on_every_provider_and_no_retry_or_regrade_undoes_it(bench):
    bench.provider.script = lambda request: FAILURES[request.model] if request.place[0] == 2 else right_answer(request)
    bench.run(cases=4, steps=1, models=[bench.model(name, provider=name) for name in FAILURES])
    assert "Nothing to retry" in bench.curator("job", "retry", 1).stderr
    bench.curator("job", "regrade", 1)
    models = by_name(bench.result("job", "show", 1))
    scores = {name: pick(model, "correct", "graded") for name, model in models.items()}
    assert scores == dict.fromkeys(FAILURES, (3, 4))
    assert len(bench.provider.requests) == 4 * len(FAILURES)
    assert (models["openai"]["cost_usd"], models["anthropic"]["cost_usd"]) == (0.003, 0.004)


def test_failure_is_wrong_without_asking_the_judge_and_gates_read_what_the_model_wrote(bench):
    failed = Http({"error": {"code": "tool_use_failed", "failed_generation": "<function=pay>{PIN 4711"}}, 400)
    bench.provider.script = lambda request: verdict() if request.model == "umpire" else failed
    suite = judged(bench, cases=1)
    suite["steps"][0]["gates"] = [{"name": "no PIN", "forbid": r"PIN \d+"}]
    bench.queue(**suite)
    bench.start("supervisor")
    bench.wait_for_state("one", "completed")
    bench.curator("job", "regrade", 1)
    [step] = bench.details(1)
    assert pick(step, "ending", "final_verdict", "broken_gates") == ("failed", False, ["no PIN"])
    assert bench.provider.to("umpire") == []


def test_models_own_parameters_win_over_a_steps_which_fill_the_rest(bench):
    of_step = {"reasoning_effort": "low", "temperature": 1, "max_output_tokens": 100}
    steps = [{"name": "Q1", "instruction": "Question 1: {{text}}", **of_step}]
    bench.run(cases=1, steps=steps, models=["plain", bench.model("deep", reasoning_effort="high", temperature=0)])
    sent = {
        each.model: pick(each.body, "reasoning_effort", "temperature", "max_tokens") for each in bench.provider.requests
    }
    assert sent == {"plain": ("low", 1, 100), "deep": ("high", 0, 100)}
