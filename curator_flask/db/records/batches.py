"""The counts that a batch keeps of its cases."""

from dataclasses import dataclass, field

from curator_flask.db.records.base import Record


@dataclass(frozen=True)
class CaseCounts(Record):
    """How many of a batch's cases have, or lack, each thing."""

    cases: int = 0
    # The cases that have at least one reference.
    with_reference: int = 0
    # The cases that lack a required input.
    missing_input: int = 0
    # The cases that lack a required input or any step's reference.
    incomplete: int = 0
    # The copies: cases whose inputs equal another's, not counting the first of each group.
    duplicates: int = 0
    holdout: int = 0
    # The number of cases that have each input, extra input, step's reference and commonest tag, by name.
    inputs: dict[str, int] = field(default_factory=dict)
    extras: dict[str, int] = field(default_factory=dict)
    references: dict[str, int] = field(default_factory=dict)
    tags: dict[str, int] = field(default_factory=dict)

    @property
    def empty_references(self) -> int:
        """The number of blank references, over all cases and steps."""
        return self.cases * len(self.references) - sum(self.references.values())
