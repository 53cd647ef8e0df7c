"""Paths into JSON, written as `parties[0].name`, or `["a key.with dots"]`."""

import json
import re
from collections.abc import Iterator
from typing import TypeAlias

from graders.support.json.strict_json import Json

JsonPath: TypeAlias = tuple[str | int, ...]

_PLAIN_KEY = r'[^.\[\]"]+'
_PART = re.compile(rf'(?:^|\.)(?P<key>{_PLAIN_KEY})|\[(?P<index>\d{{1,9}})\]|\[(?P<quoted>"(?:[^"\\]|\\.)*")\]')


def parse_path(text: str) -> JsonPath:
    """Raises ValueError for what is not a path. A leading `$` is allowed, as in JSONPath."""
    text = re.sub(r"^\$(?=[.\[])", "", text.strip())
    parts = list(_PART.finditer(text))
    if not parts or "".join(part[0] for part in parts) != text:
        raise ValueError(text)
    return tuple(part["key"] or (int(part["index"]) if part["index"] else json.loads(part["quoted"])) for part in parts)


def spell_path(path: JsonPath) -> str:
    parts = (
        f".{part}"
        if isinstance(part, str) and re.fullmatch(_PLAIN_KEY, part)
        else json.dumps([part], ensure_ascii=False)
        for part in path
    )
    return "$" + "".join(parts)


def value_at(value: Json, path: JsonPath) -> Json:
    """Raises LookupError when nothing is there. `items.0` reaches into a list as `items[0]` does."""
    for part in path:
        if isinstance(value, dict) and isinstance(part, str):
            value = value[part]
        elif isinstance(value, list) and str(part).isdecimal():
            value = value[int(part)]
        else:
            raise LookupError(part)
    return value


def leaves(value: Json, path: JsonPath = (), among_several: bool = False) -> Iterator[tuple[JsonPath, Json, bool]]:
    """Each scalar with its path, and whether it lies in a list of several values."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, (*path, key), among_several)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from leaves(item, (*path, index), among_several or len(value) > 1)
    else:
        yield path, value, among_several
