"""Builds a request's JSON, and reads a reply's, where anything may be missing or of another type."""

import json
from collections.abc import Mapping
from typing import Any

from curator_flask.providers.types import ToolUse, Usage

# Far past any model's window. A larger count is a provider's fault, and would make a believable wrong cost.
MAX_TOKENS = 100_000_000


def without_unset(**fields: Any) -> dict[str, Any]:
    """Build a JSON object from the fields that are not None."""
    return {name: value for name, value in fields.items() if value is not None}


def rename_key(fields: dict[str, Any], old: str, new: str) -> dict[str, Any]:
    """Return a copy of a JSON object with one key renamed, and its keys in the same order."""
    return {(new if key == old else key): value for key, value in fields.items()}


def merge_objects(base: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """Return a JSON object with another's fields laid over it, at every depth."""
    merged = dict(base)
    for key, value in extra.items():
        are_both_objects = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merge_objects(merged[key], value) if are_both_objects else value
    return merged


def dig(value: Any, *path: str | int) -> Any:
    """Return the value at a path of keys and indexes, or None: `dig(body, "choices", 0)` is `body["choices"][0]`."""
    for part in path:
        if isinstance(value, dict):
            value = value.get(part)
        elif isinstance(value, list) and isinstance(part, int) and part < len(value):
            value = value[part]
        else:
            return None
    return value


def text_at(value: Any, *path: str | int) -> str | None:
    """Return the string at a path, or None if there is anything else."""
    text = dig(value, *path)
    return text if isinstance(text, str) else None


def items_at(value: Any, *path: str | int) -> list[Any]:
    """Return the list at a path, or an empty list if there is anything else."""
    items = dig(value, *path)
    return items if isinstance(items, list) else []


def count_at(value: Any, *path: str, default: int | None = None) -> int:
    """Return the token count at a path. Raises ValueError when it is not one, or is missing and has no default."""
    count = dig(value, *path)
    if count is None:
        count = default
    is_number = type(count) in (int, float)  # `isinstance` would let a boolean through.
    if not is_number or not 0 <= count <= MAX_TOKENS or count != int(count):
        raise ValueError(path)
    return int(count)


def parse_tool_use(call_id: Any, name: Any, arguments: Any) -> ToolUse:
    """Build a tool use from a reply's fields. Some protocols give the arguments as text, and others as an object."""
    return ToolUse(
        id=call_id if isinstance(call_id, str) else None,
        name=name if isinstance(name, str) else "",
        arguments=arguments if isinstance(arguments, str) else json.dumps(arguments or {}, ensure_ascii=False),
    )


def keep_if_plausible(usage: Usage) -> Usage | None:
    """Return the usage, or None if it cannot be right.

    A negative bucket comes from counts that contradict each other, and all zeros from a server that does not count.
    """
    counts = vars(usage).values()
    return usage if min(counts) >= 0 and any(counts) else None
