"""The API's routes that start jobs and steer them."""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from flask import request
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from curator_flask.commands import starting
from curator_flask.commands.starting import BeforeCommit, Started, StartOptions
from curator_flask.config import settings
from curator_flask.db.tables import Job, Lane, Role
from curator_flask.errors import InputError
from curator_flask.jobs import controls, token_budgets
from curator_flask.jobs.launch import JobOptions
from curator_flask.jobs.lookup import find_lane
from curator_flask.jobs.planning.case_selection import Selection
from curator_flask.providers.prices import to_nano
from curator_flask.suites import bundles
from curator_flask.web.api import access, idempotency
from curator_flask.web.api.job_shapes import JobProgress
from curator_flask.web.api.job_views import describe_progress, get_job
from curator_flask.web.api.routing import ZIP, route
from curator_flask.web.api.shapes import Body, Dollars, Id, Name, Query
from curator_flask.web.database import db, reading, stop_reading, writing

CHUNK_BYTES = 1_000_000


class StartHeaders(BaseModel):
    key: Annotated[str, Field(min_length=1, max_length=255)] | None = Field(
        default=None, alias="Idempotency-Key", description="Any text. The same request with it starts only one job."
    )


class NewJob(Body):
    batch: Id
    models: list[Name] = Field(min_length=1, max_length=100, description="From the batch's own `models`.")
    repeats: Id = 1
    tags: list[Name] = Field(default_factory=list, max_length=100, description="Only the cases with any of these.")
    sample: Id | None = None
    holdout: bool = False
    max_cost_usd: Dollars | None = None
    screen: bool = False
    reuse: bool = False


class Rerun(Body):
    fresh: bool = Field(default=False, description="Start a new job, even if the same one was left unfinished.")
    baseline: Id | None = Field(default=None, description="The job that it is to be compared with.")


class SuiteRunQuery(Query):
    """The options of `curator run`."""

    fresh: bool = False
    reuse: bool = False
    overwrite: bool = False
    baseline: Id | None = None


class StartedJob(BaseModel):
    job: int
    is_new: bool = Field(description="It is false for a repeated request, and for a job that is carried on.")
    announcement: str
    warnings: list[str]


class Halt(Body):
    model: Name | None = Field(default=None, description="Only this model. Without it, all of them.")


class GoOn(Halt):
    max_cost_usd: Dollars | None = Field(default=None, description="A new spending cap.")


class Steered(BaseModel):
    changed: list[str] = Field(description="The models that it applied to.")
    warnings: list[str]
    job: JobProgress


@route("POST", "/jobs", Role.MEMBER, StartedJob, status=201)
def start_job(json: NewJob, headers: StartHeaders) -> tuple[StartedJob, int]:
    """Start a job of a batch."""
    options = JobOptions(
        selection=Selection.from_options(json.tags, json.sample, json.holdout),
        repeats=json.repeats,
        max_cost_nano=None if json.max_cost_usd is None else to_nano(json.max_cost_usd),
        is_screened=json.screen,
        reuse_days=settings().reuse_days if json.reuse else None,
    )
    return _start(
        headers,
        _digest(json),
        partial(starting.start_batch, db.engine, json.batch, json.models, options, access.get_token_id()),
    )


@route("POST", "/jobs/<int:job_id>/again", Role.MEMBER, StartedJob, status=201)
def start_again(job_id: int, json: Rerun, headers: StartHeaders) -> tuple[StartedJob, int]:
    """Run a job again as it was recorded."""
    get_job(reading(), job_id)
    options = StartOptions(fresh=json.fresh, baseline_id=json.baseline, api_token_id=access.get_token_id())
    return _start(headers, _digest(json), partial(starting.start_again, db.engine, job_id, options))


