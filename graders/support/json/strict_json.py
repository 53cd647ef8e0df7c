"""Parses and writes JSON without Python's extensions, and keeps each number as it was written."""

import json
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import NoReturn, TypeAlias

from curator_flask.messages import coded

MAX_DEPTH = 100


@dataclass(frozen=True, slots=True)
class Number:
    """A JSON number as it was written. A float would merge two 20-digit process numbers, and turn 1.50 into 1.5."""

    spelling: str

    @property
    def value(self) -> Decimal | str:
        """The exact value, or the spelling in small letters if a Decimal cannot hold it."""
        try:
            return Decimal(self.spelling)
        except InvalidOperation:  # An exponent of more than 18 digits.
            return self.spelling.lower()


Json: TypeAlias = "dict[str, Json] | list[Json] | str | Number | bool | None"
Container: TypeAlias = "dict[str, Json] | list[Json]"


def parse(text: str, max_depth: int = MAX_DEPTH) -> Json:
    """Parse JSON text. Raise ValueError for bad syntax, NaN, a repeated key or nesting past `max_depth`."""
    try:
        value: Json = _DECODER.decode(text)
    except RecursionError:
        raise _make_too_deep_error(max_depth) from None
    _check_depth(value, max_depth)
    return value


def parse_at(text: str, start: int, max_depth: int) -> tuple[Json, int]:
    """Parse the one value that begins at `start`, as `parse` would. Return it, and the position at which it ends."""
    try:
        value, end = _DECODER.raw_decode(text, start)
    except RecursionError:
        raise _make_too_deep_error(max_depth) from None
    _check_depth(value, max_depth)
    return value, end


def _check_depth(value: Json, max_depth: int) -> None:
    # Go down one level at a time, until a level has no object or list.
    level = [value]
    for _ in range(max_depth + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return
        level = []
        for parent in containers:
            level.extend(parent.values() if isinstance(parent, dict) else parent)
    raise _make_too_deep_error(max_depth)


def _make_too_deep_error(max_depth: int) -> ValueError:
    return ValueError(coded("json_too_deep", "it is nested more than %(count)s levels deep", count=max_depth))


def parse_container(text: str) -> "Container | None":
    """Return the object or array that the whole text is, or None for any other text."""
    if not text.startswith(("{", "[")):
        return None
    try:
        value = parse(text)
    except ValueError:
        return None
    return value if isinstance(value, dict | list) else None


def parse_quoted_string(text: str) -> str | None:
    """Return the string, if the whole text is one quoted JSON string, and otherwise None."""
    if not text.startswith('"'):
        return None
    try:
        return str(parse(text))
    except ValueError:
        return None


def serialise(value: Json) -> str:
    """Write a value as JSON text."""
    if isinstance(value, Number):
        return value.spelling
    if isinstance(value, dict):
        return "{" + ", ".join(f"{serialise(key)}: {serialise(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(serialise, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def as_text(value: Json) -> str:
    """Return a string as it is, and any other value as JSON text."""
    return value if isinstance(value, str) else serialise(value)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(coded("not_a_json_value", "%(name)s is not a JSON value", name=name))


def _unique_keys(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    fields: dict[str, Json] = {}
    for key, value in pairs:
        if key in fields:
            raise ValueError(coded("json_key_repeated", 'the key "%(name)s" appears twice', name=key))
        fields[key] = value
    return fields


_DECODER = json.JSONDecoder(
    parse_float=Number, parse_int=Number, parse_constant=_refuse_constant, object_pairs_hook=_unique_keys
)
