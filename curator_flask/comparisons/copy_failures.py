"""Copies the cases that a job got wrong to another batch, where they can guard against the same failures."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.batches import batches, case_editing, holdout, revisions
from curator_flask.batches.cases import without_holdout
from curator_flask.batches.revisions import is_in_batch
from curator_flask.db.step_conditions import BREAKS_A_GATE, FINAL_GRADE
from curator_flask.db.tables import Batch, Case, CaseRevision, Job, JobCase, StepResult
from curator_flask.db.tables.batches import IS_PRESENT_REVISION
from curator_flask.errors import FieldError, InputError
from curator_flask.i18n.translate import _, ngettext


class Copied(NamedTuple):
    batch: Batch
    added: int
    already_there: int
    moved_out: int

    @property
    def text(self) -> str:
        name = self.batch.name
        said = [
            ngettext('Copied %(num)s case to "%(name)s".', 'Copied %(num)s cases to "%(name)s".', self.added, name=name)
        ]
        if self.already_there:
            said.append(ngettext("%(num)s was there already.", "%(num)s were there already.", self.already_there))
        if self.moved_out:
            said.append(ngettext("%(num)s has left the holdout.", "%(num)s have left the holdout.", self.moved_out))
        return " ".join(said)


def find_failed_cases(session: Session, job: Job, lane_ids: Collection[int]) -> dict[int, int]:
    """The cases with a wrong step or a broken gate, by id, each with the revision that it was graded against."""
    failures = select(StepResult.case_position).where(
        StepResult.lane_id.in_(lane_ids), FINAL_GRADE.is_(False) | BREAKS_A_GATE
    )
    cases = select(JobCase.case_id, JobCase.graded_revision_id).filter_by(job_id=job.id)
    return dict(session.execute(cases.where(JobCase.position.in_(failures)).order_by(JobCase.position)).all())


def copy_to_batch(session: Session, job: Job, lane_ids: Collection[int], name: str) -> Copied:
    """To the interpreter's batch of that name, made if need be. A holdout case that is copied leaves the holdout."""
    source, cases = session.get_one(Batch, job.batch_id), find_failed_cases(session, job, lane_ids)
    if not cases:
        raise InputError(_("No case failed, so there is nothing to copy."))
    target = batches.find_by_name(session, source.interpreter_id, name)
    if target is source:
        raise FieldError("name", _("That is the job's own batch. Name another."))
    target = target or batches.create(session, source.interpreter_id, name, **batches.grading_settings(source))
    # The batch's present revision comes first, since a reference may have been corrected since.
    present = dict(
        session.execute(select(Case.id, CaseRevision.id).where(is_in_batch(source), IS_PRESENT_REVISION)).all()
    )
    digests = select(CaseRevision.inputs_digest, CaseRevision.extras_digest).where(
        is_in_batch(target), IS_PRESENT_REVISION
    )
    known, new = {tuple(row) for row in session.execute(digests)}, []
    for chunk in revisions.chunks([present.get(case_id, revision_id) for case_id, revision_id in cases.items()]):
        stored = revisions.load_by_id(session, chunk)
        for case in map(stored.__getitem__, chunk):
            if (case.inputs_digest, case.extras_digest) not in known:
                known.add((case.inputs_digest, case.extras_digest))
                new.append(replace(case, tags=without_holdout(case.tags)))
    case_editing.append_stored(session, target, new)
    held_out = revisions.holdout_ids(session, source).intersection(cases)
    return Copied(target, len(new), len(cases) - len(new), holdout.move_out(session, source, list(held_out)))
