"""The types that all protocols share: a `Request` goes to an `Endpoint`, and an `Answer` or a `Failure` comes back."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum
from typing import Any, NamedTuple, TypedDict

_SORTED_JSON = json.JSONEncoder(sort_keys=True)


@dataclass(frozen=True)
class Endpoint:
    """Where a provider is, and what it takes to connect to it."""

    provider: str
    base_url: str | None
    key: str | None = field(default=None, repr=False)  # The API key.
    proxy: str | None = field(default=None, repr=False)  # A URL, which may hold a password.
    ca_file: str | None = None  # It holds all the certificates to trust, in place of the usual ones.
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)  # The connection's own. They may be secret.


class FilePart(NamedTuple):
    """A PDF or an image, as it is sent."""

    media_type: str
    data: bytes


@dataclass(frozen=True, kw_only=True)
class Attachment:
    """A document that goes with a request, as a PDF or else as an image of each page."""

    marker: str  # The words that stand for it in the prompt. They are sent just before it too.
    sha256: str
    is_pdf: bool
    # These four describe the stored file. `characters` counts the text that a provider reads from a PDF.
    media_type: str
    page_count: int
    pixels: int
    characters: int
    # Empty until the request is about to be sent, so that a waiting request holds no file.
    parts: tuple[FilePart, ...] = field(default=(), repr=False)


class ChatMessage(TypedDict):
    """One message of a conversation. Its role is "system", "user" or "assistant"."""

    role: str
    content: str


class EndpointSetup(NamedTuple):
    """How a team's own endpoint is called, and where in its reply things are. Each place is a JSON path."""

    # The JSON to send. A model's setup has placeholders in it, and a request's has them filled.
    body: dict[str, Any]
    answer: str | None = None  # None for the whole reply.
    cost: str | None = None
    tool_calls: str | None = None
    key_header: str | None = None  # None to send the key as a bearer token.


@dataclass(frozen=True)
class Request:
    """One question for a model, in no particular protocol. A field that is None is not sent.

    Each of `tools` is `{"name", "description", "parameters"}`. Each of `turns` is `{"said", "results"}`: a turn of the
    model's as its provider gave it, and a `{"id", "name", "result"}` for each call in it. `extra_body` has
    further fields for the request's JSON. `continuations` has a token for each earlier part of an unfinished answer.
    `history` has the user's and the assistant's messages that come before the prompt. A team's own endpoint is sent
    only the body in `endpoint_setup`, with the `idempotency_key`.

    Never rename a field: the hashes that are stored with calls include the names.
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
    extra_body: dict[str, Any] | None = None
    continuations: list[str] | None = None
    attachments: tuple[Attachment, ...] | None = None
    history: tuple[ChatMessage, ...] | None = None
    endpoint_setup: EndpointSetup | None = None
    idempotency_key: str | None = None

    @property
    def has_parameters(self) -> bool:
        """Whether it asks for more than an answer to a prompt."""
        parameters = (self.max_output_tokens, self.temperature, self.reasoning_effort, self.json_schema, self.tools)
        return any(parameter is not None for parameter in parameters)

    @property
    def number(self) -> int:
        """Its place among the requests of its step, from 1."""
        return len(self.turns or ()) + len(self.continuations or ()) + 1

    @property
    def texts(self) -> list[str]:
        """The system text, the earlier messages and the prompt, in the order that a model reads them."""
        earlier = [message["content"] for message in self.history or ()]
        return [self.system, *earlier, self.prompt] if self.system else [*earlier, self.prompt]

    @property
    def characters(self) -> int:
        """The length of all that the model is given to read: the prompts, and any tools and earlier turns."""
        tool_characters = len(json.dumps([self.tools, self.turns], ensure_ascii=False)) if self.tools else 0
        return sum(map(len, self.texts)) + tool_characters

    def digest(self) -> str:
        """Return a hash of the request, which is stored in place of the prompt, since that can be rebuilt.

        Unset fields are left out, so that a field can be added without changing any stored hash.
        """
        fields = {name: value for name, value in vars(self).items() if value is not None}
        fields.pop("idempotency_key", None)  # It says which trial asks, and is no part of the question.
        if self.attachments:
            fields["attachments"] = [(item.marker, item.sha256, item.is_pdf) for item in self.attachments]
        return hashlib.sha256(_SORTED_JSON.encode(fields).encode()).hexdigest()


@dataclass(frozen=True)
class Usage:
    """A call's token counts, in buckets that do not overlap: each token is billed in exactly one."""

    input: int = 0  # Neither read from the provider's cache nor written to it.
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0  # Written to Anthropic's one-hour cache, which has its own rate.
    output: int = 0  # Reasoning counts as output.

    @property
    def sent(self) -> int:
        """The number of input tokens, cached or not."""
        return self.input + self.cache_read + self.cache_write + self.cache_write_1h


class PriceTerms(NamedTuple):
    """What a reply says about how it was served, where that changes its price. None is the usual way."""

    service_tier: str | None = None
    speed: str | None = None
    region: str | None = None


USUAL_TERMS = PriceTerms()
# The names of the fields of `Usage`.
BUCKETS = tuple(vars(Usage()))


class Ending(StrEnum):
    """How a model's answer ended."""

    NORMAL = "normal"
    CUT_OFF = "cut_off"  # It reached a limit on its tokens.
    REFUSED = "refused"  # By the model, or by a content filter.
    FAILED = "failed"  # The provider says that the model wrote something unusable, such as a malformed tool call.
    OUT_OF_TURNS = "out_of_turns"  # It was still calling tools at the step's limit.


