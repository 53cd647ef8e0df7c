"""Copies the cases that a job got wrong to another batch, where they can guard against the same failures."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.batches import batches, case_editing, holdout, revisions
from curator_flask.batches.cases import without_holdout
from curator_flask.batches.revisions import is_in_batch
from curator_flask.db.chunks import chunks
from curator_flask.db.final_grade import FINAL_GRADE
from curator_flask.db.step_conditions import BREAKS_A_GATE
from curator_flask.db.tables import Batch, Case, CaseRevision, Job, JobCase, StepResult
from curator_flask.db.tables.batches import IS_PRESENT_REVISION
from curator_flask.errors import FieldError, InputError
from curator_flask.i18n.translate import _, ngettext


class CopiedFailures(NamedTuple):
    """What copying a job's failed cases did. `moved_out` counts those that left the holdout."""

    batch: Batch
    added: int
    already_there: int
    moved_out: int

    @property
    def text(self) -> str:
        name = self.batch.name
        sentences = [
            ngettext(
                'Copied %(num)s case to "%(name)s".',
                'Copied %(num)s cases to "%(name)s".',
                self.added,
                name=name,
            )
        ]
        if self.already_there:
            sentences.append(ngettext("%(num)s was there already.", "%(num)s were there already.", self.already_there))
        if self.moved_out:
            sentences.append(
                ngettext("%(num)s has left the holdout.", "%(num)s have left the holdout.", self.moved_out)
            )
        return " ".join(sentences)


def find_failed_cases(session: Session, job: Job, lane_ids: Collection[int]) -> dict[int, int]:
    """Return the revision that each failed case was graded against, by case id.

    A case has failed if any of these lanes got a step of it wrong or broke a hard gate.
    """
    failures = select(StepResult.case_position).where(
        StepResult.lane_id.in_(lane_ids), FINAL_GRADE.is_(False) | BREAKS_A_GATE
    )
    cases = select(JobCase.case_id, JobCase.graded_revision_id).filter_by(job_id=job.id)
    return dict(session.execute(cases.where(JobCase.position.in_(failures)).order_by(JobCase.position)).all())


def copy_to_batch(session: Session, job: Job, lane_ids: Collection[int], name: str) -> CopiedFailures:
    """Copy the failed cases to the interpreter's batch of that name, which is created if need be.

    A holdout case that is copied leaves the holdout.
    """
    source = session.get_one(Batch, job.batch_id)
    failed_cases = find_failed_cases(session, job, lane_ids)
    if not failed_cases:
        raise InputError(_("No case failed, so there is nothing to copy."))
    target = batches.find_by_name(session, source.interpreter_id, name)
    if target is source:
        raise FieldError("name", _("That is this job's own batch. Enter the name of another batch."))
    if target is None:
        target = batches.create(session, source.interpreter_id, name, **batches.grading_settings(source))
    added = _append_new_cases(session, target, _choose_revisions(session, source, failed_cases))
    held_out_ids = revisions.load_holdout_ids(session, source).intersection(failed_cases)
    moved_out = holdout.move_out(session, source, list(held_out_ids))
    return CopiedFailures(target, added=added, already_there=len(failed_cases) - added, moved_out=moved_out)


def _choose_revisions(session: Session, source: Batch, graded_revisions: dict[int, int]) -> list[int]:
    """Return the id of the revision to copy for each case.

    The batch's present revision comes first, since a reference may have been corrected after the job.
    """
    query = select(Case.id, CaseRevision.id).where(is_in_batch(source), IS_PRESENT_REVISION)
    present_revisions = dict(session.execute(query).all())
    return [present_revisions.get(case_id, revision_id) for case_id, revision_id in graded_revisions.items()]


def _append_new_cases(session: Session, target: Batch, revision_ids: list[int]) -> int:
    """Add those of the revisions whose inputs the batch does not have yet, and return how many that was."""
    query = select(CaseRevision.inputs_digest, CaseRevision.extras_digest).where(
        is_in_batch(target), IS_PRESENT_REVISION
    )
    known_digests = {tuple(row) for row in session.execute(query)}
    new_cases = []
    for chunk in chunks(revision_ids):
        cases_by_revision = revisions.load_by_id(session, chunk)
        for revision_id in chunk:
            case = cases_by_revision[revision_id]
            digests = (case.inputs_digest, case.extras_digest)
            if digests not in known_digests:
                known_digests.add(digests)
                new_cases.append(replace(case, tags=without_holdout(case.tags)))
    case_editing.append_stored(session, target, new_cases)
    return len(new_cases)
