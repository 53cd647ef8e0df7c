"""Against SciPy and statsmodels, and against figures worked out from the formulas."""

from random import Random
from unittest import mock

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from curator_flask.scoring import comparisons, intervals, patterns, power, scorecard

WON, LOST, TIED = ((1, 1), (0, 1)), ((0, 1), (1, 1)), ((1, 1), (1, 1))
shares = st.integers(1, 15).flatmap(lambda graded: st.tuples(st.integers(0, graded), st.just(graded)))


def compared(wins, losses, ties):
    return comparisons.compare([WON] * wins + [LOST] * losses + [TIED] * ties)


@given(st.floats(0, 1), st.floats(0.3, 1e6))
def test_wilson(share, size):
    assert intervals.wilson_interval(share, size) == pytest.approx(
        proportion_confint(share * size, size, method="wilson"), abs=1e-9
    )


@given(st.integers(0, 400), st.integers(1, 400))
def test_sign_test(wins, losses):
    assert comparisons.sign_test(wins, losses) == pytest.approx(
        stats.binomtest(wins, wins + losses).pvalue, rel=1e-9, abs=0
    )


@pytest.mark.parametrize(("wins", "losses"), [(10_200, 9_800), (20_000, 0), (11_000, 9_000)])
def test_sign_test_on_the_largest_batch(wins, losses):
    assert comparisons.sign_test(wins, losses) == pytest.approx(
        stats.binomtest(wins, wins + losses).pvalue, rel=1e-9, abs=0
    )


@given(st.lists(st.integers(0, 30), min_size=4, max_size=4), st.sampled_from([1, 7]))
def test_overlap_is_fishers_exact_test(counts, tests):
    both, only_failed, only_marked, _neither = counts
    p_value = stats.fisher_exact([counts[:2], counts[2:]], alternative="greater").pvalue
    overlap = patterns.Overlap(sum(counts), both + only_failed, both + only_marked, both)
    assume(abs(p_value * tests - 0.05) > 1e-9)
    assert overlap.is_beyond_chance(tests) == (p_value * tests < 0.05)


@given(st.lists(st.floats(0, 1) | st.just(0.01), min_size=1, max_size=12))
def test_holm(p_values):
    with mock.patch("gc.collect"):  # statsmodels collects garbage at every call, which takes most of this test's time.
        wanted = multipletests(p_values, method="holm", is_sorted=False)[1]
    assert comparisons.holm_adjust(p_values) == pytest.approx(wanted)


@given(st.lists(st.floats(0, 1e4), min_size=1), st.sampled_from([0.5, 0.95]))
def test_percentile(times, share):
    assert scorecard.percentile(sorted(times), share) == pytest.approx(stats.scoreatpercentile(times, 100 * share))


@given(st.lists(shares, min_size=1, max_size=40))
def test_clustered_interval_is_wilsons_on_the_effective_size(cases):
    k, m = np.array(cases).T
    n, total, size = len(k), m.sum(), m.mean()
    q = (k.sum() + size / 2) / (total + size)
    scatter = ((k - m * q) ** 2).sum() + (size * q) ** 2 / 2 + (size * (1 - q)) ** 2 / 2
    effective = total / max(1, scatter * (n + 1) / n / ((total + size) * q * (1 - q)))
    wanted = proportion_confint(k.sum() / total * effective, effective, method="wilson")
    assert intervals.clustered_interval([*cases, (0, 0)]) == pytest.approx(wanted, abs=1e-9)


def test_repeating_a_case_does_not_make_it_more_cases():
    once = [(1, 1)] * 27 + [(0, 1)] * 3
    assert intervals.clustered_interval([(5 * k, 5 * m) for k, m in once]) == pytest.approx(
        intervals.clustered_interval(once)
    )
    assert intervals.clustered_interval([(0, 0)]) is None


