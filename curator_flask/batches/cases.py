"""A case as people and files see it."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from graders.support.text import trim

HOLDOUT = "holdout"
_AUTOMATIC_LABEL = re.compile("Case [0-9]+")


@dataclass(frozen=True, slots=True)
class CaseContent:
    """`inputs` is keyed by name, extra inputs too. `references` is keyed by the steps' addresses, and has no blank."""

    label: str
    inputs: dict[str, str]
    references: dict[str, str]
    tags: tuple[str, ...] = ()


def split_tags(values: Iterable[str]) -> tuple[str, ...]:
    tags = (trim(tag) for value in values for tag in re.split("[,;]", value))
    return tuple(dict.fromkeys(tag for tag in tags if tag))


def without_holdout(tags: Iterable[str]) -> tuple[str, ...]:
    return tuple(tag for tag in tags if tag.lower() != HOLDOUT)


def has_holdout_tag(tags: Iterable[str]) -> bool:
    return any(tag.lower() == HOLDOUT for tag in tags)


def is_unlabelled(label: str) -> bool:
    """Whether the label is one that `labelled` gives, which tells a row's place and not which case it is."""
    return _AUTOMATIC_LABEL.fullmatch(label) is not None


def with_labels(cases: Sequence[CaseContent], earlier: Collection[str] = ()) -> list[CaseContent]:
    """A blank label becomes `Case N`, by its place after the `earlier` labels, or the next number that is free."""
    taken, number, result = {*earlier, *(case.label for case in cases)}, 0, []
    for place, case in enumerate(cases, len(earlier) + 1):
        if not case.label:
            number = max(place, number + 1)
            while f"Case {number}" in taken:
                number += 1
            case = replace(case, label=f"Case {number}")
        result.append(case)
    return result
