"""Defines a case as people and files see it, with its tags and label. `revisions` has the stored form."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from curator_flask.db.records.documents import InputValue
from curator_flask.names import fold
from graders.support.text import trim

HOLDOUT = "holdout"  # The tag that puts a case in the holdout, in capitals or not.
_AUTOMATIC_LABEL = re.compile("Case [0-9]+")


@dataclass(frozen=True, slots=True)
class CaseContent:
    """A case, with its values under the names of its inputs and steps."""

    label: str
    inputs: dict[str, InputValue]  # Extra inputs too.
    references: dict[str, str]  # By step name. None of them is blank.
    tags: tuple[str, ...] = ()


def split_tags(values: Iterable[str]) -> tuple[str, ...]:
    """Return the tags in texts such as "north, urgent; long", in order and without repeats."""
    tags = (trim(tag) for value in values for tag in re.split("[,;]", value))
    return without_repeats(tag for tag in tags if tag)


def without_repeats(tags: Iterable[str]) -> tuple[str, ...]:
    """Return the first spelling of each tag. Spellings that differ in case or accents are one tag."""
    first_spellings: dict[str, str] = {}
    for tag in tags:
        first_spellings.setdefault(fold(tag), tag)
    return tuple(first_spellings.values())


def without_holdout(tags: Iterable[str]) -> tuple[str, ...]:
    return tuple(tag for tag in tags if tag.lower() != HOLDOUT)


def has_holdout_tag(tags: Iterable[str]) -> bool:
    return any(tag.lower() == HOLDOUT for tag in tags)


def is_unlabelled(label: str) -> bool:
    """Return whether `with_labels` gives such a label, which tells a row's place and not which case it is."""
    return _AUTOMATIC_LABEL.fullmatch(label) is not None


def with_labels(cases: Sequence[CaseContent], earlier: Collection[str] = ()) -> list[CaseContent]:
    """Return the cases with `Case N` for each blank label.

    N is the case's place after the `earlier` labels, or the next number that is free.
    """
    taken_labels = {*earlier, *(case.label for case in cases)}
    number = 0
    labelled = []
    for place, case in enumerate(cases, len(earlier) + 1):
        if not case.label:
            number = max(place, number + 1)
            while f"Case {number}" in taken_labels:
                number += 1
            case = replace(case, label=f"Case {number}")
        labelled.append(case)
    return labelled
