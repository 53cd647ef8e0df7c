"""The tables of answers that were given elsewhere, as in production or in another tool."""

import hashlib

from sqlalchemy import CheckConstraint
from sqlalchemy.orm import Mapped, mapped_column

from curator_flask.db.records.base import RecordJson
from curator_flask.db.records.recordings import LoggedTask
from curator_flask.db.records.turns import TokenCounts, TranscriptCall
from curator_flask.db.tables.base import IDS_NEVER_REUSED, PLAIN_JSON, Base, Created, Id, Nano, choice, owner
from curator_flask.providers.types import Ending

# In place of a digest: the answer is for the case of that label, whatever its inputs are.
ANY_INPUTS = ""
LABEL_HASH_LENGTH = 32


class Recording(Base):
    """One system's answers to a batch's cases. Answers may be added to it, and are never replaced."""

    __tablename__ = "recordings"
    __table_args__ = IDS_NEVER_REUSED

    id: Mapped[Id]
    # NULL while its answers are being written. Nothing but their writer may look at it then.
    batch_id: Mapped[int | None] = owner("batches", index=True)
    name: Mapped[str]
    # Whether new jobs are offered it. One that is not, such as a suite's, lasts as long as the jobs that use it.
    is_listed: Mapped[bool] = mapped_column(default=False)
    # A hash of the answers that it was made with, by which a suite that is run again finds it.
    digest: Mapped[str] = mapped_column(default="")
    # The step key for each name that its answers give a step.
    step_keys: Mapped[dict[str, str]] = mapped_column(default=dict)
    answer_count: Mapped[int] = mapped_column(default=0)
    # Empty unless it was read from another tool's logs.
    logs: Mapped[list[LoggedTask]] = mapped_column(RecordJson(list[LoggedTask]), default=list)
    created_at: Mapped[Created]


class RecordedAnswer(Base):
    """The answer that was given to one step of one trial, or the error that came in its place."""

    __tablename__ = "recorded_answers"
    __table_args__ = (CheckConstraint("(answer IS NULL) <> (error IS NULL)", name="answered"),)

    recording_id: Mapped[int] = owner("recordings", primary_key=True)
    # See `hash_label`. A label itself may be too long to index.
    label_hash: Mapped[str] = mapped_column(primary_key=True)
    # That of the case when it was answered, or ANY_INPUTS. A later case may have the label and ask something else.
    inputs_digest: Mapped[str] = mapped_column(primary_key=True)
    trial: Mapped[int] = mapped_column(primary_key=True)
    # A suite's answers have the step's name here, as its key is not known yet. Any others have the key.
    step_name: Mapped[str] = mapped_column(primary_key=True)
    cost_nano: Mapped[Nano | None]
    duration_s: Mapped[float | None]
    # NULL if it is not known which tools it called.
    tool_calls: Mapped[list[TranscriptCall] | None] = mapped_column(PLAIN_JSON)
    # The next five come only from logs. `correct` and `reason` are that tool's verdict.
    usage: Mapped[TokenCounts | None] = mapped_column(PLAIN_JSON)
    served_model: Mapped[str | None]
    ending: Mapped[Ending | None] = choice(Ending)
    correct: Mapped[bool | None]
    reason: Mapped[str | None]
    error: Mapped[str | None]
    answer: Mapped[str | None]


def hash_label(label: str) -> str:
    return hashlib.sha256(label.encode()).hexdigest()[:LABEL_HASH_LENGTH]
