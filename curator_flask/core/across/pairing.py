"""Which cases of two jobs are the same case."""

from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.core import interpreters, job_cases, prompts, revisions
from curator_flask.core.names import fold
from curator_flask.core.tables import Job, JobCase


class Pairing(NamedTuple):
    """`same` has an earlier and a later position for each case, in the later order. The others are labels."""

    same: list[tuple[int, int]]
    other_inputs: list[str]
    other_references: list[str]


def of(session: Session, earlier: Job, later: Job) -> Pairing:
    """One with other inputs is another question, even under the same label. A new label or tag changes no result."""
    old, new = (
        {row.case_id: row for row in session.execute(select(JobCase.__table__).filter_by(job_id=job.id))}
        for job in (earlier, later)
    )
    both = [(old[case], row) for case, row in new.items() if case in old]
    found = Pairing([(was.position, now.position) for was, now in both if was[3:] == now[3:]], [], [])
    definition = interpreters.definition_of(later.version)
    sent, shared = prompts.sent_names(definition, later.sent_extras), earlier.graders.keys() & later.graders.keys()
    addresses = [address for address, key in definition.step_keys.items() if key in shared]
    for chunk in revisions.chunks([(was.position, now.position) for was, now in both if was[3:] != now[3:]]):
        before, after = (
            job_cases.at(session, job, [pair[side] for pair in chunk], definition)
            for side, job in enumerate((earlier, later))
        )
        for was_at, at in chunk:
            was, now = before[was_at].content, after[at].content
            names = (name for name in was.inputs | now.inputs if fold(name) in sent)
            if any(was.inputs.get(name) != now.inputs.get(name) for name in names):
                found.other_inputs.append(now.label)
                continue
            found.same.append((was_at, at))
            if any(was.references.get(address) != now.references.get(address) for address in addresses):
                found.other_references.append(now.label)
    found.same.sort(key=lambda positions: positions[1])
    return found
