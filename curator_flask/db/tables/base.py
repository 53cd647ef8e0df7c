"""The column types and constraint names that all tables share."""

import json
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Any, ClassVar, cast

from sqlalchemy import (
    JSON,
    BigInteger,
    ColumnElement,
    DateTime,
    Dialect,
    Double,
    Enum,
    ForeignKey,
    MetaData,
    SQLColumnExpression,
    Text,
    TypeDecorator,
    type_coerce,
)
from sqlalchemy.orm import DeclarativeBase, MappedColumn, mapped_column

from curator_flask import messages
from curator_flask.db import reference_values

CONSTRAINT_NAMES = {
    "pk": "pk_%(table_name)s",
    "fk": "fk_%(table_name)s_%(column_0_name)s",
    "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    "ck": "ck_%(table_name)s_%(constraint_name)s",
}
MAX_ID = 2**31 - 1  # The largest that PostgreSQL's integer holds.
# Links, open forms and scripts hold ids, and must not find another row under a deleted one's.
IDS_NEVER_REUSED = {"sqlite_autoincrement": True}
# The type of a JSON column that needs no conversion, such as one that holds a TypedDict. For records, see `RecordJson`.
PLAIN_JSON = JSON(none_as_null=True)


class UtcDateTime(TypeDecorator[datetime]):
    """A time that is stored in UTC without a zone, as SQLite would forget it, and is read back with the zone."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return None if value is None else value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return None if value is None else value.replace(tzinfo=UTC)


class ReferenceText(TypeDecorator[str]):
    """A reference, with whatever it carries beside its text: see `reference_values`."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return reference_values.pack(value) if value else value

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return reference_values.unpack(value) if value else value


class MessageText(TypeDecorator[str]):
    """Text that may be a coded message. It is stored as JSON, in a text column so that SQL can group by it."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else json.dumps(messages.to_json(value), ensure_ascii=False)

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else cast(str, messages.from_json(json.loads(value)))


def has_code(column: SQLColumnExpression[str | None], code: str) -> ColumnElement[bool]:
    """Return the SQL condition that a `MessageText` column holds a message with this code."""
    return type_coerce(column, Text).startswith(f'{{"code": "{code}"', autoescape=True)


def utc_now() -> datetime:
    return datetime.now(UTC)


# Shorthands for common columns, used as in `id: Mapped[Id]`.
Id = Annotated[int, mapped_column(primary_key=True)]
Nano = Annotated[int, mapped_column(BigInteger)]  # Money, in billionths of a US dollar.
StoredMessage = Annotated[str, mapped_column(MessageText)]
Created = Annotated[datetime, mapped_column(default=utc_now)]


class Base(DeclarativeBase):
    """The base class of every table. It says which column type each Python type gets."""

    metadata = MetaData(naming_convention=CONSTRAINT_NAMES)
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: Text,
        float: Double,
        datetime: UtcDateTime,
        dict[str, Any]: PLAIN_JSON,
        dict[str, float]: PLAIN_JSON,
        dict[str, str]: PLAIN_JSON,
        list[Any]: PLAIN_JSON,
        list[str]: PLAIN_JSON,
    }


def owner(table: str, **options: Any) -> MappedColumn[Any]:
    """Return a foreign key to the row that owns this one. Deleting that row deletes this one too."""
    return mapped_column(ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)


def link(table: str, **options: Any) -> MappedColumn[Any]:
    """Return a foreign key that becomes NULL when the row that it points to is deleted."""
    return mapped_column(ForeignKey(f"{table}.id", ondelete="SET NULL"), **options)


def choice(enum_class: type[StrEnum], **options: Any) -> MappedColumn[Any]:
    """Return a text column with a constraint that allows only the enumeration's values."""
    values = [member.value for member in enum_class]
    column_type = Enum(
        enum_class, values_callable=lambda _: values, native_enum=False, create_constraint=True, length=20
    )
    return mapped_column(column_type, **options)
