"""People's marks. Nobody replaces one that they have not seen."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import and_, exists, select
from sqlalchemy.orm import Session, aliased

from curator_flask.batches import revisions
from curator_flask.db.step_conditions import MARK_IS_IN_FORCE, Tier, tier_of
from curator_flask.db.tables import Job, JobCase, Mark, StepResult, StepStatus
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.interpreters.tools import calls_in

# The token of the row that records a regrade's reopening of a mark. That row has neither a verdict nor a user.
REOPENED = "reference changed"

_later = aliased(Mark)
# A blind mark counts until it is undone or reopened. One made later, with the grader's verdict in view, does not
# replace it: otherwise looking at the disagreements and marking them again would make the grader look better.
BLIND_MARK_COUNTS = and_(
    Mark.is_blind,
    StepResult.id == Mark.step_result_id,
    ~exists()
    .where(_later.step_result_id == Mark.step_result_id, _later.id > Mark.id, _later.correct.is_(None))
    .where((_later.previous_id == Mark.id) | (_later.token == REOPENED))
    .correlate(Mark),
)


@dataclass(frozen=True)
class MarkInput:
    correct: bool
    reason: str | None = None
    failure_label: str | None = None


def step_fingerprint(session: Session, job: Job, step: StepResult) -> str:
    """Changes with the step's mark, its answer or its reference. A form sends it back."""
    graded = session.get_one(JobCase, (job.id, step.case_position)).graded_revision_id
    return f"{step.mark_id}-{step.call_id}-{graded}"


def current_mark(session: Session, step: StepResult) -> Mark | None:
    return session.get(Mark, step.mark_id) if step.mark_id else None


def find_identical_answers(session: Session, job: Job, step: StepResult) -> list[StepResult]:
    """The identical answers to the same case and step that are unmarked, or were marked together with this one."""
    if step.status != StepStatus.ANSWERED:
        return []
    same = select(StepResult).filter_by(
        case_position=step.case_position, step_position=step.step_position, answer=step.answer
    )
    others = session.scalars(same.where(StepResult.lane_id.in_(job.lane_ids), StepResult.id != step.id))
    own = current_mark(session, step)
    return [
        other
        for other in others
        if calls_in(other.turns) == calls_in(step.turns)
        if (theirs := current_mark(session, other)) is None or (own and theirs.token == own.token)
    ]


def save_mark(
    session: Session,
    job: Job,
    step: StepResult,
    verdict: MarkInput,
    *,
    user_id: int,
    token: str,
    seen: str,
    alone: bool = False,
    is_blind: bool = False,
    replaced_reference: str | None = None,
) -> int:
    """Returns how many steps it marked: none when the same form had been submitted already."""
    old = current_mark(session, step)
    if old and old.token == token:
        is_same = (old.correct and verdict.correct) or MarkInput(False, old.reason, old.failure_label) == verdict
        if is_same and old.correct == verdict.correct and replaced_reference in (None, step.answer):
            return 0
    elif seen != step_fingerprint(session, job, step):
        raise InputError(_overtaken(old))
    steps = [step, *([] if alone else find_identical_answers(session, job, step))]
    for each in steps:
        new = Mark(
            job_id=job.id,
            step_result_id=each.id,
            user_id=user_id,
            token=token,
            previous_id=each.mark_id,
            **vars(verdict),
        )
        new.is_blind = is_blind and each is step and old is None
        new.replaced_reference = replaced_reference if each is step else None
        session.add(new)
        session.flush()
        _put_in_force(each, new)
    job.changes += 1
    return len(steps)


def find_last_mark(session: Session, job: Job, user_id: int) -> Mark | None:
    """Their latest mark that is still in force."""
    theirs = select(Mark).filter_by(job_id=job.id, user_id=user_id).where(MARK_IS_IN_FORCE)
    return session.scalar(theirs.order_by(Mark.id.desc()).limit(1))


def undo(session: Session, job: Job, user_id: int, token: str) -> tuple[Mark, StepResult]:
    """Puts back what each step had before, except where someone has marked it since. Returns the first."""
    marks = session.execute(
        select(Mark, StepResult)
        .where(Mark.token == token, Mark.job_id == job.id, Mark.user_id == user_id)
        .where(MARK_IS_IN_FORCE)
        .order_by(Mark.id)
    ).all()
    if not marks:
        raise InputError(_("That mark has been undone already, or someone has marked the step since."))
    for undone, step in marks:
        session.add(Mark(job_id=job.id, step_result_id=step.id, user_id=user_id, token=token, previous_id=undone.id))
        _put_in_force(step, session.get(Mark, undone.previous_id) if undone.previous_id else None)
        if step.tier is not None:
            step.tier = queue_tier(session, step)
    job.changes += 1
    return marks[0][0], marks[0][1]


def reopen(session: Session, job: Job, doubted: Mapping[int, bool]) -> int:
    """Put marked answers back in the review queue, because their reference has changed, and return how many.

    `doubted` has, by answer id, the verdict that the new reference contradicts. A mark with the other verdict stays.
    A reopened mark remains in the answer's history.
    """
    count = 0
    for step_ids in revisions.chunks(list(doubted)):
        marked = select(StepResult).where(StepResult.id.in_(step_ids), StepResult.marked.is_not(None))
        for step in session.scalars(marked).all():
            if step.marked == doubted[step.id]:
                session.add(Mark(job_id=job.id, step_result_id=step.id, token=REOPENED, previous_id=step.mark_id))
                _put_in_force(step, None)
                step.tier = Tier.DOUBTFUL
                count += 1
    return count


def find_reopened(session: Session, step: StepResult) -> Mark | None:
    """Return the answer's last mark that a regrade reopened."""
    reopening = select(Mark.previous_id).filter_by(step_result_id=step.id, token=REOPENED, correct=None)
    mark_id = session.scalar(reopening.order_by(Mark.id.desc()).limit(1))
    return session.get(Mark, mark_id) if mark_id else None


def queue_tier(session: Session, step: StepResult) -> Tier:
    """Return the part of the review queue that an answer is in, or was in before it was marked."""
    if find_reopened(session, step):
        return Tier.DOUBTFUL
    return tier_of(step.correct, step.flag)


def _put_in_force(step: StepResult, mark: Mark | None) -> None:
    step.mark_id, step.marked = (mark.id, mark.correct) if mark else (None, None)
    awaits_review = mark is None and step.status == StepStatus.ANSWERED and step.closing is None
    step.tier = tier_of(step.correct, step.flag) if awaits_review else None


def _overtaken(mark: Mark | None) -> str:
    if mark is None or mark.user is None:
        return _("This step has changed since you opened it, so your mark is not saved yet. Look again, and mark it.")
    return _(
        "%(who)s has marked this %(verdict)s, and it has changed since you opened it. "
        "Your mark is not saved yet: press it again to replace theirs, or move on.",
        who=mark.user.email,
        verdict=_("Correct") if mark.correct else _("Incorrect"),
    )
