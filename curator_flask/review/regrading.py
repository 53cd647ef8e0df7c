"""Grades a job's saved answers again, by its batch's present references and graders. It calls no model under test."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import Engine, bindparam, case, delete, exists, func, null, select, update
from sqlalchemy.orm import Session

from curator_flask.batches import batches, case_editing
from curator_flask.batches.cases import without_repeats
from curator_flask.db import database
from curator_flask.db.records.graders import FrozenGrader
from curator_flask.db.records.jobs import Regrade
from curator_flask.db.step_conditions import Tier, choose_tier
from curator_flask.db.tables import Batch, Job, Mark, ReferenceReport, StepResult
from curator_flask.db.tables.base import utc_now
from curator_flask.errors import InputError
from curator_flask.grading import judges
from curator_flask.grading.step_grader import AutomaticGrade
from curator_flask.i18n.translate import _
from curator_flask.interpreters import versions
from curator_flask.jobs import controls, job_cases
from curator_flask.jobs.lookup import find_job
from curator_flask.jobs.planning.lane_drafts import check_priced
from curator_flask.review import changed_questions, corrections, marks, newer_references, regrade_references
from curator_flask.review.regrade_answers import Regrader, StoredAnswer
from curator_flask.review.regrade_references import CaseReferences, Move
from curator_flask.scoring.states import ACTIVE

CASES_AT_ONCE = 50
_WAS_REOPENED = exists().where(Mark.step_result_id == StepResult.id, Mark.token == marks.REOPENED_TOKEN)
# "reopens" is true for an answer whose grade or reference has changed.
_IS_TO_REVIEW = bindparam("reopens") | StepResult.closing.is_(None)
_SAVE_GRADE = (
    update(StepResult)
    .where(StepResult.id == bindparam("step"))
    .values(
        awaiting_grade=False,
        # What Finish review decided was about another grade or reference, so the step is to be reviewed again.
        closing=case((bindparam("reopens"), null()), else_=StepResult.closing),
        # This is decided in SQL, because people may have marked or closed the answer since its grade was worked out.
        tier=case(
            (StepResult.marked.is_not(None), null()),
            (_WAS_REOPENED & _IS_TO_REVIEW, int(Tier.DOUBTFUL)),
            (_IS_TO_REVIEW, bindparam("new_tier")),
        ),
    )
)


class _Basis(NamedTuple):
    """All that must stay the same while the grades are worked out."""

    batch_version: int
    version_id: int
    regrade_count: int
    # Each lane's id, epoch, round and state.
    lanes: list[tuple[object, ...]]


@dataclass
class _Changes:
    """What a regrade has worked out, and is about to store."""

    basis: _Basis
    graders: dict[str, FrozenGrader]
    # The names of the steps in doubt that keep the job's references and grader.
    kept_steps: list[str]
    moves: list[Move] = field(default_factory=list)
    # The values for `_SAVE_GRADE`.
    grade_rows: list[dict[str, Any]] = field(default_factory=list)
    # The case and step positions of the references that changed.
    corrected: set[tuple[int, int]] = field(default_factory=set)
    # By answer id, the grade that a corrected reference puts in doubt, should a person have given it.
    doubted_marks: dict[int, bool] = field(default_factory=dict)
    changed_grades: int = 0
    kept_cases: int = 0

    def note_references(self, case_position: int, references: CaseReferences) -> None:
        """Note which of a case's references change."""
        if references.is_kept:
            self.kept_cases += 1
        if references.revision_id is not None:
            self.moves.append(Move(case_position, references.case_id, references.revision_id, references.exceptions))
        for step_position, (old, new) in enumerate(zip(references.old, references.new, strict=True), 1):
            if old != new:
                self.corrected.add((case_position, step_position))

    def note_grade(self, answer: StoredAnswer, new: AutomaticGrade, references: CaseReferences) -> None:
        """Note an answer's new grade. Its case's references must have been noted first."""
        old = answer.old_grade
        is_corrected = (answer.place.case_position, answer.place.step_position) in self.corrected
        is_changed = new.correct != old.correct or (new.broken_gates or []) != (old.broken_gates or [])
        if is_changed:
            self.changed_grades += 1
        if new != old or is_corrected:
            self.grade_rows.append(
                {
                    "step": answer.id,
                    **vars(new),
                    "reopens": is_corrected or is_changed,
                    "new_tier": int(choose_tier(new.correct, new.flag)),
                }
            )
        if not is_corrected or new.correct is None:
            return
        # A Correct mark that was made with no reference to look at did not rest on one, so it is not put in doubt.
        had_reference = bool(references.old[answer.place.step_position - 1])
        if new.correct or had_reference:
            self.doubted_marks[answer.id] = not new.correct


def check_idle(job: Job) -> None:
    """Raise InputError if any of the job's lanes is queued or running."""
    if any(lane.state in ACTIVE for lane in job.lanes):
        raise InputError(_("A job cannot be regraded while it is running. Pause it, or let it finish."))


