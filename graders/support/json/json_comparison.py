"""Compares two JSON values, and says where they differ."""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from curator_flask.messages import coded, join_sentences
from graders.support.json.json_paths import JsonPath
from graders.support.json.json_wording import (
    TYPE_NAMES,
    describe_both_values,
    describe_missing,
    describe_unequal,
    name_place,
)
from graders.support.json.strict_json import Json, Number

# A stored reason holds 2,000 characters, and other sentences may join these.
MAX_DESCRIPTION_CHARACTERS = 1800
# Later differences are only named, which leaves room to name more of them.
MAX_DIFFERENCES_WITH_VALUES = 5


class Fault(Enum):
    """How the answer differs from the reference at one place."""

    MISSING = auto()
    EXTRA = auto()
    TYPE = auto()
    LENGTH = auto()
    ITEMS = auto()
    VALUE = auto()


class Difference(NamedTuple):
    """A place where two JSON values differ, and what each has there. For `Fault.LENGTH` those are the two lengths."""

    path: JsonPath
    fault: Fault
    expected: Json = None
    actual: Json = None


@dataclass(frozen=True)
class JsonComparison:
    """The rules by which two JSON values are compared. Two strings are equal when `form` makes them so."""

    form: Callable[[str], str]
    any_order: bool = False
    allow_extra_fields: bool = False

    def is_equal(self, expected: Json, actual: Json) -> bool:
        return next(self.differences(expected, actual), None) is None

    def differences(self, expected: Json, actual: Json, path: JsonPath = ()) -> Iterator[Difference]:
        """Yield every difference, in the order of the reference."""
        if type(expected) is not type(actual):
            yield Difference(path, Fault.TYPE, expected, actual)
        elif isinstance(expected, dict) and isinstance(actual, dict):
            yield from self._object_differences(expected, actual, path)
        elif isinstance(expected, list) and isinstance(actual, list):
            yield from self._list_differences(expected, actual, path)
        elif self._identity(expected) != self._identity(actual):
            yield Difference(path, Fault.VALUE, expected, actual)

    def _object_differences(
        self, expected: dict[str, Json], actual: dict[str, Json], path: JsonPath
    ) -> Iterator[Difference]:
        for key, value in expected.items():
            field_path = (*path, key)
            if key in actual:
                yield from self.differences(value, actual[key], field_path)
            else:
                yield Difference(field_path, Fault.MISSING)
        for key in actual:
            if key not in expected and not self.allow_extra_fields:
                yield Difference((*path, key), Fault.EXTRA)

    def _list_differences(self, expected: list[Json], actual: list[Json], path: JsonPath) -> Iterator[Difference]:
        if len(expected) != len(actual):
            yield Difference(path, Fault.LENGTH, str(len(expected)), str(len(actual)))
        elif self.any_order:
            if not self._have_same_items(expected, actual):
                yield Difference(path, Fault.ITEMS)
        else:
            for index, (expected_item, actual_item) in enumerate(zip(expected, actual, strict=True)):
                yield from self.differences(expected_item, actual_item, (*path, index))

    def _have_same_items(self, expected: list[Json], actual: list[Json]) -> bool:
        """Whether two lists of one length have equal items, in any order."""
        if Counter(map(self._identity, expected)) == Counter(map(self._identity, actual)):
            return True
        # An item with extra fields has another identity, so the items must be paired by comparing them.
        return self.allow_extra_fields and can_pair_off(self._fits(expected, actual))

    def _identity(self, value: Json) -> Hashable:
        """Return a key that two values share when they are equal without any allowance for extra fields."""
        if isinstance(value, dict):
            return "object", frozenset((key, self._identity(item)) for key, item in value.items())
        if isinstance(value, list):
            items = map(self._identity, value)
            return "list", frozenset(Counter(items).items()) if self.any_order else tuple(items)
        if isinstance(value, Number):
            return "number", value.value
        return self.form(value) if isinstance(value, str) else value

    def _fits(self, expected: list[Json], actual: list[Json]) -> Iterator[list[int]]:
        """Yield, for each expected item, the indexes of the actual items that equal it."""
        for item in expected:
            yield [index for index, actual_item in enumerate(actual) if self.is_equal(item, actual_item)]


