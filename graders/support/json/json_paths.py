"""Parses, writes and follows paths into JSON, such as `parties[0].name` or `["a key.with dots"]`."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from graders.support.json.strict_json import Json

# The keys and list indexes that lead to a value. The empty path is the whole value.
JsonPath: TypeAlias = tuple[str | int, ...]

_PLAIN_KEY = r'[^.\[\]"]+'
# One step of a path: `.name`, `[0]` or `["a key"]`.
_PART = re.compile(rf'(?:^|\.)(?P<key>{_PLAIN_KEY})|\[(?P<index>\d{{1,9}})\]|\[(?P<quoted>"(?:[^"\\]|\\.)*")\]')


class Leaf(NamedTuple):
    """A JSON value that is no object or list, with its path. `among_several` is set inside a list of several items."""

    path: JsonPath
    value: Json
    among_several: bool


def parse_path(text: str) -> JsonPath:
    """Parse a path, or raise ValueError. A leading `$` is allowed, as in JSONPath."""
    text = re.sub(r"^\$(?=[.\[])", "", text.strip())
    parts = list(_PART.finditer(text))
    if not parts or "".join(part[0] for part in parts) != text:
        raise ValueError(text)
    return tuple(map(_parse_part, parts))


def _parse_part(part: re.Match[str]) -> str | int:
    if part["key"]:
        return part["key"]
    if part["index"]:
        return int(part["index"])
    return str(json.loads(part["quoted"]))


def format_path(path: JsonPath) -> str:
    """Write a path as JSONPath does, such as `$.parties[0].name`."""
    return "$" + "".join(map(_spell_part, path))


def _spell_part(part: str | int) -> str:
    if isinstance(part, str) and re.fullmatch(_PLAIN_KEY, part):
        return f".{part}"
    return json.dumps([part], ensure_ascii=False)


def value_at(value: Json, path: JsonPath) -> Json:
    """Return the value at a path, or raise LookupError. `items.0` reaches into a list as `items[0]` does."""
    for part in path:
        if isinstance(value, dict) and isinstance(part, str):
            value = value[part]
        elif isinstance(value, list) and str(part).isdecimal():
            value = value[int(part)]
        else:
            raise LookupError(part)
    return value


def find_leaves(value: Json, path: JsonPath = (), among_several: bool = False) -> Iterator[Leaf]:
    """Yield every value, at any depth, that is not an object or a list."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from find_leaves(item, (*path, key), among_several)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from find_leaves(item, (*path, index), among_several or len(value) > 1)
    else:
        yield Leaf(path, value, among_several)
