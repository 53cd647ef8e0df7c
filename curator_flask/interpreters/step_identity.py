"""Which of a suite's steps are which of the last version's. References and comparisons follow a step's key."""

from operator import attrgetter
from typing import NamedTuple

from curator_flask.interpreters.definitions import Definition
from curator_flask.interpreters.prompts import PLACEHOLDER
from curator_flask.names import fold


class _Traits(NamedTuple):
    """`meaning` is a hash of its words, in which a step that it places stands by its meaning and not by its name."""

    name: str
    instruction: str
    meaning: int


# Words come before names: when steps are renumbered, a name passes to another step.
_LIKENESSES = [attrgetter(*names) for names in (["name", "meaning"], ["meaning"], ["instruction"], ["name"])]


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
    meanings: dict[str, int] = {}
    traits = []
    for name, step in zip(map(fold, definition.step_names), definition.steps, strict=True):
        parts = PLACEHOLDER.split(f"{step.system or ''}\0{step.instruction}")
        meanings[name] = hash((*parts[::2], *(meanings.get(fold(placed), fold(placed)) for placed in parts[1::2])))
        traits.append(_Traits(name, step.instruction, meanings[name]))
    return dict(enumerate(traits))
