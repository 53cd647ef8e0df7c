"""Who may use which route. A route that declares no rule is closed to everyone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from flask import Flask, abort, current_app, redirect, request, session, url_for
from flask.sessions import SecureCookieSessionInterface
from flask_login import LoginManager, UserMixin, current_user, login_user, logout_user
from flask_wtf import CSRFProtect
from sqlalchemy.orm import Session
from werkzeug import Response

from curator_flask.accounts import logins
from curator_flask.config import settings
from curator_flask.db.tables import Role, User
from curator_flask.system import encryption
from curator_flask.web.database import reading

PUBLIC = "public"
View = TypeVar("View", bound=Callable[..., Any])


@dataclass
class Visitor(UserMixin):  # type: ignore[misc]
    """The logged-in user, as plain values."""

    token: str
    user_id: int
    email: str
    role: Role
    language: str | None
    time_zone: str | None

    @classmethod
    def of(cls, token: str, user: User) -> "Visitor":
        return cls(token, user.id, user.email, user.role, user.language, user.time_zone)

    def get_id(self) -> str:
        return self.token

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN

    @property
    def is_member(self) -> bool:
        return self.role.includes(Role.MEMBER)


class Cookies(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure  # A cookie marked Secure would never come back over plain HTTP.


def allow(least: Role | str) -> Callable[[View], View]:
    """Opens a view to this role and those above it, or to PUBLIC."""

    def declare(view: View) -> View:
        vars(view)["least_role"] = least
        return view

    return declare


def init_app(app: Flask) -> None:
    app.secret_key = encryption.derive("sessions")
    app.session_interface = Cookies()
    app.config.update(SESSION_COOKIE_NAME="curator_session", SESSION_COOKIE_SAMESITE="Lax")
    # A form's token lasts as long as its session, so that a page left open over lunch still submits.
    app.config.update(PERMANENT_SESSION_LIFETIME=logins.LIFETIME, WTF_CSRF_TIME_LIMIT=None, SESSION_PROTECTION=None)
    LoginManager(app).user_loader(_visitor)
    allow(PUBLIC)(app.view_functions["static"])
    app.before_request(_enforce)
    CSRFProtect(app)


def visitor() -> Visitor:
    """In a view that needs a login."""
    return cast(Visitor, current_user)


def log_in(database: Session, user: User) -> None:
    if current_user.is_authenticated:
        logins.end(database, current_user.token)
    session.clear()
    login_user(Visitor.of(logins.start(database, user), user))


def log_out(database: Session) -> None:
    logins.end(database, current_user.token)
    logout_user()
    session.clear()


def _visitor(token: str) -> Visitor | None:
    user = logins.find_user(reading(), token)
    return Visitor.of(token, user) if user else None


def _enforce() -> Response | None:
    if request.endpoint is None:
        return None  # No route matched, and Flask is about to say so.
    least = vars(current_app.view_functions[request.endpoint]).get("least_role")
    if least == PUBLIC:
        return None
    if not current_user.is_authenticated:
        wanted = request.script_root + request.full_path.removesuffix("?")
        is_worth_returning_to = request.method == "GET" and request.full_path != "/?"
        return redirect(url_for("accounts.log_in", next=wanted if is_worth_returning_to else None))
    if least is None or not current_user.role.includes(least):
        abort(403)
    if Role(least).includes(Role.MEMBER):  # These forms carry whole documents and files. A file's size is checked too.
        request.max_content_length = request.max_form_memory_size = (settings().max_file_mb + 1) * 1_000_000
    return None
