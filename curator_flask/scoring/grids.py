"""One model's right and graded counts for every case and step, from which any slice can be added up."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Share(NamedTuple):
    """A number of right steps, out of a number of graded ones."""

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
    """Add up the right counts and the graded counts."""
    correct = 0
    graded = 0
    for share_correct, share_graded in shares:
        correct += share_correct
        graded += share_graded
    return Share(correct, graded)
