"""What a message says, and how an attempt to send it can fail."""

from dataclasses import dataclass, field
from typing import Any

from curator_flask.db.records.base import Record
from curator_flask.db.tables.base import utc_now
from curator_flask.errors import InputError
from curator_flask.messages import coded
from curator_flask.providers.text import one_line

# The time that one attempt has, from start to end.
SEND_TIMEOUT_S = 20
# How many attempts one webhook, or the mail server, is given side by side. Mail servers limit a client's connections.
MAX_ATTEMPTS_AT_ONCE = 3
TIMED_OUT = coded("no_reply_in_time", "There was no reply in %(seconds)s seconds.", seconds=SEND_TIMEOUT_S)


@dataclass(frozen=True)
class Notice(Record):
    """A message in its reader's language, before it takes any channel's format. All of it is plain text."""

    event: str  # Its `type` for a webhook, such as "monitor.alert".
    subject: str
    text: str
    url: str
    link_label: str
    # What a webhook gets beside the text and the URL.
    data: dict[str, Any] = field(default_factory=dict)
    timestamp: str = field(default_factory=lambda: utc_now().isoformat(timespec="seconds"))


class SendError(Exception):
    """A message was not accepted. The cause is a coded message that holds no secret."""

    def __init__(self, cause: str, *, is_final: bool = False, gone_url: str | None = None) -> None:
        super().__init__(cause)
        self.is_final = is_final or gone_url is not None  # Sending the same again would not help.
        self.gone_url = gone_url  # The URL, if its receiver asks for no more messages.


def describe_untrusted(cause: str) -> str:
    return coded(
        "receiver_untrusted",
        (
            "The server's certificate is not trusted. If your company issues its own certificates, add them in "
            "Settings, under Network. Technical detail: “%(cause)s”"
        ),
        cause=one_line(cause).rstrip("."),
    )


def describe_bad_network(problem: InputError) -> str:
    return coded("network_unusable", "The network settings cannot be used. %(cause)s", cause=problem)
