"""When two names that people typed are the same name."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from curator_flask.i18n.translate import _
from graders.support.text import normalise, without_accents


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


def make_distinct(names: Iterable[str]) -> list[str]:
    """A second `Name` becomes `Name (2)`."""
    taken: dict[str, str] = {}
    for name in names:
        free, number = name, 1
        while fold(free) in taken:
            number += 1
            free = f"{name} ({number})"
        taken[fold(free)] = free
    return list(taken.values())


def join_names(names: Sequence[str]) -> str:
    """For a sentence."""
    return _("%(some)s and %(last)s", some=", ".join(names[:-1]), last=names[-1]) if names[1:] else "".join(names)


def copy_name(name: str, taken: Iterable[str]) -> str:
    return make_distinct([*taken, _("%(name)s (copy)", name=name[:180])])[-1]
