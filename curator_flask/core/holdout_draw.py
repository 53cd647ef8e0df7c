"""Which cases a holdout takes."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import replace

from curator_flask.core.cases import HOLDOUT, CaseContent, without_holdout
from curator_flask.core.errors import FieldError
from curator_flask.core.language import _


def draw(
    labels: Sequence[str], held: Sequence[bool], share: float, seed: int, spent: Collection[int] = ()
) -> list[int]:
    """In the order of the labels' hashes, so that adding or reordering cases moves few across the line."""
    wanted = int(share * len(labels) + 0.5)
    if labels and not 0 < wanted < len(labels):
        sizes = {"count": len(labels), "share": f"{100 * share:g}"}
        raise FieldError("share", _("%(share)s%% of %(count)s cases would leave one side with no case.", **sizes))
    free = [index for index, is_held in enumerate(held) if not is_held and index not in spent]
    free.sort(key=lambda index: hashlib.sha256(f"{seed} {labels[index]}".encode()).digest())
    return free[: max(0, wanted - sum(held))]


def with_share(cases: Sequence[CaseContent], share: float, seed: int) -> list[CaseContent]:
    """The same draw, on cases that are not stored yet."""
    held = [without_holdout(case.tags) != case.tags for case in cases]
    drawn = set(draw([case.label for case in cases], held, share, seed))
    return [replace(case, tags=(*case.tags, HOLDOUT)) if index in drawn else case for index, case in enumerate(cases)]
