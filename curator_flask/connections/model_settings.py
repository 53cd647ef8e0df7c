"""What a user chooses for a model, in Settings or in a suite."""

from dataclasses import dataclass, field

from curator_flask.config import settings
from curator_flask.db.records.open_ended import RequestParameters
from curator_flask.db.records.prices import StoredRates

# The highest values that a user may enter.
MAX_ATTEMPTS = 100
MAX_OUTPUT_TOKENS = 10_000_000
MAX_TEMPERATURE = 2
# The fields of a request that carry the job's own prompt and model, that would change the shape of the reply, or
# that have a setting of their own, which the job's record would show although it was overridden.
RESERVED_BODY_FIELDS = (
    *("model", "messages", "input", "contents", "system", "instructions", "systemInstruction", "tools"),
    *("stream", "background"),
    *("temperature", "reasoning_effort", "max_tokens", "max_output_tokens"),
)


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    """A model's settings, before they are saved. Each field is the column of `Model` that has its name."""

    name: str
    model: str
    parameters: RequestParameters = field(default_factory=dict)
    # The user's own rates, by bucket, as decimal text.
    rates: StoredRates | None = None
    concurrency: int = 1
    timeout_s: float = field(default_factory=lambda: settings().max_call_s)
    max_attempts: int = 5
