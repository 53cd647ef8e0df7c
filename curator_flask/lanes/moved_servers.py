"""Keeps a lane's answers, and a judge's verdicts, from mixing two servers when a connection's URL changes.

Another server may run a different model under the same id. A URL that never answered can be changed freely.
"""

from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.connections import causes
from curator_flask.connections.causes import Cause
from curator_flask.db.tables import Call, Job, Lane, Outcome, ProviderConnection, Purpose
from curator_flask.errors import InputError


class ServerMovedError(InputError):
    """Going on would add another server's replies to those that came from the URL `old_url`."""

    def __init__(self, cause: Cause, old_url: str) -> None:
        super().__init__(causes.describe(cause, old_url))
        self.cause = cause
        self.old_url = old_url


def find_move(session: Session, job: Job, lane: Lane) -> ServerMovedError | None:
    """Return the reason why the lane may not go on, or None if its model and its judges are where they were."""
    if old_url := _find_old_model_url(session, lane):
        return ServerMovedError(Cause.MODEL_MOVED, old_url)
    if old_url := _find_old_judge_url(session, job):
        return ServerMovedError(Cause.JUDGE_MOVED, old_url)
    return None


def record_judge_urls(session: Session, job: Job) -> None:
    """Give the job's judges their present URLs. Call this only when `find_move` lets one of its lanes go on."""
    for key, base_url in _find_changed_judge_urls(session, job).items():
        grader = job.graders[key]
        if grader.judge:
            job.graders = job.graders | {key: replace(grader, judge=replace(grader.judge, base_url=base_url))}


def _find_old_model_url(session: Session, lane: Lane) -> str | None:
    """Return a URL that has answered one of the lane's steps, and is no longer that step's URL."""
    answered = select(Call.step_position, Call.address).distinct()
    answered = answered.filter_by(lane_id=lane.id, purpose=Purpose.ANSWER, outcome=Outcome.ANSWERED)
    for position, url in session.execute(answered).all():
        connection = lane.steps[position - 1].connection
        if url and connection and url != connection.base_url:
            return str(url)
    return None


def _find_old_judge_url(session: Session, job: Job) -> str | None:
    """Return a URL at which one of the job's judges has replied, if that judge has moved since the job recorded it.

    A regrade records the new URL with the job, after which the earlier server's replies are not in use.
    """
    new_urls = _find_changed_judge_urls(session, job)
    for step in job.version.steps:
        if step.key in new_urls:
            replies = select(Call.address).where(Call.lane_id.in_(job.lane_ids), Call.address != new_urls[step.key])
            replies = replies.filter_by(step_position=step.position, purpose=Purpose.JUDGE, outcome=Outcome.ANSWERED)
            if old_url := session.scalar(replies.order_by(Call.id.desc()).limit(1)):
                return old_url
    return None


def _find_changed_judge_urls(session: Session, job: Job) -> dict[str, str | None]:
    """Return the present URL of each judge that is not where the job recorded it, by step key."""
    new_urls = {}
    for key, grader in job.graders.items():
        if grader.judge is None:
            continue
        connection = session.get(ProviderConnection, grader.judge.connection_id)
        if connection and connection.base_url != grader.judge.base_url:
            new_urls[key] = connection.base_url
    return new_urls
