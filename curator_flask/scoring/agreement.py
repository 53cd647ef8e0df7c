"""Measures how well a judge's grades agree with people's marks."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Agreement:
    """The confusion matrix of a judge against people, who are taken as the truth. A positive is an answer passed."""

    both_passed: int = 0  # True positives.
    lenient: int = 0  # False positives: only the judge passed them.
    strict: int = 0  # False negatives: only people passed them.
    both_failed: int = 0  # True negatives.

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
        """Return Cohen's kappa, or None when the judge and people gave one and the same grade throughout.

        It is (pₒ − pₑ) ÷ (1 − pₑ), where pₒ is the share of marks agreed on, and pₑ the share that chance would give.
        Every term is multiplied by the square of the number of marks, to stay in whole numbers.
        """
        judge_passed = self.both_passed + self.lenient
        people_passed = self.both_passed + self.strict
        observed = self.marks * self.agreed
        expected = judge_passed * people_passed + (self.marks - judge_passed) * (self.marks - people_passed)
        return _ratio(observed - expected, self.marks**2 - expected)


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
