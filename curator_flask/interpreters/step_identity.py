"""Matches a suite's steps to those of the last version, so that each keeps its step key.

This matters because references and comparisons follow a step's key.
"""

from operator import attrgetter
from typing import NamedTuple

from curator_flask.interpreters.definitions import Definition
from curator_flask.interpreters.prompts import PLACEHOLDER
from curator_flask.names import fold


class _Traits(NamedTuple):
    """What a step can be recognised by."""

    name: str
    instruction: str
    # A hash of its words. A step that it places counts by its own `meaning`, so renaming that step changes nothing.
    meaning: int


# The traits to match by, best first. Words come before names: when steps are renumbered, a name passes to another step.
_MATCH_ORDER = [attrgetter("name", "meaning"), attrgetter("meaning"), attrgetter("instruction"), attrgetter("name")]


def inherited_keys(old: Definition, new: Definition) -> dict[int, str]:
    """Return the key of the old step that each new step matches, by the new step's index.

    A trait that several unmatched steps share decides nothing.
    """
    unmatched_old = _traits_by_index(old)
    unmatched_new = _traits_by_index(new)
    keys = {}
    for get_trait in _MATCH_ORDER:
        for new_index, new_traits in list(unmatched_new.items()):
            trait = get_trait(new_traits)
            old_matches = [index for index, traits in unmatched_old.items() if get_trait(traits) == trait]
            new_matches = [index for index, traits in unmatched_new.items() if get_trait(traits) == trait]
            if len(old_matches) == 1 and len(new_matches) == 1:
                [old_index] = old_matches
                keys[new_index] = old.steps[old_index].key
                del unmatched_old[old_index]
                del unmatched_new[new_index]
    return keys


def _traits_by_index(definition: Definition) -> dict[int, _Traits]:
    meanings: dict[str, int] = {}
    traits = []
    for name, step in zip(map(fold, definition.step_names), definition.steps, strict=True):
        # Splitting gives plain text and placed names by turns.
        parts = PLACEHOLDER.split(f"{step.system or ''}\0{step.instruction}")
        plain_texts = parts[::2]
        placed = [meanings.get(placed_name, placed_name) for placed_name in map(fold, parts[1::2])]
        meanings[name] = hash((*plain_texts, *placed))
        traits.append(_Traits(name, step.instruction, meanings[name]))
    return dict(enumerate(traits))
