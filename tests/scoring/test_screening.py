"""Screening's tests, and the level of a lead in a job that was extended."""

import random
from dataclasses import replace

import pytest

from curator_flask.reports import lead_text
from curator_flask.scoring import looks, screening
from curator_flask.scoring.betting import is_clearly_positive
from curator_flask.scoring.missing import CaseWork
from curator_flask.scoring.rule import Condition, Finding, RuleMetric
from curator_flask.scoring.scorecard import Rate
from curator_flask.scoring.screening import Contender, Count, DropKind, Terms

WORK = {"R": CaseWork(1, 1, 1, 1), "W": CaseWork(0, 1, 1, 1), "E": CaseWork(0, 0, 1, 0)}
NO_RULE = Terms([], candidates=2, repeats=1, gradable_steps=1)
THREE_QUARTERS = Condition(RuleMetric.ACCURACY, 0.75)


def work(results):
    return [WORK[letter] for letter in results]


def contender(number, results, condition=None, price=1):
    """Return a model of one step. `results` has R for right, W for wrong and E for an error."""
    if condition is None:
        return Contender(number, work(results))
    trials = [screening.count_trials(case, [1]) for case in work(results)]
    cost = price * len(results) / results.count("R")
    figure = Rate(results.count("R") / len(results) if condition.key.is_minimum else cost)
    return Contender(
        number,
        work(results),
        findings=[Finding(condition, figure, figure, figure, len(results))],
        counts={condition: trials} if condition.key.is_minimum else {},
        cost_per_success=cost,
        trial_costs=[price] * len(results),
        trials=trials,
    )


def dropped(*contenders, rule=()):
    terms = replace(NO_RULE, rule=rule, candidates=len(contenders))
    reasons = screening.look(contenders, [each.id for each in contenders], terms, len(contenders[0].work))
    return {number: reason.kind for number, reason in reasons.items()}


def test_fair_bets_seldom_look_like_evidence_however_often_they_are_looked_at():
    rng = random.Random(1)
    runs = [[rng.choice((-1, 1)) for _ in range(300)] for _ in range(400)]
    false_alarms = sum(any(is_clearly_positive(run[:seen], 0.05) for seen in range(5, 301, 5)) for run in runs)
    assert 0 < false_alarms <= 0.05 * len(runs)


def test_evidence_is_the_mean_growth_of_the_stakes():
    # (1.04^n + 1.1^n + 1.25^n + 1.5^n + 1.8^n) / 5 is 17.3 for n = 7, and 29.1 for n = 8.
    assert [is_clearly_positive([1] * wins, 0.05) for wins in (7, 8, 20_000)] == [False, True, True]


def test_more_candidates_need_more_evidence():
    leader, laggard = contender(1, "R" * 20), contender(2, "W" * 9 + "R" * 11)
    assert dropped(leader, laggard) == {2: DropKind.LESS_ACCURATE}
    assert dropped(leader, laggard, *(contender(number, "R" * 20) for number in range(3, 13))) == {}


def test_errors_neither_drop_a_model_nor_help_it_to_drop_another():
    assert dropped(contender(1, "R" * 40), contender(2, "E" * 20 + "R" * 20)) == {}
    assert dropped(contender(1, "R" * 12 + "R" * 28), contender(2, "W" * 12 + "R" * 28)) == {2: "less_accurate"}
    assert dropped(contender(1, "R" * 12 + "E" * 28), contender(2, "W" * 12 + "R" * 28)) == {}


def test_many_small_wins_do_not_outweigh_a_few_large_losses():
    def three_steps(*rights):
        return [CaseWork(right, 0b111, 0b111, 0b111) for right in rights] * 50

    steady, bunched = Contender(1, three_steps(0b011, 0b011, 0b011, 0b111)), Contender(2, three_steps(7, 7, 7, 0))
    assert screening.look([steady, bunched], [1, 2], replace(NO_RULE, gradable_steps=3), 200) == {}


def test_model_that_broke_a_gate_drops_only_another_that_did():
    breaker, weak = replace(contender(1, "R" * 30), has_broken_a_gate=True), contender(2, "W" * 30)
    assert dropped(breaker, weak) == {}
    assert dropped(breaker, replace(weak, has_broken_a_gate=True)) == {2: "less_accurate"}


def test_rule_drops_the_hopeless_and_the_dear_and_keeps_the_cheap_one_far_behind():
    results = {1: ("R" * 300, 20), 2: ("RRRRRRW" * 42 + "R" * 6, 1), 3: ("RW" * 150, 0.1), 4: ("RRRW" * 75, 0.5)}
    contenders = [contender(number, text, THREE_QUARTERS, price) for number, (text, price) in results.items()]
    assert dropped(*contenders, rule=[THREE_QUARTERS]) == {1: "costs_more", 3: "misses_rule"}


