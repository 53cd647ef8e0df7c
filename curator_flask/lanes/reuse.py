"""Finds a saved answer that can stand in for a call, and copies it into a lane.

There are two sources. A lane's *siblings*, which run the same model in the same job, always share the answers to one
step of one trial. Other jobs give theirs when the job asks for that. Answers are copied with their calls, so that they
keep their cost and time, and so that deleting the job that bought them changes nothing.

A sibling that is buying an answer is waited for. Nothing but its ledger row says so, which is why no crash can leave a
lock behind: the claim ends when the call is lost, when the step ends in an error, or when that lane stops running.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, and_, bindparam, exists, func, insert, select

from curator_flask.db.tables import Call, JobCase, Lane, LaneStep, Outcome, Purpose, StepResult, StepStatus
from curator_flask.db.tables.base import utc_now
from curator_flask.grading.judges import CallTarget
from curator_flask.grading.step_grader import GRADER_FAILED
from curator_flask.grading.submissions import StepPlace
from curator_flask.lanes.ledger import FinishedStep
from curator_flask.lanes.plans import Plan
from curator_flask.providers import billing
from curator_flask.providers.catalogue import HTTP
from curator_flask.providers.prices import Price
from curator_flask.providers.types import BUCKETS, Answer, ErrorKind, Usage
from curator_flask.scoring.states import LaneState

# How many of the newest calls with one key are looked through. Only cases that send the very same request need more
# than one, and beyond this their answers are bought.
MAX_SOURCES = 1000


@dataclass(frozen=True)
class Need:
    """A reply that a lane is about to buy, from its model or from a judge."""

    place: StepPlace
    purpose: Purpose
    key: str
    target: CallTarget
    is_begun: bool  # The lane has a turn of this step already, so it cannot take another job's conversation.


@dataclass(frozen=True)
class Reused:
    """What was copied into the lane. With neither a `step` nor a `verdict`, it was the first turns of a step."""

    seconds: float  # How long the copied calls took.
    step: FinishedStep | None = None  # It is yet to be saved.
    verdict: str | None = None  # A judge's reply.


class InProgress:
    """A sibling is buying the reply."""


_PLACE_COLUMNS = ("lane_id", *StepPlace._fields)
_ORIGIN = func.coalesce(Call.reused_from_id, Call.id)
_IS_AT_PLACE = and_(*(getattr(Call, name) == bindparam(name) for name in StepPlace._fields))
# A function of the column, so that SQLite goes by the index of places and not by that of keys.
_HAS_KEY = func.coalesce(Call.reuse_key, "") == bindparam("key")
_HAS_ENDED_ITS_STEP = exists().where(StepResult.call_id == Call.id).correlate(Call)
_HAS_GIVEN_NO_VERDICT = (
    exists()
    .where(
        *(getattr(StepResult, name) == getattr(Call, name) for name in _PLACE_COLUMNS), StepResult.flag == GRADER_FAILED
    )
    .correlate(Call)
)
# The call gave a step its answer, or is a judge's reply. Errors are never reused.
_IS_SOURCE: ColumnElement[bool] = and_(
    Call.outcome == Outcome.ANSWERED,
    _HAS_ENDED_ITS_STEP | and_(Call.purpose == Purpose.JUDGE, Call.reply.is_not(None), ~_HAS_GIVEN_NO_VERDICT),
)
_CALLS_AT_PLACE = (
    select(Call.__table__, _ORIGIN.label("origin"), _IS_SOURCE.label("is_source"), LaneStep.price.label("frozen_price"))
    .add_columns((and_(Lane.state == LaneState.RUNNING, ~_HAS_ENDED_ITS_STEP)).label("is_under_way"))
    .join(Lane, Lane.id == Call.lane_id)
    .join(LaneStep, and_(LaneStep.lane_id == Call.lane_id, LaneStep.position == Call.step_position))
    .where(Call.lane_id.in_(bindparam("lanes")), _IS_AT_PLACE, _HAS_KEY)
    .order_by(Call.id)
)
_NEWEST_WITH_KEY = select(Call.id).where(Call.reuse_key == bindparam("key")).order_by(Call.id.desc()).limit(MAX_SOURCES)
_IN_OTHER_JOBS = (
    select(Call.id, *(getattr(Call, name) for name in _PLACE_COLUMNS), _ORIGIN.label("origin"))
    .join(Lane, Lane.id == Call.lane_id)
    .where(Call.id.in_(_NEWEST_WITH_KEY.correlate(None)), Call.started_at > bindparam("since"), _IS_SOURCE)
    .where(Lane.job_id != bindparam("job"))
)
_copies = Call.__table__.alias()
_own_case = JobCase.__table__.alias()
_OWN_CASE_ID = select(_own_case.c.case_id).filter_by(job_id=bindparam("job"), position=bindparam("case"))
# A lane takes each answer once, so that cases which send the same request stay as independent as in a fresh run.
_BEST_IN_OTHER_JOBS = (
    _IN_OTHER_JOBS.join(JobCase, and_(JobCase.job_id == Lane.job_id, JobCase.position == Call.case_position))
    .where(~exists().where(_copies.c.lane_id == bindparam("lane"), _copies.c.reused_from_id == _ORIGIN))
    .order_by((JobCase.case_id == _OWN_CASE_ID.scalar_subquery()).desc(), Call.started_at.desc(), Call.id.desc())
    .limit(1)
)
_SAVED_ANSWERS = (
    _IN_OTHER_JOBS.add_columns(StepResult.answer)
    .join(StepResult, StepResult.call_id == Call.id)
    .order_by(Call.started_at.desc(), Call.id.desc())
)
_ANSWER_OF_CALL = select(StepResult.answer, StepResult.raw_answer, StepResult.ending, StepResult.turns).where(
    StepResult.call_id == bindparam("call")
)
_COPY_CALL = insert(Call).returning(Call.id)
_COPIED_COLUMNS = [column.name for column in Call.__table__.columns if column.name != "id"]


def take(connection: Connection, plan: Plan, need: Need) -> Reused | InProgress | None:
    """Copy into the lane what is saved of a reply. Return None if the lane is to make the call itself."""
    calls = _load_calls(connection, [plan.lane_id, *plan.sibling_ids], need.place, need.key) if plan.sibling_ids else []
    own_origins = {call.origin for call in calls if call.lane_id == plan.lane_id}
    new_calls = [call for call in calls if call.origin not in own_origins]
    # After a Retry, a judge may have replied twice. The later reply is the one that gave a verdict.
    if source := next((call for call in reversed(new_calls) if call.is_source), None):
        return _copy_reply(
            connection, plan, need, source.id, [call for call in new_calls if call.lane_id == source.lane_id]
        )
    if calls and calls[-1].lane_id != plan.lane_id and _is_being_bought(calls[-1]):
        return InProgress()
    if need.purpose == Purpose.ANSWER and (turns := {call.origin: call for call in new_calls if call.reply}):
        for turn in turns.values():
            _copy_call(connection, plan, need, turn)
        return Reused(_sum_seconds(list(turns.values())))
    if plan.reuse_days is None or need.is_begun:
        return None
    return _take_from_another_job(connection, plan, need, plan.reuse_days)


def list_saved_answers(connection: Connection, key: str, reuse_days: int) -> list[str]:
    """Return the answers that a new job could take for a step with this key, newest first."""
    values = {"key": key, "since": utc_now() - timedelta(days=reuse_days), "job": 0}
    return list({row.origin: row.answer for row in connection.execute(_SAVED_ANSWERS, values)}.values())


def _load_calls(connection: Connection, lane_ids: list[int], place: StepPlace, key: str) -> Sequence[Row[Any]]:
    return connection.execute(_CALLS_AT_PLACE, {"lanes": lane_ids, "key": key, **place._asdict()}).all()


def _is_being_bought(latest_call: Row[Any]) -> bool:
    """Return whether the lane that made this call is still at it. A model's step stays its own between attempts."""
    if latest_call.purpose == Purpose.JUDGE:
        return bool(latest_call.is_under_way and latest_call.outcome == Outcome.IN_FLIGHT)
    return bool(latest_call.is_under_way and latest_call.outcome != Outcome.LOST)


