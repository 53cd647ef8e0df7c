"""A job's results step by step, read a few cases at a time so that memory does not grow with the job."""

from collections import defaultdict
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

CASES_AT_ONCE = 50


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
        .order_by(StepResult.case_position, StepResult.step_position, StepResult.lane_id, StepResult.trial)
    )
    for first in range(1, job.case_count + 1, CASES_AT_ONCE):
        last = first + CASES_AT_ONCE - 1
        these = (JobCase.job_id == job.id, JobCase.position.between(first, last))
        run = select(JobCase.position, CaseRevision.label, CaseRevision.inputs, CaseRevision.extras).where(
            *these, CaseRevision.id == JobCase.run_revision_id
        )
        cases = {row.position: row for row in session.execute(run)}
        graded = select(JobCase.position, ReferenceAnswer.step_key, ReferenceAnswer.text).where(
            *these, ReferenceAnswer.revision_id == JobCase.graded_revision_id
        )
        references = {(position, key): text for position, key, text in session.execute(graded)}
        tags = defaultdict(list)
        tagged = select(JobCase.position, CaseTag.tag).where(*these, CaseTag.revision_id == JobCase.graded_revision_id)
        for position, tag in session.execute(tagged.order_by(CaseTag.tag)):
            tags[position].append(tag)
        for row in session.execute(results.where(StepResult.case_position.between(first, last))):
            case = cases[row.case_position]
            yield {
                "case": case.label,
                "step": definition.addresses[row.step_position - 1],
                "model": names[row.lane_id],
                "trial": row.trial,
                "reference": references.get((case.position, job.version.steps[row.step_position - 1].key)),
                **_result(row),
                "tags": tags[case.position],
                "extra_inputs": {
                    name: value
                    for name, value in definition.named_inputs(case.inputs, case.extras).items()
                    if fold(name) not in declared
                },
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
