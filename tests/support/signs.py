"""Results written as signs, one for each step, for testing `scoring` by calling it."""

from curator_flask.scoring import costs, missing, ranking, rule
from curator_flask.scoring.ranking import Entrant, Score
from curator_flask.scoring.trials import CaseOutcome, StepOutcome

# Right, wrong, answered without a verdict, right but breaking a gate, right with its gates unchecked, an error or a
# skip, a time-out, and a wrong answer that was slow.
SIGNS = {
    "R": (True, 1, 1, True, 1.0),
    "W": (False, 0, 1, True, 1.0),
    "?": (None, 0, 1, True, 1.0),
    "G": (True, 1, 1, True, 1.0, ["gate"]),
    "U": (True, 1, 1, True, 1.0, None),
    "E": (None, 0, 1, False, None),
    "T": (None, 0, 1, False, 30.0),
    "S": (False, 0, 1, True, 20.0),
}


def trial(signs):
    return [StepOutcome(step, *SIGNS[sign]) for step, sign in enumerate(signs, 1)]


class Model:
    """Each case is its trials, with a space between them. `sizes` scale the `price` of each case's answers."""

    def __init__(self, cases, price=10, sizes=None, state="completed", duration=5.0, gradable=None, clusters=None):
        self.cases = [case.split() for case in cases]
        self.repeats = max(map(len, self.cases))
        self.steps = range(1, len(self.cases[0][0]) + 1)
        self.state = state
        self.duration = duration
        self.gradable = self.steps if gradable is None else gradable
        self.clusters = clusters or range(len(cases))
        self.sizes = sizes or [1] * len(cases)
        self.known_costs = [
            [
                price and price * size if any(SIGNS[signs[step - 1]][3] for signs in trials) else None
                for trials, size in zip(self.cases, self.sizes, strict=True)
            ]
            for step in self.steps
        ]

    def outcomes(self, by_step):
        return [
            CaseOutcome(
                self.gradable,
                dict(enumerate(map(trial, trials), 1)),
                self.clusters[at],
                costs.total([step[at] for step in by_step]),
            )
            for at, trials in enumerate(self.cases)
        ]


class Contest:
    """Some models, measured and ranked. They go by their place in the list, from 1."""

    def __init__(self, *models):
        sizes = [models[0].sizes for _step in models[0].steps]
        filled = costs.fill_in_missing({at: model.known_costs for at, model in enumerate(models, 1)}, sizes)
        self.repeats = models[0].repeats
        self.cards = {}
        self.entrants = {}
        for at, model in enumerate(models, 1):
            outcomes = model.outcomes(filled[at])
            self.cards[at] = missing.build_bounds(outcomes, model.steps, self.repeats)
            card = self.cards[at].own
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
            self.entrants[at] = Entrant(at, score, card, work, filled[at])
        self.ranking = ranking.rank([*self.entrants.values()], self.repeats)

    def recommended(self, *conditions):
        qualified = [
            at
            for at in self.ranking.order
            if rule.qualifies(self.entrants[at].score, [rule.check(each, self.cards[at]) for each in conditions])
        ]
        return min(qualified, key=lambda at: rule.recommendation_sort_key(self.cards[at]), default=None)

    def comparison(self):
        return missing.compare(self.entrants[1].work, self.entrants[2].work)


def cards_of(*cases, **settings):
    return Contest(Model(cases, **settings)).cards[1]
