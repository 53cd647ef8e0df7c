"""Declares the API's routes. One declaration checks a request, and describes it in OpenAPI, through SpecTree."""

import re
from collections.abc import Callable
from functools import cache, wraps
from importlib.metadata import version
from typing import Any, NoReturn, TypeVar

from flask import Blueprint, abort, request
from pydantic import BaseModel, TypeAdapter, ValidationError
from spectree import Response, SecurityScheme, SpecTree
from spectree.models import SecureType, SecuritySchemeData

from curator_flask.config import settings
from curator_flask.db.tables import Role
from curator_flask.providers.text import one_line
from curator_flask.web.access import allow
from curator_flask.web.api.errors import PREFIX, ApiError
from curator_flask.web.api.shapes import ErrorReply

View = TypeVar("View", bound=Callable[..., Any])
ZIP = "application/zip"
BINARY = {"schema": {"type": "string", "format": "binary"}}
REFUSAL_STATUSES = (400, 401, 403, 404, 409, 413, 415, 422, 503)
_JSON_OBJECT = TypeAdapter(dict[str, Any])

blueprint = Blueprint("api", __name__, url_prefix=PREFIX)
# The media types of the files that routes take and give, by the name of the view. SpecTree describes only JSON.
_taken_files: dict[str, str] = {}
_given_files: dict[str, str] = {}


def _refuse_invalid(_request: Any, _response: Any, problem: Exception | None, *_others: Any) -> None:
    """Refuse a request that does not have the declared shape. SpecTree calls this before each view."""
    if isinstance(problem, ValidationError):
        error = problem.errors()[0]
        place = ".".join(map(str, error["loc"]))
        raise ApiError(422, "invalid_request", one_line(f"{place}: {error['msg']}."))


_spec = SpecTree(
    "flask",
    title="Curator Benchmarks",
    version=version("curator-benchmarks"),
    mode="strict",
    annotations=True,
    before=_refuse_invalid,
    validation_error_model=ErrorReply,
    naming_strategy=lambda model: re.sub(r"\W", "", model.__name__),
    nested_naming_strategy=lambda _parent, child: child,
    security_schemes=[SecurityScheme(name="token", data=SecuritySchemeData(type=SecureType.HTTP, scheme="bearer"))],
    security={"token": []},
)


def route(
    method: str, path: str, role: Role, gives: type[BaseModel] | str, status: int = 200, takes_file: str | None = None
) -> Callable[[View], View]:
    """Declare a route. Its view's arguments `query`, `headers` and `json` say what it takes.

    `gives` is the shape of its reply, or the media type of a file.
    """

    def declare(view: View) -> View:
        replies: dict[str, Any] = {f"HTTP_{refusal}": ErrorReply for refusal in REFUSAL_STATUSES}
        replies[f"HTTP_{status}"] = None if isinstance(gives, str) else gives
        if isinstance(gives, str):
            _given_files[view.__name__] = gives
        if takes_file:
            _taken_files[view.__name__] = takes_file
        check = _spec.validate(resp=Response(**replies), operation_id=view.__name__)
        checked_view = check(_send_unread(view) if isinstance(gives, str) else view)

        @wraps(checked_view)
        def with_readable_body(**arguments: Any) -> Any:
            if method == "POST" and not takes_file:
                _check_json_body()
            return checked_view(**arguments)

        blueprint.add_url_rule(path, view_func=allow(role)(with_readable_body), methods=[method])
        return view

    return declare


@cache
def describe_api() -> dict[str, Any]:
    """Return the OpenAPI description. Its paths start at the server's root, which the caller adds."""
    description: dict[str, Any] = _spec.spec
    for operations in description["paths"].values():
        for operation in operations.values():
            name = operation["operationId"]
            if name in _taken_files:
                operation["requestBody"] = {"required": True, "content": {_taken_files[name]: BINARY}}
            if name in _given_files:
                operation["responses"]["200"]["content"] = {_given_files[name]: BINARY}
    return description


def _send_unread(view: Callable[..., Any]) -> Callable[..., NoReturn]:
    """Make a view's file go straight to the client. SpecTree would read one that is returned into memory."""

    @wraps(view)
    def send(**arguments: Any) -> NoReturn:
        abort(view(**arguments))

    return send


def _check_json_body() -> None:
    """Refuse a body that is not a JSON object. SpecTree would take it for an empty one, and use every default."""
    request.max_content_length = settings().max_request_mb * 1_000_000
    # A body that states no length is cut at the limit, and only reading on past that raises the error.
    body = request.get_data()
    request.stream.read(1)
    if not body:
        return
    if not request.is_json:
        raise ApiError(415, "wrong_media_type", "Set Content-Type to application/json.")
    try:
        _JSON_OBJECT.validate_json(body)
    except ValidationError as problem:
        cause = problem.errors()[0]["msg"]
        raise ApiError(400, "bad_request", f"The body must be a JSON object. {cause}.") from None
