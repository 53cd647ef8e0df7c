"""A judge's verdicts against people's blind marks, in every job of the batch with the same judge and rubric."""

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
from curator_flask.review.marks import BLIND_MARK_COUNTS
from curator_flask.scoring.agreement import Agreement

ENOUGH_MARKS = 20
MAX_DISAGREEMENTS = 50


@dataclass(frozen=True)
class Calibration:
    position: int
    step: str
    judge: str
    agreement: Agreement

    @property
    def kappa(self) -> str:
        return figures.DASH if self.agreement.kappa is None else local_number(f"{self.agreement.kappa:.2f}")

    @property
    def text(self) -> str:
        found, names = self.agreement, {"step": self.step, "judge": self.judge}
        if not found.marks:
            return _(
                '"%(step)s" is judged by %(judge)s, which is not calibrated: no blind mark has checked it.', **names
            )
        sentence = ngettext(
            '"%(step)s" is judged by %(judge)s, which agreed with %(agreed)s of %(num)s blind mark (kappa %(kappa)s).',
            '"%(step)s" is judged by %(judge)s, which agreed with %(agreed)s of %(num)s blind marks (kappa %(kappa)s).',
            found.marks,
            agreed=figures.count(found.agreed),
            kappa=self.kappa,
            **names,
        )
        if found.marks < ENOUGH_MARKS:
            return f"{sentence} " + _("Under %(count)s marks is too few to rely on.", count=ENOUGH_MARKS)
        if not found.lenient + found.both_failed:
            return f"{sentence} " + _("People failed none of them, so they do not show that it catches a wrong answer.")
        return sentence


def load_calibrations(session: Session, job: Job) -> list[Calibration]:
    found = []
    steps = versions.definition_of(job.version).step_keys_by_name if job.judges else {}
    for position, (address, key) in enumerate(steps.items(), 1):
        if judge := job.graders[key].judge:
            verdicts = select(StepResult.correct, Mark.correct, func.count()).where(_marked_blind(session, job, key))
            rows = session.execute(verdicts.group_by(StepResult.correct, Mark.correct))
            counts = Counter({(judged, marked): count for judged, marked, count in rows})
            agreement = Agreement(counts[True, True], counts[True, False], counts[False, True], counts[False, False])
            found.append(Calibration(position, address, judge.name, agreement))
    return found


def disagreements(session: Session, job: Job, position: int) -> Sequence[Any]:
    """The latest first."""
    its_case = (JobCase.job_id == Mark.job_id, JobCase.position == StepResult.case_position)
    columns = select(StepResult.id, StepResult.correct, StepResult.reason, Mark.job_id, CaseRevision.label)
    return session.execute(
        columns.add_columns(Mark.reason.label("mark_reason"), func.substr(StepResult.answer, 1, 400).label("excerpt"))
        .where(_marked_blind(session, job, job.version.steps[position - 1].key), StepResult.correct != Mark.correct)
        .where(*its_case, CaseRevision.id == JobCase.run_revision_id)
        .order_by(Mark.id.desc())
        .limit(MAX_DISAGREEMENTS)
    ).all()


def _marked_blind(session: Session, job: Job, key: str) -> ColumnElement[bool]:
    marked = select(Mark.job_id).where(Mark.job_id == Job.id, Mark.is_blind).exists()
    places = [
        and_(Mark.job_id == other.id, StepResult.step_position == step.position)
        for other in session.scalars(select(Job).filter_by(batch_id=job.batch_id).where(marked))
        if key in other.graders
        and judges.grader_identity(other.graders[key]) == judges.grader_identity(job.graders[key])
        for step in other.version.steps
        if step.key == key
    ]
    return and_(or_(false(), *places), BLIND_MARK_COUNTS, StepResult.correct.is_not(None))
