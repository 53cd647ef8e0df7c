"""When two names that people typed are the same name."""

from collections.abc import Iterable
from functools import lru_cache

from graders.text import normalise, without_accents


@lru_cache(maxsize=1024)
def fold(name: str) -> str:
    """Equal for names that differ only in case, accents or spacing."""
    return " ".join(without_accents(normalise(name)).split())


def first_repeat(names: Iterable[str]) -> str | None:
    seen = set()
    for name in names:
        if fold(name) in seen:
            return name
        seen.add(fold(name))
    return None
