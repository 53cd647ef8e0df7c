"""Makes a request that starts a job safe to send again: the same `Idempotency-Key` gives the same job."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass

from flask import request
from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.commands.starting import BeforeCommit, Started
from curator_flask.db.tables import ApiStart, Job
from curator_flask.jobs import token_budgets
from curator_flask.system import tokens
from curator_flask.web.api import access
from curator_flask.web.api.errors import ApiError
from curator_flask.web.database import reading, stop_reading


class _AlreadyStartedError(Exception):
    """This very request has started a job. Raising it rolls back a second one."""

    def __init__(self, job_id: int) -> None:
        self.job_id = job_id


@dataclass(frozen=True)
class _Request:
    key_hash: str
    request_hash: str

    def check_is_new(self, session: Session) -> None:
        token = access.load_token(session)
        earlier = session.scalar(select(ApiStart).filter_by(token_id=token.id, key_hash=self.key_hash))
        if earlier and earlier.request_hash != self.request_hash:
            raise ApiError(409, "key_reused", "This Idempotency-Key was sent with another request. Use a new one.")
        if earlier:
            raise _AlreadyStartedError(earlier.job_id)

    def record(self, session: Session, job: Job) -> list[str]:
        """Record the start, and keep the job within the token's budget."""
        self.check_is_new(session)  # The same request may have been at work in another process.
        token = access.load_token(session)
        session.add(ApiStart(token_id=token.id, key_hash=self.key_hash, request_hash=self.request_hash, job_id=job.id))
        session.flush()
        return token_budgets.limit_job(session, token, job)


def start_once(key: str | None, body_digest: bytes, start: Callable[[BeforeCommit], Started]) -> Started:
    """Call `start`, which must call its argument before it commits, unless this request has started a job already."""
    request_hash = hashlib.sha256(request.full_path.encode() + b"\0" + body_digest).hexdigest()
    this_request = _Request(tokens.digest(key or tokens.new()), request_hash)
    try:
        this_request.check_is_new(reading())
        stop_reading()
        return start(this_request.record)
    except _AlreadyStartedError as earlier:
        announcement = f"This request has started job {earlier.job_id} already."
        return Started(earlier.job_id, is_new=False, announcement=announcement, warnings=[])
