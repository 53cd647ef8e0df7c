"""What a lane writes: calls as they start and end, steps as they finish, and their grades."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple, Self

from sqlalchemy import Connection, Integer, bindparam, case, exists, insert, true, update

from curator_flask.config import settings
from curator_flask.connections import late_prices
from curator_flask.db.fast_statements import Prepared
from curator_flask.db.records.turns import JudgeReply, ToolTurn, TranscriptEntry
from curator_flask.db.step_conditions import IS_PERMANENT, Tier, tier_of
from curator_flask.db.tables import Call, Outcome, Purpose, StepResult, StepStatus
from curator_flask.grading.judges import CallTarget, read_reply
from curator_flask.grading.step_grader import AutomaticGrade
from curator_flask.grading.submissions import StepPlace
from curator_flask.lanes.plans import Plan
from curator_flask.providers.billing import OWN, Bill, price_call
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
        row = {"lane_id": lane_id, "attempt": attempt, "request_hash": request.digest(), **place._asdict()}
        row |= {"purpose": purpose, "turn": len(request.turns or ()) + 1, "outcome": Outcome.IN_FLIGHT}
        return cls(request, row)

    def addressed_to(self, target: CallTarget) -> "NewCall":
        """Return the same call, with a record of who is asked."""
        return NewCall(self.request, self.row | recipient_columns(target))


@dataclass(frozen=True)
class EndedCall:
    """`saved` is a reply that is no step's answer, and is needed to go on."""

    id: int
    request: Request
    price: Price | None
    reply: Answer | Failure
    duration_s: float | None
    bill: Bill
    saved: ToolTurn | JudgeReply | None = None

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
        charge = price_call(target.endpoint.provider, target.model, target.price, reply, sent_at)
        return cls(call_id, request, target.price, reply, duration_s, charge)

    @property
    def outcome(self) -> Outcome:
        if isinstance(self.reply, Answer):
            return Outcome.ANSWERED
        if self.reply.error_kind == ErrorKind.TIMED_OUT:
            return Outcome.TIMED_OUT
        delivered = (
            self.reply.error_kind in POSSIBLY_BILLED or self.reply.usage or self.reply.text or self.bill.cost_nano
        )
        return Outcome.BROKEN if delivered else Outcome.REJECTED

    @property
    def cost_nano(self) -> int | None:
        return 0 if self.outcome == Outcome.REJECTED else self.bill.cost_nano

    @property
    def spent_nano(self) -> int:
        """What counts towards a spending cap: the cost, or a guess for a call that may be billed at an unknown cost."""
        if self.cost_nano is not None or not self.price:
            return self.cost_nano or 0
        sent, received = self.request.characters, len(self.reply.text or "")
        guess = self.reply.usage or Usage(
            input=sent // CHARACTERS_PER_TOKEN + 1, output=received // CHARACTERS_PER_TOKEN + 1
        )
        return self.price.rates_for(guess).cost_nano(guess)

    def priced_at(self, rates: Rates) -> "EndedCall":
        """Return the call with its cost at the user's own rates, if it has token counts."""
        usage = self.reply.usage
        return replace(self, bill=Bill(rates.cost_nano(usage), rates, OWN)) if usage else self

    def with_judges_reply(self) -> "EndedCall":
        """Return a call to a judge with its reply set to be saved, if it gave one."""
        reply = read_reply(self.reply)
        return replace(self, saved=JudgeReply(text=reply)) if isinstance(reply, str) else self


@dataclass(frozen=True)
class FinishedStep:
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


_AT_PLACE = [getattr(StepResult, name) == bindparam(f"at_{name}") for name in ("lane_id", *StepPlace._fields)]
_START_CALL = Prepared(insert(Call).inline())
_START_CALL_RETURNING = Prepared(insert(Call).returning(Call.id))
_END_CALL = Prepared(update(Call).where(Call.id == bindparam("call")))
_IS_ANSWERED = Prepared(exists().where(*_AT_PLACE, StepResult.answer.is_not(None)).select())
_ADD_STEP = Prepared(insert(StepResult).inline(), " ON CONFLICT DO NOTHING")
_REPLACE_STEP = update(StepResult).where(*_AT_PLACE, ~IS_PERMANENT)
_GRADE_STEP = Prepared(
    update(StepResult)
    .where(*_AT_PLACE, StepResult.awaiting_grade == true())
    .values(tier=case((StepResult.tier.is_not(None), bindparam("new_tier", type_=Integer))))
)


