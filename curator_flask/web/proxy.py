"""Serving behind a reverse proxy: the visitor's own address, a path prefix, and answers to unread uploads."""

from contextlib import suppress

from flask import Flask, Response, request
from werkzeug.middleware.proxy_fix import ProxyFix

from curator_flask.config import settings
from curator_flask.web.access import Cookies

CHUNK_BYTES = 1024 * 1024


class CookiesUnderPrefix(Cookies):
    def get_cookie_path(self, app: Flask) -> str:
        return f"{request.script_root}/"  # Other apps on this host are not sent the session.


def init_app(app: Flask) -> None:
    """The prefix needs no setting: gunicorn takes it from a local proxy's SCRIPT_NAME header."""
    app.session_interface = CookiesUnderPrefix()
    # Anyone can send these headers, so only the entries that our own proxies appended count.
    if count := settings().reverse_proxies:
        app.wsgi_app = ProxyFix(app.wsgi_app, x_for=count, x_proto=1)  # type: ignore[method-assign]
        app.after_request(_read_to_the_end)


def _read_to_the_end(response: Response) -> Response:
    """A proxy that is hung up on while it still sends an upload may drop the answer, and say that the app is away."""
    is_bounded = 0 < (request.content_length or 0) <= 2 * settings().max_file_mb * 1_000_000
    if is_bounded and request.environ.get("wsgi.input_terminated"):
        with suppress(OSError):
            while request.environ["wsgi.input"].read(CHUNK_BYTES):
                pass
    return response
