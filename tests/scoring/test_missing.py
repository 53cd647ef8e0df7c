"""A missing answer never helps a model."""

import math
from random import Random

import pytest

from curator_flask.scoring import costs, intervals, missing, mix, rule
from curator_flask.scoring.ranking import Doubt, Standing
from curator_flask.scoring.rule import Condition, RuleMetric
from curator_flask.scoring.trials import CaseOutcome
from tests.support.signs import Contest, Model, cards_of, trial


def test_errors_on_the_hard_cases_win_nothing():
    dodger = Model("E" * 9 + "W" * 2 + "R" * 89)
    honest = Model("W" * 6 + "R" * 94)
    contest = Contest(dodger, honest)
    assert (contest.ranking.order, contest.ranking.best) == ([2, 1], 2)
    assert [each.share for each in contest.ranking.same_work.values()] == [(89, 91), (91, 91)]
    assert contest.recommended(Condition(RuleMetric.ACCURACY, 0.95)) is None


def test_lead_on_the_same_work_that_the_missing_steps_could_undo_names_no_best():
    ranking = Contest(Model("E" * 9 + "R" * 91), Model("R" * 94 + "W" * 6)).ranking
    assert (ranking.order, ranking.best, ranking.blocked_by, ranking.doubt) == ([1, 2], None, 2, Doubt.CATCHABLE)


def test_a_few_errors_do_not_cost_a_far_better_model_its_place():
    ranking = Contest(Model("R" * 80 + "W" * 20), Model("E" * 5 + "R" * 95)).ranking
    assert (ranking.best, ranking.doubt) == (2, None)


def test_a_third_models_errors_do_not_reverse_two_that_finished():
    worse = Model("W" * 3 + "R" * 97)
    better = Model("R" * 98 + "W" * 2)
    flaky = Model("E" * 3 + "W" * 47 + "R" * 50)
    assert Contest(worse, better, flaky).ranking.order == [2, 1, 3]


def test_a_model_that_a_rival_surely_beats_is_never_first():
    worse = Model("W" * 6 + "R" * 94)
    better = Model("R" * 97 + "W" * 3)
    flaky = Model("E" * 8 + "W" * 2 + "R" * 90)
    ranking = Contest(worse, better, flaky).ranking
    assert (ranking.order, ranking.best, ranking.blocked_by) == ([2, 1, 3], None, 3)


def test_best_is_provisional_beside_a_partial_rival_that_has_more_right():
    ranking = Contest(Model("E" * 6 + "R" * 44), Model("R" * 20 + "W" * 30), Model("E" * 40 + "R" * 10)).ranking
    assert (ranking.best, ranking.doubt, ranking.challengers) == (2, Doubt.CATCHABLE, [1])


def test_mix_prefers_a_model_whose_gates_were_checked():
    contest = Contest(Model("U" + "R" * 19, price=1), Model("R" * 20, price=9))
    assert mix.choose([mix.list_step_figures(each, 1)[0] for each in contest.entrants.values()], 2) == 1


def test_gap_that_no_paid_rival_answered_is_priced_by_its_size():
    assert costs.fill_in_missing({1: [[20, None, 40]], 2: [[0, 0, 0]]}, sizes=[[1, 100, 2]])[1] == [[20, 2000, 40]]


@pytest.mark.parametrize(
    ("cases", "rate"),
    [(["EEE"] * 2 + ["??R"] * 48, 0.04), (["??E"] * 2 + ["??R"] * 48, 0.04), (["?EE"] * 3 + ["??R"] * 47, 0.06)],
)
def test_error_rate_is_neither_swollen_nor_diluted_by_steps_with_no_reference(cases, rate):
    assert cards_of(*cases, gradable={3}).own.error_rate.value == rate


