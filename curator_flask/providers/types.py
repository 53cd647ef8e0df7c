"""What every protocol is given, and what it gives back."""

import hashlib
import json
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum
from typing import Any

_SORTED = json.JSONEncoder(sort_keys=True)


@dataclass(frozen=True)
class Endpoint:
    """`proxy` may hold a password. `ca_file` holds all the certificates to trust, in place of the usual ones."""

    provider: str
    base_url: str | None
    key: str | None = field(default=None, repr=False)
    proxy: str | None = field(default=None, repr=False)
    ca_file: str | None = None


@dataclass(frozen=True)
class Request:
    """What is None is not sent.

    Each of `tools` is `{"name", "description", "parameters"}`. Each of `turns` is `{"said", "results"}`: a turn of the
    model's as its provider gave it, and a `{"id", "name", "result"}` for each call in it.
    """

    model: str
    prompt: str
    system: str | None = None
    max_output_tokens: int | None = None
    temperature: float | None = None
    reasoning_effort: str | None = None
    json_schema: dict[str, Any] | None = None
    tools: list[dict[str, Any]] | None = None
    turns: list[dict[str, Any]] | None = None

    @property
    def characters(self) -> int:
        rest = len(json.dumps([self.tools, self.turns], ensure_ascii=False)) if self.tools else 0
        return len(self.prompt) + len(self.system or "") + rest

    def digest(self) -> str:
        """Stored in place of the prompt, which can be rebuilt. Unset fields are left out, so more can be added."""
        fields = {name: value for name, value in vars(self).items() if value is not None}
        return hashlib.sha256(_SORTED.encode(fields).encode()).hexdigest()


@dataclass(frozen=True)
class Usage:
    """Token buckets that do not overlap: each token is billed in exactly one. Reasoning counts as output."""

    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    output: int = 0

    @property
    def sent(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.cache_write_1h


BUCKETS = tuple(vars(Usage()))


class Ending(StrEnum):
    NORMAL = "normal"
    CUT_OFF = "cut_off"
    REFUSED = "refused"  # By the model, or by a content filter.
    FAILED = "failed"  # The provider says that the model wrote something unusable, such as a malformed tool call.
    OUT_OF_TURNS = "out_of_turns"  # It was still calling tools at the step's limit.


@dataclass(frozen=True)
class ToolUse:
    """`arguments` is JSON text, or whatever the model wrote in its place."""

    id: str | None
    name: str
    arguments: str


@dataclass(frozen=True)
class Answer:
    """What the model replied, even if that was a refusal or a failure of its own.

    With `tool_uses`, `said` is the whole turn, to be sent back untouched: providers sign their models' reasoning.
    `detail` is the provider's explanation, where it reported the refusal or the failure as an error.
    """

    text: str
    ending: Ending = Ending.NORMAL
    usage: Usage | None = None
    served_model: str | None = None
    service_tier: str | None = None
    charged_usd: Decimal | None = None
    tool_uses: tuple[ToolUse, ...] = ()
    said: Any = None
    detail: str = ""


class ErrorKind(StrEnum):
    BAD_KEY = "bad_key"
    NO_CREDIT = "no_credit"
    UNKNOWN_MODEL = "unknown_model"
    REDIRECTED = "redirected"
    UNTRUSTED = "untrusted"
    PROXY_REFUSED = "proxy_refused"
    RATE_LIMITED = "rate_limited"
    OVERLOADED = "overloaded"
    UNREACHABLE = "unreachable"
    DISCONNECTED = "disconnected"
    TIMED_OUT = "timed_out"
    UNREADABLE = "unreadable"
    TOO_LARGE = "too_large"
    UNFINISHED = "unfinished"
    REJECTED = "rejected"


# No later call of the same model can succeed.
FATAL = frozenset(
    {
        ErrorKind.BAD_KEY,
        ErrorKind.NO_CREDIT,
        ErrorKind.UNKNOWN_MODEL,
        ErrorKind.REDIRECTED,
        ErrorKind.UNTRUSTED,
        ErrorKind.PROXY_REFUSED,
    }
)
# The same call may succeed later.
RETRYABLE = frozenset(
    {
        ErrorKind.RATE_LIMITED,
        ErrorKind.OVERLOADED,
        ErrorKind.UNREACHABLE,
        ErrorKind.DISCONNECTED,
        ErrorKind.TIMED_OUT,
        ErrorKind.UNREADABLE,
    }
)
# The model may have done the work, and the provider may charge for it.
POSSIBLY_BILLED = frozenset(
    {ErrorKind.DISCONNECTED, ErrorKind.TIMED_OUT, ErrorKind.UNREADABLE, ErrorKind.TOO_LARGE, ErrorKind.UNFINISHED}
)


@dataclass(frozen=True)
class Failure:
    """`detail` is in the provider's own words; `text` is whatever the model wrote before it failed."""

    error_kind: ErrorKind
    detail: str = ""
    status: int | None = None
    wait_s: float | None = None
    should_retry: bool | None = None  # The provider's own word on it.
    usage: Usage | None = None
    text: str | None = None
    served_model: str | None = None
    service_tier: str | None = None
    charged_usd: Decimal | None = None
