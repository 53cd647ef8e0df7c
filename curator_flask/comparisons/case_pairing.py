"""Finds which cases of two jobs are the same case, and where their references differ."""

from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.batches import revisions
from curator_flask.db import cell_values
from curator_flask.db.tables import Job, JobCase
from curator_flask.interpreters import prompts, versions
from curator_flask.jobs import job_cases
from curator_flask.names import fold


@dataclass
class Pairing:
    # The earlier and the later position of each case that has the same inputs in both, in the later order.
    same: list[tuple[int, int]] = field(default_factory=list)
    # The labels of the cases that have other inputs, and of those in `same` that have another reference.
    other_inputs: list[str] = field(default_factory=list)
    other_references: list[str] = field(default_factory=list)
    # The case and step position, in the later job, of each reference that differs.
    changed_references: set[tuple[int, int]] = field(default_factory=set)


def pair_cases(session: Session, earlier: Job, later: Job) -> Pairing:
    """Pair two jobs' cases by identity.

    A case with other inputs is another question, even under the same label. A new label or tag makes no difference.
    """
    pairing = Pairing()
    revised: list[tuple[int, int]] = []
    earlier_rows = _rows_by_case(session, earlier)
    for case_id, new in _rows_by_case(session, later).items():
        old = earlier_rows.get(case_id)
        if old is None:
            continue
        is_unchanged = old.run_revision_id == new.run_revision_id and old.graded_revision_id == new.graded_revision_id
        (pairing.same if is_unchanged else revised).append((old.position, new.position))

    definition = versions.definition_of(later.version)
    sent = prompts.sent_names(definition, later.sent_extras)
    shared_steps = {
        position: address
        for position, (address, key) in enumerate(definition.step_keys_by_name.items(), 1)
        if key in earlier.graders
    }
    for chunk in revisions.chunks(revised):
        before = job_cases.load_many(session, earlier, [old_position for old_position, _ in chunk], definition)
        after = job_cases.load_many(session, later, [position for _, position in chunk], definition)
        for old_position, position in chunk:
            was, now = before[old_position].content, after[position].content
            names = (name for name in was.inputs | now.inputs if fold(name) in sent)
            if any(was.inputs.get(name) != now.inputs.get(name) for name in names):
                pairing.other_inputs.append(now.label)
                continue
            pairing.same.append((old_position, position))
            changed = {
                (position, step)
                for step, address in shared_steps.items()
                if not _is_same_reference(was.references.get(address, ""), now.references.get(address, ""))
            }
            if changed:
                pairing.other_references.append(now.label)
                pairing.changed_references |= changed
    pairing.same.sort(key=lambda positions: positions[1])
    return pairing


def _rows_by_case(session: Session, job: Job) -> dict[int, Any]:
    rows = session.execute(select(JobCase.__table__).filter_by(job_id=job.id).order_by(JobCase.position))
    return {row.case_id: row for row in rows}


def _is_same_reference(old: str, new: str) -> bool:
    """Compare the values too, as the same text may come from another date or amount in a workbook."""
    return cell_values.pack(old) == cell_values.pack(new)