def _take_from_another_job(connection: Connection, plan: Plan, need: Need, reuse_days: int) -> Reused | None:
    since = utc_now() - timedelta(days=reuse_days)
    values = {
        "key": need.key,
        "since": since,
        "job": plan.job_id,
        "lane": plan.lane_id,
        "case": need.place.case_position,
    }
    source = connection.execute(_BEST_IN_OTHER_JOBS, values).first()
    if source is None:
        return None
    place = StepPlace(source.case_position, source.trial, source.step_position)
    return _copy_reply(connection, plan, need, source.id, _load_calls(connection, [source.lane_id], place, need.key))


def _copy_reply(connection: Connection, plan: Plan, need: Need, source_id: int, calls: Sequence[Row[Any]]) -> Reused:
    """Copy the call that gave a reply. A step also takes its turns and failed attempts, which are part of its time."""
    source = next(call for call in calls if call.id == source_id)
    if need.purpose == Purpose.JUDGE:
        _copy_call(connection, plan, need, source)
        return Reused(seconds=0, verdict=source.reply["text"])
    earlier_calls = [call for call in calls if call.id < source_id and (call.reply or call.error)]
    for call in earlier_calls:
        _copy_call(connection, plan, need, call)
    saved = connection.execute(_ANSWER_OF_CALL, {"call": source_id}).one()
    step = FinishedStep(
        need.place,
        StepStatus.ANSWERED,
        _copy_call(connection, plan, need, source),
        answer=saved.answer,
        raw_answer=saved.answer if saved.raw_answer is None else saved.raw_answer,
        ending=saved.ending,
        turns=saved.turns,
    )
    return Reused(_sum_seconds([*earlier_calls, source]), step)


