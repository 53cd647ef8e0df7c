"""Adapts the app to a reverse proxy: the visitor's own IP address, a path prefix, and unread uploads."""

from contextlib import suppress

from flask import Flask, Response, request
from werkzeug.middleware.proxy_fix import ProxyFix

from curator_flask.config import settings
from curator_flask.web.access import Cookies

CHUNK_BYTES = 1024 * 1024


class CookiesUnderPrefix(Cookies):
    """Session cookies that are limited to the app's path prefix."""

    def get_cookie_path(self, app: Flask) -> str:
        return f"{request.script_root}/"  # Other apps on this host are not sent the session.


def init_app(app: Flask) -> None:
    """Trust the configured number of proxies.

    The path prefix needs no setting: gunicorn takes it from a local proxy's SCRIPT_NAME header.
    """
    app.session_interface = CookiesUnderPrefix()
    # Anyone can send these headers, so only the entries that our own proxies appended count.
    if proxy_count := settings().reverse_proxies:
        app.wsgi_app = ProxyFix(app.wsgi_app, x_for=proxy_count, x_proto=1)  # type: ignore[method-assign]
        app.after_request(_drain_request_body)


def _drain_request_body(response: Response) -> Response:
    """Read and discard what is left of the request's body, unless it is far too large.

    A proxy that is hung up on while it still sends an upload may drop our response, and say that the app is down.
    """
    is_bounded = 0 < (request.content_length or 0) <= 2 * settings().max_file_mb * 1_000_000
    if is_bounded and request.environ.get("wsgi.input_terminated"):
        with suppress(OSError):
            while request.environ["wsgi.input"].read(CHUNK_BYTES):
                pass
    return response