@route("POST", "/suite-runs", Role.MEMBER, StartedJob, status=201, takes_file=ZIP)
def start_suite(query: SuiteRunQuery, headers: StartHeaders) -> tuple[StartedJob, int]:
    """Start the job of a suite, which `curator run --server` sends as a ZIP with its files."""
    stop_reading()
    options = StartOptions(
        fresh=query.fresh,
        reuse=query.reuse,
        overwrite=query.overwrite,
        baseline_id=query.baseline,
        api_token_id=access.get_token_id(),
    )
    with TemporaryDirectory() as folder:
        path = Path(folder, "upload.zip")

        def start(before_commit: BeforeCommit) -> Started:
            suite = bundles.unpack(path)
            parsed = None if suite.file.batch else suite.read_cases()
            return starting.start_suite(db.engine, suite, parsed, options, before_commit)

        try:
            return _start(headers, _save_body(path), start)
        except InputError as problem:
            problem.args = (str(problem).replace(f"{folder}/", ""),)  # The folder means nothing to the sender.
            raise


@route("POST", "/jobs/<int:job_id>/pause", Role.MEMBER, Steered)
def pause(job_id: int, json: Halt) -> Steered:
    """Pause, once the calls in flight are saved."""
    return _halt(job_id, json, controls.pause)


@route("POST", "/jobs/<int:job_id>/stop", Role.MEMBER, Steered)
def stop(job_id: int, json: Halt) -> Steered:
    """Stop, once the calls in flight are saved. Answers are kept."""
    return _halt(job_id, json, controls.stop)


@route("POST", "/jobs/<int:job_id>/resume", Role.MEMBER, Steered)
def resume(job_id: int, json: GoOn) -> Steered:
    """Go on from a pause, redoing nothing."""
    return _go_on(job_id, json, controls.resume)


@route("POST", "/jobs/<int:job_id>/retry", Role.MEMBER, Steered)
def retry(job_id: int, json: GoOn) -> Steered:
    """Make the steps that are missing, errored or skipped."""
    return _go_on(job_id, json, controls.retry)


def _start(
    headers: StartHeaders, body_digest: bytes, start: Callable[[BeforeCommit], Started]
) -> tuple[StartedJob, int]:
    return StartedJob(**vars(idempotency.start_once(headers.key, body_digest, start))), 201


def _digest(body: Body) -> bytes:
    return hashlib.sha256(body.model_dump_json().encode()).digest()


def _save_body(path: Path) -> bytes:
    """Write the request's body to a file, a part at a time, and return its hash."""
    request.max_content_length = (settings().max_import_mb + settings().max_file_mb + 1) * 1_000_000
    digest = hashlib.sha256()
    with path.open("wb") as file:
        while chunk := request.stream.read(CHUNK_BYTES):
            digest.update(chunk)
            file.write(chunk)
    return digest.digest()


def _choose_lanes(job: Job, asked: Halt) -> list[Lane]:
    return job.lanes if asked.model is None else [find_lane(job, asked.model)]


def _halt(job_id: int, asked: Halt, halt: Callable[[Session, Sequence[Lane]], list[Lane]]) -> Steered:
    with writing() as session:
        changed = halt(session, _choose_lanes(get_job(session, job_id), asked))
    return _describe_steering(job_id, changed, warnings=[])


def _go_on(job_id: int, asked: GoOn, requeue: Callable[[Session, Job, Sequence[Lane]], list[Lane]]) -> Steered:
    with writing() as session:
        job = get_job(session, job_id)
        if asked.max_cost_usd is not None:
            controls.set_cap(session, job, to_nano(asked.max_cost_usd))
        warnings = token_budgets.limit_job(session, access.load_token(session), job)
        changed = requeue(session, job, _choose_lanes(job, asked))
    return _describe_steering(job_id, changed, warnings)


def _describe_steering(job_id: int, changed: Sequence[Lane], warnings: list[str]) -> Steered:
    job = describe_progress(reading(), get_job(reading(), job_id))
    return Steered(changed=[lane.name for lane in changed], warnings=warnings, job=job)
