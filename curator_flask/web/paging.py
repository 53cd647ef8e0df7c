"""Long lists come a page at a time, with the page and the filters kept in the address."""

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
    total: int
    size: int
    page: int
    pages: int

    @classmethod
    def of(cls, total: int, size: int) -> "Paging":
        """A page past the end, as after a removal, is the last one."""
        pages = max(1, math.ceil(total / size))
        return cls(total, size, min(max(1, request.args.get("page", 1, type=int)), pages), pages)

    @property
    def offset(self) -> int:
        return (self.page - 1) * self.size

    def part(self, items: Sequence[Item]) -> Sequence[Item]:
        return items[self.offset : self.offset + self.size]


def init_app(app: Flask) -> None:
    app.add_template_global(here)
    app.add_template_global(keeping_filters)


def argument(name: str) -> str:
    return make_storable(request.args.get(name, "")).strip()


def number(name: str) -> int:
    """0 for what is missing or no whole number."""
    return min(max(0, request.args.get(name, 0, type=int)), MAX_ID)


def here(**changes: object) -> str:
    """This page's address with these arguments changed. None drops one."""
    return keeping_filters(quote(request.script_root + request.path), **changes)


def keeping_filters(path: str, **changes: object) -> str:
    query = urlencode({name: value for name, value in (request.args.to_dict() | changes).items() if value})
    return f"{path}?{query}" if query else path
