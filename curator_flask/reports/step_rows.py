"""Reads a job's results step by step for export, a few cases at a time so that memory does not grow with the job."""

from collections.abc import Collection, Iterator, Sequence
from operator import attrgetter
from typing import Any, NamedTuple, TypedDict

from sqlalchemy import Select, func, literal, select, tuple_
from sqlalchemy.orm import Session

from curator_flask.batches.cases import CaseContent
from curator_flask.connections import causes
from curator_flask.db.final_grade import FINAL_GRADE
from curator_flask.db.records.turns import TokenCounts, TranscriptCall, TranscriptEntry
from curator_flask.db.step_conditions import BREAKS_A_GATE
from curator_flask.db.tables import Call, Closing, Job, Mark, Purpose, StepResult, StepStatus, User
from curator_flask.grading.submissions import StepPlace
from curator_flask.i18n import lane_names
from curator_flask.i18n.translate import translate_message
from curator_flask.interpreters import versions
from curator_flask.jobs import job_cases
from curator_flask.providers.prices import to_usd
from curator_flask.providers.types import BUCKETS, Ending

CASES_AT_ONCE = 50
# The names of the columns of `StepResult` and of `Call` that are read as they are.
_PLACE_COLUMNS = ("lane_id", *StepPlace._fields)
_ANSWER_COLUMNS = ("status", "ending", "answer", "turns", "error", "error_detail", "earlier_s")
_GRADE_COLUMNS = ("correct", "marked", "closing", "reason", "flag", "broken_gates")
_TOKEN_COLUMNS = tuple(f"{bucket}_tokens" for bucket in BUCKETS)
_read_token_counts = attrgetter(*_TOKEN_COLUMNS)
# What all of a step's calls cost, with its earlier turns and failed attempts.
_calls = Call.__table__.alias()
_COST_OF_ALL_CALLS = (
    select(func.sum(_calls.c.cost_nano))
    .where(*(_calls.c[name] == getattr(StepResult, name) for name in _PLACE_COLUMNS))
    .where(_calls.c.purpose == Purpose.ANSWER)
    .correlate(StepResult)
    .scalar_subquery()
)


class RowPlace(NamedTuple):
    """Where a row stands in the order of a job's rows. The default comes before them all."""

    case_position: int = 0
    step_position: int = 0
    lane_id: int = 0
    trial: int = 0


_ORDER = [getattr(StepResult, name) for name in RowPlace._fields]


class StepRow(TypedDict):
    """One step's result for one case, model and trial. It is a line of the .jsonl export, so its keys are public."""

    case: str
    step: str
    model: str
    trial: int
    reference: str | None
    status: StepStatus
    obtained: str | None
    raw_answer: str | None
    ending: Ending | None
    tool_calls: list[TranscriptCall]
    commentary: list[str]
    automatic_grade: bool | None
    manual_grade: bool | None
    final_verdict: bool | None
    reason: str | None
    flag: str | None
    broken_gates: list[str]
    mark_reason: str | None
    failure_label: str | None
    marked_by: str | None
    marked_at: str | None
    closed_as: Closing | None
    error: str | None
    served_model: str | None
    tokens: TokenCounts | None
    rates: dict[str, float] | None
    price_source: str | None
    cost_usd: float | None
    all_calls_cost_usd: float | None
    time_s: float | None
    reused: bool
    tags: list[str]
    extra_inputs: dict[str, str]


def iter_step_rows(session: Session, job: Job) -> Iterator[StepRow]:
    """Yield a row for each case, step, model and trial that has a result.

    Tokens, cost and time are those of its last call, but tokens and time include the turns that called tools.
    """
    query = _select_results(job.lane_ids)
    for first in range(1, job.case_count + 1, CASES_AT_ONCE):
        in_chunk = query.where(StepResult.case_position.between(first, first + CASES_AT_ONCE - 1))
        yield from _to_step_rows(session, job, session.connection().execute(in_chunk).all())


def load_page(session: Session, job: Job, after: RowPlace, limit: int) -> list[tuple[RowPlace, StepRow]]:
    """Return the rows that follow a place, each with its own. The time that it takes does not grow with the job."""
    query = _select_results(job.lane_ids).where(tuple_(*_ORDER) > tuple_(*map(literal, after)))
    rows: list[Any] = []
    first = after.case_position
    cases_at_once = limit // (len(job.lanes) * len(job.graders) * job.repeats) + 2
    while len(rows) < limit and first <= job.case_count:
        in_chunk = query.where(StepResult.case_position.between(first, first + cases_at_once - 1))
        rows += session.connection().execute(in_chunk.limit(limit - len(rows)))
        first += cases_at_once
        cases_at_once *= 2  # A job that is under way has few results, or none, in its later cases.
    places = [RowPlace(*(getattr(row, name) for name in RowPlace._fields)) for row in rows]
    return list(zip(places, _to_step_rows(session, job, rows), strict=True))


