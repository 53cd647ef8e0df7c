"""A job's results step by step, read a case at a time so that memory does not grow with the job."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Row, func, select
from sqlalchemy.orm import Session

from curator_flask.core import causes, interpreters, jobs
from curator_flask.core.names import fold
from curator_flask.core.tables import Call, CaseRevision, CaseTag, Job, JobCase, ReferenceAnswer, StepResult
from curator_flask.core.verdicts import FINAL_VERDICT, MANUAL_VERDICT
from curator_flask.providers.contract import BUCKETS
from curator_flask.providers.prices import to_usd


def of_job(session: Session, job: Job) -> Iterator[dict[str, Any]]:
    """One for each case, step, model and trial that has a result. Tokens, cost and time are those of its last call."""
    definition = interpreters.definition_of(job.version)
    declared = set(map(fold, definition.input_names))
    names = {lane.id: lane.name for lane in jobs.lanes_of(session, job)}
    results = (
        select(
            StepResult.__table__,
            MANUAL_VERDICT.label("manual"),
            FINAL_VERDICT.label("final"),
            func.coalesce(StepResult.raw_answer, StepResult.answer).label("raw"),
            Call.served_model,
            Call.rates,
            Call.price_source,
            Call.cost_nano,
            Call.duration_s,
            *(getattr(Call, f"{bucket}_tokens") for bucket in BUCKETS),
        )
        .outerjoin(Call, Call.id == StepResult.call_id)
        .where(StepResult.lane_id.in_(names))
        .order_by(StepResult.step_position, StepResult.lane_id, StepResult.trial)
    )
    snapshot = select(JobCase.position, JobCase.run_revision_id, JobCase.graded_revision_id).filter_by(job_id=job.id)
    for position, run_id, graded_id in session.execute(snapshot.order_by(JobCase.position)).all():
        label, inputs = session.execute(select(CaseRevision.label, CaseRevision.inputs).filter_by(id=run_id)).one()
        tags = session.scalars(select(CaseTag.tag).filter_by(revision_id=graded_id).order_by(CaseTag.tag)).all()
        by_key = select(ReferenceAnswer.step_key, ReferenceAnswer.text).filter_by(revision_id=graded_id)
        references = dict(session.execute(by_key).all())
        for row in session.execute(results.where(StepResult.case_position == position)):
            yield {
                "case": label,
                "step": definition.addresses[row.step_position - 1],
                "model": names[row.lane_id],
                "trial": row.trial,
                "reference": references.get(job.version.steps[row.step_position - 1].key),
                **_result(row),
                "tags": tags,
                "extra_inputs": {name: value for name, value in inputs.items() if fold(name) not in declared},
            }


def _result(row: Row[Any]) -> dict[str, Any]:
    tokens = {bucket: getattr(row, f"{bucket}_tokens") for bucket in BUCKETS}
    return {
        "status": row.status,
        "obtained": row.answer,
        "raw_answer": row.raw,
        "ending": row.ending,
        "automatic_grade": row.correct,
        "manual_grade": row.manual,
        "final_verdict": row.final,
        "reason": row.reason,
        "flag": row.flag,
        "error": row.error and causes.describe(row.error, row.error_detail),
        "served_model": row.served_model,
        "tokens": None if row.input_tokens is None else tokens,
        "rates": row.rates and {bucket: float(rate) for bucket, rate in row.rates.items()},
        "price_source": row.price_source,
        "cost_usd": to_usd(row.cost_nano),
        "time_s": row.duration_s,
    }
