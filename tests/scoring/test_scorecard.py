from fractions import Fraction
from itertools import combinations

import pytest

from curator_flask.scoring import grids, mix, rule, scorecard, trials
from curator_flask.scoring.grids import Share
from curator_flask.scoring.mix import Candidate
from curator_flask.scoring.rule import Condition, Key
from curator_flask.scoring.trials import CaseOutcome, StepOutcome

# Right, wrong, answered without a verdict, right but breaking a gate, an error or a skip, and a time-out.
SIGNS = {
    "R": (True, 1, 1, True, 1.0),
    "W": (False, 0, 1, True, 1.0),
    "?": (None, 0, 1, True, 1.0),
    "G": (True, 1, 1, True, 1.0, ["gate"]),
    "E": (None, 0, 1, False, None),
    "T": (None, 0, 1, False, 30.0),
}


def trial(signs):
    return [StepOutcome(step, *SIGNS[sign]) for step, sign in enumerate(signs, 1)]


def card_of(*cases, cost=10**9):
    """Each case is its trials, with a space between them."""
    made = [dict(enumerate(map(trial, case.split()), 1)) for case in cases]
    steps = len(made[0][1])
    return scorecard.of((CaseOutcome(range(1, steps + 1), each) for each in made), steps, len(made[0]), cost)


@pytest.mark.parametrize(
    ("signs", "gradable", "passed", "seconds"),
    [
        ("RR", {1, 2}, True, 2),
        ("RW", {1, 2}, False, 2),
        ("WE", {1, 2}, False, None),
        ("RE", {1, 2}, None, None),
        ("R", {1, 2}, None, None),
        ("RT", {1, 2}, None, 31),
        ("TE", {1, 2}, None, 30),
        ("R?", {1}, True, 2),
        ("R?", {1, 2}, None, 2),
        ("??", set(), None, 2),
        ("R?", set(), True, 2),
        ("RG", {1, 2}, False, 2),
    ],
)
def test_trial(signs, gradable, passed, seconds):
    assert (trials.passed(trial(signs), gradable), trials.latency(trial(signs), 2)) == (passed, seconds)


def test_worked_example_of_the_manual():
    card = card_of("RR RR RR", "RW RR RR", "WW WR RR", "RE RR RW")
    assert (card.correct, card.graded, card.gradable, card.passes, card.failures) == (18, 23, 24, 7, 4)
    assert (card.perfect.value, card.first_try.value, card.first_try.basis) == (0.625, 1 / 3, 3)
    assert [(rate.value, rate.basis) for rate in card.pass_all.values()] == [(0.625, 4), (1 / 3, 4), (1 / 3, 3)]
    assert [rate.value for rate in card.pass_at.values()] == [0.625, 11 / 12, 1]
    assert (card.cost_per_success(), card.cost_per_success(2 * 10**9)) == (1 / 7, 9 / 7)
    assert card.accuracy.interval == pytest.approx((0.417, 0.948), abs=0.001)


@pytest.mark.parametrize(("passes", "tries", "k"), [(0, 4, 2), (3, 5, 2), (3, 5, 4), (5, 5, 5)])
def test_pass_at_and_pass_all_count_the_ways_to_draw_k_trials(passes, tries, k):
    draws = list(combinations([True] * passes + [False] * (tries - passes), k))
    assert scorecard.pass_at(passes, tries, k) == Fraction(sum(map(any, draws)), len(draws))
    assert scorecard.pass_all(passes, tries, k) == Fraction(sum(map(all, draws)), len(draws))


def test_what_cannot_be_known_is_none_and_meets_no_condition():
    card = card_of("E E", cost=None)
    assert {key: rule.FIGURES[key](card).value for key in Key} == dict.fromkeys(Key) | {Key.ERROR_RATE: 1}
    assert not any(rule.check(Condition(key, 0 if key.is_rate else 99), card).is_met for key in Key)
    assert (card_of("R E").pass_all[2].value, card_of("W").cost_per_success()) == (None, None)


def test_limit_is_met_exactly_and_confirmed_only_from_below_the_interval():
    card = card_of(*["R R R"] * 7, *["R R W"] * 3)
    findings = [rule.check(Condition(Key.PERFECT_RATE, limit), card) for limit in (0.5, 0.9, 0.9001)]
    assert [(each.is_met, each.is_unconfirmed) for each in findings] == [(True, False), (True, True), (False, False)]


def test_rule_allows_no_violation_unless_it_says_so_and_gates_alone_make_none():
    written, lenient = [Condition(Key.ACCURACY, 0.9)], [Condition(Key.GATES, 2)]
    assert rule.in_force(written, True) == [*written, Condition(Key.GATES, 0)]
    assert (rule.in_force(lenient, True), rule.in_force([], True), rule.in_force(written, False)) == (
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
    assert mix.choose([Candidate(Share(*share), *rest) for share, *rest in candidates], 2) == chosen


def test_an_error_is_shared_where_every_model_is_mostly_wrong():
    first, second = [[Share(0, 3)], [Share(1, 3)], [Share(2, 3)]], [[Share(1, 3)], [Share(0, 0)], [Share(0, 3)]]
    assert grids.shared_errors([first, second]) == [[3], [2]]
