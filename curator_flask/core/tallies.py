"""A batch's counts. They are stored with each change to its cases or its interpreter, so that no page counts."""

from collections import Counter
from dataclasses import dataclass, field

from sqlalchemy import SQLColumnExpression, func, select
from sqlalchemy.orm import Session

from curator_flask.core import prompts
from curator_flask.core.cases import CaseContent
from curator_flask.core.definitions import Definition
from curator_flask.core.names import fold
from curator_flask.core.revisions import IS_PRESENT_REVISION, Stored, holdout_ids, is_in
from curator_flask.core.tables import Batch, CaseRevision, CaseTag

MOST_TAGS = 200


@dataclass
class Tally:
    """The dictionaries count the cases that have each input, extra input, step's reference and commonest tag."""

    cases: int = 0
    with_reference: int = 0
    missing_input: int = 0
    incomplete: int = 0
    duplicates: int = 0
    holdout: int = 0
    inputs: dict[str, int] = field(default_factory=dict)
    extras: dict[str, int] = field(default_factory=dict)
    references: dict[str, int] = field(default_factory=dict)
    tags: dict[str, int] = field(default_factory=dict)

    @property
    def empty_references(self) -> int:
        return self.cases * len(self.references) - sum(self.references.values())


def of(batch: Batch) -> Tally:
    return Tally(**batch.tally)


def count(cases: list[tuple[CaseContent, int]], definition: Definition) -> Tally:
    """Each case stands for the number beside it."""
    filled, references, tally = Counter[str](), Counter[str](), Tally()
    for case, number in cases:
        tally.cases += number
        tally.with_reference += number * bool(case.references)
        tally.missing_input += number * bool(definition.missing_inputs(case.inputs))
        tally.incomplete += number * is_incomplete(case, definition)
        filled.update({name: number for name, value in case.inputs.items() if value})
        references.update(dict.fromkeys(case.references, number))
    tally.inputs = {name: filled.pop(name, 0) for name in definition.input_names}
    tally.extras = dict(sorted(filled.items()))
    tally.references = {address: references[address] for address in definition.addresses}
    return tally


def refresh(session: Session, batch: Batch, definition: Definition) -> None:
    present = (is_in(batch), IS_PRESENT_REVISION)
    rows = session.execute(select(CaseRevision.shape, sameness(batch, definition)).where(*present)).all()
    shapes = Counter(shape for shape, _digest in rows)
    tally = count(
        [(Stored.of_shape(shape).content(definition), number) for shape, number in shapes.items()], definition
    )
    tally.duplicates = len(rows) - len({digest for _shape, digest in rows})
    tags = select(CaseTag.tag, func.count()).where(*present, CaseTag.revision_id == CaseRevision.id)
    commonest = tags.group_by(CaseTag.tag).order_by(func.count().desc(), CaseTag.tag).limit(MOST_TAGS)
    tally.tags = dict(sorted((tag, number) for tag, number in session.execute(commonest)))
    tally.holdout = len(holdout_ids(session, batch))
    batch.tally = vars(tally)


def sameness(batch: Batch, definition: Definition) -> SQLColumnExpression[str]:
    """Equal for duplicates. Extra inputs count only where models receive some."""
    others = prompts.sent_names(definition, batch.sent_extras) - set(
        map(fold, (*definition.input_names, *definition.addresses))
    )
    return CaseRevision.inputs_digest + CaseRevision.extras_digest if others else CaseRevision.inputs_digest


def is_incomplete(case: CaseContent, definition: Definition) -> bool:
    return bool(definition.missing_inputs(case.inputs)) or len(case.references) < len(definition.steps)