def test_cases_with_no_reference_add_their_share_of_failures_and_no_more():
    def case(number, sign, gradable):
        return CaseOutcome(gradable, {1: trial(sign)}, number, trial_cost_nano=10**9)

    referenced = [case(number, sign, {1}) for number, sign in enumerate("R" * 5 + "W" * 5)]
    others = [case(number, sign, set()) for number, sign in enumerate("E" * 4 + "?" * 36, 10)]
    card = missing.build_bounds([*referenced, *others], [1], repeats=1).own
    assert card.error_rate.value == 0.08
    assert card.perfect.value == card.pass_at[1].value == 0.46
    assert card.fix_rate == 0.54
    assert card.cost_per_success() == pytest.approx(1 / 0.46)
    assert card.cost_per_success(fix_nano=10**9) == pytest.approx(1.54 / 0.46)


def test_rejecting_the_long_document_saves_nothing():
    sizes = [100] + [1] * 9
    contest = Contest(Model("E" + "R" * 9, price=50, sizes=sizes), Model("R" * 10, price=10, sizes=sizes))
    assert [each.cost_nano for each in contest.ranking.same_work.values()] == [450, 90]
    assert [cards.own.cost_nano for cards in contest.cards.values()] == [5450, 1090]
    assert contest.recommended(Condition(RuleMetric.ACCURACY, 0.85)) == 2


def test_gap_in_costs_takes_the_models_mean_when_nothing_else_is_known():
    assert costs.fill_in_missing({1: [[2, None, 4], [None] * 3], 2: [[0, 0, 0], [1, 1, 1]]})[1] == [
        [2, 3, 4],
        [None] * 3,
    ]


@pytest.mark.parametrize(
    ("cases", "key", "limit", "own", "worst"),
    [
        (["R"] * 37 + ["?"] * 3, RuleMetric.ACCURACY, 0.95, 1, 0.925),
        (["RR"] * 19 + ["R?"], RuleMetric.PERFECT_RATE, 1, 1, 0.95),
        (["R R"] * 9 + ["R ?"], RuleMetric.PASS_ALL, 1, 1, 0.9),
        (["R"] * 9 + ["E"], RuleMetric.LATENCY, 5, 1, math.inf),
        (["R"] * 9 + ["?"], RuleMetric.ACCURACY, 0.91, 1, 0.9),
    ],
)
def test_condition_is_met_only_if_it_holds_with_every_missing_step_wrong(cases, key, limit, own, worst):
    finding = rule.check(Condition(key, limit), cards_of(*cases))
    assert (finding.figure.value, finding.at_worst.value) == (own, worst)
    assert (finding.is_met, finding.rests_on_missing_steps, finding.could_be_met) == (False, True, True)


def test_condition_that_the_missing_steps_could_not_save_is_plainly_missed():
    finding = rule.check(Condition(RuleMetric.ACCURACY, 0.9), cards_of(*"RRRRRRWWWE"))
    assert (finding.is_met, finding.rests_on_missing_steps, finding.could_be_met) == (False, False, False)


def test_chain_that_does_not_finish_is_no_success_even_where_there_is_no_reference():
    contest = Contest(Model(["R?", "RE"] * 10, gradable={1}))
    card = contest.cards[1].own
    assert (card.accuracy.value, card.perfect.value, card.fix_rate, card.error_rate.value) == (1, 0.5, 0.5, 10 / 40)
    assert contest.entrants[1].score.standing == Standing.PARTIAL


def test_one_failed_trial_settles_a_cases_pass_all():
    card = cards_of(*["R R R"] * 17, *["W ? ?"] * 3).own
    assert (card.pass_all[3].value, card.pass_all[3].basis) == (0.85, 20)


def test_interval_allows_for_whatever_the_missing_steps_were():
    low, high = cards_of(*"R" * 80, *"W" * 11, *"E" * 9).own.accuracy.interval
    assert (low, high) == pytest.approx(
        (intervals.wilson_interval(0.8, 100).low, intervals.wilson_interval(0.89, 100).high), abs=0.002
    )


