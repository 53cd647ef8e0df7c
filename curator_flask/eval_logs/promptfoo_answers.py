"""Reads one result of promptfoo: what a provider answered to one test, and how that was scored."""

from typing import Any

from pydantic import Field

from curator_flask.eval_logs import texts
from curator_flask.eval_logs.drafts import Score
from curator_flask.eval_logs.shapes import Amount, Count, Milliseconds, Shape
from curator_flask.eval_logs.types import LoggedAnswer
from curator_flask.providers.text import one_line
from curator_flask.providers.types import Ending, Usage

# The name of promptfoo's own verdict, beside the named scores.
SUCCESS = "success"
# The `failureReason` of an error. The field `error` does not tell, as a failed assertion fills it too.
ERROR = 2
ENDINGS_BY_FINISH_REASON = {"length": Ending.CUT_OFF, "content_filter": Ending.REFUSED}


class TokenDetails(Shape):
    reasoning: Count = 0
    cache_read: Count = Field(default=0, alias="cacheReadInputTokens")
    cache_write: Count = Field(default=0, alias="cacheCreationInputTokens")


class Tokens(Shape):
    prompt: Count = 0  # With the cached ones.
    completion: Count = 0
    cached: Count = 0
    total: Count = 0
    details: TokenDetails = Field(default_factory=TokenDetails, alias="completionDetails")


class Response(Shape):
    output: Any = None
    error: Any = None
    tokens: Tokens = Field(default_factory=Tokens, alias="tokenUsage")
    cached: bool = False  # It came from promptfoo's own cache, so the time and the cost are not the model's.
    finish_reason: str = Field(default="", alias="finishReason")
    is_refusal: bool = Field(default=False, alias="isRefusal")


class Assertion(Shape):
    type: str = ""
    value: Any = None
    metric: str = ""
    members: Any = Field(default=None, alias="assert")  # Those of an `assert-set`.


class Check(Shape):
    assertion: Assertion = Field(default_factory=Assertion)
    reason: Any = ""


class Grading(Shape):
    reason: Any = ""
    checks: list[Check] = Field(default_factory=list, alias="componentResults")


class CaseOptions(Shape):
    repeat: Count | None = None


class Case(Shape):
    description: Any = ""
    vars: dict[str, Any] = Field(default_factory=dict)
    assertions: list[Assertion] = Field(default_factory=list, alias="assert")
    options: CaseOptions = Field(default_factory=CaseOptions)


class Prompt(Shape):
    raw: str = ""  # As it was sent.
    label: str = ""


class Provider(Shape):
    id: str = ""
    label: str = ""


class Result(Shape):
    row_index: Count = Field(alias="testIdx")
    column_index: Count = Field(alias="promptIdx")
    test: Case = Field(default_factory=Case, alias="testCase")
    vars: dict[str, Any] = Field(default_factory=dict)
    prompt: Prompt = Field(default_factory=Prompt)
    provider: Provider = Field(default_factory=Provider)
    response: Response = Field(default_factory=Response)
    success: bool
    failure_reason: int = Field(default=0, alias="failureReason")
    error: str = ""
    grading: Grading = Field(default_factory=Grading, alias="gradingResult")
    named_scores: dict[str, float | None] = Field(default_factory=dict, alias="namedScores")
    cost: Amount = 0
    latency_ms: Milliseconds = Field(default=0, alias="latencyMs")

    @property
    def is_error(self) -> bool:
        return self.failure_reason == ERROR or bool(self.response.error)

    @property
    def has_no_assertions(self) -> bool:
        return self.success and self.grading.reason == "No assertions"


def read_answer(result: Result, case_id: str, trial: int) -> LoggedAnswer:
    response = result.response
    text = "" if response.output is None else texts.as_text(response.output)
    error = texts.summarise_error(result.error or texts.as_text(response.error or "")) if result.is_error else None
    # An answer outlives an error in one of its assertions.
    has_failed = error is not None and (not text or bool(response.error))
    ending = ENDINGS_BY_FINISH_REASON.get(response.finish_reason, Ending.NORMAL)
    # promptfoo writes zero for a cost or a time that it does not know.
    has_cost = result.cost > 0 and not response.cached
    has_time = result.latency_ms > 0 and not response.cached and not has_failed
    return LoggedAnswer(
        case_id=case_id,
        trial=trial,
        text=None if has_failed else text,
        error=error if has_failed else None,
        correct=None,
        reason="" if has_failed else error or "",
        ending=Ending.REFUSED if response.is_refusal else ending,
        usage=None if response.cached else _read_usage(response.tokens),
        cost_usd=result.cost if has_cost else None,
        time_s=result.latency_ms / 1000 if has_time else None,
        served_model=None,
    )


def read_scores(result: Result) -> dict[str, Score]:
    """Return promptfoo's verdict and the named scores, by name."""
    if result.is_error or result.has_no_assertions:
        return {}
    scores = {}
    for name, value in result.named_scores.items():
        reasons = [texts.as_text(check.reason) for check in result.grading.checks if check.assertion.metric == name]
        if value is not None:
            scores[name] = Score(value, one_line("; ".join(reasons)))
    reason = texts.as_text(result.grading.reason or result.error)
    scores[SUCCESS] = Score(float(result.success), texts.summarise_error(reason) if reason.strip() else "")
    return scores


def _read_usage(tokens: Tokens) -> Usage | None:
    if not tokens.prompt and not tokens.completion:
        return None
    cache_read = tokens.details.cache_read or tokens.cached
    cache_write = tokens.details.cache_write
    # Most providers count reasoning within the completion. The total shows when one, such as Gemini, does not.
    is_reasoning_apart = tokens.total == tokens.prompt + tokens.completion + tokens.details.reasoning
    return Usage(
        input=max(tokens.prompt - cache_read - cache_write, 0),
        cache_read=cache_read,
        cache_write=cache_write,
        output=tokens.completion + tokens.details.reasoning if is_reasoning_apart else tokens.completion,
    )
