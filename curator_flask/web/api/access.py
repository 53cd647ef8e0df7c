"""Lets a request into the API by its token alone. A cookie counts for nothing here, so no other site can forge one."""

from flask import g, request
from sqlalchemy.orm import Session

from curator_flask.accounts import api_tokens
from curator_flask.db.tables import ApiToken, Role
from curator_flask.i18n import translate
from curator_flask.web.api.errors import ApiError
from curator_flask.web.database import reading

NO_TOKEN = "Send a valid token as `Authorization: Bearer TOKEN`. This one is missing, unknown, revoked or expired."
FORM_TYPES = ("application/x-www-form-urlencoded", "multipart/form-data")


def enforce(minimum_role: Role | None) -> None:
    """Refuse the request unless its token has this role. With no role, the route is closed to every token."""
    translate.reader.set(translate.DEFAULT_READER)  # Programs rely on its words, as on the command's.
    credentials = request.authorization
    token = credentials.token if credentials and credentials.type == "bearer" else None
    stored = api_tokens.find_valid(reading(), token) if token else None
    if stored is None:
        raise ApiError(401, "unauthorized", NO_TOKEN)
    if minimum_role is None or not stored.effective_role.includes(minimum_role):
        raise ApiError(403, "forbidden", f"This token has the role {stored.effective_role}, which may not do that.")
    if request.mimetype in FORM_TYPES:
        raise ApiError(415, "wrong_media_type", "The API does not accept forms. Set Content-Type to application/json.")
    g.api_token_id = stored.id


def get_token_id() -> int:
    return int(g.api_token_id)


def load_token(session: Session) -> ApiToken:
    """Return the request's token. Refuse if it has been revoked since the request began."""
    token = session.get(ApiToken, get_token_id())
    if token is None:
        raise ApiError(401, "unauthorized", NO_TOKEN)
    return token