def test_dear_model_stays_while_the_cheap_one_may_still_miss_the_rule():
    dear, cheap = contender(1, "R" * 40, THREE_QUARTERS, 20), contender(2, "RRRRW" * 8, THREE_QUARTERS)
    assert dropped(dear, cheap, rule=[THREE_QUARTERS]) == {}


@pytest.mark.parametrize(
    ("condition", "results", "is_dropped"),
    [
        (THREE_QUARTERS, "RE" * 50, False),
        (Condition(RuleMetric.ACCURACY, 1), "R" * 19 + "W", True),
        (Condition(RuleMetric.ACCURACY, 1), "R" * 19 + "E", False),
        (Condition(RuleMetric.COST, 0.5), "R" * 20, True),
        (Condition(RuleMetric.COST, 1.5), "RW" * 100, True),
        (Condition(RuleMetric.COST, 1.5), "RE" * 100, False),
        (Condition(RuleMetric.COST, 1), "R" * 200, False),
    ],
)
def test_condition_is_missed_only_if_it_would_be_with_every_error_right(condition, results, is_dropped):
    assert bool(dropped(contender(1, results, condition), rule=[condition])) == is_dropped


def test_trials_are_passed_failed_or_undecided():
    # Two steps, three trials: the first is right, the second has a wrong step, and the third lacks a grade.
    case = CaseWork(right=0b001_111, graded=0b011_111, gradable=0b111_111, answered=0b011_111)
    trials = screening.count_trials(case, [0b001_001, 0b010_010, 0b100_100])
    assert trials == Count(1, 1, 3)
    metrics = (RuleMetric.ACCURACY, RuleMetric.PERFECT_RATE, RuleMetric.PASS_ALL)
    assert [screening.count_for(metric, case, trials) for metric in metrics] == [(4, 1, 6), (1, 1, 3), (0, 0, 1)]


def test_drop_holds_through_a_chain_of_drops_that_ends_in_a_finisher():
    # Only the second is clearly ahead of the third on its 20 cases. The first overtakes the second later.
    first = contender(1, "W" * 6 + "R" * 194)
    second = contender(2, "R" * 20 + "W" * 80)
    third = contender(3, "W" * 11 + "R" * 9)
    drops, terms = [(third, 20), (second, 100)], replace(NO_RULE, candidates=3)
    assert {number: reason.rival_id for number, reason in screening.review(drops, [first], terms).items()} == {
        2: 1,
        3: 2,
    }
    assert screening.review(drops, [], terms) == {}


def test_drop_for_cost_is_undone_when_the_cheap_rival_misses_the_rule_in_the_end():
    dear = [(contender(1, "R" * 30, THREE_QUARTERS, 20), 30)]
    terms = replace(NO_RULE, rule=[THREE_QUARTERS])
    assert screening.review(dear, [contender(2, "R" * 30 + "RW" * 10, THREE_QUARTERS)], terms).keys() == {1}
    assert screening.review(dear, [contender(2, "R" * 30 + "RW" * 50, THREE_QUARTERS)], terms) == {}


def leads(*wins_and_losses):
    """Return the lead at the last of these looks, each of which is the cases won and lost so far."""
    by_look = [{1: work("R" * wins + "W" * lost), 2: work("W" * wins + "R" * lost)} for wins, lost in wins_and_losses]
    [pair] = looks.compare_every_pair(by_look)
    return pair.test.lead


def test_lead_that_first_shows_after_an_extension_needs_stronger_evidence():
    assert leads((14, 3)) == 1  # p = 0.013.
    assert leads((5, 2), (14, 3)) == 0
    assert leads((5, 2), (17, 3)) == 1  # p = 0.0026.
    assert leads((5, 2), (6, 2), (17, 3)) == 0


def test_lead_that_was_clear_keeps_its_level_but_not_against_the_evidence():
    assert leads((9, 1), (14, 3)) == 1
    assert leads((9, 1), (14, 8)) == 0
    assert leads((1, 9), (25, 11)) == 0  # p = 0.029, for the other model.


def test_p_value_of_an_extended_job_says_what_it_was_multiplied_by():
    [pair] = looks.compare_every_pair([{1: work("R" * wins), 2: work("W" * wins)} for wins in (2, 8)])
    assert lead_text.describe_statistics(pair.test).endswith(
        "p 0.007; Holm-adjusted 0.093. That includes a factor of 12, as the job was extended."
    )


def test_levels_of_all_later_looks_add_up_to_under_one_point():
    assert sum(0.05 / looks.penalty(extensions) for extensions in range(1, 10_000)) < 0.01
