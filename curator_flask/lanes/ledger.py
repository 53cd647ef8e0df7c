"""Writes a lane's calls as they start and end, its steps as they finish, and their grades.

A call's row is written before its request is sent, so that no crash can hide a call. A saved answer is never replaced,
and paid text that does not become a step's answer is kept with its call.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple, Self

from sqlalchemy import Connection, Integer, bindparam, case, exists, insert, true, update

from curator_flask.config import settings
from curator_flask.connections import late_prices
from curator_flask.db.fast_statements import Prepared
from curator_flask.db.records.turns import JudgeReply, ToolTurn, TranscriptEntry
from curator_flask.db.step_conditions import IS_PERMANENT, Tier, choose_tier
from curator_flask.db.tables import Call, Outcome, Purpose, StepResult, StepStatus
from curator_flask.grading.judges import CallTarget, read_reply
from curator_flask.grading.step_grader import AutomaticGrade
from curator_flask.grading.submissions import StepPlace
from curator_flask.lanes.plans import Plan
from curator_flask.providers import attachments
from curator_flask.providers.billing import OWN, Bill, is_billed_per_call, price_call
from curator_flask.providers.prices import Price, Rates
from curator_flask.providers.types import POSSIBLY_BILLED, Answer, Ending, ErrorKind, Failure, Request, Usage

# Fewer than real tokenisers give, so that the cap errs towards pausing early.
CHARACTERS_PER_TOKEN = 3


class NewCall(NamedTuple):
    """A call that is about to start. It is made ahead of the transaction, which hashing a document would hold up."""

    request: Request
    row: dict[str, Any]

    @classmethod
    def make(cls, lane_id: int, place: StepPlace, attempt: int, request: Request, purpose: Purpose) -> "NewCall":
        row = {
            "lane_id": lane_id,
            **place._asdict(),
            "purpose": purpose,
            "turn": request.number,
            "attempt": attempt,
            "request_hash": request.digest(),
            "outcome": Outcome.IN_FLIGHT,
        }
        return cls(request, row)

    def addressed_to(self, target: CallTarget) -> "NewCall":
        """Return the same call, with a record of who is asked."""
        return NewCall(self.request, self.row | recipient_columns(target))

    def reusable_as(self, reuse_key: str | None) -> "NewCall":
        """Return the same call, with the key under which its reply can stand in for another."""
        return NewCall(self.request, self.row | {"reuse_key": reuse_key})


@dataclass(frozen=True)
class EndedCall:
    """A call that has ended, with its reply and its cost."""

    id: int
    request: Request
    price: Price | None
    reply: Answer | Failure
    duration_s: float | None
    bill: Bill
    # A reply that is no step's answer, but is needed to go on. It is stored with the call, and not bought again.
    reply_to_keep: ToolTurn | JudgeReply | None = None

    @classmethod
    def billed(
        cls,
        call_id: int,
        target: CallTarget,
        request: Request,
        reply: Answer | Failure,
        *,
        sent_at: datetime,
        duration_s: float | None,
    ) -> Self:
        """Return a call that has just ended, with its cost worked out."""
        bill = price_call(target.endpoint.provider, target.model, target.price, reply, sent_at)
        return cls(call_id, request, target.price, reply, duration_s, bill)

    @property
    def outcome(self) -> Outcome:
        if isinstance(self.reply, Answer):
            return Outcome.ANSWERED
        if self.reply.error_kind == ErrorKind.TIMED_OUT:
            return Outcome.TIMED_OUT
        shows_work = self.reply.usage or self.reply.text or self.bill.cost_nano
        if self.reply.error_kind in POSSIBLY_BILLED or shows_work:
            return Outcome.BROKEN
        return Outcome.REJECTED

    @property
    def cost_nano(self) -> int | None:
        """The call's cost, or None if that is unknown. A rejected call is free."""
        return 0 if self.outcome == Outcome.REJECTED else self.bill.cost_nano

    @property
    def spent_nano(self) -> int:
        """What counts towards a spending cap: the cost, or a guess for a call that may be billed at an unknown cost."""
        if self.cost_nano is not None:
            return self.cost_nano
        if not self.price:
            return 0
        attached_tokens = attachments.estimate_tokens(
            self.request.attachments or (), attachments.DEAREST_PROTOCOL, CHARACTERS_PER_TOKEN
        )
        usage = self.reply.usage or Usage(
            input=self.request.characters // CHARACTERS_PER_TOKEN + 1 + attached_tokens,
            output=len(self.reply.text or "") // CHARACTERS_PER_TOKEN + 1,
        )
        return self.price.rates_for(usage).cost_nano(usage)

    @property
    def lacks_only_a_price(self) -> bool:
        """Whether its cost is unknown, and a price would give it one."""
        is_countable = is_billed_per_call(self.reply) if self.request.endpoint_setup else bool(self.reply.usage)
        return self.cost_nano is None and is_countable

    def priced_at(self, rates: Rates) -> "EndedCall":
        """Return a call that lacked only a price, with its cost at the user's own rates."""
        return replace(self, bill=Bill(rates.cost_nano(self.reply.usage or Usage()), rates, OWN))

    def with_judges_reply(self) -> "EndedCall":
        """Return a call to a judge with its reply set to be saved, if it gave one."""
        reply = read_reply(self.reply)
        return replace(self, reply_to_keep=JudgeReply(text=reply)) if isinstance(reply, str) else self


