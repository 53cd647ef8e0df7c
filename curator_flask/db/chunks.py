"""Splits a long list of values among several SQL statements."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

CHUNK_SIZE = 200

Item = TypeVar("Item")


def chunks(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    """Split the items into runs that are short enough for one statement."""
    return (items[start : start + CHUNK_SIZE] for start in range(0, len(items), CHUNK_SIZE))
