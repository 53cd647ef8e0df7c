"""Tells which cases are in a batch's holdout, and which must be in it after a file changes the cases."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from sqlalchemy.orm import Session

from curator_flask.batches import case_matching, copies, revisions
from curator_flask.batches.case_matching import KnownCase
from curator_flask.batches.cases import HOLDOUT, has_holdout_tag, is_unlabelled
from curator_flask.batches.revisions import StoredCase
from curator_flask.db.tables import Batch
from curator_flask.interpreters import prompts, versions


@dataclass(frozen=True)
class HoldoutMembers:
    """A batch's cases, and which of them are in its holdout."""

    known: list[KnownCase]
    copy_keys: Mapping[int, str]  # By case id. A removed case has none.
    sent_names: Collection[str]  # The extra inputs that models receive.
    held_ids: frozenset[int] = frozenset()
    held_copy_keys: frozenset[str] = frozenset()

    def compute_copy_key(self, case: StoredCase) -> str:
        return copies.compute_key(case.inputs_digest, case.extras, self.sent_names)

    def name_for_draw(self, case: KnownCase | StoredCase) -> str:
        """Return the text whose hash places the case in a draw: its label, or else a digest of its inputs.

        It has no say in which cases are copies. Changing it would change the holdout that a suite's seed gives.
        """
        if not is_unlabelled(case.label):
            return case.label
        return case.inputs_digest + case.extras_digest if self.sent_names else case.inputs_digest

    def with_held_ids(self, case_ids: Collection[int]) -> "HoldoutMembers":
        """Return the same cases, with these as the holdout."""
        held_copy_keys = frozenset(self.copy_keys[case_id] for case_id in case_ids)
        return replace(self, held_ids=frozenset(case_ids), held_copy_keys=held_copy_keys)

    def keeps(self, case: StoredCase, old: KnownCase | None) -> bool:
        """Return whether a file's case belongs in the holdout: it was there already, or is a new copy of one that is.

        `old` is the stored case that it replaces.
        """
        if old and old.id in self.held_ids:
            return True
        copy_key = self.compute_copy_key(case)
        is_new = old is None or old.position is None or self.copy_keys[old.id] != copy_key
        return is_new and copy_key in self.held_copy_keys

    def tag_if_kept(self, case: StoredCase, old: KnownCase | None = None) -> StoredCase:
        """Return a file's case, with the holdout's tag if it belongs there."""
        return with_holdout_tag(case) if self.keeps(case, old) else case


def load(session: Session, batch: Batch) -> HoldoutMembers:
    sent_names = prompts.sent_extra_names(versions.load_batch_definition(session, batch), batch.sent_extras)
    members = HoldoutMembers(
        known=case_matching.load_known_cases(session, batch),
        copy_keys=copies.load_batch_keys(session, batch, sent_names),
        sent_names=sent_names,
    )
    return members.with_held_ids(revisions.load_holdout_ids(session, batch))


def with_holdout_tag(case: StoredCase) -> StoredCase:
    return case if has_holdout_tag(case.tags) else replace(case, tags=tuple(sorted((*case.tags, HOLDOUT))))