@given(st.integers(0, 50), st.integers(0, 50), st.integers(1, 50))
def test_difference_has_agresti_and_mins_interval(wins, losses, ties):
    b, c, n = wins + 0.5, losses + 0.5, wins + losses + ties + 2
    half = stats.norm.ppf(0.975) * ((b + c) - (b - c) ** 2 / n) ** 0.5 / n
    test = compared(wins, losses, ties)
    assert test.interval == pytest.approx(np.clip([(b - c) / n - half, (b - c) / n + half], -1, 1))
    assert (test.gap, test.reversed().lead) == (pytest.approx((wins - losses) / (n - 2)), -test.lead)


def test_another_spread_of_errors_is_no_lead():
    test = comparisons.compare([((5, 5), (4, 5))] * 40 + [((0, 5), (5, 5))] * 8)
    assert (test.p_value < 0.001, test.gap, test.lead) == (True, 0, 0)
    assert power.cases_to_settle(test, 1) is None


def test_lopsided_lead_needs_its_interval_to_pass_holms_adjustment():
    lopsided, even = (
        comparisons.compare([((5, 5), (4, 5))] * 80 + [((0, 5), (5, 5))] * 8 + [TIED] * 20),
        compared(3, 3, 9),
    )
    among_three = comparisons.adjust_by_holm([lopsided, even, even])[0]
    assert (lopsided.lead, among_three.lead, among_three.reversed().lead, among_three.is_held_back) == (1, 0, 0, True)
    assert not compared(80, 8, 20).is_lopsided


def test_only_cases_graded_on_both_sides_are_compared_and_by_share():
    test = comparisons.compare([((1, 2), (2, 4)), ((0, 0), (1, 1)), ((1, 1), (2, 3))])
    assert (test.wins, test.losses, test.ties) == (1, 0, 1)
    assert comparisons.compare([((0, 0), (1, 1))]) is None


def test_lead_is_judged_by_the_adjusted_p():
    alone, other = compared(6, 0, 24), compared(3, 3, 24)
    assert (alone.lead, comparisons.adjust_by_holm([alone, other])[0].lead) == (1, 0)


@pytest.mark.parametrize(("seen", "pairs"), [((5, 2, 23), 1), ((4, 0, 46), 1), ((9, 5, 16), 3), ((1, 0, 0), 1)])
def test_advised_size_gives_the_exact_test_its_power(seen, pairs):
    wins, losses, _ties = seen
    cases = power.cases_to_settle(compared(*seen), pairs)
    differing = np.arange(cases + 1)
    least_wins = differing - stats.binom.ppf(0.025 / pairs, differing, 0.5) + 1
    chances = stats.binom.sf(least_wins - 1, differing, wins / (wins + losses))
    found = stats.binom.pmf(differing, cases, (wins + losses) / sum(seen)) @ chances
    assert 0.79 < found < (0.92 if losses else 1.01)


@pytest.mark.parametrize(("wins", "losses", "size"), [(10, 0, 15), (12, 2, 9), (6, 0, 4)])
def test_advised_size_gives_its_power_when_cases_are_won_narrowly(wins, losses, size):
    whole, short = (size, size), (size - 1, size)
    seen, draw = (
        [(whole, short)] * wins + [(short, whole)] * losses + [(whole, whole)] * (30 - wins - losses),
        Random(1),
    )
    cases = power.cases_to_settle(comparisons.compare(seen), 1)
    assert 0.75 < np.mean([comparisons.compare(draw.choices(seen, k=cases)).lead for _ in range(1000)]) < 0.9


def test_more_cases_show_smaller_gaps_and_a_handful_show_none():
    assert [power.smallest_gap(cases) for cases in (5, 20, 100, 1000)] == [None, 44, 14, 5]
    assert power.smallest_gap(100, models=8) > power.smallest_gap(100, models=2)
    assert (power.smallest_gap(100, 2, 9) < 14, power.smallest_gap(5, 2, 100)) == (True, None)
