"""What the readers describe a log's JSON with, and the refusal of a file that does not have its shape."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.providers.text import one_line

# The upper bounds are far above any true figure, and within what the database can hold.
Count = Annotated[int, Field(ge=0, le=2_000_000_000)]
Amount = Annotated[float, Field(ge=0, le=1_000_000, allow_inf_nan=False)]
Milliseconds = Annotated[float, Field(ge=0, le=1_000_000_000, allow_inf_nan=False)]


class Shape(BaseModel):
    """The fields that we need of one object in a log. All others, which may hold API keys, are dropped unread."""

    # Most commands never read a log, so they should not wait for these validators to be built.
    model_config = ConfigDict(defer_build=True, protected_namespaces=())

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, fields: Any) -> Any:
        """Give a null field its default. Whether a tool omits a field or writes null varies with its version."""
        if not isinstance(fields, dict):
            return fields
        return {name: value for name, value in fields.items() if value is not None}


@contextmanager
def refusing_damage(file_name: str) -> Iterator[None]:
    """Turn a failure to parse a file, or to find its shape, into a refusal that quotes none of its values."""
    try:
        yield
    except ValidationError as error:
        path = ".".join(str(part) for part in error.errors()[0]["loc"])
        raise InputError(
            _(
                '%(file)s is damaged, or comes from a version that we cannot read: "%(field)s" is missing or has an '
                "unexpected value.",
                file=file_name,
                field=one_line(path or "$", limit=100),
            )
        ) from None
    except (ValueError, OverflowError, RecursionError):
        raise InputError(_("%(file)s is damaged or incomplete: its JSON cannot be read.", file=file_name)) from None
