"""Which of a batch's cases a job takes."""

import random
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.core import case_search
from curator_flask.core.errors import FieldError, InputError, quoted
from curator_flask.core.language import _
from curator_flask.core.names import fold
from curator_flask.core.revisions import IS_PRESENT_REVISION, is_in
from curator_flask.core.tables import Batch, Case, CaseRevision, CaseTag


@dataclass(frozen=True)
class Selection:
    """The cases with any of the tags, and of those a sample, which is the same each time so that jobs compare."""

    tags: tuple[str, ...] = ()
    sample: int | None = None

    def case_ids(self, session: Session, batch: Batch) -> list[int]:
        ids = list(case_search.ids(session, batch))
        if not ids:
            raise InputError(_("The batch has no cases. Add at least one."))
        if self.tags:
            present = (is_in(batch), IS_PRESENT_REVISION)
            rows = session.execute(
                select(Case.id, CaseTag.tag).where(*present, CaseTag.revision_id == CaseRevision.id)
            ).all()
            wanted, known = set(map(fold, self.tags)), {fold(tag) for _id, tag in rows}
            if unknown := [tag for tag in self.tags if fold(tag) not in known]:
                raise FieldError("tags", _("No case has the tag %(tags)s.", tags=quoted(unknown)))
            tagged = {case_id for case_id, tag in rows if fold(tag) in wanted}
            ids = [case_id for case_id in ids if case_id in tagged]
        if self.sample is None or self.sample >= len(ids):
            return ids
        return [ids[index] for index in sorted(random.Random(0).sample(range(len(ids)), self.sample))]
