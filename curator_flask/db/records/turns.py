"""The replies that are saved with calls, and the transcript of a step that called tools.

These are TypedDicts, because a lane writes them inside its transaction and a request's hash is made from their values.
"""

from typing import NotRequired, TypedDict

# A count for each bucket of `Usage`.
TokenCounts = dict[str, int]


class StoredToolUse(TypedDict):
    """The stored form of a `ToolUse`. `arguments` is JSON text, or whatever the model wrote in its place."""

    id: str | None
    name: str
    arguments: str


class ToolTurn(TypedDict):
    """A model's reply that called tools, or is only a part. With it a step can go on, and buy nothing again."""

    text: str
    # The whole turn as the provider gave it. It is escaped JSON text, to keep even what a database cannot hold.
    said: str
    uses: list[StoredToolUse]
    seconds: float | None
    usage: TokenCounts | None
    # The token with which to ask for the reply's next part.
    continuation: NotRequired[str]


class JudgeReply(TypedDict):
    """What a judge replied, saved so that it is not bought again."""

    text: str


class TranscriptCall(TypedDict):
    """One call of a tool. `result` is cut short if it is long, and is blank if the step ended before it was given."""

    name: str
    arguments: str
    result: str


class TranscriptEntry(TypedDict):
    """One turn that called tools, or one earlier part of a reply, as a step's result keeps it."""

    text: str
    seconds: float | None
    usage: TokenCounts | None
    calls: list[TranscriptCall]
