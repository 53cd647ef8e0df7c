"""Which of a suite's steps are which of the last version's. References and comparisons follow a step's key."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from curator_flask.core.definitions import Definition
from curator_flask.core.names import fold
from curator_flask.core.prompts import PLACEHOLDER


class _Traits(NamedTuple):
    name: str
    words: tuple[str | None, ...]


# Words come before names: when steps are renumbered, a name passes to another step.
_LIKENESSES: list[Callable[[_Traits], Hashable]] = [
    lambda step: step,
    lambda step: step.words,
    lambda step: step.name,
    lambda step: step.words[0],
]


def inherited_keys(old: Definition, new: Definition) -> dict[int, str]:
    """By the new step's index. A likeness that several steps share decides nothing."""
    olds, news, keys = _traits(old), _traits(new), {}
    for likeness in _LIKENESSES:
        for index, step in list(news.items()):
            matches = [at for at, other in olds.items() if likeness(other) == likeness(step)]
            if len(matches) == sum(likeness(other) == likeness(step) for other in news.values()) == 1:
                keys[index] = old.steps[matches[0]].key
                del olds[matches[0]], news[index]
    return keys


def _traits(definition: Definition) -> dict[int, _Traits]:
    names = list(map(fold, definition.addresses))

    def words(template: str) -> str:
        """Without the names of the steps that it places, which may have changed too."""
        return PLACEHOLDER.sub(lambda found: "{{}}" if fold(found[1]) in names else found[0], template)

    return {
        index: _Traits(names[index], (words(step.instruction), step.system and words(step.system)))
        for index, step in enumerate(definition.steps)
    }
