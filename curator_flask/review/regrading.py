"""Grades a job's saved answers again, by its batch's present references and graders. It calls no model under test."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from sqlalchemy import Engine, bindparam, case, delete, exists, func, null, select, update
from sqlalchemy.orm import Session

from curator_flask.batches import batches, case_editing
from curator_flask.db import database
from curator_flask.db.records.graders import FrozenGrader
from curator_flask.db.records.jobs import Regrade
from curator_flask.db.step_conditions import Tier, tier_of
from curator_flask.db.tables import Batch, Job, Mark, ReferenceReport, StepResult
from curator_flask.db.tables.base import utc_now
from curator_flask.errors import InputError
from curator_flask.grading import judges
from curator_flask.i18n.translate import _
from curator_flask.interpreters import versions
from curator_flask.jobs import controls, job_cases
from curator_flask.jobs.lookup import find_job
from curator_flask.jobs.planning.lane_drafts import check_priced
from curator_flask.review import changed_questions, corrections, marks, newer_references, regrade_references
from curator_flask.review.regrade_answers import Regrader
from curator_flask.review.regrade_references import CaseReferences, Move
from curator_flask.scoring.states import ACTIVE
from curator_flask.system import locks

CASES_AT_ONCE = 50
_WAS_REOPENED = exists().where(Mark.step_result_id == StepResult.id, Mark.token == marks.REOPENED)
_SAVE = (
    update(StepResult)
    .where(StepResult.id == bindparam("step"))
    .values(
        awaiting_grade=False,
        # What Finish review decided was about another grade or reference, so the step is to be reviewed again.
        closing=case((bindparam("reopens"), null()), else_=StepResult.closing),
        tier=case(
            (StepResult.marked.is_not(None), null()),
            (_WAS_REOPENED & (bindparam("reopens") | StepResult.closing.is_(None)), int(Tier.DOUBTFUL)),
            (bindparam("reopens") | StepResult.closing.is_(None), bindparam("new_tier")),
        ),
    )
)


@dataclass
class _Work:
    """What a regrade has worked out, and is about to store."""

    basis: tuple[Any, ...]
    graders: dict[str, FrozenGrader]
    kept_steps: list[str]
    moves: list[Move] = field(default_factory=list)
    grades: list[dict[str, Any]] = field(default_factory=list)
    # The case and step positions of the references that changed.
    corrected: set[tuple[int, int]] = field(default_factory=set)
    # By answer id, the verdict that a corrected reference puts in doubt, should a person have given it.
    doubted_marks: dict[int, bool] = field(default_factory=dict)
    changed_verdicts: int = 0
    kept_cases: int = 0


def check_idle(job: Job) -> None:
    if any(lane.state in ACTIVE for lane in job.lanes):
        raise InputError(_("A job cannot be regraded while it is running. Pause it, or let it finish."))


def steps_in_doubt(session: Session, job: Job) -> dict[str, str]:
    """Return the steps whose question has changed since the job ran, along with their references or their grader.

    Only a person can tell a rewording from a new question. The result has each step's name by its key.
    """
    changed = changed_questions.changed_steps(session, job)
    if not changed:
        return {}
    batch = session.get_one(Batch, job.batch_id)
    in_doubt = newer_references.find_steps(session, job, changed)
    in_doubt |= {key for key in changed if job.graders[key].choice != batches.grader_of(batch, key)}
    return {key: name for name, key in versions.definition_of(job.version).step_keys_by_name.items() if key in in_doubt}


def regrade(
    engine: Engine,
    job_id: int,
    who: str | None,
    on_progress: Callable[[int], object],
    same_questions: Collection[str] = (),
) -> Regrade:
    """Regrade a job, and return the record of what changed.

    A step whose question has changed keeps the job's references and grader, unless its key is in `same_questions`.
    All the grades are worked out first, and then stored at once, so that no page shows a mixture.
    """
    with locks.holding(f"regrade-{job_id}"):  # A second one waits, and then finds the judge's replies saved.
        with database.reading(engine) as session:
            job = find_job(session, job_id)
            check_idle(job)
            work = _work_out(engine, session, job, on_progress, same_questions)
        with database.writing(engine) as session:
            return _save(session, find_job(session, job_id), work, who)


def _save(session: Session, job: Job, work: _Work, who: str | None) -> Regrade:
    if _basis(session, job) != work.basis:
        raise InputError(_("The job or its batch changed during the regrade, so nothing was changed. Regrade again."))
    regrade_references.save(session, job, work.moves)
    if work.grades:
        session.connection().execute(_SAVE, work.grades)
    reopened_marks = marks.reopen(session, job, work.doubted_marks)
    solved = [
        each.id
        for each in corrections.list_reports(session, job)
        if (each.case_position, each.step_position) in work.corrected
    ]
    session.execute(delete(ReferenceReport).where(ReferenceReport.id.in_(solved)))
    controls.complete_graded(session, job)
    case_editing.forget_unused(session, job.batch_id)
    batch = session.get_one(Batch, job.batch_id)
    record = Regrade(
        at=utc_now().isoformat(timespec="seconds"),
        by=who,
        batch_version=batch.version,
        changed_grades=work.changed_verdicts,
        kept_cases=work.kept_cases,
        kept_steps=work.kept_steps,
        reopened_marks=reopened_marks,
    )
    job.tags = sorted({*job.tags, *batch.tally.tags})
    job.graders = work.graders
    job.regrades = [*job.regrades, record]
    job.changes += 1
    return record


def _basis(session: Session, job: Job) -> tuple[Any, ...]:
    """Return all that must stay the same while the grades are worked out."""
    batch = session.get_one(Batch, job.batch_id)
    lanes = [(lane.id, lane.epoch, lane.round, lane.state) for lane in job.lanes]
    return batch.version, versions.version_for(session, batch).id, len(job.regrades), lanes


def _removed_steps(session: Session, job: Job) -> set[str]:
    """Return the keys of the job's steps that have left the interpreter."""
    in_batch = versions.definition_for(session, session.get_one(Batch, job.batch_id)).step_keys_by_name.values()
    return job.graders.keys() - in_batch


