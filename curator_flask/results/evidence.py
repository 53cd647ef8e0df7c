"""All that a decision rests on. It holds no words, and is worked out once for an unchanged job."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from threading import Lock

from cachetools import LRUCache, cached
from sqlalchemy.orm import Session

from curator_flask.batches import decision_rule
from curator_flask.db.tables import Job
from curator_flask.results import job_counts, scorecards, slices
from curator_flask.results.model_result import ModelResult
from curator_flask.results.scorecards import JobReader, Measurement, Scores, Slice
from curator_flask.results.slices import Slices
from curator_flask.scoring import mix, ranking, rule
from curator_flask.scoring.mix import Candidate
from curator_flask.scoring.ranking import Entrant, Ranking
from curator_flask.scoring.rule import Condition, Finding
from curator_flask.scoring.scorecard import Scorecard


@dataclass(frozen=True)
class Evidence:
    """A job's ranking, figures and findings. Lanes go by id.

    `worst_cards` are the scorecards with every missing step wrong. `by_step` has a lane's figures at each step.
    """

    ranking: Ranking
    whole: Scores
    worst_cards: dict[int, Scorecard]
    by_step: dict[int, list[Candidate]]
    slices: Slices
    has_gates: bool
    rule: list[Condition]
    findings: dict[int, list[Finding]]
    qualified: list[int]
    recommended: int | None


@cached(LRUCache(maxsize=200), key=lambda session, job, _models: job_counts.fingerprint(session, job), lock=Lock())
def of_job(session: Session, job: Job, models: Sequence[ModelResult]) -> Evidence:
    reader = JobReader(session, job, models)
    measured = reader.measure(Slice())
    entrants = []
    for model in models:
        cards, work = measured[model.id]
        entrants.append(Entrant(model.id, model, cards.own, [*work.values()], reader.costs[model.id]))
    order = ranking.rank(entrants, job.repeats)
    ranked = in_order(models, order)
    conditions = rule.conditions_in_force(decision_rule.load(job), job.has_gates)
    findings = _findings(reader, measured, ranked, conditions)
    qualified = [model.id for model in ranked if rule.qualifies(model, findings[model.id])]
    stated = {model.id: scorecards.stated(model, measured[model.id].cards) for model in ranked}
    return Evidence(
        ranking=order,
        whole=reader.scores(Slice(), measured, ranked),
        worst_cards={lane_id: cards.worst for lane_id, cards in stated.items()},
        by_step={entrant.id: mix.list_candidates(entrant, job.repeats) for entrant in entrants},
        slices=slices.of_job(reader, measured, ranked),
        has_gates=job.has_gates,
        rule=conditions,
        findings=findings,
        qualified=qualified,
        recommended=min(qualified, key=lambda lane_id: rule.recommendation_sort_key(stated[lane_id]), default=None),
    )


def in_order(models: Sequence[ModelResult], order: Ranking) -> list[ModelResult]:
    by_id = {model.id: model for model in models}
    return [by_id[lane_id] for lane_id in order.order]


def _findings(
    reader: JobReader, whole: Mapping[int, Measurement], models: Sequence[ModelResult], conditions: list[Condition]
) -> dict[int, list[Finding]]:
    by_tag = {tag: reader.measure(Slice(tag)) if tag else whole for tag in {each.tag for each in conditions}}
    return {
        model.id: [rule.check(each, scorecards.stated(model, by_tag[each.tag][model.id].cards)) for each in conditions]
        for model in models
    }
