"""Compares two JSON values, and says where they first differ."""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass

from graders.json_paths import JsonPath, spell_path
from graders.phrases import phrase
from graders.strict_json import Json, Number

TYPE_NAMES = {
    dict: phrase("an object"),
    list: phrase("a list"),
    str: phrase("text"),
    Number: phrase("a number"),
    bool: phrase("true or false"),
    type(None): phrase("null"),
}


@dataclass(frozen=True)
class JsonComparison:
    """Strings are equal when `form` makes them so."""

    form: Callable[[str], str]
    any_order: bool = False
    allow_extra_fields: bool = False

    def difference(self, wanted: Json, found: Json, path: JsonPath = ()) -> str | None:
        """A sentence on the first difference, or None when there is none."""
        if type(wanted) is not type(found):
            kinds = {"kind": TYPE_NAMES[type(wanted)], "fault": TYPE_NAMES[type(found)]}
            return phrase("%(path)s should be %(kind)s, and is %(fault)s.", path=spell_path(path), **kinds)
        if isinstance(wanted, dict) and isinstance(found, dict):
            return self._object_difference(wanted, found, path)
        if isinstance(wanted, list) and isinstance(found, list):
            return self._list_difference(wanted, found, path)
        if self._identity(wanted) != self._identity(found):
            return phrase("%(path)s differs from the reference.", path=spell_path(path))
        return None

    def _object_difference(self, wanted: dict[str, Json], found: dict[str, Json], path: JsonPath) -> str | None:
        for key, value in wanted.items():
            if key not in found:
                return phrase("%(path)s is missing.", path=spell_path((*path, key)))
            if difference := self.difference(value, found[key], (*path, key)):
                return difference
        if len(found) > len(wanted) and not self.allow_extra_fields:
            extra = next(key for key in found if key not in wanted)
            return phrase("%(path)s is not in the reference.", path=spell_path((*path, extra)))
        return None

    def _list_difference(self, wanted: list[Json], found: list[Json], path: JsonPath) -> str | None:
        if len(wanted) != len(found):
            values = {"path": spell_path(path), "wanted": len(wanted), "found": len(found)}
            return phrase("The length of %(path)s should be %(wanted)s, and is %(found)s.", **values)
        if self.any_order:
            same = Counter(map(self._identity, wanted)) == Counter(map(self._identity, found))
            if same or (self.allow_extra_fields and pair_off(self._fits(wanted, found))):
                return None
            return phrase("%(path)s has other items than the reference.", path=spell_path(path))
        for index, (wanted_item, found_item) in enumerate(zip(wanted, found, strict=True)):
            if difference := self.difference(wanted_item, found_item, (*path, index)):
                return difference
        return None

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
            yield [index for index, other in enumerate(found) if self.difference(item, other) is None]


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
