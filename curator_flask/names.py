"""Compares the names that people give to things, keeps them distinct, and lists them in a sentence."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from curator_flask.i18n.translate import _
from graders.support.text import normalise, without_accents


@lru_cache(maxsize=1024)
def fold(name: str) -> str:
    """Return a form of the name that is equal for names that differ only in case, accents or spacing."""
    return " ".join(without_accents(normalise(name)).split())


def first_repeat(names: Iterable[str]) -> str | None:
    """Return the first name that is the same as an earlier one once both are folded, or None."""
    seen = set()
    for name in names:
        if fold(name) in seen:
            return name
        seen.add(fold(name))
    return None


def make_distinct(names: Iterable[str]) -> list[str]:
    """Return the names with each repeat numbered, so that a second `Name` becomes `Name (2)`."""
    names_by_fold: dict[str, str] = {}
    for name in names:
        candidate = name
        number = 1
        while fold(candidate) in names_by_fold:
            number += 1
            candidate = f"{name} ({number})"
        names_by_fold[fold(candidate)] = candidate
    return list(names_by_fold.values())


def join_names(names: Sequence[str]) -> str:
    """List names as a sentence does: "A, B and C"."""
    if len(names) <= 1:
        return "".join(names)
    return _("%(some)s and %(last)s", some=", ".join(names[:-1]), last=names[-1])


def copy_name(name: str, taken: Iterable[str]) -> str:
    """Return a name for a duplicate, such as `Name (copy)`, that is not among those `taken`."""
    suggestion = _("%(name)s (copy)", name=name[:180])  # Cut, to leave room for the suffix.
    return make_distinct([*taken, suggestion])[-1]


def full_field_name(step_name: str, field: str) -> str:
    """Return what a field is called in a header and in a rule, such as `Dados.data`."""
    return f"{step_name}.{field}"
