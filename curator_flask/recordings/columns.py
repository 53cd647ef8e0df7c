"""Records the answers that came in columns of a file of cases."""

from collections.abc import Iterator, Mapping, Sequence

from sqlalchemy.orm import Session

from curator_flask.batches.cases import CaseContent
from curator_flask.batches.revisions import StoredCase
from curator_flask.db.tables import Batch
from curator_flask.db.tables.recordings import hash_label
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n.translate import _
from curator_flask.interpreters import versions
from curator_flask.recordings import recordings
from curator_flask.recordings.matching import AnswerRow
from curator_flask.recordings.recordings import OtherAnswersError

# By whose answers they are, and then by step name: a cell for each of the file's cases. A blank is no answer.
AnswerColumns = Mapping[str, Mapping[str, Sequence[str]]]


def store(session: Session, batch: Batch, cases: Sequence[CaseContent], columns: AnswerColumns) -> Iterator[str]:
    """Record the answers to these cases, which are the file's as the batch now has them. Yield what was done.

    They join the recording of their name. If that has other answers to the same steps, they make a new one.
    """
    definition = versions.load_batch_definition(session, batch)
    stored = [StoredCase.from_content(case, definition) for case in cases] if columns else []
    for name, cells_by_step in columns.items():
        rows: dict[tuple[str, str, str], AnswerRow] = {}
        for step_name, cells in cells_by_step.items():
            step_key = definition.step_keys_by_name[step_name]
            for case, cell in zip(stored, cells, strict=True):
                row = AnswerRow(
                    label_hash=hash_label(case.label), inputs_digest=case.inputs_digest, step_name=step_key, answer=cell
                )
                if cell and rows.setdefault((row.label_hash, row.inputs_digest, step_key), row) != row:
                    label = quote_names([case.label])
                    raise InputError(
                        _("Several cases have the label %(label)s. Give each case a different label.", label=label)
                    )
        if not rows:
            continue
        try:
            recording, _added = recordings.add_answers(session, batch, name, list(rows.values()))
        except OtherAnswersError:
            free_name = recordings.choose_free_name(session, batch, name)
            recording, _added = recordings.add_answers(session, batch, free_name, list(rows.values()))
        yield recordings.describe_added(recording.name, len(rows))
