"""What a job records about its cases, its extensions and its regrades."""

from dataclasses import dataclass, field

from curator_flask.db.records.base import Record


@dataclass(frozen=True, kw_only=True)
class FrozenSelection(Record):
    """How a job chose its cases, and from how many."""

    tags: list[str]
    sample: int | None
    # Whether it ran the holdout's cases rather than the others.
    holdout: bool
    # The cases on that side of the holdout, before the tags and the sample narrowed them.
    available_cases: int = field(metadata={"key": "of"})
    # The size of the batch's holdout.
    held_out: int

    @property
    def leaves_out_a_holdout(self) -> bool:
        """Whether the batch had holdout cases, and the job ran the others."""
        return self.held_out > 0 and not self.holdout


@dataclass(frozen=True, kw_only=True)
class Extension(Record):
    """When a job was extended, and the size that it had until then."""

    at: str  # In ISO 8601.
    cases_before: int
    repeats_before: int


@dataclass(frozen=True, kw_only=True)
class Regrade(Record):
    """What one regrade of a job did."""

    at: str  # In ISO 8601.
    by: str | None  # None from the command line.
    batch_version: int
    changed_grades: int
    # The cases that kept their references, because they have left the batch or changed in other ways.
    kept_cases: int
    # The names of the steps that kept their references and graders, because their questions have changed.
    kept_steps: list[str] = field(default_factory=list)
    # The marks that went back to the review queue, because a new reference contradicts them.
    reopened_marks: int = 0
