"""Finds a field's value in a JSON object, by a name that may be a path such as `autor.cpf`."""

from collections.abc import Iterable

from graders.support import words_around
from graders.support.json import strict_json
from graders.support.json.json_paths import JsonPath, parse_path, value_at
from graders.support.json.strict_json import Json
from graders.support.text import name_key
from graders.support.unwrapping import unwrap


def find_object(answer: str) -> "dict[str, Json] | None":
    """Return the JSON object that an answer is, or that it has among other words."""
    text = unwrap(answer)
    container = strict_json.parse_container(text) or words_around.find_surrounded_json(text)
    return container if isinstance(container, dict) else None


def pick(container: Json, names: Iterable[str]) -> dict[str, Json]:
    """Return the values of those of these fields that are there, by name. One that is null is there."""
    values = {}
    for name in names:
        for path in list_paths(name):
            try:
                values[name] = _follow(container, path)
                break
            except LookupError:
                continue
    return values


def list_paths(name: str) -> list[JsonPath]:
    """Return what a field's name may mean: a path, or else one key that happens to hold dots or brackets."""
    try:
        return list(dict.fromkeys([parse_path(name), (name,)]))
    except ValueError:
        return [(name,)]


def _follow(value: Json, path: JsonPath) -> Json:
    """Follow a path. A key may be spelt otherwise, as the header `Número do processo` is for `numero_do_processo`."""
    for part in path:
        if isinstance(value, dict) and isinstance(part, str) and part not in value:
            spellings = [key for key in value if name_key(key) == name_key(part)]
            if len(spellings) == 1:
                part = spellings[0]
        value = value_at(value, (part,))
    return value
