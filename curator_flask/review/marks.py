"""Stores marks, which are people's grades. `db/final_grade.py` is where a mark wins over a grader.

A mark never overwrites the automatic grade in `StepResult.correct`. The mark in force is copied beside it, to
`StepResult.marked`, and `FINAL_GRADE` reads that first.

Rows of `marks` are never updated: an undo adds a row with no grade. The marks made by one press of a button share a
token. Saving is refused if the step changed after the form was shown.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import and_, exists, select
from sqlalchemy.orm import Session, aliased

from curator_flask.db.chunks import chunks
from curator_flask.db.step_conditions import MARK_IS_IN_FORCE, Tier, choose_tier
from curator_flask.db.tables import Job, JobCase, Mark, StepResult, StepStatus
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.interpreters.tools import list_tool_calls

# The token of the row that records a regrade's reopening of a mark. That row has neither a grade nor a user.
REOPENED_TOKEN = "reference changed"

_later = aliased(Mark)
# A blind mark is made without seeing the automatic grade, and counts towards the grader's accuracy until it is undone
# or reopened. A mark made later, with that grade in view, does not replace it: otherwise looking at the disagreements
# and marking them again would make the grader look better.
BLIND_MARK_STILL_COUNTS = and_(
    Mark.is_blind,
    StepResult.id == Mark.step_result_id,
    ~exists()
    .where(_later.step_result_id == Mark.step_result_id, _later.id > Mark.id, _later.correct.is_(None))
    .where((_later.previous_id == Mark.id) | (_later.token == REOPENED_TOKEN))
    .correlate(Mark),
)


@dataclass(frozen=True)
class MarkInput:
    """What a person says of an answer."""

    correct: bool
    reason: str | None = None
    failure_label: str | None = None


def step_fingerprint(session: Session, job: Job, step: StepResult) -> str:
    """Return a text that changes with the step's mark, answer or reference. A form sends it back as `seen`."""
    graded_revision_id = session.get_one(JobCase, (job.id, step.case_position)).graded_revision_id
    return f"{step.mark_id}-{step.call_id}-{graded_revision_id}"


def current_mark(session: Session, step: StepResult) -> Mark | None:
    return session.get(Mark, step.mark_id) if step.mark_id else None


def find_identical_answers(session: Session, job: Job, step: StepResult) -> list[StepResult]:
    """Return the identical answers to the same case and step that are unmarked, or were marked along with this one."""
    if step.status != StepStatus.ANSWERED:
        return []
    same_text = (
        select(StepResult)
        .filter_by(case_position=step.case_position, step_position=step.step_position, answer=step.answer)
        .where(StepResult.lane_id.in_(job.lane_ids), StepResult.id != step.id)
    )
    candidates = session.scalars(same_text)
    mark = current_mark(session, step)
    identical = []
    for candidate in candidates:
        if list_tool_calls(candidate.turns) != list_tool_calls(step.turns):
            continue
        its_mark = current_mark(session, candidate)
        if its_mark is None or (mark and its_mark.token == mark.token):
            identical.append(candidate)
    return identical


def save_mark(
    session: Session,
    job: Job,
    step: StepResult,
    mark_input: MarkInput,
    *,
    user_id: int,
    token: str,
    seen: str,
    alone: bool = False,
    is_blind: bool = False,
    replaced_reference: str | None = None,
) -> int:
    """Mark a step and, unless `alone`, the answers that are identical to it. Return how many steps were marked.

    `token` identifies the form, and `seen` is the step's fingerprint as that form showed it. `replaced_reference` is
    the batch's old reference, if the answer has just taken its place.
    """
    old_mark = current_mark(session, step)
    if old_mark and old_mark.token == token:
        # The same form was sent again. That changes nothing, unless its user has gone back and chosen otherwise.
        if _says_the_same(old_mark, mark_input) and replaced_reference in (None, step.answer):
            return 0
    elif seen != step_fingerprint(session, job, step):
        raise InputError(_describe_conflict(old_mark))

    steps = [step]
    if not alone:
        steps += find_identical_answers(session, job, step)
    for marked_step in steps:
        was_on_the_page = marked_step is step
        mark = Mark(
            job_id=job.id,
            step_result_id=marked_step.id,
            user_id=user_id,
            token=token,
            previous_id=marked_step.mark_id,
            correct=mark_input.correct,
            reason=mark_input.reason,
            failure_label=mark_input.failure_label,
            is_blind=is_blind and was_on_the_page and old_mark is None,
            replaced_reference=replaced_reference if was_on_the_page else None,
        )
        session.add(mark)
        session.flush()
        _put_in_force(marked_step, mark)
    job.changes += 1
    return len(steps)


