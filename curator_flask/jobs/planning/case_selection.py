"""Which of a batch's cases a job takes."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.batches import case_search
from curator_flask.batches.cases import without_holdout
from curator_flask.batches.revisions import holdout_ids, is_in_batch
from curator_flask.db.records.batches import CaseCounts
from curator_flask.db.records.jobs import FrozenSelection
from curator_flask.db.tables import Batch, Case, CaseRevision, CaseTag
from curator_flask.db.tables.batches import IS_PRESENT_REVISION
from curator_flask.errors import FieldError, InputError, quote_names
from curator_flask.i18n.translate import _
from curator_flask.names import fold


@dataclass(frozen=True)
class Selection:
    """The cases with any of the tags, and of those a sample, which is the same each time so that jobs compare.

    They are all in the holdout or all outside it, so that no figure mixes the two.
    """

    tags: tuple[str, ...] = ()
    sample: int | None = None
    holdout: bool = False

    @classmethod
    def asked(cls, tags: Sequence[str], sample: int | None, holdout: bool) -> "Selection":
        """Naming the holdout's tag asks for it too."""
        others = without_holdout(tags)
        if others and len(others) < len(tags) and not holdout:
            raise FieldError(
                "tags", _('Holdout cases run in a job of their own. Take "holdout" out of the tags, or ask for them.')
            )
        return cls(others, sample, holdout or len(others) < len(tags))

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
        ids = list(case_search.case_ids_in_order(session, batch))
        if not ids:
            raise InputError(_("The batch has no cases. Add at least one."))
        held_out = holdout_ids(session, batch)
        if not (ids := [case_id for case_id in ids if (case_id in held_out) == self.holdout]):
            none = _('No case is tagged "holdout".')
            raise InputError(none if self.holdout else _("Every case is in the holdout. Ask for it, or move some out."))
        if self.tags:
            present = (is_in_batch(batch), IS_PRESENT_REVISION)
            rows = session.execute(
                select(Case.id, CaseTag.tag).where(*present, CaseTag.revision_id == CaseRevision.id)
            ).all()
            wanted, known = set(map(fold, self.tags)), {fold(tag) for _id, tag in rows}
            if unknown := [tag for tag in self.tags if fold(tag) not in known]:
                raise FieldError("tags", _("No case has the tag %(tags)s.", tags=quote_names(unknown)))
            tagged = {case_id for case_id, tag in rows if fold(tag) in wanted}
            if not (ids := [case_id for case_id in ids if case_id in tagged]):
                where = (
                    _("No holdout case has those tags.") if self.holdout else _("Only holdout cases have those tags.")
                )
                raise FieldError("tags", where)
        if self.sample is None or self.sample >= len(ids):
            return ids
        return [ids[index] for index in sorted(random.Random(0).sample(range(len(ids)), self.sample))]
