"""Compares two JSON values, and says where they differ."""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from curator_flask.messages import coded, joined
from graders.support.json.json_paths import JsonPath, spell_path
from graders.support.json.strict_json import Json, Number

TYPE_NAMES = {
    dict: coded("kind_object", "an object"),
    list: coded("kind_list", "a list"),
    str: coded("kind_text", "text"),
    Number: coded("kind_number", "a number"),
    bool: coded("kind_boolean", "true or false"),
    type(None): coded("kind_null", "null"),
}
# A stored reason holds 2,000 characters, and other sentences may join these.
MAX_DESCRIPTION_CHARACTERS = 1800


class Difference(NamedTuple):
    path: JsonPath
    sentence: str


@dataclass(frozen=True)
class JsonComparison:
    """Strings are equal when `form` makes them so."""

    form: Callable[[str], str]
    any_order: bool = False
    allow_extra_fields: bool = False

    def is_equal(self, wanted: Json, found: Json) -> bool:
        return next(self.differences(wanted, found), None) is None

    def differences(self, wanted: Json, found: Json, path: JsonPath = ()) -> Iterator[Difference]:
        """Yield every difference, in the order of the reference."""
        if type(wanted) is not type(found):
            kinds = {"kind": TYPE_NAMES[type(wanted)], "fault": TYPE_NAMES[type(found)]}
            yield Difference(
                path,
                coded(
                    "path_of_wrong_type",
                    "%(path)s should be %(kind)s, and is %(fault)s.",
                    path=spell_path(path),
                    **kinds,
                ),
            )
        elif isinstance(wanted, dict) and isinstance(found, dict):
            yield from self._object_differences(wanted, found, path)
        elif isinstance(wanted, list) and isinstance(found, list):
            yield from self._list_differences(wanted, found, path)
        elif self._identity(wanted) != self._identity(found):
            yield Difference(path, coded("path_differs", "%(path)s differs from the reference.", path=spell_path(path)))

    def _object_differences(
        self, wanted: dict[str, Json], found: dict[str, Json], path: JsonPath
    ) -> Iterator[Difference]:
        for key, value in wanted.items():
            inner = (*path, key)
            if key in found:
                yield from self.differences(value, found[key], inner)
            else:
                yield Difference(inner, coded("path_missing", "%(path)s is missing.", path=spell_path(inner)))
        for key in found:
            if key not in wanted and not self.allow_extra_fields:
                inner = (*path, key)
                yield Difference(
                    inner, coded("path_not_in_reference", "%(path)s is not in the reference.", path=spell_path(inner))
                )

    def _list_differences(self, wanted: list[Json], found: list[Json], path: JsonPath) -> Iterator[Difference]:
        if len(wanted) != len(found):
            values = {"path": spell_path(path), "wanted": len(wanted), "found": len(found)}
            yield Difference(
                path,
                coded(
                    "path_length_differs", "The length of %(path)s should be %(wanted)s, and is %(found)s.", **values
                ),
            )
        elif self.any_order:
            same = Counter(map(self._identity, wanted)) == Counter(map(self._identity, found))
            if not same and not (self.allow_extra_fields and pair_off(self._fits(wanted, found))):
                yield Difference(
                    path,
                    coded(
                        "path_has_other_items", "%(path)s has other items than the reference.", path=spell_path(path)
                    ),
                )
        else:
            for index, (wanted_item, found_item) in enumerate(zip(wanted, found, strict=True)):
                yield from self.differences(wanted_item, found_item, (*path, index))

    def _identity(self, value: Json) -> Hashable:
        """Equal for values that are equal without any allowance for extra fields."""
        if isinstance(value, dict):
            return "object", frozenset((key, self._identity(item)) for key, item in value.items())
        if isinstance(value, list):
            items = map(self._identity, value)
            return "list", frozenset(Counter(items).items()) if self.any_order else tuple(items)
        if isinstance(value, Number):
            return "number", value.value
        return self.form(value) if isinstance(value, str) else value

    def _fits(self, wanted: list[Json], found: list[Json]) -> Iterator[list[int]]:
        for item in wanted:
            yield [index for index, other in enumerate(found) if self.is_equal(item, other)]


def describe(differences: Iterable[Difference]) -> str:
    """Name every difference. If there is no room for all, each field is named once before any is named again."""
    first_of_field: dict[tuple[str, ...], str] = {}
    repeats = []
    for path, sentence in differences:
        field = tuple(part for part in path if isinstance(part, str))
        if field in first_of_field:
            repeats.append(sentence)
        else:
            first_of_field[field] = sentence
    sentences = [*first_of_field.values(), *repeats]
    length = 0
    for count, sentence in enumerate(sentences):
        length += len(sentence) + 1
        if count and length > MAX_DESCRIPTION_CHARACTERS:
            return joined(
                [
                    *sentences[:count],
                    coded("other_differences", "Other differences: %(count)s.", count=len(sentences) - count),
                ]
            )
    return joined(sentences)


def altered(value: Json) -> Json:
    """One that differs under every option."""
    return [value, "wrong"]


def pair_off(fits: Iterable[list[int]]) -> bool:
    """Whether each wanted item can have to itself one of the found items that fit it.

    One found item can fit several wanted ones, so taking the first fit would fail right answers. This is bipartite
    matching by augmenting paths.
    """
    seen: list[list[int]] = []
    owners: dict[int, int] = {}
    for candidates in fits:
        seen.append(candidates)
        if not _seat(len(seen) - 1, seen, owners):
            return False
    return True


def _seat(newcomer: int, fits: list[list[int]], owners: dict[int, int]) -> bool:
    """Give the newcomer a found item, moving earlier owners to their other fits where that frees one."""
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
