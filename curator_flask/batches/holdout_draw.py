"""Which cases a holdout takes."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from curator_flask.batches.cases import is_unlabelled
from curator_flask.errors import FieldError
from curator_flask.i18n.translate import _


@dataclass(frozen=True)
class Candidate:
    """A case as a draw sees it. `inputs` is a digest, which is equal for copies."""

    label: str
    inputs: str
    is_held: bool = False
    has_left: bool = False
    was_run: bool = False


def size(share: float, case_count: int) -> int:
    """Return how many cases that share is. Refuses a share that would leave either side empty."""
    wanted = int(share * case_count + 0.5)
    if case_count and not 0 < wanted < case_count:
        sizes = {"count": case_count, "share": f"{100 * share:g}"}
        raise FieldError("share", _("%(share)s%% of %(count)s cases would leave one side with no case.", **sizes))
    return wanted


def draw(cases: Sequence[Candidate], wanted: int, seed: int) -> list[int]:
    """Return the indexes of the cases to add, so that the holdout has `wanted` cases.

    Copies are drawn together, which can take the holdout past that number. One case always stays outside. The order is
    that of hashes, so that adding or reordering cases moves few across the line.
    """
    groups = defaultdict(list)
    for index, case in enumerate(cases):
        groups[case.inputs].append(index)
    held_count = sum(case.is_held for case in cases)
    drawn: list[int] = []
    for group in sorted(groups.values(), key=lambda group: _rank([cases[index] for index in group], seed)):
        if held_count >= wanted:
            break
        free = [index for index in group if not cases[index].is_held]
        was_used_for_tuning = any(cases[index].has_left for index in free)
        if not was_used_for_tuning and held_count + len(free) < len(cases):
            drawn += free
            held_count += len(free)
    if wanted > 0 and len(groups) == 1 and not held_count:
        raise FieldError("share", _("All the cases have the same inputs, so none can be set aside."))
    return drawn


def _rank(copies: Collection[Candidate], seed: int) -> tuple[bool, bool, bytes]:
    """Copies of a case that is held come first, and cases that a job has run come last."""
    name = min(case.inputs if is_unlabelled(case.label) else case.label for case in copies)
    return (
        not any(case.is_held for case in copies),
        any(case.was_run for case in copies),
        hashlib.sha256(f"{seed} {name}".encode()).digest(),
    )
