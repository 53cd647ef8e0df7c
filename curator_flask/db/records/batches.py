"""The counts that a batch keeps of its cases."""

from dataclasses import dataclass, field

from curator_flask.db.records.base import Record


@dataclass(frozen=True)
class CaseCounts(Record):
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
