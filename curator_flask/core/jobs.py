"""Starts jobs and adds models to them. Both freeze all that they use."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.core import batches, history, interpreters, prompts, revisions, tallies
from curator_flask.core.errors import InputError
from curator_flask.core.language import _
from curator_flask.core.models import price_of
from curator_flask.core.names import first_repeat
from curator_flask.core.revisions import IS_PRESENT_REVISION
from curator_flask.core.selections import Selection
from curator_flask.core.settings import settings
from curator_flask.core.tables import Batch, Case, CaseRevision, Job, JobCase, Lane, LaneStep, Model, Step

MAX_ID = 2**31 - 1


@dataclass(frozen=True)
class Contender:
    """A lane to be: one model for every step, or None for each step's own."""

    name: str
    model: Model | None


def start(
    session: Session,
    batch: Batch,
    contenders: Sequence[Contender],
    *,
    launch_token: str,
    repeats: int = 1,
    max_cost_nano: int | None = None,
    selection: Selection | None = None,
) -> Job:
    """Queues a lane for each contender. Starting again with the same token gives the same job."""
    if started := session.scalar(select(Job).filter_by(launch_token=launch_token)):
        return started
    selection = selection or Selection()
    case_ids = selection.case_ids(session, batch)
    if not contenders:
        raise InputError(_("A job needs at least one model."))
    if repeats > (limit := settings().max_repeats):
        raise InputError(_("There are %(count)s repeats. The limit is %(limit)s.", count=repeats, limit=limit))

    version = interpreters.version_for(session, batch)
    prompts.check_placeholders(interpreters.definition_of(version), tallies.of(batch).extras)
    job = Job(
        launch_token=launch_token,
        name=batch.name,
        batch_id=batch.id,
        batch_version=batch.version,
        version=version,
        grading_mode=batch.grading_mode,
        graders={step.key: batches.grader_of(batch, step.key).frozen() for step in version.steps},
        sent_extras=batch.sent_extras,
        tags=list(tallies.of(batch).tags),
        extra_names=list(tallies.of(batch).extras),
        selection={**vars(selection), "of": tallies.of(batch).cases},
        case_count=len(case_ids),
        repeats=repeats,
        max_cost_nano=max_cost_nano,
    )
    session.add(job)
    session.flush()
    present = dict(
        session.execute(select(Case.id, CaseRevision.id).where(Case.batch_id == batch.id, IS_PRESENT_REVISION)).all()
    )
    snapshot = [
        {"job_id": job.id, "position": position, "case_id": case_id}
        | dict.fromkeys(("run_revision_id", "graded_revision_id"), present[case_id])
        for position, case_id in enumerate(case_ids, 1)
    ]
    revisions.insert_rows(session, JobCase, snapshot)
    add_lanes(session, job, contenders)
    return job


def add_lanes(session: Session, job: Job, contenders: Sequence[Contender]) -> None:
    """Each starts from the first case of the same frozen job."""
    names = [*(lane.name for lane in job.lanes), *(contender.name for contender in contenders)]
    if repeat := first_repeat(names):
        raise InputError(_('The job already has a model named "%(name)s".', name=repeat))
    check_size(job.planned_steps, len(names))
    for contender in contenders:
        models = [contender.model or _own_model(session, step) for step in job.version.steps]
        steps = [_freeze(step, model) for step, model in zip(job.version.steps, models, strict=True)]
        concurrency = min(model.concurrency for model in models)
        session.add(Lane(job_id=job.id, name=contender.name, concurrency=concurrency, steps=steps))
    session.flush()
    session.expire(job, ["lanes"])
    check_cap_is_enforceable(session, job)
    history.prune(session)


def check_size(steps_per_model: int, models: int) -> None:
    if models > (limit := settings().max_models):
        raise InputError(_("The job would have %(count)s models. The limit is %(limit)s.", count=models, limit=limit))
    if (planned := steps_per_model * models) > (limit := settings().max_planned_steps):
        raise InputError(
            _(
                "The job would have %(count)s steps (cases × steps × repeats × models). The limit is %(limit)s.",
                count=planned,
                limit=limit,
            )
        )


def check_cap_is_enforceable(session: Session, job: Job) -> None:
    unpriced = select(Lane.name).join(Lane.steps).where(Lane.job_id == job.id, LaneStep.price.is_(None))
    if job.max_cost_nano is not None and (name := session.scalar(unpriced)):
        raise InputError(_('A spending cap needs a price for every model, and "%(name)s" has none.', name=name))


def find(session: Session, job_id: int) -> Job:
    job = session.get(Job, job_id) if 0 < job_id <= MAX_ID else None
    if job is None:
        raise InputError(_("There is no job %(id)s.", id=job_id))
    return job


def _own_model(session: Session, step: Step) -> Model:
    if step.model_id is None:
        raise InputError(_('To run as configured, every step needs a model, and "%(step)s" has none.', step=step.name))
    return session.get_one(Model, step.model_id)


def _freeze(step: Step, model: Model) -> LaneStep:
    price = price_of(model)
    return LaneStep(
        model_id=model.id,
        position=step.position,
        connection_id=model.connection_id,
        provider=model.connection.provider,
        model=model.model,
        parameters={**model.parameters, **step.parameters},
        price=price and price.stored(),
        timeout_s=model.timeout_s,
        max_attempts=model.max_attempts,
    )
