"""Splits long lists into pages, and reads and keeps the page and the filters in the URL's query."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import quote, urlencode

from flask import Flask, request

from curator_flask.db.tables.base import MAX_ID
from curator_flask.providers.text import make_storable

Item = TypeVar("Item")


@dataclass(frozen=True)
class Paging:
    """One page of a list of `total` items, `size` to a page. `page` counts from 1 up to `pages`."""

    total: int
    size: int
    page: int
    pages: int

    @classmethod
    def from_request(cls, total: int, size: int) -> "Paging":
        """Return the page that the URL asks for. A page past the end, as after a removal, is the last one."""
        pages = max(1, math.ceil(total / size))
        requested_page = request.args.get("page", 1, type=int)
        return cls(total=total, size=size, page=min(max(1, requested_page), pages), pages=pages)

    @property
    def offset(self) -> int:
        return (self.page - 1) * self.size

    def items_on_page(self, items: Sequence[Item]) -> Sequence[Item]:
        return items[self.offset : self.offset + self.size]


def init_app(app: Flask) -> None:
    app.add_template_global(here)
    app.add_template_global(keeping_filters)


def requested_url() -> str:
    """Return this request's path and query, as a link to it would have them."""
    return request.script_root + request.full_path.removesuffix("?")


def query_text(name: str) -> str:
    """Return a query argument, trimmed and safe to pass to the database, or "" if it is missing."""
    return make_storable(request.args.get(name, "")).strip()


def query_int(name: str) -> int:
    """Return a query argument as a number from 0 to MAX_ID. It is 0 if missing or not a whole number."""
    return min(max(0, request.args.get(name, 0, type=int)), MAX_ID)


def here(**changes: object) -> str:
    """Return this page's URL with these query arguments changed. None drops one."""
    return keeping_filters(quote(request.script_root + request.path), **changes)


def keeping_filters(path: str, **changes: object) -> str:
    """Return `path` with this request's query arguments and these changes. Empty values are dropped."""
    kept = [(name, value) for name, value in request.args.items(multi=True) if name not in changes]
    query = urlencode([(name, value) for name, value in (*kept, *changes.items()) if value], doseq=True)
    return f"{path}?{query}" if query else path
