"""Results written as signs, one for each step, for testing `scoring` by calling it."""

from curator_flask.scoring import costs, missing, ranking, rule
from curator_flask.scoring.ranking import Entrant, Score
from curator_flask.scoring.trials import CaseOutcome, StepOutcome

_RIGHT = StepOutcome(step=1, verdict=True, checks_passed=1, checks=1, is_answered=True, seconds=1.0)
_WRONG = _RIGHT._replace(verdict=False, checks_passed=0)
_UNGRADED = _WRONG._replace(verdict=None)
SIGNS = {
    "R": _RIGHT,
    "W": _WRONG,
    "?": _UNGRADED,
    "G": _RIGHT._replace(gates=["gate"]),  # It breaks a hard gate.
    "U": _RIGHT._replace(gates=None),  # Its gates are unchecked.
    "E": _UNGRADED._replace(is_answered=False, seconds=None),  # An error or a skip.
    "T": _UNGRADED._replace(is_answered=False, seconds=30.0),  # A timeout.
    "S": _WRONG._replace(seconds=20.0),  # Wrong and slow.
}


def trial(signs):
    """Return the steps of a trial that is written as signs, such as "RRW"."""
    return [SIGNS[sign]._replace(step=step) for step, sign in enumerate(signs, 1)]


class Model:
    """One model's results. Each case is its trials with a space between them, such as "RW RR".

    `sizes` scale the `price` of each case's answers.
    """

    def __init__(self, cases, price=10, sizes=None, state="completed", duration=5.0, gradable=None, clusters=None):
        self.cases = [case.split() for case in cases]
        self.repeats = max(map(len, self.cases))
        self.steps = range(1, len(self.cases[0][0]) + 1)
        self.state = state
        self.duration = duration
        self.gradable = self.steps if gradable is None else gradable
        self.clusters = clusters or range(len(cases))
        self.sizes = sizes or [1] * len(cases)
        self.known_costs = [self._list_step_costs(step, price) for step in self.steps]

    def _list_step_costs(self, step, price):
        """Return what a step cost in each case, or None where it has no answer or there is no price."""
        step_costs = []
        for trials, size in zip(self.cases, self.sizes, strict=True):
            is_answered = any(SIGNS[signs[step - 1]].is_answered for signs in trials)
            step_costs.append(price * size if is_answered and price is not None else None)
        return step_costs

    def outcomes(self, costs_by_step):
        return [
            CaseOutcome(
                self.gradable,
                dict(enumerate(map(trial, trials), 1)),
                self.clusters[index],
                costs.total([step_costs[index] for step_costs in costs_by_step]),
            )
            for index, trials in enumerate(self.cases)
        ]


class Contest:
    """Some models, measured and ranked. They go by their place in the list, from 1."""

    def __init__(self, *models):
        sizes = [models[0].sizes for _step in models[0].steps]
        filled_costs = costs.fill_in_missing(
            {lane_id: model.known_costs for lane_id, model in enumerate(models, 1)}, sizes
        )
        self.repeats = models[0].repeats
        self.cards = {}
        self.entrants = {}
        for lane_id, model in enumerate(models, 1):
            outcomes = model.outcomes(filled_costs[lane_id])
            self.cards[lane_id] = missing.build_bounds(outcomes, model.steps, self.repeats)
            card = self.cards[lane_id].own
            score = Score(
                state=model.state,
                correct=card.correct,
                graded=card.graded,
                gradable=card.gradable,
                trials=len(outcomes) * self.repeats,
                unfinished_trials=sum("E" in signs or "T" in signs for case in model.cases for signs in case),
                duration_s=model.duration,
            )
            work = [missing.to_case_work(case, self.repeats) for case in outcomes]
            self.entrants[lane_id] = Entrant(lane_id, score, card, work, filled_costs[lane_id])
        self.ranking = ranking.rank([*self.entrants.values()], self.repeats)

    def recommended(self, *conditions):
        """Return the number of the model that a rule of these conditions recommends, or None."""
        qualified = [
            lane_id
            for lane_id in self.ranking.order
            if rule.qualifies(
                self.entrants[lane_id].score, [rule.check(condition, self.cards[lane_id]) for condition in conditions]
            )
        ]
        return min(qualified, key=lambda lane_id: rule.recommendation_sort_key(self.cards[lane_id]), default=None)

    def comparison(self):
        """Return the paired comparison of the first two models."""
        return missing.compare(self.entrants[1].work, self.entrants[2].work)


def cards_of(*cases, **settings):
    """Return the scorecards of one model that has these cases."""
    return Contest(Model(cases, **settings)).cards[1]