def find_steps_in_doubt(session: Session, job: Job) -> dict[str, str]:
    """Return the steps whose question has changed since the job ran, along with their references or their grader.

    Only a person can tell a rewording from a new question. The result has each step's name by its key.
    """
    changed = changed_questions.changed_steps(session, job)
    if not changed:
        return {}
    batch = session.get_one(Batch, job.batch_id)
    in_doubt = newer_references.find_steps(session, job, changed)
    in_doubt |= {key for key in changed if job.graders[key].choice != batches.get_grader(batch, key)}
    return {
        key: name for name, key in versions.load_definition(job.version).step_keys_by_name.items() if key in in_doubt
    }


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
    # A second one waits, and then finds the judge's replies saved.
    with database.holding_lock(engine, f"regrade-{job_id}"):
        with database.reading(engine) as session:
            job = find_job(session, job_id)
            check_idle(job)
            changes = _work_out_changes(engine, session, job, on_progress, same_questions)
        with database.writing(engine) as session:
            return _save_changes(session, find_job(session, job_id), changes, who)


def _save_changes(session: Session, job: Job, changes: _Changes, who: str | None) -> Regrade:
    # The grades were worked out without the write lock, so someone may have edited the batch or run the job meanwhile.
    if _read_basis(session, job) != changes.basis:
        raise InputError(_("The job or its batch changed during the regrade, so nothing was changed. Regrade again."))
    regrade_references.save(session, job, changes.moves)
    if changes.grade_rows:
        session.connection().execute(_SAVE_GRADE, changes.grade_rows)
    reopened_marks = marks.reopen(session, job, changes.doubted_marks)
    solved_report_ids = [
        report.id
        for report in corrections.list_reports(session, job)
        if (report.case_position, report.step_position) in changes.corrected
    ]
    session.execute(delete(ReferenceReport).where(ReferenceReport.id.in_(solved_report_ids)))
    controls.complete_graded(session, job)
    case_editing.delete_unused_revisions(session, job.batch_id)
    batch = session.get_one(Batch, job.batch_id)
    record = Regrade(
        at=utc_now().isoformat(timespec="seconds"),
        by=who,
        batch_version=batch.version,
        changed_grades=changes.changed_grades,
        kept_cases=changes.kept_cases,
        kept_steps=changes.kept_steps,
        reopened_marks=reopened_marks,
    )
    job.tags = sorted(without_repeats([*job.tags, *batch.tally.tags]))
    job.graders = changes.graders
    job.regrades = [*job.regrades, record]
    job.changes += 1
    return record


def _read_basis(session: Session, job: Job) -> _Basis:
    batch = session.get_one(Batch, job.batch_id)
    return _Basis(
        batch_version=batch.version,
        version_id=versions.load_batch_version(session, batch).id,
        regrade_count=len(job.regrades),
        lanes=[(lane.id, lane.epoch, lane.round, lane.state) for lane in job.lanes],
    )


def _find_removed_steps(session: Session, job: Job) -> set[str]:
    """Return the keys of the job's steps that have left the interpreter."""
    in_batch = versions.load_batch_definition(session, session.get_one(Batch, job.batch_id)).step_keys_by_name.values()
    return job.graders.keys() - in_batch


def _choose_graders(session: Session, job: Job, kept_keys: Collection[str]) -> dict[str, FrozenGrader]:
    """Freeze the batch's graders, and the job's own for the steps in `kept_keys`."""
    batch = session.get_one(Batch, job.batch_id)
    graders = {}
    for step in job.version.steps:
        if step.key in kept_keys:
            graders[step.key] = judges.refreeze(session, replace(job.graders[step.key], verdicts_of=None))
        else:
            graders[step.key] = judges.freeze(session, batches.get_grader(batch, step.key))
    return graders


def _work_out_changes(
    engine: Engine, session: Session, job: Job, on_progress: Callable[[int], object], same_questions: Collection[str]
) -> _Changes:
    """Grade every answer again, a few cases at a time. Nothing is stored but the calls to judges."""
    new_questions = changed_questions.changed_steps(session, job).difference(same_questions)
    kept_keys = _find_removed_steps(session, job) | new_questions
    kept_names = [name for key, name in find_steps_in_doubt(session, job).items() if key in kept_keys]
    changes = _Changes(_read_basis(session, job), _choose_graders(session, job, kept_keys), kept_names)
    if job.max_cost_nano is not None:
        check_priced((), changes.graders)  # A cap cannot hold back a judge that has no price.
    all_references = regrade_references.list_all(session, job, kept_keys)
    with Regrader(engine, session, job, changes.graders, all_references) as regrader:
        for first_position in range(1, job.case_count + 1, CASES_AT_ONCE):
            cases = job_cases.load_many(session, job, range(first_position, first_position + CASES_AT_ONCE))
            chosen = regrade_references.choose(session, job, cases, kept_keys)
            for position, references in chosen.items():
                changes.note_references(position, references)
            new_references = {position: references.new for position, references in chosen.items()}
            heartbeat = partial(on_progress, first_position - 1)
            for answer, new_grade in regrader.grade_cases(cases, new_references, heartbeat):
                changes.note_grade(answer, new_grade, chosen[answer.place.case_position])
            on_progress(max(cases))
    return changes


def count_answers_to_judge(session: Session, job: Job) -> int:
    """Count the most answers that a regrade could put to a judge."""
    batch = session.get_one(Batch, job.batch_id)
    may_be_kept = _find_removed_steps(session, job) | changed_questions.changed_steps(session, job)
    judged_positions = []
    for step in job.version.steps:
        may_keep_its_judge = step.key in may_be_kept and job.graders[step.key].judge is not None
        if batches.get_grader(batch, step.key).judge_id or may_keep_its_judge:
            judged_positions.append(step.position)
    answers = select(func.count()).where(
        StepResult.lane_id.in_(job.lane_ids),
        StepResult.step_position.in_(judged_positions),
        StepResult.answer.is_not(None),
    )
    return session.execute(answers).scalar_one()
