"""The tables of what happened in a job: every call, and every step's result."""

from enum import StrEnum

from sqlalchemy import CheckConstraint, Index, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column

from curator_flask.db.records.prices import StoredRates
from curator_flask.db.records.turns import JudgeReply, ToolTurn, TranscriptEntry
from curator_flask.db.tables.base import PLAIN_JSON, Base, Created, Id, Nano, StoredMessage, choice, link, owner
from curator_flask.providers.types import Ending


class Purpose(StrEnum):
    """Whether a call asks a model for a step's answer, or a judge for a verdict."""

    ANSWER = "answer"
    JUDGE = "judge"


class Outcome(StrEnum):
    """How a call ended, if it has."""

    IN_FLIGHT = "in_flight"
    ANSWERED = "answered"
    REJECTED = "rejected"  # Turned down or never delivered.
    TIMED_OUT = "timed_out"
    BROKEN = "broken"  # Delivered, and no usable answer came back.
    LOST = "lost"  # Its lane died first.


class StepStatus(StrEnum):
    """How a step ended. It is skipped when an earlier step of its trial has no answer."""

    ANSWERED = "answered"
    ERROR = "error"
    SKIPPED = "skipped"


class Closing(StrEnum):
    """What *Finish review* made of an answer that nobody had marked."""

    ACCEPTED = "accepted"
    WRONG = "wrong"
    UNGRADED = "ungraded"


class CostColumns:
    """The columns that say how a call ended and what it cost, which `Call` and `TryCall` share."""

    outcome: Mapped[Outcome] = choice(Outcome, default=Outcome.IN_FLIGHT)
    input_tokens: Mapped[int | None]
    cache_read_tokens: Mapped[int | None]
    cache_write_tokens: Mapped[int | None]
    cache_write_1h_tokens: Mapped[int | None]
    output_tokens: Mapped[int | None]
    rates: Mapped[StoredRates | None]
    # Where the cost came from: the user's own rates, the provider's own charge, or an entry of the price list.
    price_source: Mapped[str | None]
    cost_nano: Mapped[Nano | None]


class Call(CostColumns, Base):
    """One HTTP request that a job made to a provider. This table is the ledger.

    A row is written before its request is sent, so that no crash can hide a call. A row with a `reused_from_id` was
    never sent: it is a copy of a call that stands in for one, with that call's time and tokens.
    """

    __tablename__ = "calls"
    __table_args__ = (
        Index(None, "lane_id", "case_position", "trial", "step_position"),
        Index(None, "reuse_key", "id"),
        Index(
            None,
            "lane_id",
            "reused_from_id",
            sqlite_where=text("reused_from_id IS NOT NULL"),
            postgresql_where=text("reused_from_id IS NOT NULL"),
        ),
        Index(
            "ix_calls_unpriced",
            "model_id",
            sqlite_where=text("cost_nano IS NULL AND output_tokens IS NOT NULL"),
            postgresql_where=text("cost_nano IS NULL AND output_tokens IS NOT NULL"),
        ),
    )

    id: Mapped[Id]
    lane_id: Mapped[int] = owner("lanes")
    case_position: Mapped[int]
    # Which repeat of the case it belongs to, from 1.
    trial: Mapped[int]
    step_position: Mapped[int]
    purpose: Mapped[Purpose] = choice(Purpose, default=Purpose.ANSWER)
    # Which round of the step's tool loop it is, from 1.
    turn: Mapped[int] = mapped_column(default=1)
    attempt: Mapped[int]
    # The request's `digest`, by which a saved `reply` is found again.
    request_hash: Mapped[str]
    started_at: Mapped[Created]
    duration_s: Mapped[float | None]
    http_status: Mapped[int | None]
    # An `ErrorKind`, if the call failed.
    error: Mapped[str | None]
    error_detail: Mapped[StoredMessage | None]
    # The model that the provider says answered.
    served_model: Mapped[str | None]
    # Text that was paid for and did not become a step's answer.
    unused_text: Mapped[str | None]
    # A turn that called tools, or a judge's reply. It is saved so that a lane can go on without buying it twice.
    reply: Mapped[ToolTurn | JudgeReply | None] = mapped_column(PLAIN_JSON)
    # Who was asked: the base URL, the provider's id for the model, and the model in Settings, which may since be gone.
    address: Mapped[str | None]
    model: Mapped[str | None]
    model_id: Mapped[int | None]
    # How long the provider told us to wait before trying a failed call again.
    wait_asked_s: Mapped[float | None]
    # A hash of all that must be the same for its reply to stand in for another's: see `lanes.reuse_keys`.
    reuse_key: Mapped[str | None]
    # In a copy, the call that was paid for. That one may have been deleted since, with its job.
    reused_from_id: Mapped[int | None]


