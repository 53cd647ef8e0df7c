"""Gives every refusal of the API as JSON, with a code that programs can rely on."""

from flask import Response, jsonify, request
from sqlalchemy.exc import DBAPIError
from werkzeug.exceptions import HTTPException

from curator_flask.errors import InputError
from curator_flask.jobs.controls import CapReachedError
from curator_flask.jobs.token_budgets import BudgetError
from curator_flask.recordings.recordings import OtherAnswersError
from curator_flask.sheets.adding import OtherCasesError

PREFIX = "/api/v1"
HTTP_ERRORS = {
    400: ("bad_request", "The request cannot be read."),
    404: ("not_found", "There is nothing at this address."),
    405: ("method_not_allowed", "This address does not accept that method."),
    413: ("too_large", "The request is larger than the server's limit."),
}
SERVER_ERROR = ("server_error", "The server failed. Its log says why.")
# The refusals that a program may want to tell apart. Any other has the code "refused".
CONFLICT_CODES: dict[type[Exception], str] = {
    BudgetError: "over_budget",
    CapReachedError: "cap_reached",
    OtherAnswersError: "already_exists",
    OtherCasesError: "already_exists",
}


class ApiError(HTTPException):
    """A refusal with a code of its own."""

    def __init__(self, status: int, error_code: str, message: str) -> None:
        super().__init__(message)
        self.code = status
        self.error_code = error_code


def is_api_request() -> bool:
    return f"{request.path}/".startswith(f"{PREFIX}/")


def respond(error: Exception) -> Response:
    status, code, message = _classify(error)
    response = jsonify(error={"code": code, "message": message})
    response.status_code = status
    if isinstance(error, HTTPException):
        response.headers.extend((name, value) for name, value in error.get_headers() if name != "Content-Type")
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _classify(error: Exception) -> tuple[int, str, str]:
    if isinstance(error, ApiError):
        return error.code or 400, error.error_code, str(error.description)
    if isinstance(error, HTTPException):
        status = error.code or 500
        return status, *(SERVER_ERROR if status >= 500 else HTTP_ERRORS.get(status, HTTP_ERRORS[400]))
    if isinstance(error, DBAPIError):
        return 503, "unavailable", "The database cannot be reached. Try again in a moment."
    if type(error) in CONFLICT_CODES:
        return 409, CONFLICT_CODES[type(error)], str(error)
    return (422, "refused", str(error)) if isinstance(error, InputError) else (500, *SERVER_ERROR)
