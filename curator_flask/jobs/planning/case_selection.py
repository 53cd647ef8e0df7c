"""Chooses which of a batch's cases a job takes."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.batches import case_search
from curator_flask.batches.cases import without_holdout
from curator_flask.batches.revisions import is_in_batch, load_holdout_ids
from curator_flask.db.records.batches import CaseCounts
from curator_flask.db.records.jobs import FrozenSelection
from curator_flask.db.tables import Batch, Case, CaseRevision, CaseTag
from curator_flask.db.tables.batches import IS_PRESENT_REVISION
from curator_flask.errors import FieldError, InputError, quote_names
from curator_flask.i18n.translate import _
from curator_flask.names import fold


@dataclass(frozen=True)
class Selection:
    """A choice of cases: those with any of the tags, and of those a sample.

    The sample is the same each time, so that jobs compare. The cases are all in the holdout or all outside it, so that
    no figure mixes the two.
    """

    tags: tuple[str, ...] = ()
    sample: int | None = None
    holdout: bool = False

    @classmethod
    def from_options(cls, tags: Sequence[str], sample: int | None, holdout: bool) -> "Selection":
        """Return the selection that a user asked for. Naming the holdout's tag asks for the holdout too."""
        other_tags = without_holdout(tags)
        names_holdout = len(other_tags) < len(tags)
        if other_tags and names_holdout and not holdout:
            raise FieldError(
                "tags",
                _(
                    'Holdout cases run in a job of their own. Remove "holdout" from the tags, or choose to run '
                    "only the holdout."
                ),
            )
        return cls(other_tags, sample, holdout or names_holdout)

    def freeze(self, tally: CaseCounts) -> FrozenSelection:
        """Return the selection as a job records it, for a batch with these counts."""
        return FrozenSelection(
            tags=list(self.tags),
            sample=self.sample,
            holdout=self.holdout,
            available_cases=tally.holdout if self.holdout else tally.cases - tally.holdout,
            held_out=tally.holdout,
        )

    def case_ids(self, session: Session, batch: Batch) -> list[int]:
        """Return the ids of the chosen cases, in the batch's order. Refuse if there are none."""
        ids = list(case_search.case_ids_in_order(session, batch))
        if not ids:
            raise InputError(_("The batch has no cases. Add at least one."))
        held_ids = load_holdout_ids(session, batch)
        ids = [case_id for case_id in ids if (case_id in held_ids) == self.holdout]
        if not ids and self.holdout:
            raise InputError(_('No case is tagged "holdout".'))
        if not ids:
            raise InputError(
                _("Every case is in the holdout. Choose to run the holdout, or take some cases out of it.")
            )
        if self.tags:
            ids = self._filter_by_tags(session, batch, ids)
        if self.sample is None or self.sample >= len(ids):
            return ids
        return [ids[index] for index in sorted(random.Random(0).sample(range(len(ids)), self.sample))]

    def _filter_by_tags(self, session: Session, batch: Batch, case_ids: list[int]) -> list[int]:
        is_present = (is_in_batch(batch), IS_PRESENT_REVISION)
        rows = session.execute(
            select(Case.id, CaseTag.tag).where(*is_present, CaseTag.revision_id == CaseRevision.id)
        ).all()
        known_tags = {fold(tag) for _id, tag in rows}
        if unknown := [tag for tag in self.tags if fold(tag) not in known_tags]:
            raise FieldError("tags", _("No case has the tag %(tags)s.", tags=quote_names(unknown)))
        chosen_tags = set(map(fold, self.tags))
        tagged_ids = {case_id for case_id, tag in rows if fold(tag) in chosen_tags}
        if chosen_ids := [case_id for case_id in case_ids if case_id in tagged_ids]:
            return chosen_ids
        if self.holdout:
            raise FieldError("tags", _("No holdout case has those tags."))
        raise FieldError("tags", _("Only holdout cases have those tags."))
