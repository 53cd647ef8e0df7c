"""Sends one request to a team's own endpoint, and turns an error status into a failure that fits one."""

import uuid
from dataclasses import replace

from curator_flask.providers import errors
from curator_flask.providers.endpoints import replies
from curator_flask.providers.http import Channel, Reply
from curator_flask.providers.types import Answer, Endpoint, EndpointSetup, ErrorKind, Failure

IDEMPOTENCY_HEADER = "Idempotency-Key"
# Any other 4xx turns down one request. A 403 is among those, as a firewall or a guardrail may forbid one case.
ERROR_KIND_BY_STATUS = {
    401: ErrorKind.ENDPOINT_BAD_KEY,
    404: ErrorKind.ENDPOINT_NOT_FOUND,
    405: ErrorKind.ENDPOINT_TAKES_NO_POST,
    407: ErrorKind.PROXY_REFUSED,
    408: ErrorKind.ENDPOINT_FAULT,
    409: ErrorKind.ENDPOINT_FAULT,  # It is still at work on an earlier attempt with the same idempotency key.
    429: ErrorKind.RATE_LIMITED,
}


def ask(
    channel: Channel, endpoint: Endpoint, setup: EndpointSetup, idempotency_key: str | None, timeout_s: float
) -> Answer | Failure:
    """POST a filled body, and read the reply. A call outside a job is never repeated, so it gets a random key."""
    headers = {**endpoint.headers, IDEMPOTENCY_HEADER: idempotency_key or str(uuid.uuid4())}
    if endpoint.key and setup.key_header:
        headers[setup.key_header] = endpoint.key
    elif endpoint.key:
        headers["Authorization"] = f"Bearer {endpoint.key}"
    # They go as the connection's own headers, so that none of those can replace the key or the idempotency key.
    reply = channel.exchange(
        replace(endpoint, headers=headers), "", {"Accept": "application/json, */*;q=0.5"}, setup.body, timeout_s
    )
    if isinstance(reply, Failure):
        return reply
    return replies.read(reply, setup) if reply.status < 300 else _read_error(reply, setup)


def _read_error(reply: Reply, setup: EndpointSetup) -> Failure:
    if reply.status < 400:
        return Failure(ErrorKind.REDIRECTED, errors.read_redirect_url(reply), reply.status)
    usual_kind = ErrorKind.ENDPOINT_FAULT if reply.status >= 500 else ErrorKind.ENDPOINT_REJECTED
    explanation = errors.read_explanation(reply)
    return Failure(
        ERROR_KIND_BY_STATUS.get(reply.status, usual_kind),
        detail=f"HTTP {reply.status}: {explanation}" if explanation else f"HTTP {reply.status}",
        status=reply.status,
        wait_s=errors.parse_retry_after(reply.headers) if reply.status in (429, 503) else None,
        charged_usd=replies.find_cost(reply.text, setup.cost),
    )