def _choose_graders(session: Session, job: Job, kept_keys: Collection[str]) -> dict[str, FrozenGrader]:
    """Freeze the batch's graders, and the job's own for the steps in `kept_keys`."""
    batch = session.get_one(Batch, job.batch_id)
    return {
        step.key: judges.refreeze(session, job.graders[step.key])
        if step.key in kept_keys
        else judges.freeze(session, batches.grader_of(batch, step.key))
        for step in job.version.steps
    }


def _work_out(
    engine: Engine, session: Session, job: Job, on_progress: Callable[[int], object], same_questions: Collection[str]
) -> _Work:
    kept_keys = _removed_steps(session, job) | changed_questions.changed_steps(session, job).difference(same_questions)
    kept_names = [name for key, name in steps_in_doubt(session, job).items() if key in kept_keys]
    work = _Work(_basis(session, job), _choose_graders(session, job, kept_keys), kept_names)
    if job.max_cost_nano is not None:
        check_priced((), work.graders)
    all_references = regrade_references.list_all(session, job, kept_keys)
    with Regrader(engine, session, job, work.graders, all_references) as regrader:
        for first in range(1, job.case_count + 1, CASES_AT_ONCE):
            cases = job_cases.load_many(session, job, range(first, first + CASES_AT_ONCE))
            chosen = regrade_references.choose(session, job, cases, kept_keys)
            for position, case_references in chosen.items():
                _note_references(work, position, case_references)
            wanted = {position: each.new for position, each in chosen.items()}
            for step_id, place, was, new in regrader.grades(cases, wanted, partial(on_progress, first - 1)):
                is_corrected = (place.case_position, place.step_position) in work.corrected
                is_changed = (new.correct, new.broken_gates or []) != (was.correct, was.broken_gates or [])
                if is_changed:
                    work.changed_verdicts += 1
                if new != was or is_corrected:
                    review = {"reopens": is_corrected or is_changed, "new_tier": int(tier_of(new.correct, new.flag))}
                    work.grades.append({"step": step_id, **vars(new), **review})
                # A Correct mark that was made with no reference to look at did not rest on one.
                had_reference = bool(chosen[place.case_position].old[place.step_position - 1])
                if is_corrected and (new.correct or (new.correct is False and had_reference)):
                    work.doubted_marks[step_id] = not new.correct
            on_progress(max(cases))
    return work


def _note_references(work: _Work, position: int, chosen: CaseReferences) -> None:
    if chosen.is_kept:
        work.kept_cases += 1
    if chosen.revision_id is not None:
        work.moves.append(Move(position, chosen.case_id, chosen.revision_id, chosen.exceptions))
    for step_position, (old, new) in enumerate(zip(chosen.old, chosen.new, strict=True), 1):
        if old != new:
            work.corrected.add((position, step_position))


def answers_to_judge(session: Session, job: Job) -> int:
    """Count the most answers that a regrade could put to a judge."""
    batch = session.get_one(Batch, job.batch_id)
    may_be_kept = _removed_steps(session, job) | changed_questions.changed_steps(session, job)
    judged = [
        step.position
        for step in job.version.steps
        if batches.grader_of(batch, step.key).judge_id or (step.key in may_be_kept and job.graders[step.key].judge)
    ]
    answers = (
        StepResult.lane_id.in_(job.lane_ids),
        StepResult.step_position.in_(judged),
        StepResult.answer.is_not(None),
    )
    return session.execute(select(func.count()).where(*answers)).scalar_one()
