"""The API's routes about itself: its description, and the token that is in use. It gathers the other routes too."""

from datetime import datetime
from typing import Any

from flask import Flask, Response, request
from pydantic import BaseModel, Field

from curator_flask.commands import MARK_HEADER
from curator_flask.db.tables import Role
from curator_flask.jobs import token_budgets
from curator_flask.providers.prices import to_usd
from curator_flask.web.api import access, batch_views, interpreter_views, job_views, start_views  # noqa: F401
from curator_flask.web.api.routing import blueprint, describe_api, route
from curator_flask.web.api.shapes import OpenEnded
from curator_flask.web.database import reading


class Description(OpenEnded):
    openapi: str


class TokenDetail(BaseModel):
    name: str
    email: str
    role: Role
    expires_at: datetime
    monthly_budget_usd: float | None
    used_this_month_usd: float = Field(description="What its jobs have spent, and what its unfinished ones may spend.")


def init_app(app: Flask) -> None:
    app.extensions["csrf"].exempt(blueprint)  # No cookie lets a request in here.
    app.register_blueprint(blueprint)


@blueprint.after_request
def mark_reply(response: Response) -> Response:
    response.headers[MARK_HEADER] = "1"
    return response


@route("GET", "/openapi.json", Role.REVIEWER, Description)
def get_description() -> dict[str, Any]:
    """Get this description of the API."""
    return describe_api() | {"servers": [{"url": request.script_root or "/"}]}


@route("GET", "/token", Role.REVIEWER, TokenDetail)
def get_token() -> TokenDetail:
    """Get what the request's own token may do, and until when."""
    token = access.load_token(reading())
    return TokenDetail(
        name=token.name,
        email=token.user.email,
        role=token.effective_role,
        expires_at=token.expires_at,
        monthly_budget_usd=to_usd(token.monthly_budget_nano),
        used_this_month_usd=to_usd(token_budgets.count_used_nano(reading(), token)) or 0,
    )
