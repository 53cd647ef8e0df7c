"""A job's result as one object. Pages, tables and JSON all read it, so they cannot disagree."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from sqlalchemy.orm import Session

from curator_flask.db.records.jobs import Extension, FrozenSelection, Regrade
from curator_flask.db.records.rules import RuleChange
from curator_flask.db.tables import Batch, Job, Purpose
from curator_flask.grading import grader_versions, judges
from curator_flask.interpreters import versions
from curator_flask.jobs import job_states
from curator_flask.jobs.planning import shared_steps
from curator_flask.providers.prices import to_nano, to_usd
from curator_flask.results import (
    document_forms,
    evidence,
    field_results,
    grading_offers,
    holdout_results,
    job_counts,
    model_result,
)
from curator_flask.results.breakdowns import LabelCounts
from curator_flask.results.costs import currency
from curator_flask.results.costs.currency import Currency
from curator_flask.results.document_forms import FormCounts
from curator_flask.results.evidence import Evidence
from curator_flask.results.field_results import FieldResults
from curator_flask.results.grading_offers import Offer
from curator_flask.results.holdout_results import HoldoutResult
from curator_flask.results.job_counts import JobCounts
from curator_flask.results.model_result import ModelResult
from curator_flask.review import judge_calibration, newer_references
from curator_flask.review.judge_calibration import Calibration
from curator_flask.scoring import costs
from curator_flask.scoring.grids import Share
from curator_flask.scoring.ranking import UNSETTLED, Doubt, SameWork, Standing
from curator_flask.scoring.scorecard import Scorecard
from curator_flask.scoring.screening import DropKind
from curator_flask.scoring.states import ACTIVE, JobState, job_state

# A cost this many times the bill differs from it by more than rounding.
NOTICEABLY_MORE = 1.005


class FailureCounts(NamedTuple):
    """How many steps carry one failure label. Each list has names with their counts, commonest first."""

    by_model: list[tuple[str, int]]
    by_step: list[tuple[str, int]]
    by_tag: list[tuple[str, int]]


@dataclass(frozen=True, kw_only=True)
class JobResult:
    """All that is shown of a job's result. The choice of model is made in `evidence`, and only read here."""

    id: int
    name: str
    created_at: datetime
    batch_id: int
    batch_version: int
    interpreter: str
    interpreter_version: int
    step_names: list[str]
    selection: FrozenSelection
    extra_names: list[str]
    regrades: list[Regrade]
    extensions: list[Extension]
    is_screened: bool
    reuse_days: int | None
    # For each lane, a value for each step that is equal where siblings are sure to share that step's answers.
    step_identities: dict[int, list[tuple[str, str]]]
    is_pending: bool  # Whether a review is open, so that the grades are not final.
    labels: LabelCounts
    reported_references: int  # How many references reviewers have reported as wrong.
    cases_with_newer_references: int
    has_outdated_grader: bool
    logged_verdicts: str | None  # The tool whose verdicts are kept in place of the graders' own.
    case_count: int
    repeats: int
    planned_steps: int  # For each model.
    max_cost_usd: float | None
    judge_cost_usd: float | None
    judge_paid_usd: float | None  # The part of that which this job bought.
    judge_calls_possibly_billed: int
    judges: list[Calibration]
    self_judged: list[str]  # The names of the lanes that have a step judged by the model that answers it.
    state: JobState
    models: list[ModelResult]  # In ranking order.
    evidence: Evidence
    rule_changes: list[RuleChange]
    batch_has_another_rule: bool
    monthly_volume: int | None  # The cases that the user expects in a month.
    fix_cost_nano: int | None  # What it costs the user to fix one failed case.
    currency: Currency | None  # The one in which forecasts are shown beside US dollars.
    holdout_runs: int
    holdout: HoldoutResult | None
    grading_offers: list[Offer]
    by_field: FieldResults
    document_forms: dict[int, FormCounts]  # By lane id. Empty if the job has no documents.
    # Some step that is graded against a reference has none in some case.
    lacks_references: bool
    # It has answers, and nothing to grade any of them by. Such a job ranks nobody.
    has_only_answers: bool

    def model(self, lane_id: int) -> ModelResult:
        return next(model for model in self.models if model.id == lane_id)

    def card(self, model: ModelResult) -> Scorecard:
        """Return a model's scorecard over the whole job."""
        return self.evidence.whole.cards[model.id]

    def step_shares(self, name: str) -> list[Share]:
        """Return each model's right and graded counts at the step of that name, in ranking order."""
        return [model.by_step[name] for model in self.models]

    @property
    def recommended(self) -> ModelResult | None:
        """The cheapest model that meets the decision rule, as `evidence.choose_recommended` picked it."""
        return self.model(self.evidence.recommended) if self.evidence.recommended else None

    @property
    def named(self) -> ModelResult | None:
        """The winner, which the verdict names: the recommended model if there is a rule, and otherwise the best."""
        return self.recommended if self.evidence.rule else self.best

    @property
    def best(self) -> ModelResult | None:
        """The most accurate model, if `scoring.ranking.rank` could name one."""
        return self.model(self.evidence.ranking.best) if self.evidence.ranking.best else None

    @property
    def blocker(self) -> ModelResult | None:
        """The rival that keeps the first in the ranking from being named best."""
        return self.model(self.evidence.ranking.blocked_by) if self.evidence.ranking.blocked_by else None

    @property
    def doubt(self) -> Doubt | None:
        """Why the first place is provisional, or None if it is final."""
        if self.state in UNSETTLED:
            return Doubt.UNSETTLED
        return self.evidence.ranking.doubt or (Doubt.DROPPED if self.wrongly_dropped else None)

    @property
    def dropped(self) -> list[ModelResult]:
        """The models that screening dropped, in ranking order."""
        return [model for model in self.models if model.standing == Standing.DROPPED]

    @property
    def wrongly_dropped(self) -> list[ModelResult]:
        """Those of them that could win after all, as the reason for dropping them no longer holds."""
        return [model for model in self.dropped if not self.evidence.drops[model.id].holds]

    @property
    def dearer_rival(self) -> ModelResult | None:
        """The most accurate model that was dropped for its cost, if it was more accurate than the winner."""
        dearer = [model for model in self.dropped if self.evidence.drops[model.id].reason.kind == DropKind.COSTS_MORE]
        rival = max(dearer, key=lambda model: model.accuracy or 0, default=None)
        return rival if rival and self.named and (rival.accuracy or 0) > (self.named.accuracy or 0) else None

    @property
    def reused_steps(self) -> int:
        return sum(model.calls.reused_answers for model in self.models)

    @property
    def paid_usd(self) -> float | None:
        """What the job has spent on its models and judges, or None if any of that is unknown."""
        models_nano = costs.total([model.paid_nano for model in self.models])
        if models_nano is None or self.judge_paid_usd is None:
            return None
        return to_usd(models_nano + to_nano(self.judge_paid_usd))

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
        for lane_id, same_work in self.evidence.ranking.same_work.items():
            billed_nano = self.model(lane_id).cost_nano
            if billed_nano is not None and (same_work.cost_nano or 0) > billed_nano * NOTICEABLY_MORE:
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
        """Whether several models can be compared, and at some step of some case all of them are mostly wrong."""
        shared = self.evidence.slices.shared_errors
        return len(shared) > 1 and any(step.wrong for steps in shared.values() for step in steps)

    @property
    def is_demo(self) -> bool:
        return any(model.is_demo for model in self.models)

    def failures(self) -> dict[str, FailureCounts]:
        """Return the counts of each failure label, by the label."""
        model_names = {model.id: model.name for model in self.models}
        return {
            label: FailureCounts(
                by_model=[(model_names[lane_id], count) for lane_id, count in by_lane.items()],
                by_step=[(self.step_names[step - 1], count) for step, count in self.labels.by_step[label].items()],
                by_tag=list(self.labels.by_tag.get(label, {}).items()),
            )
            for label, by_lane in self.labels.by_lane.items()
        }


