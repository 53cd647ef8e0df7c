"""Gives screening a job's results in the shape that it tests, and says which of its drops still hold."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.batches import decision_rule
from curator_flask.db.records.candidates import Drop
from curator_flask.db.tables import Job, JobCase, ReferenceAnswer
from curator_flask.results import outcomes, rule_findings
from curator_flask.results.model_result import ModelResult
from curator_flask.results.scorecards import JobReader, Measurement, Slice
from curator_flask.scoring import costs, missing, screening, trials
from curator_flask.scoring.grids import Share
from curator_flask.scoring.ranking import Standing
from curator_flask.scoring.rule import Condition, Finding, RuleMetric
from curator_flask.scoring.scorecard import NANO
from curator_flask.scoring.screening import Contender, Count, DropKind, Reason, Terms
from curator_flask.scoring.states import LaneState

# The share of trials that may be slower than a limit on p95.
SLOW_SHARE = 0.05


class ReviewedDrop(NamedTuple):
    """Why a lane was dropped, on how many cases, and whether the finished job still bears that out."""

    reason: Reason
    cases: int
    holds: bool


def to_record(reason: Reason, job: Job, cases: int) -> Drop:
    return Drop(
        cases=cases,
        repeats=job.repeats,
        kind=reason.kind,
        rival_id=reason.rival_id,
        condition=decision_rule.to_json([reason.condition])[0] if reason.condition else None,
        figure=reason.figure,
        rival_figure=reason.rival_figure,
    )


def from_record(drop: Drop) -> Reason:
    condition = decision_rule.from_json([drop.condition])[0] if drop.condition else None
    return Reason(DropKind(drop.kind), drop.rival_id, condition, drop.figure, drop.rival_figure)


def load_terms(session: Session, job: Job) -> Terms:
    """Return the terms of a job's screening. It tests the trials that the job began with, whatever is added later."""
    referenced = select(ReferenceAnswer.step_key).where(
        JobCase.job_id == job.id, ReferenceAnswer.revision_id == JobCase.graded_revision_id
    )
    referenced_keys = set(session.scalars(referenced.distinct()))
    return Terms(
        rule=rule_findings.load_conditions(job),
        candidates=sum(lane.screened_cases is not None for lane in job.lanes),
        repeats=job.sizes[0].repeats,
        gradable_steps=sum(key in referenced_keys or not grader.needs_reference for key, grader in job.graders.items()),
    )


def review(
    session: Session,
    reader: JobReader,
    models: Sequence[ModelResult],
    measurements: Mapping[int, Measurement],
    findings: Mapping[int, Sequence[Finding]],
) -> dict[int, Reason]:
    """Return the reason for each drop that holds against the lanes that have finished, or are about to."""
    terms = load_terms(session, reader.job)
    contenders = build_contenders(session, reader, terms, measurements, findings)
    finishers = [contenders[model.id] for model in models if _could_be_chosen(model)]
    dropped = [(contenders[lane.id], lane.dropped.cases) for lane in reader.job.lanes if lane.dropped]
    return screening.review(dropped, finishers, terms)


def _could_be_chosen(model: ModelResult) -> bool:
    state = LaneState.COMPLETED if model.state in (LaneState.QUEUED, LaneState.RUNNING) else model.state
    return replace(model, state=state).standing == Standing.MEASURED and model.correct > 0


def build_contenders(
    session: Session,
    reader: JobReader,
    terms: Terms,
    measurements: Mapping[int, Measurement],
    findings: Mapping[int, Sequence[Finding]],
) -> dict[int, Contender]:
    """Return what screening tests of each measured lane, by its id."""
    step_count = len(reader.steps)
    trial_sets = [
        missing.every_step_of_trial(trial, step_count, reader.size.repeats) for trial in range(1, terms.repeats + 1)
    ]
    tested_steps = sum(trial_sets)
    fields = {
        condition.field: rule_findings.count_field(session, reader, condition.field)
        for condition in terms.rule
        if condition.field
    }
    contenders = {}
    for lane_id, measurement in measurements.items():
        steps_per_case = step_count * reader.size.repeats
        work = [missing.join_copies([case], tested_steps, steps_per_case) for case in measurement.work.values()]
        contender = Contender(lane_id, work, has_broken_a_gate=bool(measurement.cards.own.gates))
        if terms.rule:
            trial_counts = [screening.count_trials(case, trial_sets) for case in work]
            contender = replace(contender, trials=trial_counts)
            contender = replace(
                contender,
                findings=findings[lane_id],
                counts={
                    condition: _count_field(fields[condition.field][lane_id], reader.size.cases, terms.repeats)
                    if condition.field
                    else _count_cases(reader, contender, condition)
                    for condition in terms.rule
                    if condition.key.is_minimum
                },
                beyond_repair=[
                    finding.condition
                    for finding in findings[lane_id]
                    if _is_beyond_repair(session, reader, lane_id, finding)
                ],
                cost_per_success=measurement.cards.worst.cost_per_success(),
                trial_costs=[_to_dollars(costs.total(case)) for case in zip(*reader.costs[lane_id], strict=True)],
            )
        contenders[lane_id] = contender
    return contenders


def _to_dollars(cost_nano: int | None) -> float | None:
    return None if cost_nano is None else cost_nano / NANO


def _count_cases(reader: JobReader, contender: Contender, condition: Condition) -> list[Count]:
    """Return what each case adds to a condition's rate. One that lacks the condition's tag adds nothing."""
    positions: Collection[int] = set(reader.list_cases(Slice(condition.tag)))
    cases = enumerate(zip(contender.work, contender.trials, strict=True), 1)
    return [
        screening.count_for(condition.key, work, trial_count) if position in positions else Count()
        for position, (work, trial_count) in cases
    ]


def _count_field(shares: Mapping[int, Share], case_count: int, repeats: int) -> list[Count]:
    """Return what each case adds to a field's accuracy. Trials that were added later are scaled back to `repeats`."""
    counts = [Count()] * case_count
    for position, share in shares.items():
        scale = repeats / max(repeats, share.graded)
        counts[position - 1] = Count(share.correct * scale, repeats - share.graded * scale, repeats)
    return counts


def _is_beyond_repair(session: Session, reader: JobReader, lane_id: int, finding: Finding) -> bool:
    """Return whether a lane has had more broken gates or slow trials than the condition allows in the whole job.

    Slowness is not tested as a sample, since it comes in spells, as when a server starts cold.
    """
    condition = finding.condition
    if finding.at_best.value is None or finding.could_be_met:
        return False
    if condition.key != RuleMetric.LATENCY:
        return condition.key == RuleMetric.GATES
    part = Slice(condition.tag)
    cases = outcomes.iter_trials_by_case(session, reader.job, lane_id, reader.steps, reader.list_cases(part))
    latencies = (
        trials.sum_latency(trial, len(reader.steps)) for _case, by_number in cases for trial in by_number.values()
    )
    planned_trials = len(reader.list_cases(part, reader.job.case_count)) * reader.job.repeats
    return sum((seconds or 0) > condition.limit for seconds in latencies) > math.ceil(SLOW_SHARE * planned_trials)
