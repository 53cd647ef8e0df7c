"""Works out the tokens, cost and time of the tested model in one Inspect AI sample, without those of any judge."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from curator_flask.eval_logs.shapes import Amount, Count, Shape
from curator_flask.providers.types import Usage


class ModelUsage(Shape):
    input_tokens: Count = 0  # Inspect has already taken the cached tokens out.
    input_tokens_cache_read: Count = 0
    input_tokens_cache_write: Count = 0
    output_tokens: Count = 0
    total_cost: Amount | None = None


class CallOutput(Shape):
    usage: ModelUsage | None = None
    time: Amount | None = None


class Call(Shape):
    role: str | None = None  # Set when the model was playing a part, such as "grader".
    cache: str | None = None
    output: CallOutput = Field(default_factory=CallOutput)


@dataclass(frozen=True)
class Spending:
    """What one answer took. Unknown is None."""

    usage: Usage | None = None
    cost_usd: float | None = None
    time_s: float | None = None


def measure(
    model: str, events: Sequence[dict[str, Any]], total: ModelUsage | None, last_call_s: float | None
) -> Spending:
    """Return what the model spent on answering. `total` is all that the sample has under the model's name."""
    answering_calls = []
    was_judge_too = False
    is_scoring = False
    for event in events:
        is_scoring = is_scoring or starts_scoring(event)
        if event.get("event") != "model" or event.get("model") != model:
            continue
        call = Call.model_validate(event)
        if is_scoring or call.role:
            was_judge_too = True
        else:
            answering_calls.append(call)

    if any(call.cache == "read" for call in answering_calls):
        return Spending()  # The reply came from Inspect's own cache.

    # By default a model is its own judge, and then the total has the judge's tokens in it.
    usages = [call.output.usage for call in answering_calls] if was_judge_too else [total]
    known_usages = [usage for usage in usages if usage is not None]
    times = [call.output.time for call in answering_calls if call.output.time is not None]
    return Spending(
        usage=_add_tokens(known_usages),
        cost_usd=_add_costs(known_usages),
        time_s=sum(times) if times else last_call_s,
    )


def starts_scoring(event: dict[str, Any]) -> bool:
    """Whether an event opens a scorer's work. Older logs have steps in place of spans."""
    return event.get("event") in ("span_begin", "step") and event.get("type") in ("scorers", "scorer")


def _add_tokens(usages: Sequence[ModelUsage]) -> Usage | None:
    if not usages:
        return None
    return Usage(
        input=sum(usage.input_tokens for usage in usages),
        cache_read=sum(usage.input_tokens_cache_read for usage in usages),
        cache_write=sum(usage.input_tokens_cache_write for usage in usages),
        output=sum(usage.output_tokens for usage in usages),
    )


def _add_costs(usages: Sequence[ModelUsage]) -> float | None:
    costs = [usage.total_cost for usage in usages if usage.total_cost is not None]
    return sum(costs) if costs and len(costs) == len(usages) else None