@dataclass(frozen=True)
class FinishedStep:
    """A step's answer, error or skip, ready to save. Every field but `place` and `grade` is a column of its row."""

    place: StepPlace
    status: StepStatus
    call_id: int | None = None
    answer: str | None = None
    raw_answer: str | None = None
    ending: Ending | None = None
    turns: list[TranscriptEntry] | None = None
    grade: AutomaticGrade | None = None
    error: str | None = None
    error_detail: str | None = None


# Matches one step's row. `_bind_place` gives the values.
_AT_PLACE = [getattr(StepResult, name) == bindparam(f"at_{name}") for name in ("lane_id", *StepPlace._fields)]
_START_CALL = Prepared(insert(Call).inline())
_START_CALL_RETURNING = Prepared(insert(Call).returning(Call.id))
_END_CALL = Prepared(update(Call).where(Call.id == bindparam("call")))
_IS_ANSWERED = Prepared(exists().where(*_AT_PLACE, StepResult.answer.is_not(None)).select())
_ADD_STEP = Prepared(insert(StepResult).inline(), " ON CONFLICT DO NOTHING")
_REPLACE_STEP = update(StepResult).where(*_AT_PLACE, ~IS_PERMANENT)
_GRADE_STEP = Prepared(
    update(StepResult)
    # If another process or a regrade has graded the answer meanwhile, that grade stands.
    .where(*_AT_PLACE, StepResult.awaiting_grade == true())
    # If a person has marked or closed it meanwhile, it has no tier, and stays out of the review queue.
    .values(tier=case((StepResult.tier.is_not(None), bindparam("new_tier", type_=Integer))))
)


def start_call(connection: Connection, call: NewCall, started_at: datetime) -> int:
    """Enter a call in the ledger, and return its id. Its request may be sent only once this is committed."""
    row = {**call.row, "started_at": started_at}
    if connection.dialect.name == "sqlite":  # For RETURNING, SQLite would build a table.
        return int(_START_CALL.run(connection, row).lastrowid)
    [(call_id,)] = _START_CALL_RETURNING.run(connection, row).fetchall()
    return int(call_id)


def recipient_columns(target: CallTarget) -> dict[str, Any]:
    """Return the columns that say who was asked, which `calls` and `try_calls` share."""
    return {"address": target.endpoint.base_url, "model": target.model, "model_id": target.model_id}


def cost_columns(call: EndedCall) -> dict[str, Any]:
    """Return the columns that say how a call ended and what it cost, which `calls` and `try_calls` share."""
    row: dict[str, Any] = {
        "outcome": call.outcome,
        "cost_nano": call.cost_nano,
        "rates": call.bill.rates.to_json() if call.bill.rates else None,
        "price_source": call.bill.source,
    }
    if call.reply.usage:
        row |= {f"{bucket}_tokens": count for bucket, count in vars(call.reply.usage).items()}
    return row


