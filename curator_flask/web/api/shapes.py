"""The shapes that all of the API's routes share: names, ids, pages and errors. They are public."""

from collections.abc import Callable, Sequence
from typing import Annotated, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from curator_flask.db.tables.base import MAX_ID

DEFAULT_PAGE_SIZE = 100
MAX_PAGE_SIZE = 500
Item = TypeVar("Item")
Row = TypeVar("Row")

Id = Annotated[int, Field(ge=1, le=MAX_ID)]
# One line of text, without control characters.
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")
]
Dollars = Annotated[float, Field(ge=0.000001, le=1e9)]


class Body(BaseModel):
    """The JSON of a request. An unknown key is refused, and no value is converted from another type."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Query(BaseModel):
    """The query of a request. An unknown key is refused, since a misspelt filter would seem to have worked."""

    model_config = ConfigDict(extra="forbid")


class OpenEnded(BaseModel):
    """A reply that has more keys than these, which the manual lists."""

    model_config = ConfigDict(extra="allow")


class PageQuery(Query):
    limit: int = Field(default=DEFAULT_PAGE_SIZE, ge=1, le=MAX_PAGE_SIZE, description="The most items to give.")
    after: int = Field(default=0, ge=0, le=MAX_ID, description="The `next` of the page before.")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None = Field(description="Send it as `after` for the next page. It is null on the last.")


class Error(BaseModel):
    code: str = Field(description="Stays the same from one release to the next.")
    message: str = Field(description="Says what is wrong, for a person.")


class ErrorReply(BaseModel):
    error: Error


def split_page(rows: Sequence[Row], limit: int, place_of: Callable[[Row], object]) -> tuple[Sequence[Row], str | None]:
    """Return a page's rows and its `next`, given up to one row more than its limit."""
    return rows[:limit], str(place_of(rows[limit - 1])) if len(rows) > limit else None