def describe_differences(differences: Iterable[Difference]) -> str:
    """Name every difference. If there is no room for all, each field is named once before any is named again."""
    first_of_field: dict[tuple[str, ...], Difference] = {}
    repeats = []
    for difference in differences:
        field = tuple(part for part in difference.path if isinstance(part, str))
        if field in first_of_field:
            repeats.append(difference)
        else:
            first_of_field[field] = difference
    ordered = [*first_of_field.values(), *repeats]
    sentences: list[str] = []
    length = 0
    for count, difference in enumerate(ordered):
        sentence = _describe(difference, shows_values=count < MAX_DIFFERENCES_WITH_VALUES)
        length += len(sentence) + 1
        if count > 0 and length > MAX_DESCRIPTION_CHARACTERS:
            sentences.append(coded("other_differences", "Other differences: %(count)s.", count=len(ordered) - count))
            break
        sentences.append(sentence)
    return join_sentences(sentences)


def _describe(difference: Difference, shows_values: bool) -> str:
    path, fault, expected, actual = difference
    match fault:
        case Fault.MISSING:
            return describe_missing(path)
        case Fault.EXTRA:
            return coded("path_not_in_reference", "%(path)s is not in the reference.", path=name_place(path))
        case Fault.TYPE:
            return coded(
                "path_of_wrong_type",
                "%(path)s should be %(kind)s, but it is %(fault)s.",
                path=name_place(path),
                kind=TYPE_NAMES[type(expected)],
                fault=TYPE_NAMES[type(actual)],
            )
        case Fault.LENGTH:
            return coded(
                "path_length_differs",
                "%(path)s has the wrong number of items: the reference has %(wanted)s, and the answer has %(found)s.",
                path=name_place(path),
                wanted=expected,
                found=actual,
            )
        case Fault.ITEMS:
            return coded(
                "path_has_other_items", "%(path)s does not have the same items as the reference.", path=name_place(path)
            )
        case Fault.VALUE:
            return describe_both_values(path, expected, actual) if shows_values else describe_unequal(path)


def make_different(value: Json) -> Json:
    """Return a value that differs from this one under every option."""
    return [value, "wrong"]


def can_pair_off(fits: Iterable[list[int]]) -> bool:
    """Whether each expected item can be paired with an actual item of its own.

    `fits` has, for each expected item, the indexes of the actual items that fit it. One actual item can fit several
    expected ones, so taking the first fit would fail right answers. This is bipartite matching by augmenting paths.
    """
    fits_so_far: list[list[int]] = []
    owners: dict[int, int] = {}  # For each actual item that is paired, the index of its expected item.
    for expected_index, candidates in enumerate(fits):
        fits_so_far.append(candidates)
        if not _add_pair(expected_index, fits_so_far, owners):
            return False
    return True


def _add_pair(newcomer: int, fits: list[list[int]], owners: dict[int, int]) -> bool:
    """Pair one more expected item, moving earlier owners to their other fits to free one. Return False if none can."""
    # A breadth-first search. Each route is an expected item that needs a partner, with the changes to `owners` that
    # displaced it.
    routes: deque[tuple[int, list[tuple[int, int]]]] = deque([(newcomer, [])])
    seen: set[int] = set()
    while routes:
        seeker, moves = routes.popleft()
        for candidate in fits[seeker]:
            if candidate not in owners:
                owners.update([*moves, (candidate, seeker)])
                return True
            if candidate not in seen:
                seen.add(candidate)
                routes.append((owners[candidate], [*moves, (candidate, seeker)]))
    return False
