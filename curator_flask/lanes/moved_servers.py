"""Keeps a lane's answers, and a job's verdicts, from mixing two servers when a connection's address changes.

Another server may run a different model under the same id. An address that never answered can be changed freely.
"""

from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.connections import causes
from curator_flask.connections.causes import Cause
from curator_flask.db.tables import Call, Job, Lane, Outcome, ProviderConnection, Purpose
from curator_flask.errors import InputError


class ServerMovedError(InputError):
    """Going on would add another server's replies to those that came from `old_address`."""

    def __init__(self, cause: Cause, old_address: str) -> None:
        super().__init__(causes.describe(cause, old_address))
        self.cause = cause
        self.old_address = old_address


def find_move(session: Session, job: Job, lane: Lane) -> ServerMovedError | None:
    """Return the reason why the lane may not go on, or None if its model and its judges are where they were."""
    if old_address := _old_address_of_model(session, lane):
        return ServerMovedError(Cause.MODEL_MOVED, old_address)
    if old_address := _old_address_of_judge(session, job):
        return ServerMovedError(Cause.JUDGE_MOVED, old_address)
    return None


def record_mended_judges(session: Session, job: Job) -> None:
    """Give the job's judges their present addresses. Call this only when `find_move` lets one of its lanes go on."""
    for key, base_url in _changed_judge_addresses(session, job).items():
        grader = job.graders[key]
        if grader.judge:
            job.graders = job.graders | {key: replace(grader, judge=replace(grader.judge, base_url=base_url))}


def _old_address_of_model(session: Session, lane: Lane) -> str | None:
    answered = select(Call.step_position, Call.address).distinct()
    answered = answered.filter_by(lane_id=lane.id, purpose=Purpose.ANSWER, outcome=Outcome.ANSWERED)
    for position, address in session.execute(answered).all():
        connection = lane.steps[position - 1].connection
        if address and connection and address != connection.base_url:
            return str(address)
    return None


def _old_address_of_judge(session: Session, job: Job) -> str | None:
    """A regrade records the new address with the job, after which the earlier server's replies are not in use."""
    changed = _changed_judge_addresses(session, job)
    for step in job.version.steps:
        if step.key in changed:
            replies = select(Call.address).where(Call.lane_id.in_(job.lane_ids), Call.address != changed[step.key])
            replies = replies.filter_by(step_position=step.position, purpose=Purpose.JUDGE, outcome=Outcome.ANSWERED)
            if old_address := session.scalar(replies.order_by(Call.id.desc()).limit(1)):
                return old_address
    return None


def _changed_judge_addresses(session: Session, job: Job) -> dict[str, str | None]:
    """Return the present address of each judge that is not where the job recorded it, by step key."""
    changed = {}
    for key, grader in job.graders.items():
        if grader.judge is None:
            continue
        connection = session.get(ProviderConnection, grader.judge.connection_id)
        if connection and connection.base_url != grader.judge.base_url:
            changed[key] = connection.base_url
    return changed
