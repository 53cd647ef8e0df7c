"""A job's result as one object. Pages, tables and JSON all read it, so they cannot disagree."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy.orm import Session

from curator_flask.core import causes, counting, interpreters, job_states
from curator_flask.core.breakdowns import LabelCounts, Share
from curator_flask.core.counting import CallCounts, Counts, ErrorCount, StepCounts
from curator_flask.core.tables import Job, Lane, Purpose
from curator_flask.providers.catalogue import DEMO
from curator_flask.providers.price_list import is_release_of
from curator_flask.providers.prices import to_usd
from curator_flask.scoring import ranking
from curator_flask.scoring.ranking import Doubt, Score
from curator_flask.scoring.states import JobState, job_state


@dataclass(frozen=True, kw_only=True)
class ModelResult(Score):
    """While `is_pending`, the counts rest partly on pre-marks, and no accuracy is given."""

    id: int
    name: str
    is_pending: bool
    by_step: dict[str, Share]
    position: int  # In the order that the models joined the job, which gives each its colour.
    is_demo: bool
    has_price: bool
    unpriced_model_id: int | None  # A stored model whose price can be entered for later jobs.
    price_sources: list[str]
    other_served_models: list[str]
    concurrency: int
    cause: str | None
    finished_steps: int
    steps: StepCounts
    calls: CallCounts
    errors: list[ErrorCount]

    @property
    def stated_accuracy(self) -> float | None:
        return None if self.is_pending else self.accuracy

    @property
    def cost_usd(self) -> float | None:
        return to_usd(self.cost_nano)


@dataclass(frozen=True, kw_only=True)
class JobResult:
    """`models` is in ranking order. `planned_steps` is for each model."""

    id: int
    name: str
    created_at: datetime
    batch_version: int
    interpreter: str
    interpreter_version: int
    step_names: list[str]
    selection: dict[str, Any]
    extra_names: list[str]
    regrades: list[dict[str, Any]]
    is_pending: bool
    labels: LabelCounts
    reported_references: int
    case_count: int
    repeats: int
    planned_steps: int
    max_cost_usd: float | None
    judge_cost_usd: float | None
    state: JobState
    models: list[ModelResult]

    @property
    def best(self) -> ModelResult | None:
        return ranking.best(self.models)

    @property
    def doubt(self) -> Doubt | None:
        return ranking.doubt(self.models, self.state)

    @property
    def costs_usd(self) -> list[float | None]:
        return [model.cost_usd for model in self.models]

    @property
    def is_demo(self) -> bool:
        return any(model.is_demo for model in self.models)

    def failures(self) -> dict[str, list[list[tuple[str, int]]]]:
        """For each failure label, its counts by model, by step and by tag."""
        names = {model.id: model.name for model in self.models}
        return {
            label: [
                [(names[lane_id], count) for lane_id, count in by_lane.items()],
                [(self.step_names[step - 1], count) for step, count in self.labels.by_step[label].items()],
                list(self.labels.by_tag.get(label, {}).items()),
            ]
            for label, by_lane in self.labels.by_lane.items()
        }

    def as_json(self) -> dict[str, Any]:
        """The public format: keys may be added, and never renamed or removed."""
        return {
            "job": self.id,
            "name": self.name,
            "state": self.state,
            "best": self.best.name if self.best else None,
            "provisional": self.doubt is not None,
            "accuracy_pending": self.is_pending,
            "regrades": self.regrades,
            "recommended": None,  # Only a decision rule recommends.
            "judge_cost_usd": self.judge_cost_usd,
            "models": [_model_json(rank, model) for rank, model in enumerate(self.models, 1)],
        }


def of_job(session: Session, job: Job) -> JobResult:
    lanes = job.lanes
    counts, is_pending = counting.of_job(session, job), job_states.review_is_open(session, job)
    addresses = interpreters.definition_of(job.version).addresses
    models = [_model_result(position, lane, counts, addresses, is_pending) for position, lane in enumerate(lanes, 1)]
    judging = [counts.calls[lane.id, Purpose.JUDGE] for lane in lanes]
    judging_is_priced = not any(each.answers_without_cost for each in judging)
    return JobResult(
        id=job.id,
        name=job.name,
        created_at=job.created_at,
        batch_version=job.batch_version,
        interpreter=job.version.interpreter.name,
        interpreter_version=job.version.number,
        step_names=addresses,
        selection=job.selection,
        extra_names=job.extra_names,
        regrades=job.regrades,
        is_pending=is_pending,
        labels=counts.labels,
        reported_references=counts.reported_references,
        case_count=job.case_count,
        repeats=job.repeats,
        planned_steps=job.planned_steps,
        max_cost_usd=to_usd(job.max_cost_nano),
        judge_cost_usd=to_usd(sum(each.cost_nano for each in judging)) if judging_is_priced else None,
        state=job_state([lane.state for lane in lanes], is_pending),
        models=ranking.rank(models),
    )


def _model_result(position: int, lane: Lane, counts: Counts, addresses: list[str], is_pending: bool) -> ModelResult:
    steps, calls, sources = counts.steps[lane.id], counts.calls[lane.id, Purpose.ANSWER], counts.sources[lane.id]
    unpriced = [step for step in lane.steps if step.price is None]
    # With no price at the start, each answer may still have come with its charge, or from a model that is listed.
    is_priced_by_answers = bool(sources) and not calls.answers_without_cost
    has_price = (not unpriced or is_priced_by_answers) and not calls.answers_without_price
    served = {(source.served_model, lane.steps[source.step_position - 1].model) for source in sources}
    return ModelResult(
        name=lane.name,
        position=position,
        state=lane.state,
        correct=steps.correct,
        graded=steps.graded,
        gradable=counts.gradable + steps.graded_without_reference,
        cost_nano=calls.cost_nano if has_price and not calls.answers_without_cost else None,
        duration_s=lane.running_s or None,
        is_demo=any(step.provider == DEMO for step in lane.steps),
        has_price=has_price,
        unpriced_model_id=None if has_price else (unpriced or lane.steps)[0].model_id,
        price_sources=sorted({source.price_source for source in sources if source.price_source}),
        other_served_models=sorted({name for name, asked in served if name and not is_release_of(name, asked)}),
        concurrency=lane.concurrency,
        cause=lane.cause and causes.describe(lane.cause, lane.cause_detail),
        finished_steps=lane.finished_steps,
        steps=steps,
        calls=calls,
        errors=counts.errors[lane.id],
        id=lane.id,
        is_pending=is_pending,
        by_step={address: counts.by_step.get((lane.id, at), Share()) for at, address in enumerate(addresses, 1)},
    )


def _model_json(rank: int, model: ModelResult) -> dict[str, Any]:
    return {
        "name": model.name,
        "rank": rank,
        "state": model.state,
        "standing": model.standing,
        "cause": model.cause,
        "demo": model.is_demo,
        "accuracy": model.stated_accuracy,
        "correct": model.correct,
        "graded": model.graded,
        "gradable": model.gradable,
        "marked": model.steps.marked,
        "steps": [{"name": name, **vars(share)} for name, share in model.by_step.items()],
        "errors": model.steps.errors,
        "skipped": model.steps.skipped,
        "cut_off": model.steps.cut_off,
        "refused": model.steps.refused,
        "near_misses": model.steps.near_misses,
        "lost_calls": model.calls.lost,
        "timed_out_calls": model.calls.timed_out,
        "possibly_billed_calls": model.calls.possibly_billed,
        "cost_usd": model.cost_usd,
        "price_sources": model.price_sources,
        "duration_s": model.duration_s,
        "concurrency": model.concurrency,
    }
