"""What a user chooses for a model, in Settings or in a suite."""

from dataclasses import dataclass, field
from typing import Any

from curator_flask.config import settings

MAX_ATTEMPTS, MAX_OUTPUT_TOKENS, MAX_TEMPERATURE = 100, 10_000_000, 2


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    """`rates` holds the user's own, by bucket, as decimal text."""

    name: str
    model: str
    parameters: dict[str, Any] = field(default_factory=dict)
    rates: dict[str, str] | None = None
    concurrency: int = 1
    timeout_s: float = field(default_factory=lambda: settings().max_call_s)
    max_attempts: int = 5
