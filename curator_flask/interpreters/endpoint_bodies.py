"""Checks and fills the placeholders in the JSON that a team's own endpoint is sent.

The values go into parsed JSON, and never into its text, so no input can break a body or add a field to it.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from curator_flask.db.records.conversations import Conversation
from curator_flask.documents.formats import Document
from curator_flask.errors import FieldError
from curator_flask.i18n.translate import _
from curator_flask.interpreters import dialogue
from curator_flask.interpreters.filler import PLACEHOLDER
from curator_flask.names import fold

# The placeholders that every body may have, whatever the interpreter.
PROMPT = "prompt"
SYSTEM = "system"
MESSAGES = "messages"
OWN_NAMES = (PROMPT, SYSTEM, MESSAGES)

# What each placeholder stands for, by its folded name.
Values = Mapping[str, str | Document]


def check(body: dict[str, Any]) -> None:
    """Refuse a body that is wrong for any interpreter. `endpoint_checks` checks its names against a job's."""
    if any(PLACEHOLDER.search(key) for key in _list_keys(body)):
        raise FieldError("body", _("A placeholder can be in a value, but not in a key."))
    if not list_placeholders(body):
        raise FieldError(
            "body", _("It has no placeholder, such as {{prompt}}, so every case would send the same request.")
        )


def list_placeholders(value: Any) -> list[str]:
    """Return the names in the placeholders of a body, or of a part of one, in order."""
    if isinstance(value, str):
        return [name.strip() for name in PLACEHOLDER.findall(value)]
    return [name for item in _list_items(value) for name in list_placeholders(item)]


def placed_names(body: dict[str, Any]) -> set[str]:
    """Return the names that a body places, folded for comparing."""
    return set(map(fold, list_placeholders(body)))


def fill(value: Any, values: Values) -> Any:
    """Return a body, or a part of one, with its placeholders filled in one pass.

    A string that is nothing but a conversation's placeholder becomes the list of its messages.
    """
    if isinstance(value, dict):
        return {key: fill(item, values) for key, item in value.items()}
    if isinstance(value, list):
        return [fill(item, values) for item in value]
    if not isinstance(value, str):
        return value
    only_placeholder = PLACEHOLDER.fullmatch(value)
    placed = values.get(fold(only_placeholder[1])) if only_placeholder else None
    if isinstance(placed, Conversation):
        return placed.messages
    return PLACEHOLDER.sub(lambda match: _write(values.get(fold(match[1]), "")), value)


def _write(value: str | Document) -> str:
    if isinstance(value, Conversation):
        return dialogue.write_transcript(value.messages)
    return value if isinstance(value, str) else value.text


def _list_items(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else []


def _list_keys(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
    for item in _list_items(value):
        yield from _list_keys(item)
