"""An HTTP client that makes one call at a time, limits the size of a reply, and can be cut off by another thread."""

import json
import re
import socket
import ssl
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import requests
import urllib3
from requests.adapters import HTTPAdapter

from curator_flask.messages import coded, figure
from curator_flask.providers.types import Endpoint, ErrorKind, Failure

CONNECT_TIMEOUT_S = 20.0
CHUNK_BYTES = 64 * 1024
DEFAULT_HEADERS = {"User-Agent": "curator-benchmarks", "Accept": "application/json", "Accept-Encoding": "gzip"}
# It accepts control characters, such as a raw line break, inside a string.
LENIENT_JSON = json.JSONDecoder(strict=False)
CHARSET = re.compile(r'charset="?([\w-]+)', re.IGNORECASE)
BYTE_ORDER_MARK = "\ufeff"
# A model can think in silence for minutes, and routers drop a connection that seems idle. These are the SDKs' values.
KEEP_ALIVE_OPTIONS = (
    (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
    (socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 60),
    (socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, 60),
    (socket.IPPROTO_TCP, socket.TCP_KEEPCNT, 5),
)


@dataclass(frozen=True)
class Reply:
    """An HTTP response whose body has been read."""

    status: int
    headers: Mapping[str, str]
    text: str

    def json(self) -> Any:
        """Return the parsed body, or None when it is not JSON."""
        try:
            return LENIENT_JSON.decode(self.text)
        except (ValueError, RecursionError):
            return None


class Channel(HTTPAdapter):
    """An HTTP connection to a provider, which is kept open between calls.

    It is an adapter without a Session, so no redirect is followed, no cookie is kept, and nothing but the endpoint
    decides where a key goes.
    """

    def __init__(self, max_reply_bytes: int) -> None:
        super().__init__(pool_maxsize=1)
        self.max_reply_bytes = max_reply_bytes
        self.is_cut = False
        self._sockets: dict[object, socket.socket] = {}
        self._connecting = False

    def exchange(
        self, endpoint: Endpoint, path: str, headers: Mapping[str, str], body: dict[str, Any] | None, timeout_s: float
    ) -> Reply | Failure:
        """Send one request and read its reply. It is a POST, or a GET if there is no body.

        `timeout_s` bounds each silence. Only `cut` bounds the whole call, as a dripping reply is never silent.
        """
        request = _prepare_request(f"{endpoint.base_url}{path}", {**headers, **endpoint.headers}, body)
        return self.exchange_prepared(endpoint, request, timeout_s)

    def exchange_prepared(
        self, endpoint: Endpoint, request: requests.PreparedRequest, timeout_s: float
    ) -> Reply | Failure:
        """Send a request whose bytes are settled already, by way of the endpoint's proxy and authorities."""
        connect_timeout_s = min(timeout_s, CONNECT_TIMEOUT_S)
        proxies = {"all": endpoint.proxy} if endpoint.proxy else None
        self._connecting = False
        if self.is_cut:
            return Failure(ErrorKind.TIMED_OUT)
        try:
            response = self.send(
                request,
                stream=True,
                timeout=(connect_timeout_s, timeout_s),
                verify=endpoint.ca_file or True,
                proxies=proxies,
            )
            return self._read_reply(response.raw)
        except (requests.RequestException, urllib3.exceptions.HTTPError, OSError) as error:
            return self._classify_exception(error)

    def cut(self) -> None:
        """End the call in progress, from any thread. The channel is of no use afterwards."""
        self.is_cut = True
        for open_socket in list(self._sockets.values()):
            with suppress(OSError):
                # The plain socket's method: SSLSocket's own would drop its TLS state under the reading thread.
                socket.socket.shutdown(open_socket, socket.SHUT_RDWR)

    def get_connection_with_tls_context(self, request: Any, verify: Any, proxies: Any = None, cert: Any = None) -> Any:
        """Return the pool that `send` will use, with connections whose sockets `cut` can reach."""
        pool: Any = super().get_connection_with_tls_context(request, verify, proxies, cert)
        if "ConnectionCls" not in vars(pool):  # A new pool, which still uses its class's default.
            pool.ConnectionCls = self._make_tracked_class(pool.ConnectionCls)
        return pool

    def _make_tracked_class(self, connection_class: Any) -> type:
        """Return a subclass of urllib3's connection that tells this channel when it connects, and on which socket."""

        def connect(connection: Any) -> None:
            self._connecting = True
            connection.socket_options = [*connection.default_socket_options, *KEEP_ALIVE_OPTIONS]
            connection_class.connect(connection)
            # Kept apart from the connection, which forgets its socket while a `Connection: close` body is read.
            self._sockets[type(connection)] = connection.sock
            if self.is_cut:
                raise ConnectionAbortedError(coded("timed_out_connecting", "The call's time ran out while connecting."))
            self._connecting = False

        return type(connection_class.__name__, (connection_class,), {"connect": connect})

    def _read_reply(self, response: urllib3.HTTPResponse) -> Reply | Failure:
        body = bytearray()
        try:
            for chunk in response.stream(CHUNK_BYTES, decode_content=True):
                body += chunk
                if len(body) > self.max_reply_bytes:
                    detail = coded(
                        "reply_size_limit", "The limit is %(count)s MB.", count=figure(self.max_reply_bytes / 1e6)
                    )
                    return Failure(ErrorKind.TOO_LARGE, detail, response.status)
        finally:
            if response.connection:  # It gives the connection back by itself only at the end of the body.
                response.close()
                response.release_conn()
        text = _decode(body, response.headers.get("Content-Type", ""))
        reply = Reply(response.status, response.headers, text.removeprefix(BYTE_ORDER_MARK))
        # Without a length, a body that was cut short looks complete.
        if self.is_cut and reply.json() is None:
            return Failure(ErrorKind.TIMED_OUT)
        return reply

    def _classify_exception(self, error: BaseException) -> Failure:
        """Return the failure that a network error stands for, going by the root cause that the libraries wrapped."""
        while cause := error.__cause__ or error.__context__:
            error = cause
        detail = getattr(error, "strerror", None) or str(error)
        if isinstance(error, ssl.SSLCertVerificationError):
            return Failure(ErrorKind.UNTRUSTED, error.verify_message)
        if getattr(error, "reason", None) == "WRONG_VERSION_NUMBER":
            detail = coded("no_tls", "It does not use https. Try http:// instead.")
        if detail.startswith("Tunnel connection failed: 40"):  # The proxy answered with a status such as 403 or 407.
            return Failure(ErrorKind.PROXY_REFUSED, detail)
        if self._connecting:
            return Failure(ErrorKind.UNREACHABLE, detail)
        if self.is_cut or isinstance(error, TimeoutError):
            return Failure(ErrorKind.TIMED_OUT)
        return Failure(ErrorKind.DISCONNECTED, detail)


def _decode(body: bytearray, content_type: str) -> str:
    """Read a body as UTF-8. One that is not is read in the encoding that its server names, if any."""
    charset = CHARSET.search(content_type)
    for encoding in ("utf-8", charset[1]) if charset else ():
        with suppress(UnicodeError, LookupError):
            return body.decode(encoding)
    return body.decode(errors="replace")


def _prepare_request(url: str, headers: Mapping[str, str], body: dict[str, Any] | None) -> requests.PreparedRequest:
    method = "GET" if body is None else "POST"
    return requests.Request(method, url, headers={**DEFAULT_HEADERS, **headers}, json=body).prepare()