def with_late_prices(connection: Connection, calls: Sequence[EndedCall]) -> list[EndedCall]:
    """Return calls that are about to be saved, with any price that was entered since their process started."""
    unpriced = [call.id for call in calls if call.lacks_only_a_price]
    rates = late_prices.find_rates(connection, unpriced) if unpriced else {}
    return [call.priced_at(rates[call.id]) if call.id in rates else call for call in calls]


def end_call(connection: Connection, call: EndedCall) -> None:
    """Record how a call ended, even if it was entered as lost while its process was frozen."""
    reply = call.reply
    row = cost_columns(call) | {"duration_s": call.duration_s, "served_model": reply.served_model}
    if call.reply_to_keep:
        row["reply"] = call.reply_to_keep
    if isinstance(reply, Failure):
        row |= {
            "error": reply.error_kind,
            "error_detail": reply.detail,
            "http_status": reply.status,
            "unused_text": reply.text,
            "wait_asked_s": _accepted_wait_s(reply),
        }
    elif reply.detail:
        row["error_detail"] = reply.detail
    _END_CALL.run(connection, {"call": call.id, **row})


def _accepted_wait_s(failure: Failure) -> float | None:
    """Return the wait that the provider asked for, unless it is so long that the lane stops instead."""
    return failure.wait_s if (failure.wait_s or 0) <= settings().max_wait_s else None


def is_answered(connection: Connection, plan: Plan, place: StepPlace) -> bool:
    [(has_answer,)] = _IS_ANSWERED.run(connection, _bind_place(plan, place)).fetchall()
    return bool(has_answer)


def save_step(connection: Connection, plan: Plan, step: FinishedStep) -> bool:
    """Save a step's answer, error or skip. Return False if an answer or a person's mark is already there.

    The caller has updated the lane's row in this transaction, so no other process is writing to this lane.
    """
    row = _step_columns(step, plan.round)
    if _ADD_STEP.run(connection, {**row, "lane_id": plan.lane_id, **step.place._asdict()}).rowcount:
        return True
    # The step has a row already. An error or a skip gives way, unless a person has marked it.
    if connection.execute(_REPLACE_STEP, row | _bind_place(plan, step.place)).rowcount:
        return True
    # Another process answered first, or a person marked the step. That stands, since later steps may rest on it.
    # This answer was paid for too, so it is kept with its call.
    if step.raw_answer is not None:
        _END_CALL.run(connection, {"call": step.call_id, "unused_text": step.raw_answer})
    return False


def _step_columns(step: FinishedStep, round_number: int) -> dict[str, Any]:
    """Return a step's row, without the columns that say which step it is."""
    row = {name: value for name, value in vars(step).items() if name not in ("place", "grade")}
    row["round"] = round_number
    row["earlier_s"] = sum(turn["seconds"] or 0 for turn in step.turns) if step.turns else None
    if step.raw_answer == step.answer:
        row["raw_answer"] = None  # The same text is not stored twice.
    if step.grade:
        row |= {
            **vars(step.grade),
            "awaiting_grade": False,
            "tier": choose_tier(step.grade.correct, step.grade.flag).value,
        }
    elif step.status == StepStatus.ANSWERED:
        row |= {"awaiting_grade": True, "tier": Tier.DOUBTFUL.value}
    else:
        row |= {"awaiting_grade": False, "tier": None}
    return row


def save_grade(connection: Connection, plan: Plan, place: StepPlace, grade: AutomaticGrade) -> None:
    """Give a saved answer its grade, unless it has one."""
    tier = choose_tier(grade.correct, grade.flag).value
    _GRADE_STEP.run(connection, {**vars(grade), "awaiting_grade": False, "new_tier": tier, **_bind_place(plan, place)})


def _bind_place(plan: Plan, place: StepPlace) -> dict[str, int]:
    return {
        "at_lane_id": plan.lane_id,
        "at_case_position": place.case_position,
        "at_trial": place.trial,
        "at_step_position": place.step_position,
    }
