"""Checks a judge's verdicts against people's blind marks, which are those made without seeing the verdict.

The marks come from every job of the batch that has the same judge and rubric.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, and_, false, func, or_, select
from sqlalchemy.orm import Session

from curator_flask.db.tables import CaseRevision, Job, JobCase, Mark, StepResult
from curator_flask.grading import judges
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, local_number, ngettext
from curator_flask.interpreters import versions
from curator_flask.review.marks import BLIND_MARK_STILL_COUNTS
from curator_flask.scoring.agreement import Agreement

ENOUGH_MARKS = 20
MAX_DISAGREEMENTS = 50
EXCERPT_CHARACTERS = 400


@dataclass(frozen=True)
class Calibration:
    """How well one step's judge agrees with people. `step` and `judge` are their names."""

    position: int
    step: str
    judge: str
    agreement: Agreement

    @property
    def kappa(self) -> str:
        return figures.DASH if self.agreement.kappa is None else local_number(f"{self.agreement.kappa:.2f}")

    @property
    def text(self) -> str:
        """The agreement in a sentence, with a warning if the marks are too few or all of one kind."""
        agreement = self.agreement
        if not agreement.marks:
            return _(
                '"%(step)s" is judged by %(judge)s, which is not calibrated: nobody has checked its verdicts yet.',
                step=self.step,
                judge=self.judge,
            )
        sentence = ngettext(
            '"%(step)s" is judged by %(judge)s, which agreed with people on %(agreed)s of %(num)s answer (kappa '
            "%(kappa)s, where 1 is perfect).",
            '"%(step)s" is judged by %(judge)s, which agreed with people on %(agreed)s of %(num)s answers (kappa '
            "%(kappa)s, where 1 is perfect).",
            agreement.marks,
            step=self.step,
            judge=self.judge,
            agreed=figures.count(agreement.agreed),
            kappa=self.kappa,
        )
        if agreement.marks < ENOUGH_MARKS:
            return f"{sentence} " + _("Mark at least %(count)s answers before you trust this.", count=ENOUGH_MARKS)
        failed_by_people = agreement.lenient + agreement.both_failed
        if not failed_by_people:
            return f"{sentence} " + _(
                "People marked none of them incorrect, so we do not know if the judge notices a wrong answer."
            )
        return sentence


def load_calibrations(session: Session, job: Job) -> list[Calibration]:
    """Return the calibration of each of the job's steps that has a judge."""
    if not job.judges:
        return []
    calibrations = []
    for position, (step_name, step_key) in enumerate(
        versions.load_definition(job.version).step_keys_by_name.items(), 1
    ):
        if judge := job.graders[step_key].judge:
            calibrations.append(Calibration(position, step_name, judge.name, _count_agreement(session, job, step_key)))
    return calibrations


def _count_agreement(session: Session, job: Job, step_key: str) -> Agreement:
    rows = session.execute(
        select(StepResult.correct, Mark.correct, func.count())
        .where(_is_marked_blind(session, job, step_key))
        .group_by(StepResult.correct, Mark.correct)
    )
    counts = Counter({(judged, marked): count for judged, marked, count in rows})
    return Agreement(
        both_passed=counts[True, True],
        lenient=counts[True, False],
        strict=counts[False, True],
        both_failed=counts[False, False],
    )


def list_disagreements(session: Session, job: Job, position: int) -> Sequence[Any]:
    """Return a row for each answer to this step on which the judge and a blind mark disagree, the latest first."""
    step_key = job.version.steps[position - 1].key
    return session.execute(
        select(
            StepResult.id,
            StepResult.correct,
            StepResult.reason,
            Mark.job_id,
            CaseRevision.label,
            Mark.reason.label("mark_reason"),
            func.substr(StepResult.answer, 1, EXCERPT_CHARACTERS).label("excerpt"),
        )
        .where(_is_marked_blind(session, job, step_key), StepResult.correct != Mark.correct)
        .where(JobCase.job_id == Mark.job_id, JobCase.position == StepResult.case_position)
        .where(CaseRevision.id == JobCase.run_revision_id)
        .order_by(Mark.id.desc())
        .limit(MAX_DISAGREEMENTS)
    ).all()


def _is_marked_blind(session: Session, job: Job, step_key: str) -> ColumnElement[bool]:
    """Return the condition that pairs this step's graded answers with their blind marks, in each job graded alike."""
    identity = judges.grader_identity(job.graders[step_key])
    has_blind_mark = select(Mark.job_id).where(Mark.job_id == Job.id, Mark.is_blind).exists()
    same_steps = []
    for marked_job in session.scalars(select(Job).filter_by(batch_id=job.batch_id).where(has_blind_mark)):
        grader = marked_job.graders.get(step_key)
        if grader is None or judges.grader_identity(grader) != identity:
            continue
        for step in marked_job.version.steps:  # The step may be at another position in that job.
            if step.key == step_key:
                same_steps.append(and_(Mark.job_id == marked_job.id, StepResult.step_position == step.position))
    return and_(or_(false(), *same_steps), BLIND_MARK_STILL_COUNTS, StepResult.correct.is_not(None))