def load_result(session: Session, job: Job) -> JobResult:
    """Gather a job's result as it stands, whether or not the job has finished."""
    lanes = job.lanes
    counts = job_counts.load_counts(session, job)
    is_pending = job_states.review_is_open(session, job)
    definition = versions.load_definition(job.version)
    models = model_result.build_model_results(session, job, is_pending)
    job_evidence = evidence.load_evidence(session, job, models)
    batch = session.get_one(Batch, job.batch_id)
    return JobResult(
        id=job.id,
        name=job.name,
        created_at=job.created_at,
        batch_id=job.batch_id,
        batch_version=job.batch_version,
        interpreter=job.version.interpreter.name,
        interpreter_version=job.version.number,
        step_names=definition.step_names,
        selection=job.selection,
        extra_names=job.extra_names,
        regrades=job.regrades,
        extensions=job.extensions,
        is_screened=job.is_screened,
        reuse_days=job.reuse_days,
        step_identities={
            lane.id: [(lane.model_name, step) for step in shared_steps.identify_steps(definition, lane)]
            for lane in lanes
        },
        is_pending=is_pending,
        labels=counts.labels,
        reported_references=counts.reported_references,
        cases_with_newer_references=newer_references.count_cases(session, job),
        has_outdated_grader=grader_versions.is_outdated(job),
        logged_verdicts=job.logged_verdicts,
        case_count=job.case_count,
        repeats=job.repeats,
        planned_steps=job.planned_steps,
        max_cost_usd=to_usd(job.max_cost_nano),
        judge_cost_usd=_sum_judge_cost_usd(job, counts),
        judge_paid_usd=_sum_judge_paid_usd(job, counts),
        judge_calls_possibly_billed=_count_judge_calls_possibly_billed(job, counts),
        judges=judge_calibration.load_calibrations(session, job),
        self_judged=judges.find_self_judged_lanes([job.graders[step.key] for step in job.version.steps], lanes),
        state=job_state([lane.state for lane in lanes], is_pending),
        models=evidence.sort_by_ranking(models, job_evidence.ranking),
        evidence=job_evidence,
        rule_changes=job.rule_changes,
        batch_has_another_rule=batch.rule != job.rule,
        monthly_volume=batch.monthly_volume,
        fix_cost_nano=batch.fix_cost_nano,
        currency=currency.load(session),
        holdout_runs=batch.holdout_runs,
        grading_offers=grading_offers.find_offers(session, job),
        by_field=field_results.load(session, job),
        document_forms=document_forms.load(session, job),
        lacks_references=counts.gradable < job.planned_steps,
        has_only_answers=(
            not is_pending
            and any(model.steps.answered for model in models)
            and not any(model.gradable for model in models)
        ),
        holdout=holdout_results.load_holdout_result(session, job),
    )


def _sum_judge_cost_usd(job: Job, counts: JobCounts) -> float | None:
    """Return what judging cost, or None if the cost of any judge's answer is unknown."""
    calls_by_lane = [counts.calls[lane.id, Purpose.JUDGE] for lane in job.lanes]
    if any(calls.answers_without_cost for calls in calls_by_lane):
        return None
    return to_usd(sum(calls.cost_nano for calls in calls_by_lane))


def _sum_judge_paid_usd(job: Job, counts: JobCounts) -> float | None:
    calls_by_lane = [counts.calls[lane.id, Purpose.JUDGE] for lane in job.lanes]
    if any(calls.paid_without_cost for calls in calls_by_lane):
        return None
    return to_usd(sum(calls.paid_nano for calls in calls_by_lane))


def _count_judge_calls_possibly_billed(job: Job, counts: JobCounts) -> int:
    total = 0
    for lane in job.lanes:
        calls = counts.calls[lane.id, Purpose.JUDGE]
        total += calls.possibly_billed
        if lane.state not in ACTIVE:
            total += calls.in_flight  # The calls of a regrade that was killed stay in flight.
    return total
