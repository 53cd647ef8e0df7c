"""Who is in a batch's holdout, and who must stay in it when a file changes the cases."""

from dataclasses import dataclass, replace

from sqlalchemy.orm import Session

from curator_flask.batches import case_matching, revisions
from curator_flask.batches.case_matching import KnownCase
from curator_flask.batches.cases import HOLDOUT, has_holdout_tag
from curator_flask.batches.revisions import StoredCase
from curator_flask.db.tables import Batch
from curator_flask.interpreters import prompts, versions


@dataclass(frozen=True)
class HoldoutMembers:
    """A batch's cases, and the ids and inputs of those in its holdout."""

    known: list[KnownCase]
    extras_are_sent: bool
    ids: frozenset[int] = frozenset()
    inputs: frozenset[str] = frozenset()

    def inputs_of(self, case: KnownCase | StoredCase) -> str:
        """Return a digest that is equal for copies, as `tallies.sameness` is."""
        return case.inputs_digest + case.extras_digest if self.extras_are_sent else case.inputs_digest

    def holding(self, ids: set[int]) -> "HoldoutMembers":
        """Return the same cases, with these as the holdout."""
        inputs = frozenset(self.inputs_of(case) for case in self.known if case.id in ids)
        return replace(self, ids=frozenset(ids), inputs=inputs)

    def keeps(self, case: StoredCase, old: KnownCase | None) -> bool:
        """Whether a file's case belongs in the holdout: it was there already, or it is a new copy of one that is."""
        if old and old.id in self.ids:
            return True
        is_new = old is None or old.position is None or self.inputs_of(old) != self.inputs_of(case)
        return is_new and self.inputs_of(case) in self.inputs

    def tag_if_kept(self, case: StoredCase, old: KnownCase | None = None) -> StoredCase:
        return with_holdout_tag(case) if self.keeps(case, old) else case


def load(session: Session, batch: Batch) -> HoldoutMembers:
    definition = versions.definition_for(session, batch)
    extras_are_sent = bool(prompts.sent_extra_names(definition, batch.sent_extras))
    members = HoldoutMembers(case_matching.known_cases(session, batch), extras_are_sent)
    return members.holding(revisions.holdout_ids(session, batch))


def with_holdout_tag(case: StoredCase) -> StoredCase:
    return case if has_holdout_tag(case.tags) else replace(case, tags=tuple(sorted((*case.tags, HOLDOUT))))
