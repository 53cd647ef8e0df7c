"""Posts a notice to Slack, Teams or a signed webhook."""

import json
import logging
import re
import time
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from http import HTTPStatus

import requests
from sqlalchemy.orm import Session

from curator_flask.connections import network
from curator_flask.db.tables import Channel, ChannelKind
from curator_flask.errors import InputError
from curator_flask.messages import coded
from curator_flask.notifications import formats, notices, signatures
from curator_flask.notifications.notices import TIMED_OUT, Notice, SendError
from curator_flask.providers import http
from curator_flask.providers.catalogue import HTTP
from curator_flask.providers.text import one_line
from curator_flask.providers.types import Endpoint, ErrorKind, Failure
from curator_flask.system import encryption, timeouts

MAX_REPLY_BYTES = 100_000
# Matches one of Slack's error words, such as "channel_not_found". Any other reply could repeat the secret URL.
SLACK_ERROR = re.compile(r"[a-z]+(_[a-z]+){1,5}")

# When a reply's headers are malformed, this logger warns with the request's whole URL.
logging.getLogger("urllib3.connection").setLevel(logging.ERROR)


@dataclass(frozen=True)
class Webhook:
    """A channel with its secrets decrypted, so that sending needs no database."""

    kind: ChannelKind
    url: str = field(repr=False)
    secret: str | None = field(repr=False)
    route: network.Route = field(repr=False)

    def send(self, notice: Notice, message_id: str) -> None:
        """Post the notice once. Raise SendError unless it is accepted."""
        body = json.dumps(formats.FORMATS[self.kind](notice), ensure_ascii=False).encode()
        headers = http.DEFAULT_HEADERS | {"Content-Type": "application/json"}
        if self.secret:
            headers |= signatures.sign(self.secret, message_id, int(time.time()), body)
        reply = self._post(requests.Request("POST", self.url, headers=headers, data=body).prepare())
        if isinstance(reply, Failure):
            if reply.status is None:
                raise SendError(_describe_failure(reply))
            reply = http.Reply(reply.status, headers={}, text="")  # It was too long to read, but its status stands.
        if not 200 <= reply.status < 300:
            raise self._classify_refusal(reply.status, reply.text.strip())

    def _post(self, request: requests.PreparedRequest) -> http.Reply | Failure:
        endpoint = Endpoint(HTTP, self.url, proxy=self.route.proxy, ca_file=self.route.ca_file)
        timeout_s = notices.SEND_TIMEOUT_S
        with closing(http.Channel(MAX_REPLY_BYTES)) as connection:
            exchange = partial(connection.exchange_prepared, endpoint, request, timeout_s)
            try:
                # In a thread, as looking up a name and the TLS handshake cannot be cut off.
                return timeouts.run_with_timeout(exchange, timeout_s)
            except TimeoutError:
                connection.cut()
                return Failure(ErrorKind.TIMED_OUT)

    def _classify_refusal(self, status: int, body: str) -> SendError:
        is_slack_error = self.kind == ChannelKind.SLACK and SLACK_ERROR.fullmatch(body)
        answer = f"{status} ({body})" if is_slack_error else str(status)
        cause = coded("webhook_refused", "The address answered with status %(status)s.", status=answer)
        if HTTPStatus.MULTIPLE_CHOICES <= status < HTTPStatus.BAD_REQUEST:
            cause = coded("webhook_redirected", "The address redirects to another. Enter the final address.")
        may_pass = status == HTTPStatus.TOO_MANY_REQUESTS or status >= HTTPStatus.INTERNAL_SERVER_ERROR
        # A team's own receiver may be mended meanwhile. Slack and Teams would refuse again.
        is_final = not may_pass and self.kind != ChannelKind.WEBHOOK
        return SendError(cause, is_final=is_final, gone_url=self.url if status == HTTPStatus.GONE else None)


def load(session: Session, channel: Channel) -> Webhook:
    """Return what is needed to post to a channel. Raise SendError if that cannot be read."""
    try:
        url = encryption.decrypt(channel.encrypted_url or "")
        secret = encryption.decrypt(channel.encrypted_secret) if channel.encrypted_secret else None
    except InputError:
        raise SendError(
            coded("channel_unreadable", "The server's secret key has changed, so this channel must be set up again.")
        ) from None
    try:
        return Webhook(channel.kind, url, secret, network.find_route(session, url))
    except InputError as problem:
        raise SendError(notices.describe_bad_network(problem)) from None


def _describe_failure(failure: Failure) -> str:
    if failure.error_kind == ErrorKind.TIMED_OUT:
        return TIMED_OUT
    if failure.error_kind == ErrorKind.UNTRUSTED:
        return notices.describe_untrusted(failure.detail)
    if failure.error_kind == ErrorKind.DISCONNECTED:  # Its detail can quote the reply, and so the secret URL.
        return coded("webhook_disconnected", "The connection ended without a proper reply.")
    return coded(
        "webhook_unreachable",
        "The address could not be reached. Technical detail: “%(cause)s”",
        cause=one_line(failure.detail),
    )
