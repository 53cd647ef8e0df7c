"""Checks and stores the further headers that a connection sends. Their values are kept as secret as its key."""

import json
import os
import re
from collections.abc import Mapping

from curator_flask.errors import FieldError, InputError, quote_names
from curator_flask.i18n.translate import _
from curator_flask.system import encryption

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}")
# These describe the request itself, so no connection may set them.
RESERVED_NAMES = ("accept-encoding", "connection", "content-length", "content-type", "host", "transfer-encoding")
MAX_HEADERS = 20
MAX_VALUE_LENGTH = 4000


def parse(typed: str) -> dict[str, str]:
    """Read headers that are typed as `Name: value`, one on each line. A refusal never repeats a value."""
    headers: dict[str, str] = {}
    for number, line in enumerate(typed.splitlines(), 1):
        name, _colon, value = (part.strip() for part in line.partition(":"))
        if not line.strip():
            continue
        if not NAME.fullmatch(name) or not _could_be_a_value(value) or len(headers) == MAX_HEADERS:
            message = _("Line %(line)s is not a header. Write each as Name: value, without accents.", line=number)
            raise FieldError("headers", message)
        if not can_be_set(name):
            raise FieldError("headers", _("The header %(name)s cannot be set.", name=quote_names([name])))
        headers[name] = value
    return headers


def can_be_set(name: str) -> bool:
    return bool(NAME.fullmatch(name)) and name.lower() not in RESERVED_NAMES


def read_variables(variables: Mapping[str, str]) -> dict[str, str]:
    """Return headers whose values are in these environment variables. Raises InputError if one is not set."""
    headers = {name: os.environ.get(variable, "").strip() for name, variable in variables.items()}
    for name, variable in variables.items():
        if not _could_be_a_value(headers[name]):
            raise InputError(
                _("Set the environment variable %(variable)s to the header %(name)s.", variable=variable, name=name)
            )
    return headers


def encrypt(headers: Mapping[str, str]) -> str | None:
    return encryption.encrypt(json.dumps(headers)) if headers else None


def decrypt(token: str | None) -> dict[str, str]:
    """Return the headers that `encrypt` stored. Raises InputError if the secret key has changed since."""
    return json.loads(encryption.decrypt(token)) if token else {}


def _could_be_a_value(text: str) -> bool:
    return text.isascii() and text.isprintable() and 0 < len(text) <= MAX_VALUE_LENGTH
