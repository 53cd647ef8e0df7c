"""Finds which cases of two jobs are the same case, and where their references differ."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.db.chunks import chunks
from curator_flask.db.reference_values import pack, without_origin
from curator_flask.db.tables import Job, JobCase
from curator_flask.interpreters import prompts, versions, wordings
from curator_flask.jobs import job_cases
from curator_flask.names import fold


class Positions(NamedTuple):
    """Where one case, or one step, stands in the earlier job and in the later job."""

    earlier: int
    later: int


@dataclass
class Pairing:
    """How the cases that two jobs have in common match up."""

    # Each case that has the same inputs in both, in the later order.
    same: list[Positions] = field(default_factory=list)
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
    revised = []
    earlier_rows = _load_rows_by_case(session, earlier)
    for case_id, new in _load_rows_by_case(session, later).items():
        old = earlier_rows.get(case_id)
        if old is None:
            continue
        positions = Positions(old.position, new.position)
        if old.run_revision_id == new.run_revision_id and old.graded_revision_id == new.graded_revision_id:
            pairing.same.append(positions)
        else:
            revised.append(positions)
    _add_revised_cases(session, earlier, later, revised, pairing)
    pairing.same.sort(key=lambda positions: positions.later)
    return pairing


def _add_revised_cases(session: Session, earlier: Job, later: Job, revised: list[Positions], pairing: Pairing) -> None:
    """Read the cases that were edited between the jobs, and add each to the pairing by what changed in it."""
    definition = versions.load_definition(later.version)
    sent_names = prompts.sent_names(definition, later.sent_extras) | wordings.sent_extra_names(later)
    shared_steps = {
        position: name
        for position, (name, key) in enumerate(definition.step_keys_by_name.items(), 1)
        if key in earlier.graders
    }
    for chunk in chunks(revised):
        old_cases = job_cases.load_many(session, earlier, [positions.earlier for positions in chunk], definition)
        new_cases = job_cases.load_many(session, later, [positions.later for positions in chunk], definition)
        for positions in chunk:
            old = old_cases[positions.earlier].content
            new = new_cases[positions.later].content
            sent_inputs = (name for name in old.inputs | new.inputs if fold(name) in sent_names)
            if any(old.inputs.get(name) != new.inputs.get(name) for name in sent_inputs):
                pairing.other_inputs.append(new.label)
                continue
            pairing.same.append(positions)
            changed_references = {
                (positions.later, step)
                for step, name in shared_steps.items()
                if not _is_same_reference(old.references.get(name, ""), new.references.get(name, ""))
            }
            if changed_references:
                pairing.other_references.append(new.label)
                pairing.changed_references |= changed_references


def _load_rows_by_case(session: Session, job: Job) -> dict[int, Any]:
    rows = session.execute(select(JobCase.__table__).filter_by(job_id=job.id).order_by(JobCase.position))
    return {row.case_id: row for row in rows}


def _is_same_reference(old: str, new: str) -> bool:
    """Compare two references by text and value, as the same text may come from another date or amount in a workbook."""
    return pack(without_origin(old)) == pack(without_origin(new))
