"""Compares every pair of models in such a way that extending a job does not turn chance into a clear lead.

Each size that a job has had is a *look* at it. The first look tests at the usual level. The later ones share under one
point more between them, however many they are, which the exact test of the first leaves unspent. See "Extending a job"
in docs/reference/statistics.md.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from curator_flask.scoring import comparisons, missing
from curator_flask.scoring.comparisons import Comparison
from curator_flask.scoring.missing import Work

# After one extension, a p-value is multiplied by this.
FIRST_PENALTY = 12


class Size(NamedTuple):
    """How much of a job there is: its first so many cases, and the first so many trials of each."""

    cases: int
    repeats: int


class ComparedPair(NamedTuple):
    """The comparison of two lanes by id, of which `a` ranks higher."""

    a: int
    b: int
    test: Comparison


def penalty(extensions: int) -> int:
    """Return what a p-value is multiplied by after this many extensions: 1, 12, 36, 72 and so on.

    The reciprocals of all but the first add up to 1/6, so the levels of all the later looks add up to 0.83%.
    """
    return max(1, FIRST_PENALTY * extensions * (extensions + 1) // 2)


def adjust_for_extensions(test: Comparison, extensions: int) -> Comparison:
    return replace(
        test,
        penalty=penalty(extensions),
        p_adjusted=min(1.0, test.p_adjusted * penalty(extensions)),
        p_gap=min(1.0, test.p_gap * penalty(extensions)),
        at_worst=adjust_for_extensions(test.at_worst, extensions) if test.at_worst else None,
    )


def compare_every_pair(work_by_look: Sequence[Mapping[int, Work]]) -> list[ComparedPair]:
    """Test each pair of lanes on its work at the last look. Each look has the lanes' work by id, in ranking order.

    A lead that was clear at an earlier look keeps that look's level, since keeping a lead makes no new false one.
    """
    first_clear_at: dict[tuple[int, int, int], int] = {}  # By the two lanes, and the side that led.
    pairs: list[ComparedPair] = []
    for extensions, work_by_lane in enumerate(work_by_look):
        pairs = []
        for a, b, test in _compare_at_one_look(work_by_lane):
            look = first_clear_at.get((a, b, test.lead), extensions)
            adjusted = adjust_for_extensions(test, look)
            if adjusted.lead:
                first_clear_at[a, b, adjusted.lead] = look
            pairs.append(ComparedPair(a, b, adjusted))
    return pairs


def _compare_at_one_look(work_by_lane: Mapping[int, Work]) -> list[ComparedPair]:
    """Test each pair of lanes that have graded work in common, and adjust the tests for their number."""
    pairs = []
    for higher, lower in combinations(work_by_lane, 2):
        if test := missing.compare(work_by_lane[higher], work_by_lane[lower]):
            pairs.append(ComparedPair(higher, lower, test))
    adjusted_tests = comparisons.adjust_by_holm([pair.test for pair in pairs])
    return [pair._replace(test=test) for pair, test in zip(pairs, adjusted_tests, strict=True)]