@dataclass(frozen=True)
class ToolUse:
    """A model's call of a tool. `arguments` is JSON text, or whatever the model wrote in its place."""

    id: str | None
    name: str
    arguments: str


@dataclass(frozen=True)
class Answer:
    """What the model replied, even if that was a refusal or a failure of its own.

    With `tool_uses`, `raw_turn` is the whole turn, to be sent back untouched: providers sign their models' reasoning.
    `detail` is the provider's explanation, where it reported the refusal or the failure as an error.
    With `continuation`, the answer is cut off, and a request that has this token gets its next part.
    """

    text: str
    ending: Ending = Ending.NORMAL
    usage: Usage | None = None
    served_model: str | None = None
    terms: PriceTerms = USUAL_TERMS
    charged_usd: Decimal | None = None
    tool_uses: tuple[ToolUse, ...] = ()
    raw_turn: Any = None
    detail: str = ""
    continuation: str | None = None


class ErrorKind(StrEnum):
    """Why a call gave no answer."""

    BAD_KEY = "bad_key"
    NO_CREDIT = "no_credit"
    ACCOUNT_BLOCKED = "account_blocked"  # As in a country that the provider does not serve.
    UNKNOWN_MODEL = "unknown_model"
    UNSUPPORTED = "unsupported"  # None of a gateway's hosts takes the request's parameters.
    REDIRECTED = "redirected"  # Redirects are not followed, so that the API key is never forwarded.
    UNTRUSTED = "untrusted"  # The server's TLS certificate could not be verified.
    PROXY_REFUSED = "proxy_refused"
    RATE_LIMITED = "rate_limited"
    OVERLOADED = "overloaded"  # A server error, such as a 500 or a 503.
    UNREACHABLE = "unreachable"  # No connection could be made.
    DISCONNECTED = "disconnected"  # The connection was lost during the call.
    TIMED_OUT = "timed_out"
    UNREADABLE = "unreadable"  # The reply did not have the shape that its protocol promises.
    TOO_LARGE = "too_large"  # The reply was over the size limit.
    UNFINISHED = "unfinished"  # The reply had an unknown finish reason.
    PROMPT_CUT = "prompt_cut"  # The server read only part of the prompt.
    UNSENDABLE = "unsendable"  # A document's pages could not be drawn, so nothing was sent.
    PDF_DROPPED = "pdf_dropped"  # The server answered without reading the PDF.
    REJECTED = "rejected"  # The provider turned down this one request, as when a document is too long.
    # The rest come only from a team's own endpoint.
    ENDPOINT_BAD_KEY = "endpoint_bad_key"
    ENDPOINT_TAKES_NO_POST = "endpoint_takes_no_post"
    ENDPOINT_NOT_FOUND = "endpoint_not_found"  # A 404, which may be about the address or about one case.
    ENDPOINT_REJECTED = "endpoint_rejected"
    ENDPOINT_FAULT = "endpoint_fault"  # A server error.
    ENDPOINT_UNREADABLE = "endpoint_unreadable"  # It did the work, and its reply does not fit the setup's paths.


# No later call of the same model can succeed.
FATAL = frozenset(
    {
        ErrorKind.BAD_KEY,
        ErrorKind.NO_CREDIT,
        ErrorKind.ACCOUNT_BLOCKED,
        ErrorKind.UNKNOWN_MODEL,
        ErrorKind.UNSUPPORTED,
        ErrorKind.REDIRECTED,
        ErrorKind.UNTRUSTED,
        ErrorKind.PROXY_REFUSED,
        ErrorKind.ENDPOINT_BAD_KEY,
        ErrorKind.ENDPOINT_TAKES_NO_POST,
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
        ErrorKind.ENDPOINT_FAULT,
    }
)
# The fault may lie with one case, whose every repeat then fails in the same way.
ABOUT_ONE_CASE = frozenset(
    {
        ErrorKind.REJECTED,
        ErrorKind.PROMPT_CUT,
        ErrorKind.ENDPOINT_NOT_FOUND,
        ErrorKind.ENDPOINT_REJECTED,
        ErrorKind.ENDPOINT_FAULT,
        ErrorKind.ENDPOINT_UNREADABLE,
    }
)
# The model may have done the work, and the provider may charge for it.
POSSIBLY_BILLED = frozenset(
    {
        ErrorKind.DISCONNECTED,
        ErrorKind.TIMED_OUT,
        ErrorKind.UNREADABLE,
        ErrorKind.TOO_LARGE,
        ErrorKind.UNFINISHED,
        ErrorKind.ENDPOINT_UNREADABLE,
    }
)


@dataclass(frozen=True)
class Failure:
    """A call that gave no answer. It may have been billed all the same."""

    error_kind: ErrorKind
    detail: str = ""  # The explanation, in the provider's own words where it gave one.
    status: int | None = None  # The HTTP status.
    wait_s: float | None = None  # How long the provider asked us to wait before a retry.
    # Overrides `RETRYABLE` when set: the provider's own hint, or False for an unreadable reply that was billed.
    should_retry: bool | None = None
    usage: Usage | None = None
    text: str | None = None  # Whatever the model wrote before the call failed.
    tool_uses: tuple[ToolUse, ...] = ()  # The tools that an endpoint says it called, in a reply that has no answer.
    served_model: str | None = None
    terms: PriceTerms = USUAL_TERMS
    charged_usd: Decimal | None = None
