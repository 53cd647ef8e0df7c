"""Serving behind a reverse proxy: the visitor's own address, and a path prefix."""

from flask import Flask, request
from werkzeug.middleware.proxy_fix import ProxyFix

from curator_flask.core.settings import settings
from curator_flask.web.access import Cookies


class CookiesUnderPrefix(Cookies):
    def get_cookie_path(self, app: Flask) -> str:
        return f"{request.script_root}/"  # Other apps on this host are not sent the session.


def init_app(app: Flask) -> None:
    """The prefix needs no setting: gunicorn takes it from a local proxy's SCRIPT_NAME header."""
    app.session_interface = CookiesUnderPrefix()
    # Anyone can send these headers, so only the entries that our own proxies appended count.
    if count := settings().reverse_proxies:
        app.wsgi_app = ProxyFix(app.wsgi_app, x_for=count, x_proto=1)  # type: ignore[method-assign]
