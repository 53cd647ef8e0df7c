"""How well a judge agrees with people. A positive is an answer called correct."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Agreement:
    """`lenient` are those that only the judge passed, and `strict` those that only people did."""

    both_passed: int = 0
    lenient: int = 0
    strict: int = 0
    both_failed: int = 0

    @property
    def marks(self) -> int:
        return self.both_passed + self.lenient + self.strict + self.both_failed

    @property
    def agreed(self) -> int:
        return self.both_passed + self.both_failed

    @property
    def precision(self) -> float | None:
        return _ratio(self.both_passed, self.both_passed + self.lenient)

    @property
    def recall(self) -> float | None:
        return _ratio(self.both_passed, self.both_passed + self.strict)

    @property
    def f1(self) -> float | None:
        return _ratio(2 * self.both_passed, 2 * self.both_passed + self.lenient + self.strict)

    @property
    def kappa(self) -> float | None:
        """Cohen's. Unknown when both gave one and the same verdict throughout."""
        by_judge, by_people = self.both_passed + self.lenient, self.both_passed + self.strict
        by_chance = by_judge * by_people + (self.marks - by_judge) * (self.marks - by_people)
        return _ratio(self.marks * self.agreed - by_chance, self.marks**2 - by_chance)


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
