from fractions import Fraction
from itertools import combinations

import pytest

from curator_flask.scoring import mix, patterns, rule, scorecard, trials
from curator_flask.scoring.grids import Share
from curator_flask.scoring.mix import StepFigures
from curator_flask.scoring.rule import Condition, RuleMetric
from tests.support.signs import cards_of, trial


@pytest.mark.parametrize(
    ("signs", "gradable", "passed", "seconds"),
    [
        ("RR", {1, 2}, True, 2),
        ("RW", {1, 2}, False, 2),
        ("WE", {1, 2}, False, None),
        ("RE", {1, 2}, False, None),
        ("RE", {1}, False, None),
        ("R", {1}, None, None),
        ("R", {1, 2}, None, None),
        ("RT", {1, 2}, False, 31),
        ("TE", {1, 2}, False, 30),
        ("R?", {1}, True, 2),
        ("R?", {1, 2}, None, 2),
        ("??", set(), None, 2),
        ("R?", set(), True, 2),
        ("RG", {1, 2}, False, 2),
    ],
)
def test_whether_a_trial_passed_and_how_long_it_took(signs, gradable, passed, seconds):
    assert (trials.has_passed(trial(signs), gradable, 2), trials.sum_latency(trial(signs), 2)) == (passed, seconds)


def test_worked_example_of_the_manual():
    card = cards_of("RR RR RR", "RW RR RR", "WW WR RR", "RE RR RW", price=50_000_000).own
    assert (card.correct, card.graded, card.gradable, card.passes, card.failures) == (18, 23, 24, 7, 5)
    assert (card.perfect.value, card.first_try.value, card.first_try.basis) == (7 / 12, 1 / 4, 4)
    assert [(rate.value, rate.basis) for rate in card.pass_all.values()] == [(7 / 12, 4), (1 / 3, 4), (1 / 4, 4)]
    assert [rate.value for rate in card.pass_at.values()] == [7 / 12, 5 / 6, 1]
    assert (card.cost_per_success(), card.cost_per_success(2 * 10**9)) == pytest.approx((1.2 / 7, 1.6))
    assert card.accuracy.interval == pytest.approx((0.403, 0.951), abs=0.001)


@pytest.mark.parametrize(("passes", "tries", "k"), [(0, 4, 2), (3, 5, 2), (3, 5, 4), (5, 5, 5)])
def test_pass_at_and_pass_all_count_the_ways_to_draw_k_trials(passes, tries, k):
    draws = list(combinations([True] * passes + [False] * (tries - passes), k))
    assert scorecard.pass_at(passes, tries, k) == Fraction(sum(map(any, draws)), len(draws))
    assert scorecard.pass_all(passes, tries, k) == Fraction(sum(map(all, draws)), len(draws))


def test_what_cannot_be_known_is_none_and_meets_no_condition():
    cards = cards_of("? ?", price=None)
    unknown = dict.fromkeys([RuleMetric.ACCURACY, RuleMetric.PERFECT_RATE, RuleMetric.PASS_ALL, RuleMetric.COST])
    assert {key: rule.FIGURES[key](cards.own).value for key in unknown} == unknown
    assert not any(rule.check(Condition(key, 0 if key.is_rate else 99), cards).is_met for key in unknown)
    assert not any(
        rule.check(Condition(key, 99), cards_of("E E")).is_met for key in (RuleMetric.LATENCY, RuleMetric.GATES)
    )
    assert (cards_of("R ?").own.pass_all[2].value, cards_of("W").own.cost_per_success()) == (None, None)
    assert cards_of("?", "E", gradable=()).own.perfect.value is None


def test_copies_of_a_case_do_not_narrow_its_intervals():
    once = cards_of(*"RRRRW").own
    copied = cards_of(*"RRRRW" * 10, clusters=[*range(5)] * 10).own
    assert (copied.graded_cases, copied.graded_clusters) == (50, 5)
    assert copied.accuracy.interval == pytest.approx(once.accuracy.interval)
    assert copied.perfect.interval == pytest.approx(once.perfect.interval)


def test_limit_is_met_exactly_and_confirmed_only_from_below_the_interval():
    card = cards_of(*["R R R"] * 7, *["R R W"] * 3)
    findings = [rule.check(Condition(RuleMetric.PERFECT_RATE, limit), card) for limit in (0.5, 0.9, 0.9001)]
    assert [(each.is_met, each.is_unconfirmed) for each in findings] == [(True, False), (True, True), (False, False)]


def test_rule_allows_no_violation_unless_it_says_so_and_gates_alone_make_none():
    written, lenient = [Condition(RuleMetric.ACCURACY, 0.9)], [Condition(RuleMetric.GATES, 2)]
    assert rule.conditions_in_force(written, True) == [*written, Condition(RuleMetric.GATES, 0)]
    assert (
        rule.conditions_in_force(lenient, True),
        rule.conditions_in_force([], True),
        rule.conditions_in_force(written, False),
    ) == (
        lenient,
        [],
        written,
    )


@pytest.mark.parametrize(
    ("candidates", "chosen"),
    [
        ([((50, 50), 9), ((49, 50), 1), ((48, 50), 0)], 1),
        ([((50, 50), None), ((49, 50), 9)], 1),
        ([((49, 50), None), ((50, 50), None)], 1),
        ([((50, 50), 1, 1), ((40, 50), 9)], 1),
        ([((0, 0), 1), ((0, 0), 0)], 0),
        ([((0, 0), 1, 12), ((0, 0), 9)], 1),
    ],
)
def test_mix_takes_the_cheapest_within_two_points(candidates, chosen):
    assert mix.choose([StepFigures(Share(*share), *rest) for share, *rest in candidates], 2) == chosen


def test_an_error_is_shared_where_every_model_is_mostly_wrong():
    first = [Share(0, 3), Share(1, 3), Share(2, 3)]
    second = [Share(1, 3), Share(0, 0), Share(0, 3)]
    assert patterns.find_shared_errors([first, second]) == [(3, 4, (2, 1, 2, 1)), (2, 5, (2, 2, 1, 1))]
