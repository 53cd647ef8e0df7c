"""The states of a lane, and the job's state that follows from them."""

from collections.abc import Collection
from enum import StrEnum


class LaneState(StrEnum):
    """The state of one model's part of a job."""

    QUEUED = "queued"
    RUNNING = "running"
    PAUSED = "paused"
    COMPLETED = "completed"
    INTERRUPTED = "interrupted"
    FAILED = "failed"


class JobState(StrEnum):
    """The state of a whole job, as `job_state` works it out."""

    RUNNING = "running"
    PAUSED = "paused"
    FAILED = "failed"
    AWAITING_REVIEW = "awaiting_review"
    INTERRUPTED = "interrupted"
    COMPLETED = "completed"


ACTIVE = (LaneState.QUEUED, LaneState.RUNNING)
UNENDED = (*ACTIVE, LaneState.PAUSED)
CUT_SHORT = (LaneState.FAILED, LaneState.INTERRUPTED)


def job_state(lanes: Collection[LaneState], review_open: bool) -> JobState:
    """Return a job's state, given its lanes' states and whether a manual review is open."""
    if any(lane in ACTIVE for lane in lanes):
        return JobState.RUNNING
    if LaneState.PAUSED in lanes:
        return JobState.PAUSED
    if all(lane == LaneState.FAILED for lane in lanes):
        return JobState.FAILED
    if review_open:
        return JobState.AWAITING_REVIEW
    if LaneState.INTERRUPTED in lanes:
        return JobState.INTERRUPTED
    return JobState.COMPLETED
