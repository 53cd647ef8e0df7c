"""What a user chooses for a model, in Settings or in a suite."""

from dataclasses import dataclass, field

from curator_flask.config import settings
from curator_flask.db.records.open_ended import RequestParameters
from curator_flask.db.records.prices import StoredRates

MAX_ATTEMPTS, MAX_OUTPUT_TOKENS, MAX_TEMPERATURE = 100, 10_000_000, 2


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    """`rates` holds the user's own, by bucket, as decimal text."""

    name: str
    model: str
    parameters: RequestParameters = field(default_factory=dict)
    rates: StoredRates | None = None
    concurrency: int = 1
    timeout_s: float = field(default_factory=lambda: settings().max_call_s)
    max_attempts: int = 5
