"""Builds a request's JSON, and reads a reply's, where anything may be missing or of another type."""

import json
from typing import Any

from curator_flask.providers.types import ToolUse, Usage

# Far past any model's window. A larger count is a provider's fault, and would make a believable wrong cost.
MAX_TOKENS = 100_000_000


def without_unset(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def dig(value: Any, *path: str | int) -> Any:
    """The value at that path, or None."""
    for part in path:
        if isinstance(value, dict):
            value = value.get(part)
        elif isinstance(value, list) and isinstance(part, int) and part < len(value):
            value = value[part]
        else:
            return None
    return value


def text_at(value: Any, *path: str | int) -> str | None:
    found = dig(value, *path)
    return found if isinstance(found, str) else None


def items_at(value: Any, *path: str | int) -> list[Any]:
    found = dig(value, *path)
    return found if isinstance(found, list) else []


def count_at(value: Any, *path: str, default: int | None = None) -> int:
    """A token count. Raises ValueError when it is not one, or is missing and has no default."""
    found = dig(value, *path)
    if found is None:
        found = default
    if type(found) not in (int, float) or not 0 <= found <= MAX_TOKENS or found != int(found):
        raise ValueError(path)
    return int(found)


def tool_use(call_id: Any, name: Any, arguments: Any) -> ToolUse:
    """Some protocols give the arguments as text, and others as an object."""
    written = arguments if isinstance(arguments, str) else json.dumps(arguments or {}, ensure_ascii=False)
    return ToolUse(call_id if isinstance(call_id, str) else None, name if isinstance(name, str) else "", written)


def plausible(usage: Usage) -> Usage | None:
    """None for buckets that contradict each other, and for the zeros of a server that does not count."""
    counts = vars(usage).values()
    return usage if min(counts) >= 0 and any(counts) else None