def _says_the_same(mark: Mark, mark_input: MarkInput) -> bool:
    """Return whether a stored mark has this grade and, for a wrong answer, this reason and label."""
    if mark.correct != mark_input.correct:
        return False
    if mark_input.correct:
        return True
    return mark.reason == mark_input.reason and mark.failure_label == mark_input.failure_label


def find_last_mark(session: Session, job: Job, user_id: int) -> Mark | None:
    """Return the user's latest mark in this job that is still in force."""
    in_force = select(Mark).filter_by(job_id=job.id, user_id=user_id).where(MARK_IS_IN_FORCE)
    return session.scalar(in_force.order_by(Mark.id.desc()).limit(1))


def undo(session: Session, job: Job, user_id: int, token: str) -> tuple[Mark, StepResult]:
    """Undo the marks that share a token, and return the first of them with its step.

    Each step gets back the mark that it had before. A step that someone has marked since is left alone.
    """
    marked_steps = session.execute(
        select(Mark, StepResult)
        .where(Mark.token == token, Mark.job_id == job.id, Mark.user_id == user_id)
        .where(MARK_IS_IN_FORCE)
        .order_by(Mark.id)
    ).all()
    if not marked_steps:
        raise InputError(_("That mark has been undone already, or someone has marked the step since."))
    for undone, step in marked_steps:
        session.add(Mark(job_id=job.id, step_result_id=step.id, user_id=user_id, token=token, previous_id=undone.id))
        previous = session.get(Mark, undone.previous_id) if undone.previous_id else None
        _put_in_force(step, previous)
        if step.tier is not None:
            step.tier = queue_tier(session, step)
    job.changes += 1
    first_mark, first_step = marked_steps[0]
    return first_mark, first_step


def reopen(session: Session, job: Job, contradicted_grades: Mapping[int, bool]) -> int:
    """Put marked answers back in the review queue, because their reference has changed, and return how many.

    `contradicted_grades` has, by answer id, the grade that the new reference contradicts.
    A mark with the other grade stays.
    A reopened mark remains in the answer's history.
    """
    count = 0
    for step_ids in chunks(list(contradicted_grades)):
        marked = select(StepResult).where(StepResult.id.in_(step_ids), StepResult.marked.is_not(None))
        for step in session.scalars(marked).all():
            if step.marked == contradicted_grades[step.id]:
                session.add(Mark(job_id=job.id, step_result_id=step.id, token=REOPENED_TOKEN, previous_id=step.mark_id))
                _put_in_force(step, None)
                step.tier = Tier.DOUBTFUL
                count += 1
    return count


def find_reopened(session: Session, step: StepResult) -> Mark | None:
    """Return the answer's last mark that a regrade reopened."""
    reopening = select(Mark.previous_id).filter_by(step_result_id=step.id, token=REOPENED_TOKEN, correct=None)
    mark_id = session.scalar(reopening.order_by(Mark.id.desc()).limit(1))
    return session.get(Mark, mark_id) if mark_id else None


def queue_tier(session: Session, step: StepResult) -> Tier:
    """Return the part of the review queue that an answer is in, or was in before it was marked."""
    if find_reopened(session, step):
        return Tier.DOUBTFUL
    return choose_tier(step.correct, step.flag)


def _put_in_force(step: StepResult, mark: Mark | None) -> None:
    """Make this the step's mark, or with None leave it unmarked. Only an unmarked answer is in the review queue."""
    step.mark_id = mark.id if mark else None
    step.marked = mark.correct if mark else None
    awaits_review = mark is None and step.status == StepStatus.ANSWERED and step.closing is None
    step.tier = choose_tier(step.correct, step.flag) if awaits_review else None


def _describe_conflict(mark: Mark | None) -> str:
    """Return the message for someone whose step changed while they were looking at it."""
    if mark is None or mark.user is None:
        return _("This step has changed since you opened it, so your mark is not saved yet. Look again, and mark it.")
    return _(
        "%(who)s has marked this %(verdict)s, and it has changed since you opened it. Your mark is not saved yet. To "
        "replace theirs, mark it again.",
        who=mark.user.email,
        verdict=_("Correct") if mark.correct else _("Incorrect"),
    )
