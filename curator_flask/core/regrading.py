"""Grades a job's saved answers again, by its batch's present references and graders. It calls no model under test."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from sqlalchemy import Engine, bindparam, case, delete, func, null, select, update
from sqlalchemy.orm import Session

from curator_flask.core import (
    batches,
    case_changes,
    controls,
    database,
    interpreters,
    job_cases,
    jobs,
    judges,
    locks,
    references,
    revisions,
    tallies,
)
from curator_flask.core.errors import InputError
from curator_flask.core.job_cases import FrozenCase
from curator_flask.core.lanes import check_priced
from curator_flask.core.language import _
from curator_flask.core.regrader import Regrader
from curator_flask.core.revisions import IS_PRESENT_REVISION
from curator_flask.core.tables import Batch, Case, CaseRevision, Job, JobCase, ReferenceReport, StepResult
from curator_flask.core.tables.base import utc_now
from curator_flask.core.verdicts import tier_of
from curator_flask.scoring.states import ACTIVE

CASES_AT_ONCE = 50
_SAVE = (
    update(StepResult)
    .where(StepResult.id == bindparam("step"))
    .values(
        awaiting_grade=False,
        # What Finish review decided was about another grade or reference, so the step is to be reviewed again.
        closing=case((bindparam("reopens"), null()), else_=StepResult.closing),
        tier=case(
            (StepResult.marked.is_not(None), null()),
            (bindparam("reopens") | StepResult.closing.is_(None), bindparam("new_tier")),
        ),
    )
)


@dataclass
class _Work:
    basis: tuple[Any, ...]
    graders: dict[str, Any]
    revisions: list[dict[str, int]] = field(default_factory=list)
    grades: list[dict[str, Any]] = field(default_factory=list)
    corrected: set[tuple[int, int]] = field(default_factory=set)
    changed_verdicts: int = 0
    kept_cases: int = 0


def check_idle(job: Job) -> None:
    if any(lane.state in ACTIVE for lane in job.lanes):
        raise InputError(_("A job cannot be regraded while it is running. Pause it, or let it finish."))


def regrade(engine: Engine, job_id: int, who: str | None, on_progress: Callable[[int], object]) -> dict[str, Any]:
    """All the grades are worked out first, and then stored at once, so that no page shows a mixture."""
    with locks.holding(f"regrade-{job_id}"):  # A second one waits, and then finds the judge's replies saved.
        return _regrade(engine, job_id, who, on_progress)


def _regrade(engine: Engine, job_id: int, who: str | None, on_progress: Callable[[int], object]) -> dict[str, Any]:
    with database.reading(engine) as session:
        job = jobs.find(session, job_id)
        check_idle(job)
        work = _work_out(engine, session, job, on_progress)
    with database.writing(engine) as session:
        job = jobs.find(session, job_id)
        if _basis(session, job) != work.basis:
            raise InputError(
                _("The job or its batch changed during the regrade, so nothing was changed. Regrade again.")
            )
        if work.revisions:
            session.execute(update(JobCase), work.revisions)
        if work.grades:
            session.connection().execute(_SAVE, work.grades)
        solved = [
            each.id
            for each in references.reports(session, job)
            if (each.case_position, each.step_position) in work.corrected
        ]
        session.execute(delete(ReferenceReport).where(ReferenceReport.id.in_(solved)))
        controls.complete_graded(session, job)
        case_changes.forget_unused(session, job.batch_id)
        record = {"at": utc_now().isoformat(timespec="seconds"), "by": who, "batch_version": work.basis[0]}
        record |= {"changed_grades": work.changed_verdicts, "kept_cases": work.kept_cases}
        job.tags = sorted({*job.tags, *tallies.of(session.get_one(Batch, job.batch_id)).tags})
        job.graders, job.regrades, job.changes = work.graders, [*job.regrades, record], job.changes + 1
    return record


def _basis(session: Session, job: Job) -> tuple[Any, ...]:
    lanes = [(lane.id, lane.epoch, lane.round, lane.state) for lane in job.lanes]
    return session.get_one(Batch, job.batch_id).version, len(job.regrades), lanes


def graders_now(session: Session, job: Job) -> dict[str, Any]:
    """The batch's, frozen. A step that has left the interpreter keeps the job's."""
    batch = session.get_one(Batch, job.batch_id)
    in_batch = interpreters.definition_for(session, batch).step_keys.values()
    return {
        step.key: judges.freeze(session, batches.grader_of(batch, step.key))
        if step.key in in_batch
        else judges.refreeze(session, job.graders[step.key])
        for step in job.version.steps
    }


def _work_out(engine: Engine, session: Session, job: Job, on_progress: Callable[[int], object]) -> _Work:
    in_batch = set(interpreters.definition_for(session, session.get_one(Batch, job.batch_id)).step_keys.values())
    work = _Work(_basis(session, job), graders_now(session, job))
    if job.max_cost_nano is not None:
        check_priced((), work.graders)
    with Regrader(engine, session, job, work.graders) as regrader:
        for first in range(1, job.case_count + 1, CASES_AT_ONCE):
            cases = job_cases.at(session, job, range(first, first + CASES_AT_ONCE))
            wanted = dict(_references(session, job, cases, in_batch, work))
            for step_id, place, was, new in regrader.grades(cases, wanted, partial(on_progress, first - 1)):
                is_corrected = (place.case_position, place.step_position) in work.corrected
                is_changed = (new.correct, new.broken_gates or []) != (was.correct, was.broken_gates or [])
                work.changed_verdicts += is_changed
                if new != was or is_corrected:
                    review = {"reopens": is_corrected or is_changed, "new_tier": int(tier_of(new.correct, new.flag))}
                    work.grades.append({"step": step_id, **vars(new), **review})
            on_progress(max(cases))
    return work


def _references(
    session: Session, job: Job, cases: dict[int, FrozenCase], steps_in_batch: set[str], work: _Work
) -> Iterator[tuple[int, list[str]]]:
    """Each case's references by step. It keeps its old ones if it was removed, or is no longer the same question."""
    keys = interpreters.definition_of(job.version).step_keys
    in_batch = (Case.id.in_([each.case_id for each in cases.values()]), Case.position.is_not(None), IS_PRESENT_REVISION)
    present = dict(session.execute(select(Case.id, CaseRevision.id).where(*in_batch)).all())
    stored = revisions.by_id(session, list({*present.values()} - {each.graded_revision_id for each in cases.values()}))
    for position, frozen in cases.items():
        old = new = [frozen.content.references.get(address, "") for address in keys]
        if (revision_id := present.get(frozen.case_id)) != frozen.graded_revision_id:
            now = stored[revision_id] if revision_id else None
            # Cases that were imported after a step was removed have no reference for it, though none was withdrawn.
            needed = {key for address, key in keys.items() if address in frozen.content.references} - steps_in_batch
            if (
                revision_id
                and now
                and needed <= now.references.keys()
                and references.has_same_inputs(job, frozen.content.inputs, now)
            ):
                new = [now.references.get(key, "") for key in keys.values()]
                work.revisions.append({"job_id": job.id, "position": position, "graded_revision_id": revision_id})
            else:
                work.kept_cases += 1
        work.corrected |= {(position, step) for step in range(1, len(keys) + 1) if old[step - 1] != new[step - 1]}
        yield position, new


def answers_to_judge(session: Session, job: Job) -> int:
    """The most that a regrade could put to a judge."""
    batch = session.get_one(Batch, job.batch_id)
    judged = [step.position for step in job.version.steps if batches.grader_of(batch, step.key).judge_id]
    answers = (
        StepResult.lane_id.in_(job.lane_ids),
        StepResult.step_position.in_(judged),
        StepResult.answer.is_not(None),
    )
    return session.execute(select(func.count()).where(*answers)).scalar_one()
