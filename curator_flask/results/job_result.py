"""A job's result as one object. Pages, tables and JSON all read it, so they cannot disagree."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy.orm import Session

from curator_flask.db.records.jobs import FrozenSelection, Regrade
from curator_flask.db.records.rules import RuleChange
from curator_flask.db.tables import Batch, Job, Purpose
from curator_flask.grading import grader_versions, judges
from curator_flask.interpreters import versions
from curator_flask.jobs import job_states
from curator_flask.providers.prices import to_usd
from curator_flask.results import evidence, grading_offers, holdout_results, job_counts, model_result
from curator_flask.results.breakdowns import LabelCounts
from curator_flask.results.evidence import Evidence
from curator_flask.results.grading_offers import Offer
from curator_flask.results.holdout_results import HoldoutResult
from curator_flask.results.model_result import ModelResult
from curator_flask.review import judge_calibration, newer_references
from curator_flask.review.judge_calibration import Calibration
from curator_flask.scoring.grids import Share
from curator_flask.scoring.ranking import UNSETTLED, Doubt, SameWork, Standing
from curator_flask.scoring.scorecard import Scorecard
from curator_flask.scoring.states import ACTIVE, JobState, job_state

# A cost this many times the bill differs from it by more than rounding.
NOTICEABLY_MORE = 1.005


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
    selection: FrozenSelection
    extra_names: list[str]
    regrades: list[Regrade]
    is_pending: bool
    labels: LabelCounts
    reported_references: int
    cases_with_newer_references: int
    has_outdated_grader: bool
    case_count: int
    repeats: int
    planned_steps: int
    max_cost_usd: float | None
    judge_cost_usd: float | None
    judge_calls_possibly_billed: int
    judges: list[Calibration]
    self_judged: list[str]
    state: JobState
    models: list[ModelResult]
    evidence: Evidence
    rule_changes: list[RuleChange]
    batch_has_another_rule: bool
    monthly_volume: int | None
    fix_cost_nano: int | None
    holdout_runs: int
    holdout: HoldoutResult | None
    grading_offers: list[Offer]

    def model(self, lane_id: int) -> ModelResult:
        return next(model for model in self.models if model.id == lane_id)

    def card(self, model: ModelResult) -> Scorecard:
        return self.evidence.whole.cards[model.id]

    def step_shares(self, name: str) -> list[Share]:
        return [model.by_step[name] for model in self.models]

    @property
    def recommended(self) -> ModelResult | None:
        return self.model(self.evidence.recommended) if self.evidence.recommended else None

    @property
    def named(self) -> ModelResult | None:
        """The one that the verdict names."""
        return self.recommended if self.evidence.rule else self.best

    @property
    def best(self) -> ModelResult | None:
        return self.model(self.evidence.ranking.best) if self.evidence.ranking.best else None

    @property
    def blocker(self) -> ModelResult | None:
        """The rival that keeps the first in the ranking from being named best."""
        return self.model(self.evidence.ranking.blocked_by) if self.evidence.ranking.blocked_by else None

    @property
    def doubt(self) -> Doubt | None:
        return Doubt.UNSETTLED if self.state in UNSETTLED else self.evidence.ranking.doubt

    @property
    def has_uneven_work(self) -> bool:
        """Whether the measured models finished different steps, so that their own figures do not compare."""
        return self.evidence.ranking.is_uneven and not self.is_pending

    @property
    def has_adjusted_costs(self) -> bool:
        """Whether models are compared on other costs than they were billed: for less work, or with no discount."""
        return self.has_uneven_work or self.has_discounted_work

    @property
    def has_discounted_work(self) -> bool:
        """Whether a cache or a content filter made a measured model's bill lower than new documents would."""
        for lane_id, same in self.evidence.ranking.same_work.items():
            billed = self.model(lane_id).cost_nano
            if billed is not None and (same.cost_nano or 0) > billed * NOTICEABLY_MORE:
                return True
        return False

    def same_work(self, model: ModelResult) -> SameWork | None:
        """Return a measured model's figures on the steps that all of those finished."""
        return self.evidence.ranking.same_work.get(model.id)

    def missing_steps(self, model: ModelResult) -> int:
        return self.card(model).missing

    @property
    def has_a_measured_model(self) -> bool:
        """Whether any model is measured. While a review is open, grades that people have yet to give do not count."""
        return any(
            model.standing == Standing.MEASURED or (self.is_pending and model.has_enough_finished_trials)
            for model in self.models
        )

    @property
    def costs_usd(self) -> list[float | None]:
        return [model.cost_usd for model in self.models]

    @property
    def success_costs_usd(self) -> list[float | None]:
        return [self.card(model).cost_per_success() for model in self.models]

    @property
    def has_shared_errors(self) -> bool:
        shared = self.evidence.slices.shared_errors
        return len(shared) > 1 and any(step.wrong for steps in shared.values() for step in steps)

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


def load_result(session: Session, job: Job) -> JobResult:
    lanes = job.lanes
    counts, is_pending = job_counts.load_counts(session, job), job_states.review_is_open(session, job)
    addresses = versions.definition_of(job.version).step_names
    models = [
        model_result.of_lane(position, lane, counts, addresses, is_pending) for position, lane in enumerate(lanes, 1)
    ]
    found = evidence.of_job(session, job, models)
    batch = session.get_one(Batch, job.batch_id)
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
        cases_with_newer_references=newer_references.count_cases(session, job),
        has_outdated_grader=grader_versions.is_outdated(job),
        case_count=job.case_count,
        repeats=job.repeats,
        planned_steps=job.planned_steps,
        max_cost_usd=to_usd(job.max_cost_nano),
        judge_cost_usd=to_usd(sum(each.cost_nano for each in judging)) if judging_is_priced else None,
        # Those of a regrade that was killed stay in flight.
        judge_calls_possibly_billed=sum(
            each.possibly_billed + each.in_flight * (lane.state not in ACTIVE)
            for each, lane in zip(judging, lanes, strict=True)
        ),
        judges=judge_calibration.load_calibrations(session, job),
        self_judged=judges.find_self_judged_lanes([job.graders[step.key] for step in job.version.steps], lanes),
        state=job_state([lane.state for lane in lanes], is_pending),
        models=evidence.in_order(models, found.ranking),
        evidence=found,
        rule_changes=job.rule_changes,
        batch_has_another_rule=batch.rule != job.rule,
        monthly_volume=batch.monthly_volume,
        fix_cost_nano=batch.fix_cost_nano,
        holdout_runs=batch.holdout_runs,
        grading_offers=grading_offers.find_offers(session, job),
        holdout=holdout_results.of_job(session, job),
    )