def _sum_seconds(calls: Sequence[Row[Any]]) -> float:
    return float(sum((call.duration_s or 0) + (call.wait_asked_s or 0) for call in calls))


def _copy_call(connection: Connection, plan: Plan, need: Need, call: Row[Any]) -> int:
    """Enter a copy of a call in the lane's ledger, and return its id."""
    row = {name: getattr(call, name) for name in _COPIED_COLUMNS}
    row |= {"lane_id": plan.lane_id, **need.place._asdict(), "model_id": need.target.model_id}
    row |= {"reused_from_id": call.origin, **_price_anew(need, call)}
    return connection.execute(_COPY_CALL, row).scalar_one()


def _price_anew(need: Need, call: Row[Any]) -> dict[str, Any]:
    """Return the columns of a copy's cost, if its model's price has changed. Its rivals pay today's prices."""
    price = need.target.price
    has_same_price = need.purpose == Purpose.ANSWER and price == (
        call.frozen_price and Price.from_json(call.frozen_price)
    )
    is_endpoint = need.target.endpoint.provider == HTTP
    is_as_charged = call.price_source == billing.CHARGED and (is_endpoint or not (price and price.is_own))
    if is_endpoint:
        is_priceable = call.outcome == Outcome.ANSWERED or call.error == ErrorKind.ENDPOINT_UNREADABLE
    else:
        is_priceable = call.output_tokens is not None and call.outcome != Outcome.REJECTED
    if has_same_price or is_as_charged or not is_priceable:
        return {}
    usage = None if is_endpoint else Usage(*(getattr(call, f"{bucket}_tokens") for bucket in BUCKETS))
    reply = Answer("", usage=usage, served_model=call.served_model)
    bill = billing.price_call(need.target.endpoint.provider, need.target.model, price, reply, utc_now())
    return {"cost_nano": bill.cost_nano, "rates": bill.rates and bill.rates.to_json(), "price_source": bill.source}
