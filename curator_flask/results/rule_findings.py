"""Checks a job's models against each condition of its decision rule."""

from collections.abc import Mapping, Sequence

from sqlalchemy.orm import Session

from curator_flask.batches import decision_rule
from curator_flask.db.tables import Job
from curator_flask.results import field_results
from curator_flask.results.model_result import ModelResult
from curator_flask.results.scorecards import JobReader, Measurement, Slice, hide_pending_grades
from curator_flask.scoring import rule
from curator_flask.scoring.grids import Share
from curator_flask.scoring.rule import Condition, Finding


def load_conditions(job: Job) -> list[Condition]:
    return rule.conditions_in_force(decision_rule.load(job), job.has_gates)


def check_conditions(
    session: Session, reader: JobReader, whole_job: Mapping[int, Measurement], models: Sequence[ModelResult]
) -> dict[int, list[Finding]]:
    """Return how each model fared on each condition, by lane id. One with a tag is checked on that tag's cases."""
    conditions = load_conditions(reader.job)
    tags = {condition.tag for condition in conditions}
    measurements_by_tag = {tag: reader.measure(Slice(tag)) if tag else whole_job for tag in tags}
    findings: dict[int, list[Finding]] = {model.id: [] for model in models}
    for condition in conditions:
        field_shares = count_field(session, reader, condition.field) if condition.field else {}
        for model in models:
            if condition.field:
                shares = {} if model.is_pending else field_shares.get(model.id, {})
                repeats = reader.sizes[model.id].repeats
                cases = [(share.correct, share.graded, max(0, repeats - share.graded)) for share in shares.values()]
                finding = rule.check_field(condition, cases, [reader.cluster_by_case[case] for case in shares])
            else:
                cards = measurements_by_tag[condition.tag][model.id].cards
                finding = rule.check(condition, hide_pending_grades(model, cards))
            findings[model.id].append(finding)
    return findings


def count_field(session: Session, reader: JobReader, full_name: str) -> dict[int, dict[int, Share]]:
    """Return each lane's counts on a field, by the position of each of its cases that has a reference for it."""
    job_field = field_results.load(session, reader.job).find(full_name)
    shares_by_lane = field_results.count_by_case(session, reader.job, job_field) if job_field else {}
    return {
        lane_id: {case: share for case, share in shares_by_lane.get(lane_id, {}).items() if case <= size.cases}
        for lane_id, size in reader.sizes.items()
    }