def test_lead_is_not_clear_when_it_rests_on_missing_steps():
    test = Contest(Model("E" * 8 + "R" * 92), Model("R" * 92 + "W" * 8)).comparison()
    assert (test.wins, test.losses, test.lead, test.reversed().lead, test.rests_on_missing_steps) == (8, 0, 0, 0, True)


def test_error_at_the_hard_step_does_not_win_the_case():
    test = Contest(Model(["RE"] * 10 + ["RR"] * 90), Model(["RW"] * 10 + ["RR"] * 90)).comparison()
    assert (test.wins, test.ties) == (0, 100)


def test_mix_gives_no_step_to_a_model_for_its_errors():
    contest = Contest(
        Model(["RE?"] + ["RR?"] * 18 + ["RRE"], 1, gradable={1, 2}), Model(["RR?"] * 20, 9, gradable={1, 2})
    )
    by_step = zip(*(mix.list_step_figures(each, 1) for each in contest.entrants.values()), strict=True)
    assert [mix.choose(candidates, 2) for candidates in by_step] == [0, 1, 1]


def random_cases(draw, cases, steps, repeats):
    weights = [draw.choice([10, 30, 100]), draw.random() * 3, draw.choice([0, 0, 0.2]), draw.choice([0, 0, 1]), 0.3]
    return [
        " ".join("".join(draw.choices("RWGES", weights, k=steps)) for _trial in range(repeats))
        for _case in range(cases)
    ]


def successes(contest, conditions):
    """All that the first model wins or meets."""
    found = {each for each in conditions if rule.check(each, contest.cards[1]).is_met}
    found |= {("recommended", each) for each in conditions if contest.recommended(each) == 1}
    if contest.ranking.best == 1:
        found.add("best")
    if (test := contest.comparison()) and test.lead > 0:
        found.add("clear lead")
    by_step = zip(*(mix.list_step_figures(each, contest.repeats) for each in contest.entrants.values()), strict=True)
    return found | {("mix", step) for step, candidates in enumerate(by_step) if mix.choose(candidates, 2) == 0}


def test_turning_answers_into_errors_never_wins_what_wrong_answers_would_not():
    seen = set()
    for seed in range(300):
        draw = Random(seed)
        cases, steps, repeats = draw.choice([12, 25, 50]), draw.randint(1, 2), draw.randint(1, 2)
        sizes = draw.choices([1, 2, 40], [10, 5, 1], k=cases)
        own, *others = (random_cases(draw, cases, steps, repeats) for _model in range(draw.randint(2, 3)))
        rivals = [Model(each, draw.choice([0, 8, 9, 10, 11, 12]), sizes) for each in others]
        share = draw.choice([0.01, 0.04, 0.3])
        lost = ["".join(sign if sign == " " or draw.random() > share else "*" for sign in case) for case in own]
        limits = {
            RuleMetric.ACCURACY: draw.uniform(0.8, 1),
            RuleMetric.PERFECT_RATE: draw.uniform(0.7, 1),
            RuleMetric.PASS_ALL: draw.uniform(0.6, 1),
            RuleMetric.LATENCY: draw.uniform(1, 25),
            RuleMetric.COST: draw.uniform(1e-8, 1e-7),
            RuleMetric.ERROR_RATE: draw.choice([0, 0.05]),
            RuleMetric.GATES: 0,
        }
        conditions = [Condition(*each) for each in limits.items()]
        with_errors, with_wrong = (
            successes(Contest(Model([case.replace("*", sign) for case in lost], 10, sizes), *rivals), conditions)
            for sign in draw.choice(["EW", "ES", "TS", "?W"])
        )
        assert with_errors <= with_wrong, seed
        seen |= {each[0] if isinstance(each, tuple) else getattr(each, "key", each) for each in with_errors}
    assert seen == {"best", "recommended", "clear lead", "mix", *RuleMetric}
