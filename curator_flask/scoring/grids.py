"""One model's right and graded counts for every case and step, from which any slice can be added up."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Share(NamedTuple):
    correct: int = 0
    graded: int = 0

    @property
    def wrong(self) -> int:
        return self.graded - self.correct

    @property
    def accuracy(self) -> float | None:
        return self.correct / self.graded if self.graded else None

    @property
    def is_mostly_wrong(self) -> bool:
        return self.wrong > self.correct


# A row for each case, with a share for each step.
Grid = Sequence[Sequence[Share]]


def total(shares: Iterable[Share]) -> Share:
    return Share(*map(sum, zip(*shares, strict=True)))


def shared_errors(grids: Sequence[Grid]) -> list[list[int]]:
    """For each grid and step, its wrong answers in the cases where every grid is mostly wrong at that step."""
    counts = [[0] * len(grid[0]) for grid in grids]
    for rows in zip(*grids, strict=True):
        for step, shares in enumerate(zip(*rows, strict=True)):
            if all(share.is_mostly_wrong for share in shares):
                for own, share in zip(counts, shares, strict=True):
                    own[step] += share.wrong
    return counts
