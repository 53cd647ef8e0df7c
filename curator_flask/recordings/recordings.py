"""Gives a batch its recordings, adds answers to them, and removes them."""

from collections.abc import Mapping, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.batches import revisions
from curator_flask.db.chunks import chunks
from curator_flask.db.tables import Batch, RecordedAnswer, Recording
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n.translate import _, ngettext
from curator_flask.jobs import deletion
from curator_flask.names import fold, make_distinct
from curator_flask.recordings import staging
from curator_flask.recordings.matching import AnswerRow


class OtherAnswersError(InputError):
    """A recording has other answers to the same steps, and an answer is never replaced."""


def list_recordings(session: Session, batch: Batch) -> list[Recording]:
    """Return the recordings that the batch's new jobs are offered, oldest first."""
    return list(session.scalars(select(Recording).filter_by(batch_id=batch.id, is_listed=True).order_by(Recording.id)))


def find_by_name(session: Session, batch: Batch, name: str) -> Recording | None:
    return next((known for known in list_recordings(session, batch) if fold(known.name) == fold(name)), None)


def choose_free_name(session: Session, batch: Batch, name: str) -> str:
    """Return the name, numbered as in `Name (2)` if one of the batch's recordings has it."""
    return make_distinct([*(known.name for known in list_recordings(session, batch)), name])[-1]


def add_staged(session: Session, batch: Batch, staged_id: int, name: str) -> Recording:
    """Make a staged recording one of the batch's. Its rows must name steps by key, as `Matcher.for_batch` does."""
    recording = session.get_one(Recording, staged_id)
    recording.name = choose_free_name(session, batch, name)
    step_keys = select(RecordedAnswer.step_name).filter_by(recording_id=staged_id).distinct()
    recording.step_keys = {key: key for key in session.scalars(step_keys)}
    recording.batch_id = batch.id
    recording.is_listed = True
    session.flush()
    return recording


def claim_for_job(session: Session, batch: Batch, staged_id: int, name: str, step_keys: Mapping[str, str]) -> Recording:
    """Return a staged recording for one job of the batch, or an equal one that an earlier job has.

    The earlier one lets a suite that is run again carry its job on, and stores the answers once.
    """
    recording = session.get_one(Recording, staged_id)
    equals = select(Recording).filter_by(batch_id=batch.id, is_listed=False, name=name, digest=recording.digest)
    if earlier := next((known for known in session.scalars(equals) if known.step_keys == step_keys), None):
        return earlier
    recording.name = name
    recording.step_keys = dict(step_keys)
    recording.batch_id = batch.id
    session.flush()
    return recording


def add_answers(session: Session, batch: Batch, name: str, rows: Sequence[AnswerRow]) -> tuple[Recording, int]:
    """Add answers to the batch's recording of this name, which may be a new one. Return it, and how many were new.

    The rows must name steps by key. An answer that it has already is left as it is, so a request can be repeated.
    """
    recording = find_by_name(session, batch, name)
    if recording is None:
        recording = Recording(batch_id=batch.id, name=name, is_listed=True)
        session.add(recording)
        session.flush()
    new_rows = _find_new_rows(session, recording, rows)
    staging.check_size(recording.answer_count + len(new_rows))
    revisions.insert_rows(session, RecordedAnswer, [vars(row) | {"recording_id": recording.id} for row in new_rows])
    recording.answer_count += sum(row.answer is not None for row in new_rows)
    recording.step_keys = recording.step_keys | {row.step_name: row.step_name for row in new_rows}
    return recording, len(new_rows)


def describe_added(name: str, answer_count: int) -> str:
    return ngettext(
        "Recorded %(num)s answer as %(name)s. Select it when you run the batch.",
        "Recorded %(num)s answers as %(name)s. Select it when you run the batch.",
        answer_count,
        name=quote_names([name]),
    )


def remove(session: Session, recording: Recording) -> None:
    """Stop offering a recording to new jobs. Its answers go once no job uses them."""
    assert recording.batch_id, "Only its writer sees a recording that has no batch."
    recording.is_listed = False
    session.flush()
    deletion.delete_unused_recordings(session, recording.batch_id)


def _find_new_rows(session: Session, recording: Recording, rows: Sequence[AnswerRow]) -> list[AnswerRow]:
    """Return the rows that the recording lacks. Refuse them all if it has another answer in the place of any."""
    place = (RecordedAnswer.label_hash, RecordedAnswer.inputs_digest, RecordedAnswer.trial, RecordedAnswer.step_name)
    stored = select(*place, RecordedAnswer.answer, RecordedAnswer.cost_nano).filter_by(recording_id=recording.id)
    new_rows = []
    differing = 0
    for chunk in chunks(rows):
        found = session.execute(stored.where(RecordedAnswer.label_hash.in_({row.label_hash for row in chunk})))
        answers = {tuple(row[: len(place)]): row for row in found}
        for row in chunk:
            key = (row.label_hash, row.inputs_digest, row.trial, row.step_name)
            if key not in answers:
                new_rows.append(row)
            elif row.answer != answers[key].answer or row.cost_nano not in (None, answers[key].cost_nano):
                differing += 1
    if differing:
        problem = ngettext(
            "%(name)s has another answer or cost for %(num)s of these steps.",
            "%(name)s has other answers or costs for %(num)s of these steps.",
            differing,
            name=quote_names([recording.name]),
        )
        raise OtherAnswersError(
            f"{problem} " + _("Recorded answers are never replaced. Add the new ones under another name.")
        )
    return new_rows
