"""Chooses a job's best model and its recommended model, and keeps the figures behind that choice.

Both are chosen in `load_evidence`:

- The *best* model is the most accurate one. It comes with the order of the models, from `scoring.ranking.rank`.
- The *recommended* model is the cheapest that meets the job's decision rule. `scoring.rule` says which models meet
  it, and `choose_recommended` picks one of them.

The winner is the recommended model if the job has a rule, and otherwise the best one: see `JobResult.named`.
There are no words here. `reports.verdict` puts the choice into words.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from threading import Lock

from cachetools import LRUCache, cached
from sqlalchemy.orm import Session

from curator_flask.batches import decision_rule
from curator_flask.db.tables import Job
from curator_flask.results import field_results, job_counts, slices
from curator_flask.results.model_result import ModelResult
from curator_flask.results.scorecards import JobReader, Measurement, Scores, Slice, hide_pending_grades
from curator_flask.results.slices import Slices
from curator_flask.scoring import mix, ranking, rule
from curator_flask.scoring.missing import Bounds
from curator_flask.scoring.mix import Candidate
from curator_flask.scoring.ranking import Entrant, Ranking
from curator_flask.scoring.rule import Condition, Finding
from curator_flask.scoring.scorecard import Scorecard


@dataclass(frozen=True)
class Evidence:
    """A job's choice of model, with all that it rests on. Models are given by their lane ids."""

    ranking: Ranking  # The order of the models, and the best one.
    whole: Scores  # The scorecards and comparisons over the whole job.
    worst_cards: dict[int, Scorecard]  # The scorecards with every missing step wrong.
    by_step: dict[int, list[Candidate]]  # Each model's figures at each step.
    slices: Slices
    has_gates: bool
    rule: list[Condition]  # Empty if the job has no decision rule.
    findings: dict[int, list[Finding]]  # How each model fared on each condition of the rule.
    qualified: list[int]  # The models that meet the rule, in ranking order.
    recommended: int | None


@cached(LRUCache(maxsize=200), key=lambda session, job, _models: job_counts.fingerprint(session, job), lock=Lock())
def load_evidence(session: Session, job: Job, models: Sequence[ModelResult]) -> Evidence:
    """Measure the models, rank them and apply the decision rule. This is done once for an unchanged job."""
    reader = JobReader(session, job, models)
    measurements = reader.measure(Slice())
    cards = {model.id: hide_pending_grades(model, measurements[model.id].cards) for model in models}

    entrants = [_make_entrant(reader, model, measurements[model.id]) for model in models]
    model_ranking = ranking.rank(entrants, job.repeats)  # This names the best model.
    ranked = sort_by_ranking(models, model_ranking)

    conditions = rule.conditions_in_force(decision_rule.load(job), job.has_gates)
    findings = _check_conditions(session, job, reader, measurements, ranked, conditions)
    qualified = [model.id for model in ranked if model.gradable and rule.qualifies(model, findings[model.id])]
    recommended = choose_recommended(qualified, cards)

    return Evidence(
        ranking=model_ranking,
        whole=reader.build_scores(Slice(), measurements, ranked),
        worst_cards={model.id: cards[model.id].worst for model in ranked},
        by_step={entrant.id: mix.list_candidates(entrant, job.repeats) for entrant in entrants},
        slices=slices.analyse_slices(reader, measurements, ranked),
        has_gates=job.has_gates,
        rule=conditions,
        findings=findings,
        qualified=qualified,
        recommended=recommended,
    )


def choose_recommended(qualified: Sequence[int], cards: Mapping[int, Bounds]) -> int | None:
    """Return the lane id of the recommended model, or None if no model meets the rule.

    Of those that meet it, this is the one with the lowest cost per success, then the fastest, then the one with the
    fewest missing steps. `qualified` is in ranking order, so the higher-ranked model wins a tie in all three.
    """
    if not qualified:
        return None
    return min(qualified, key=lambda lane_id: rule.recommendation_sort_key(cards[lane_id]))


def sort_by_ranking(models: Sequence[ModelResult], model_ranking: Ranking) -> list[ModelResult]:
    models_by_id = {model.id: model for model in models}
    return [models_by_id[lane_id] for lane_id in model_ranking.order]


def _make_entrant(reader: JobReader, model: ModelResult, measurement: Measurement) -> Entrant:
    return Entrant(
        id=model.id,
        score=model,
        card=measurement.cards.own,
        work=list(measurement.work.values()),
        costs=reader.costs[model.id],
    )


def _check_conditions(
    session: Session,
    job: Job,
    reader: JobReader,
    whole_job: Mapping[int, Measurement],
    models: Sequence[ModelResult],
    conditions: list[Condition],
) -> dict[int, list[Finding]]:
    """Return how each model fared on each condition, by lane id. One with a tag is checked on that tag's cases."""
    tags = {condition.tag for condition in conditions}
    measurements_by_tag = {tag: reader.measure(Slice(tag)) if tag else whole_job for tag in tags}
    findings: dict[int, list[Finding]] = {model.id: [] for model in models}
    for condition in conditions:
        job_field = field_results.load(session, job).find(condition.field) if condition.field else None
        field_shares = field_results.count_by_case(session, job, job_field) if job_field else {}
        for model in models:
            if condition.field:
                shares = {} if model.is_pending else field_shares.get(model.id, {})
                cases = [(share.correct, share.graded, job.repeats - share.graded) for share in shares.values()]
                finding = rule.check_field(condition, cases, [reader.cluster_by_case[case] for case in shares])
            else:
                cards = measurements_by_tag[condition.tag][model.id].cards
                finding = rule.check(condition, hide_pending_grades(model, cards))
            findings[model.id].append(finding)
    return findings