class StepResult(Base):
    """The result of one step of one trial: its answer or error, its grade, and its state in review.

    An answer is never replaced. An error or a skip can be, by a Retry. The grade that counts is
    `step_conditions.FINAL_GRADE`, which combines `marked`, `closing` and `correct`.
    """

    __tablename__ = "step_results"
    __table_args__ = (
        UniqueConstraint("lane_id", "case_position", "trial", "step_position"),
        Index(None, "lane_id", sqlite_where=text("awaiting_grade = 1"), postgresql_where=text("awaiting_grade")),
        Index(
            None,
            "lane_id",
            "tier",
            "case_position",
            sqlite_where=text("tier IS NOT NULL"),
            postgresql_where=text("tier IS NOT NULL"),
        ),
        Index(
            "ix_step_results_unanswered",
            "lane_id",
            sqlite_where=text("answer IS NULL"),
            postgresql_where=text("answer IS NULL"),
        ),
        CheckConstraint("(mark_id IS NULL) = (marked IS NULL)", name="marked"),
        CheckConstraint("tier IS NULL OR (status = 'answered' AND marked IS NULL AND closing IS NULL)", name="queued"),
        CheckConstraint("(status = 'answered') = (answer IS NOT NULL)", name="answered"),
        CheckConstraint("(status = 'error') = (error IS NOT NULL)", name="error"),
        CheckConstraint("status = 'answered' OR (correct IS NULL AND NOT awaiting_grade)", name="graded"),
    )

    id: Mapped[Id]
    lane_id: Mapped[int] = owner("lanes")
    case_position: Mapped[int]
    # Which repeat of the case it belongs to, from 1.
    trial: Mapped[int]
    step_position: Mapped[int]
    # The lane's round when it was saved.
    round: Mapped[int]
    status: Mapped[StepStatus] = choice(StepStatus)
    # The last call that was made for it.
    call_id: Mapped[int | None] = link("calls", index=True)
    ending: Mapped[Ending | None] = choice(Ending)
    # A code that `connections.causes` puts into words.
    error: Mapped[str | None]
    # It has an answer that its grader has yet to grade.
    awaiting_grade: Mapped[bool]
    # The grader's grade, or NULL for none. A person's mark never changes this column.
    correct: Mapped[bool | None]
    # Why a person should look at the grade.
    flag: Mapped[str | None]
    # How many of the grade's parts passed, and how many it has.
    checks_passed: Mapped[int | None]
    checks: Mapped[int | None]
    # Whether the grader found each of the reference's fields right, by name. NULL when the reference has no fields.
    field_grades: Mapped[dict[str, bool] | None] = mapped_column(PLAIN_JSON)
    # The names of the hard gates that it broke. NULL when its step has none, or they could not all be checked.
    broken_gates: Mapped[list[str] | None]
    # The time of the turns before its last call. NULL when it called no tool.
    earlier_s: Mapped[float | None]
    # The person's mark that is in force, and a copy of its grade.
    mark_id: Mapped[int | None]
    marked: Mapped[bool | None]
    closing: Mapped[Closing | None] = choice(Closing)
    # Its part of the review queue, as a `step_conditions.Tier`. NULL once it is marked or closed.
    tier: Mapped[int | None]
    # Long text comes last, where SQLite need not read past it to count the columns above.
    error_detail: Mapped[StoredMessage | None]
    reason: Mapped[StoredMessage | None]  # The grader's reason for its grade.
    answer: Mapped[str | None]
    raw_answer: Mapped[str | None]  # The text as the model wrote it. NULL when it equals `answer`.
    # The turns that called tools.
    turns: Mapped[list[TranscriptEntry] | None] = mapped_column(PLAIN_JSON)
