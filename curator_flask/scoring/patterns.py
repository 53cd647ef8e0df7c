"""Tests whether a model's wrong answers gather in some group of cases more often than chance would explain."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from curator_flask.scoring.comparisons import ALPHA
from curator_flask.scoring.grids import Share


class Overlap(NamedTuple):
    """A 2×2 table of cases: whether a model fails each one, against whether it has some trait, such as a tag."""

    cases: int  # All of them.
    failed: int  # Those that the model fails.
    marked: int  # Those that have the trait.
    both: int  # Those that it fails and that have the trait.

    def is_beyond_chance(self, tests: int = 1) -> bool:
        """Return whether Fisher's exact test, one-sided, finds too many failed cases with the trait.

        `tests` is how many traits were looked at, for Bonferroni's correction.
        """
        min_overlap = self.failed - (self.cases - self.marked)
        max_overlap = min(self.failed, self.marked)
        upper_tail = range(max(self.both, min_overlap), max_overlap + 1)
        p_value = math.fsum(self._hypergeometric_probability(overlap) for overlap in upper_tail)
        return p_value * tests < ALPHA

    def _hypergeometric_probability(self, overlap: int) -> float:
        """Return the chance that exactly this many failed cases have the trait, if failures fall at random."""
        unmarked = self.cases - self.marked
        log_ways = _log_comb(self.marked, overlap) + _log_comb(unmarked, self.failed - overlap)
        return math.exp(log_ways - _log_comb(self.cases, self.failed))


class SharedErrors(NamedTuple):
    """How far one model's errors at one step fall on the cases that every model fails."""

    wrong: int  # Its wrong answers in the cases where every model is mostly wrong.
    compared: int  # All of its wrong answers in the cases that every model had graded.
    overlap: Overlap  # The trait is that all of its rivals fail the case.


def find_shared_errors(by_model: Sequence[Sequence[Share]]) -> list[SharedErrors]:
    """Find each model's shared errors. Each model has a share for every case, and only cases graded for all count."""
    model_count = len(by_model)
    cases = [shares for shares in zip(*by_model, strict=True) if all(share.graded for share in shares)]
    failing_models = [sum(1 for share in shares if share.is_mostly_wrong) for shares in cases]
    errors_by_model = []
    for model in range(model_count):
        model_shares = [shares[model] for shares in cases]
        shared_failures = []
        failed_by_all_rivals = 0
        for share, failing in zip(model_shares, failing_models, strict=True):
            if failing == model_count:
                shared_failures.append(share)
            failing_rivals = failing - 1 if share.is_mostly_wrong else failing
            if failing_rivals == model_count - 1:
                failed_by_all_rivals += 1
        overlap = Overlap(
            cases=len(cases),
            failed=sum(1 for share in model_shares if share.is_mostly_wrong),
            marked=failed_by_all_rivals,
            both=len(shared_failures),
        )
        errors_by_model.append(
            SharedErrors(
                wrong=sum(share.wrong for share in shared_failures),
                compared=sum(share.wrong for share in model_shares),
                overlap=overlap,
            )
        )
    return errors_by_model


def _log_comb(n: int, k: int) -> float:
    """Return the natural logarithm of the binomial coefficient C(n, k)."""
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
