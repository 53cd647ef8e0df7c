"""Converts records to and from the JSON that is stored. It neither validates nor coerces, so any stored row loads."""

from collections.abc import Callable
from dataclasses import MISSING, Field, dataclass, field, fields
from types import UnionType
from typing import Any, Self, get_args, get_origin

from sqlalchemy import JSON, Dialect, TypeDecorator


@dataclass(frozen=True)
class Record:
    """A frozen dataclass that is stored as a JSON object, with a key for each field.

    Use `to_json`, never `vars` or `asdict`. A field whose key is not its name has `metadata={"key": ...}`.
    """

    # The JSON that it was loaded from. An older row may lack a key or order its keys differently, and backups and
    # exports must give it back as it was.
    _loaded_from: dict[str, Any] | None = field(default=None, kw_only=True, compare=False, repr=False)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        """Return the record for a stored object. A field whose key is missing takes its default."""
        values = {
            record_field.name: decode(record_field.type, stored[key])
            for key, record_field in _fields_by_key(cls).items()
            if key in stored
        }
        return cls(**values, _loaded_from=stored)

    def to_json(self) -> dict[str, Any]:
        """Return the object to store. A key that a loaded record lacked stays out while its field has the default."""
        stored = dict(self._loaded_from or {})
        for key, record_field in _fields_by_key(type(self)).items():
            value = getattr(self, record_field.name)
            was_missing = self._loaded_from is not None and key not in self._loaded_from
            if not (was_missing and value == _default_of(record_field)):
                stored[key] = encode(record_field.type, value)
        return stored


class RecordJson(TypeDecorator[Any]):
    """A JSON column that holds records. `shape` is its Python type, such as `Regrade` or `list[Regrade]`."""

    impl = JSON
    cache_ok = True
    hashable = False

    def __init__(self, shape: Any) -> None:
        super().__init__(none_as_null=True)
        self.shape = shape

    def process_bind_param(self, value: Any, dialect: Dialect) -> Any:
        return encode(self.shape, value)

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        return decode(self.shape, value)


def encode(shape: Any, value: Any) -> Any:
    """Return a value of the type `shape` as plain JSON values."""
    return _convert_records(shape, value, lambda record_class, record: record_class.to_json(record))


def decode(shape: Any, stored: Any) -> Any:
    """Return plain JSON values as a value of the type `shape`."""
    return _convert_records(shape, stored, lambda record_class, item: record_class.from_json(item))


def _convert_records(shape: Any, value: Any, convert: Callable[[type[Record], Any], Any]) -> Any:
    """Apply `convert` wherever `shape` has a record: alone, optional, or in a list or a dict. Keep all else."""
    if value is None:
        return None
    if isinstance(shape, type) and issubclass(shape, Record):
        return convert(shape, value)
    container = get_origin(shape)
    if container is UnionType:  # Such as `FrozenJudge | None`.
        return _convert_records(get_args(shape)[0], value, convert)
    if container is list:
        [item_shape] = get_args(shape)
        return [_convert_records(item_shape, item, convert) for item in value]
    if container is dict:
        _key_shape, item_shape = get_args(shape)
        return {key: _convert_records(item_shape, item, convert) for key, item in value.items()}
    return value


def _fields_by_key(record_class: type[Record]) -> dict[str, Field[Any]]:
    return {
        record_field.metadata.get("key", record_field.name): record_field
        for record_field in fields(record_class)
        if record_field.name != "_loaded_from"
    }


def _default_of(record_field: Field[Any]) -> Any:
    if record_field.default_factory is MISSING:
        return record_field.default
    return record_field.default_factory()