def _to_step_rows(session: Session, job: Job, rows: Sequence[Any]) -> Iterator[StepRow]:
    definition = versions.load_definition(job.version)
    model_names = {lane.id: lane_names.display_name(lane.name) for lane in job.lanes}
    cases = job_cases.load_many(session, job, {row.case_position for row in rows}, definition)
    extra_inputs = {
        position: _pick_extra_inputs(case.content, definition.input_names) for position, case in cases.items()
    }
    for row in rows:
        yield _to_step_row(
            row,
            case=cases[row.case_position].content,
            step_name=definition.step_names[row.step_position - 1],
            model_name=model_names[row.lane_id],
            extra_inputs=extra_inputs[row.case_position],
        )


def _select_results(lane_ids: Collection[int]) -> Select[Any]:
    return (
        select(
            *(getattr(StepResult, name) for name in (*_PLACE_COLUMNS, *_ANSWER_COLUMNS, *_GRADE_COLUMNS)),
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
            Call.reused_from_id,
            _COST_OF_ALL_CALLS.label("all_cost_nano"),
            *(getattr(Call, name) for name in _TOKEN_COLUMNS),
        )
        .select_from(StepResult)
        .outerjoin(Call, Call.id == StepResult.call_id)
        .outerjoin(Mark, Mark.id == StepResult.mark_id)
        .outerjoin(User, User.id == Mark.user_id)
        .where(StepResult.lane_id.in_(lane_ids))
        .order_by(*_ORDER)
    )


def _pick_extra_inputs(case: CaseContent, input_names: Collection[str]) -> dict[str, str]:
    return {name: str(value) for name, value in case.inputs.items() if name not in input_names}


def _sum_tokens(row: Any, turns: list[TranscriptEntry]) -> TokenCounts | None:
    """Add up the tokens of a step's last call and of its earlier turns. Return None if the last call has no counts."""
    if row.input_tokens is None:
        return None
    tokens = dict(zip(BUCKETS, _read_token_counts(row), strict=True))
    for turn in turns:
        if usage := turn["usage"]:
            for bucket in BUCKETS:
                tokens[bucket] += usage[bucket]
    return tokens


def _to_step_row(
    row: Any, *, case: CaseContent, step_name: str, model_name: str, extra_inputs: dict[str, str]
) -> StepRow:
    turns: list[TranscriptEntry] = row.turns or []
    is_answer_without_cost = row.answer is not None and row.cost_nano is None
    return {
        "case": case.label,
        "step": step_name,
        "model": model_name,
        "trial": row.trial,
        "reference": case.references.get(step_name),
        "status": row.status,
        "obtained": row.answer,
        "raw_answer": row.raw,
        "ending": row.ending,
        "tool_calls": [call for turn in turns for call in turn["calls"]],
        "commentary": [turn["text"] for turn in turns if turn["text"]],
        "automatic_grade": row.correct,
        "manual_grade": row.marked,
        "final_verdict": row.final,
        "reason": translate_message(row.reason) if row.reason else row.reason,
        "flag": row.flag,
        "broken_gates": row.broken_gates if row.breaks_a_gate else [],
        "mark_reason": row.mark_reason,
        "failure_label": row.failure_label,
        "marked_by": row.email,
        "marked_at": row.marked_at.isoformat(timespec="seconds") if row.marked_at else None,
        "closed_as": row.closing if row.marked is None else None,
        "error": causes.describe(row.error, row.error_detail) if row.error else None,
        "served_model": row.served_model,
        "tokens": _sum_tokens(row, turns),
        "rates": None if row.rates is None else {bucket: float(rate) for bucket, rate in row.rates.items()},
        "price_source": row.price_source,
        "cost_usd": to_usd(row.cost_nano),
        "all_calls_cost_usd": None if is_answer_without_cost else to_usd(row.all_cost_nano),
        "time_s": row.duration_s + (row.earlier_s or 0) if row.duration_s else row.duration_s,
        "reused": row.reused_from_id is not None,
        "tags": list(case.tags),
        "extra_inputs": extra_inputs,
    }