def start_call(connection: Connection, opening: NewCall, at: datetime) -> int:
    row = {**opening.row, "started_at": at}
    if connection.dialect.name == "sqlite":  # For RETURNING, SQLite would build a table.
        return int(_START_CALL.run(connection, row).lastrowid)
    return int(_START_CALL_RETURNING.run(connection, row).fetchall()[0][0])


def recipient_columns(target: CallTarget) -> dict[str, Any]:
    """Return the columns that say who was asked, which `calls` and `try_calls` share."""
    return {"address": target.endpoint.base_url, "model": target.model, "model_id": target.model_id}


def cost_columns(call: EndedCall) -> dict[str, Any]:
    """Return the columns that say how a call ended and what it cost, which `calls` and `try_calls` share."""
    row: dict[str, Any] = {"outcome": call.outcome, "cost_nano": call.cost_nano}
    row |= {"rates": call.bill.rates and call.bill.rates.to_json(), "price_source": call.bill.source}
    if call.reply.usage:
        row |= {f"{bucket}_tokens": count for bucket, count in vars(call.reply.usage).items()}
    return row


def with_late_prices(connection: Connection, calls: Sequence[EndedCall]) -> list[EndedCall]:
    """Return calls that are about to be saved, with any price that was entered since their process started."""
    unpriced = [call.id for call in calls if call.cost_nano is None and call.reply.usage]
    rates = late_prices.find_rates(connection, unpriced) if unpriced else {}
    return [call.priced_at(rates[call.id]) if call.id in rates else call for call in calls]


def end_call(connection: Connection, call: EndedCall) -> None:
    reply = call.reply
    row = cost_columns(call) | {"duration_s": call.duration_s, "served_model": reply.served_model}
    if call.saved:
        row["reply"] = call.saved
    if isinstance(reply, Failure):
        row |= {"error": reply.error_kind, "error_detail": reply.detail, "http_status": reply.status}
        row |= {"unused_text": reply.text, "wait_asked_s": _wait_to_sit_out(reply)}
    elif reply.detail:
        row["error_detail"] = reply.detail
    _END_CALL.run(connection, {"call": call.id, **row})


def _wait_to_sit_out(failure: Failure) -> float | None:
    """Return the wait that the provider asked for, unless it is so long that the lane stops instead."""
    return failure.wait_s if (failure.wait_s or 0) <= settings().max_wait_s else None


def is_answered(connection: Connection, plan: Plan, place: StepPlace) -> bool:
    return bool(_IS_ANSWERED.run(connection, _at(plan, place)).fetchall()[0][0])


def save_step(connection: Connection, plan: Plan, step: FinishedStep) -> bool:
    """False when an answer or a person's mark is already there. A second answer is then kept with its call.

    The caller has updated the lane's row in this transaction, so no other process is writing to this lane.
    """
    row = {name: value for name, value in vars(step).items() if name not in ("place", "grade")} | {"round": plan.round}
    row["earlier_s"] = sum(turn["seconds"] or 0 for turn in step.turns) if step.turns else None
    if step.raw_answer == step.answer:
        row["raw_answer"] = None
    if step.grade:
        row |= {**vars(step.grade), "awaiting_grade": False, "tier": tier_of(step.grade.correct, step.grade.flag).value}
    else:
        is_answered = step.status == StepStatus.ANSWERED
        row |= {"awaiting_grade": is_answered, "tier": Tier.DOUBTFUL.value if is_answered else None}
    if _ADD_STEP.run(connection, {**row, "lane_id": plan.lane_id, **step.place._asdict()}).rowcount:
        return True
    if connection.execute(_REPLACE_STEP, row | _at(plan, step.place)).rowcount:
        return True
    if step.raw_answer is not None:
        _END_CALL.run(connection, {"call": step.call_id, "unused_text": step.raw_answer})
    return False


def save_grade(connection: Connection, plan: Plan, place: StepPlace, grade: AutomaticGrade) -> None:
    tier = tier_of(grade.correct, grade.flag).value
    _GRADE_STEP.run(connection, {**vars(grade), "awaiting_grade": False, "new_tier": tier, **_at(plan, place)})


def _at(plan: Plan, place: StepPlace) -> dict[str, int]:
    case_position, trial, step = place
    return {"at_lane_id": plan.lane_id, "at_case_position": case_position, "at_trial": trial, "at_step_position": step}
