"""Carries the requests to an identity provider, through the proxy and the private authorities in Settings."""

import io
import logging
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import requests
from authlib.integrations.base_client import OAuthError
from requests.adapters import BaseAdapter
from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from curator_flask.connections import causes, network
from curator_flask.db import database, log_redaction
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.providers.catalogue import HTTP
from curator_flask.providers.http import Channel, Reply
from curator_flask.providers.text import one_line
from curator_flask.providers.types import Endpoint, ErrorKind, Failure
from curator_flask.sign_on.errors import SignOnError, explain_oauth_error, explain_unreadable_reply
from curator_flask.system.timeouts import run_with_timeout

# The time for all the requests that one page makes.
TIMEOUT_S = 15.0
MAX_REPLY_BYTES = 1_000_000
# A provider that hangs may hold only this many of a process's threads, so that passwords and other pages still work.
MAX_CALLS_AT_ONCE = 4
MAX_QUEUING_S = 2.0
Result = TypeVar("Result")

_free_slots = threading.BoundedSemaphore(MAX_CALLS_AT_ONCE)


class Transport(BaseAdapter):
    """An adapter for `requests` that picks each URL's route, follows no redirect, and limits a reply's size."""

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self._channel = Channel(MAX_REPLY_BYTES)
        self._engine = engine

    def attach_to(self, session: requests.Session) -> None:
        """Make a session send all its requests this way."""
        session.trust_env = False  # The route has read the proxy variables, and .netrc must add no password.
        session.mount("https://", self)
        session.mount("http://", self)

    def send(self, request: requests.PreparedRequest, *_args: Any, **_options: Any) -> requests.Response:
        """Send a request, and return its response. Raises SignOnError if the provider gives no usable one."""
        reply = self._fetch_reply(request)
        if isinstance(reply, Failure):
            raise SignOnError(_explain_failure(reply))
        if 300 <= reply.status < 400:
            raise SignOnError(_("The provider redirected our request. Ask an admin to check the issuer."))
        if reply.status >= 500 or reply.status == 429:
            raise SignOnError(
                _("The provider is busy or has an internal error (HTTP %(status)s). Try again.", status=reply.status)
            )
        response = requests.Response()
        response.status_code = reply.status
        response.headers["Content-Type"] = reply.headers.get("Content-Type", "")
        response.encoding = "utf-8"
        response.raw = io.BytesIO(reply.text.encode())
        return response

    def _fetch_reply(self, request: requests.PreparedRequest) -> Reply | Failure:
        with database.reading(self._engine) as session:
            route = network.find_route(session, request.url or "")
        endpoint = Endpoint(HTTP, request.url, proxy=route.proxy, ca_file=route.ca_file)
        return self._channel.exchange_prepared(endpoint, request, TIMEOUT_S)

    def close(self) -> None:
        """Close the idle connections. Authlib does so after each request."""
        self._channel.close()

    def cut(self) -> None:
        """End any request that is under way, and allow no more."""
        self._channel.cut()


def call_provider(engine: Engine, work: Callable[[Transport], Result]) -> Result:
    """Run `work` with a transport of its own, and cut it off at the timeout. Any failure becomes an InputError."""
    if not _free_slots.acquire(timeout=MAX_QUEUING_S):
        raise SignOnError(_explain_failure(Failure(ErrorKind.TIMED_OUT)))
    transport = Transport(engine)
    try:
        return run_with_timeout(lambda: work(transport), TIMEOUT_S)
    except (InputError, DBAPIError):
        raise
    except TimeoutError:
        raise SignOnError(_explain_failure(Failure(ErrorKind.TIMED_OUT))) from None
    except OAuthError as error:
        raise SignOnError(explain_oauth_error(error)) from None
    except Exception as error:
        # Authlib trusts the shape of a reply, so a malformed one can raise nearly anything.
        cause = log_redaction.summarise_error(error)
        logging.getLogger(__name__).warning("The identity provider's reply could not be read: %s", cause)
        raise SignOnError(explain_unreadable_reply()) from None
    finally:
        _free_slots.release()
        transport.cut()
        transport.close()


def _explain_failure(failure: Failure) -> str:
    if failure.error_kind == ErrorKind.TIMED_OUT:
        return _("The provider did not answer in time. Try again, and tell an admin if it keeps happening.")
    # The detail of a broken connection can quote what the server sent.
    detail = None if failure.error_kind == ErrorKind.DISCONNECTED else one_line(failure.detail)
    return causes.describe(failure.error_kind, detail)
