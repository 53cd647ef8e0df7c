"""Makes, finds and revokes the tokens with which programs use the API."""

from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.db.tables import ApiToken, Role, User
from curator_flask.db.tables.base import utc_now
from curator_flask.errors import FieldError, InputError
from curator_flask.i18n.translate import _
from curator_flask.system import tokens

# Lets a person, or a scanner of secrets, tell what a stray token is for.
PREFIX = "curator_"
DEFAULT_DAYS = 90
MAX_DAYS = 730
MAX_BUDGET_USD = 1_000_000
MAX_TOKENS_PER_USER = 100


def create(
    session: Session,
    user: User,
    name: str,
    role: Role | None = None,
    days: int = DEFAULT_DAYS,
    monthly_budget_nano: int | None = None,
) -> str:
    """Store the hash of a new token, and return the token. Without a `role`, it has its user's."""
    if not user.is_active:
        raise InputError(_("Reactivate %(email)s first.", email=user.email))
    if role and not user.role.includes(role):
        raise FieldError("role", _("A token cannot have more rights than its user. Choose a lower role."))
    if len(list_tokens(session, user.id)) >= MAX_TOKENS_PER_USER:
        raise InputError(_("A user can have at most %(limit)s tokens. Revoke one first.", limit=MAX_TOKENS_PER_USER))
    token = PREFIX + tokens.new()
    session.add(
        ApiToken(
            token_hash=tokens.digest(token),
            user_id=user.id,
            name=name,
            role=role or user.role,
            monthly_budget_nano=monthly_budget_nano,
            expires_at=utc_now() + timedelta(days=days),
        )
    )
    return token


def find_valid(session: Session, token: str) -> ApiToken | None:
    """Return the stored token, or None if it is unknown, revoked or expired, or its user is deactivated."""
    stored = session.scalar(select(ApiToken).filter_by(token_hash=tokens.digest(token)))
    return stored if stored and stored.user.is_active and stored.expires_at > utc_now() else None


def list_tokens(session: Session, user_id: int | None = None) -> list[ApiToken]:
    """Return one user's tokens, or everyone's, oldest first."""
    of_user = {} if user_id is None else {"user_id": user_id}
    return list(session.scalars(select(ApiToken).filter_by(**of_user).order_by(ApiToken.id)))
