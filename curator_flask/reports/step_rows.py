"""A job's results step by step, read a few cases at a time so that memory does not grow with the job."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from curator_flask.connections import causes
from curator_flask.db.step_conditions import BREAKS_A_GATE, FINAL_GRADE
from curator_flask.db.tables import Call, Job, Mark, Purpose, StepResult, User
from curator_flask.grading.submissions import StepPlace
from curator_flask.i18n import lane_names
from curator_flask.i18n.translate import translate_message
from curator_flask.interpreters import tools, versions
from curator_flask.jobs import job_cases
from curator_flask.providers.prices import to_usd
from curator_flask.providers.types import BUCKETS

CASES_AT_ONCE = 50
ANSWER = ("status", "ending", "answer", "turns", "error", "error_detail", "earlier_s")
GRADE = ("correct", "marked", "closing", "reason", "flag", "broken_gates")
_TOKENS = attrgetter(*(f"{bucket}_tokens" for bucket in BUCKETS))
_calls = Call.__table__.alias()
_COST_OF_ALL_CALLS = (
    select(func.sum(_calls.c.cost_nano))
    .where(*(_calls.c[name] == getattr(StepResult, name) for name in ("lane_id", *StepPlace._fields)))
    .where(_calls.c.purpose == Purpose.ANSWER)
    .correlate(StepResult)
    .scalar_subquery()
)


def iter_step_rows(session: Session, job: Job) -> Iterator[dict[str, Any]]:
    """One for each case, step, model and trial that has a result. Tokens, cost and time are those of its last call,
    but tokens and time include the turns that called tools.
    """
    definition, names = (
        versions.definition_of(job.version),
        {lane.id: lane_names.display_name(lane.name) for lane in job.lanes},
    )
    results = (
        select(
            *(getattr(StepResult, name) for name in ("lane_id", *StepPlace._fields, *ANSWER, *GRADE)),
            FINAL_GRADE.label("final"),
            BREAKS_A_GATE.label("breaks_a_gate"),
            func.coalesce(StepResult.raw_answer, StepResult.answer).label("raw"),
            Mark.reason.label("mark_reason"),
            Mark.failure_label,
            Mark.created_at.label("marked_at"),
            User.email,
            Call.served_model,
            Call.rates,
            Call.price_source,
            Call.cost_nano,
            Call.duration_s,
            _COST_OF_ALL_CALLS.label("all_cost_nano"),
            *(getattr(Call, f"{bucket}_tokens") for bucket in BUCKETS),
        )
        .select_from(StepResult)
        .outerjoin(Call, Call.id == StepResult.call_id)
        .outerjoin(Mark, Mark.id == StepResult.mark_id)
        .outerjoin(User, User.id == Mark.user_id)
        .where(StepResult.lane_id.in_(names))
        .order_by(StepResult.case_position, StepResult.step_position, StepResult.lane_id, StepResult.trial)
    )
    for first in range(1, job.case_count + 1, CASES_AT_ONCE):
        last = first + CASES_AT_ONCE - 1
        cases = {at: frozen.content for at, frozen in job_cases.load_many(session, job, range(first, last + 1)).items()}
        extras = {
            at: {name: text for name, text in case.inputs.items() if name not in definition.input_names}
            for at, case in cases.items()
        }
        found = session.connection().execute(results.where(StepResult.case_position.between(first, last)))
        for row in found:
            case, address = cases[row.case_position], definition.step_names[row.step_position - 1]
            yield {
                "case": case.label,
                "step": address,
                "model": names[row.lane_id],
                "trial": row.trial,
                "reference": case.references.get(address),
                **_result(row),
                "tags": list(case.tags),
                "extra_inputs": extras[row.case_position],
            }


def _result(row: Any) -> dict[str, Any]:
    tokens = dict(zip(BUCKETS, _TOKENS(row), strict=True))
    if row.turns and row.input_tokens is not None:
        earlier = [turn["usage"] for turn in row.turns if turn["usage"]]
        tokens = {bucket: count + sum(usage[bucket] for usage in earlier) for bucket, count in tokens.items()}
    return {
        "status": row.status,
        "obtained": row.answer,
        "raw_answer": row.raw,
        "ending": row.ending,
        "tool_calls": list(map(vars, tools.calls_in(row.turns))) if row.turns else [],
        "commentary": [turn["text"] for turn in row.turns if turn["text"]] if row.turns else [],
        "automatic_grade": row.correct,
        "manual_grade": row.marked,
        "final_verdict": row.final,
        "reason": row.reason and translate_message(row.reason),
        "flag": row.flag,
        "broken_gates": row.broken_gates if row.breaks_a_gate else [],
        "mark_reason": row.mark_reason,
        "failure_label": row.failure_label,
        "marked_by": row.email,
        "marked_at": row.marked_at and row.marked_at.isoformat(timespec="seconds"),
        "closed_as": row.closing if row.marked is None else None,
        "error": row.error and causes.describe(row.error, row.error_detail),
        "served_model": row.served_model,
        "tokens": None if row.input_tokens is None else tokens,
        "rates": row.rates and {bucket: float(rate) for bucket, rate in row.rates.items()},
        "price_source": row.price_source,
        "cost_usd": to_usd(row.cost_nano),
        "all_calls_cost_usd": None if row.answer is not None and row.cost_nano is None else to_usd(row.all_cost_nano),
        "time_s": row.duration_s and row.duration_s + (row.earlier_s or 0),
    }
