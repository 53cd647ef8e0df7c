"""A case's inputs, each of which is a text, a conversation or a file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import JSON, Dialect, TypeDecorator

from curator_flask.db.records.conversations import Conversation


@dataclass(frozen=True)
class CaseDocument:
    """A document as a case has it. Two are equal when their content is, as no model sees a file's name."""

    sha256: str
    name: str = field(compare=False)

    def __str__(self) -> str:
        return self.name


InputValue = str | CaseDocument  # A `Conversation` is a kind of `str`.


def list_documents(values: Mapping[str, InputValue]) -> list[CaseDocument]:
    return [value for value in values.values() if isinstance(value, CaseDocument)]


def to_texts(values: Mapping[str, InputValue]) -> dict[str, str]:
    """Return the values as people and case files see them, with each document as its file's name."""
    return {key: str(value) for key, value in values.items()}


def inputs_to_json(values: Mapping[str, InputValue]) -> dict[str, Any]:
    return {key: _value_to_json(value) for key, value in values.items()}


def inputs_from_json(stored: Mapping[str, Any]) -> dict[str, InputValue]:
    return {key: _value_from_json(value) for key, value in stored.items()}


def _value_to_json(value: InputValue) -> Any:
    if isinstance(value, Conversation):
        return value.messages
    return value if isinstance(value, str) else vars(value)


def _value_from_json(stored: Any) -> InputValue:
    if isinstance(stored, list):
        return Conversation.from_json(stored)
    return CaseDocument(**stored) if isinstance(stored, dict) else stored


class InputsJson(TypeDecorator[dict[str, InputValue]]):
    """A JSON column of inputs, in which a text is a string, a conversation is a list and a document is an object."""

    impl = JSON
    cache_ok = True
    hashable = False

    def process_bind_param(self, value: dict[str, InputValue] | None, dialect: Dialect) -> Any:
        return None if value is None else inputs_to_json(value)

    def process_result_value(self, value: Any, dialect: Dialect) -> dict[str, InputValue] | None:
        return None if value is None else inputs_from_json(value)
