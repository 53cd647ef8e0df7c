"""Decides who may use which route. A route that declares no rule is closed to everyone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from flask import Flask, abort, current_app, flash, redirect, render_template, request, session, url_for
from flask.sessions import SecureCookieSessionInterface
from flask.typing import ResponseReturnValue
from flask_login import LoginManager, UserMixin, current_user, login_user, logout_user
from flask_wtf import CSRFProtect
from sqlalchemy.orm import Session

from curator_flask.accounts import logins
from curator_flask.config import settings
from curator_flask.db.tables import Role, User
from curator_flask.i18n.translate import _
from curator_flask.system import encryption
from curator_flask.web.accounts.forms import LoginForm
from curator_flask.web.api import access as api_access
from curator_flask.web.api.errors import is_api_request
from curator_flask.web.database import reading
from curator_flask.web.forms import held_forms, resubmission
from curator_flask.web.paging import requested_url

# Each file of a form stays open until its request ends. More than this must come in a ZIP.
MAX_LOOSE_FILES = 500
PUBLIC = "public"
View = TypeVar("View", bound=Callable[..., Any])


@dataclass
class Visitor(UserMixin):  # type: ignore[misc]
    """The logged-in user, as plain values that outlive the database session."""

    token: str
    user_id: int
    email: str
    role: Role
    language: str | None
    time_zone: str | None

    @classmethod
    def from_user(cls, token: str, user: User) -> "Visitor":
        return cls(
            token=token,
            user_id=user.id,
            email=user.email,
            role=user.role,
            language=user.language,
            time_zone=user.time_zone,
        )

    def get_id(self) -> str:
        return self.token

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN

    @property
    def is_member(self) -> bool:
        return self.role.includes(Role.MEMBER)


class Cookies(SecureCookieSessionInterface):
    """Session cookies that are marked Secure only over HTTPS."""

    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure  # A cookie marked Secure would never come back over plain HTTP.


def allow(minimum_role: Role | str) -> Callable[[View], View]:
    """Open a view to this role and those above it, or to PUBLIC."""

    def declare(view: View) -> View:
        vars(view)["minimum_role"] = minimum_role
        return view

    return declare


def init_app(app: Flask) -> None:
    """Set up sessions, logins, the access check and CSRF protection."""
    app.secret_key = encryption.derive("sessions")
    app.session_interface = Cookies()
    app.config.update(SESSION_COOKIE_NAME="curator_session", SESSION_COOKIE_SAMESITE="Lax")
    # A form's token lasts as long as its session, so that a page left open over lunch still submits.
    app.config.update(PERMANENT_SESSION_LIFETIME=logins.LIFETIME, WTF_CSRF_TIME_LIMIT=None, SESSION_PROTECTION=None)
    LoginManager(app).user_loader(_load_visitor)
    allow(PUBLIC)(app.view_functions["static"])
    app.before_request(_enforce_access)
    app.before_request(held_forms.restore)
    CSRFProtect(app)
    resubmission.init_app(app)


def current_visitor() -> Visitor:
    """Return the logged-in user. Call it only in a view that needs a login."""
    return cast(Visitor, current_user)


def log_in(database: Session, user: User) -> None:
    """Start a new login for this user, ending any that the browser already had."""
    if current_user.is_authenticated:
        logins.end(database, current_user.token)
    session.clear()
    login_user(Visitor.from_user(logins.start(database, user), user))


def log_out(database: Session) -> None:
    logins.end(database, current_user.token)
    logout_user()
    session.clear()


def _load_visitor(token: str) -> Visitor | None:
    user = logins.find_user(reading(), token)
    return Visitor.from_user(token, user) if user else None


def _enforce_access() -> ResponseReturnValue | None:
    """Let the request through, redirect it to the login page, or refuse it, as the view's `@allow` says."""
    if request.endpoint is None:
        return None  # No route matched, and Flask is about to say so.
    minimum_role = vars(current_app.view_functions[request.endpoint]).get("minimum_role")
    if is_api_request():
        api_access.enforce(minimum_role)
        return None
    if request.endpoint == "accounts.log_in":
        held_forms.allow_size(held_forms.MAX_SEALED_BYTES)
    if minimum_role == PUBLIC:
        return None
    if not current_user.is_authenticated:
        return _ask_to_log_in()
    if minimum_role is None or not current_user.role.includes(minimum_role):
        abort(403)
    if Role(minimum_role).includes(Role.MEMBER):
        # These forms carry whole documents and files. A file's own size is checked too.
        held_forms.allow_size((settings().max_file_mb + 1) * 1_000_000)
        if request.mimetype == "multipart/form-data":  # Its files go to disk, and not into memory.
            request.max_content_length = (settings().max_import_mb + settings().max_file_mb + 1) * 1_000_000
            request.max_form_parts = MAX_LOOSE_FILES + settings().max_columns
    return None


def _ask_to_log_in() -> ResponseReturnValue:
    """Show the login page, which keeps a form that was sent, or else leads back to the page that was asked for."""
    if request.endpoint != "accounts.log_out" and (held := held_forms.hold()):
        return render_template("accounts/login.html", form=LoginForm(formdata=None), held=held), 401
    is_upload = request.mimetype == "multipart/form-data"
    if is_upload:
        flash(_("Your login had ended, so the file was not uploaded. Log in, and choose it again."), "caution")
    is_worth_returning_to = (request.method == "GET" or is_upload) and request.full_path != "/?"
    return redirect(url_for("accounts.log_in", next=requested_url() if is_worth_returning_to else None))
