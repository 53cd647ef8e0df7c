"""Every change to a batch's cases. Each raises the batch's version, unless it changes nothing."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import delete, exists, func, select, update
from sqlalchemy.orm import Session

from curator_flask.batches import case_counts, case_matching, case_search, holdout_members, revisions
from curator_flask.batches.cases import CaseContent, with_labels
from curator_flask.batches.revisions import Revision, StoredCase, is_in_batch
from curator_flask.config import settings
from curator_flask.db.tables import Batch, Case, CaseRevision, JobCase, ReferenceAnswer
from curator_flask.db.tables.batches import IS_PRESENT_REVISION
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n.translate import _
from curator_flask.interpreters import versions
from curator_flask.interpreters.definitions import Definition


def append(session: Session, batch: Batch, cases: Sequence[CaseContent]) -> list[CaseContent]:
    """Add cases at the end, and return them with their labels. A copy of a holdout case joins the holdout."""
    definition = versions.definition_for(session, batch)
    holdout = holdout_members.load(session, batch)
    cases = with_labels(cases, [old.label for old in holdout.known if old.position])
    append_stored(session, batch, [holdout.tag_if_kept(StoredCase.of(case, definition)) for case in cases])
    return list(cases)


def append_stored(session: Session, batch: Batch, cases: Sequence[StoredCase]) -> None:
    _finish(session, batch, _add_at_the_end(session, batch, cases))


def replace_all(session: Session, batch: Batch, cases: Sequence[CaseContent]) -> list[CaseContent]:
    """Make the batch hold these cases, and return them with their labels.

    A case keeps what a file cannot be expected to hold: its place in the holdout, and the hidden references of removed
    steps, unless its inputs change.
    """
    definition = versions.definition_for(session, batch)
    holdout = holdout_members.load(session, batch)
    cases = with_labels(cases)
    stored = [StoredCase.of(case, definition) for case in cases]
    matches = case_matching.match(holdout.known, stored)
    hidden = _hidden_references(session, batch, definition)
    for index, old in enumerate(matches):
        case = stored[index]
        if old and old.id in hidden and old.inputs_digest == case.inputs_digest:
            case = replace(case, references=hidden[old.id] | case.references)
        stored[index] = holdout.tag_if_kept(case, old)
    replace_stored(session, batch, stored)
    return list(cases)


def replace_stored(session: Session, batch: Batch, cases: Sequence[StoredCase]) -> None:
    """Make the batch hold exactly these. A case keeps its identity, so that its results pair up across jobs."""
    known = case_matching.known_cases(session, batch)
    matches = case_matching.match(known, cases)
    added, revised, moved = {}, [], []
    for position, (case, old) in enumerate(zip(cases, matches, strict=True), 1):
        if old is None:
            added[position] = case
            continue
        if old.digest != case.digest:
            revised.append(Revision(old.id, old.revision + 1, case))
        if old.position != position:
            moved.append({"id": old.id, "position": position})
    staying = {old.id for old in matches if old}
    removed = [{"id": old.id, "position": None} for old in known if old.position and old.id not in staying]
    if moved or removed:
        session.execute(update(Case), [*moved, *removed])
    _revise(session, revised)
    _add(session, batch, added)
    _finish(session, batch, bool(added or revised or moved or removed))


class Update(NamedTuple):
    """`cases` are the file's, in its order, as they would stand afterwards. `new` are those that match no label.

    The last two hold the labels of the cases that would lose a value that they have.
    """

    cases: list[CaseContent]
    new: list[CaseContent]
    revised: list[Revision]
    losing_inputs: list[str]
    losing_references: list[str]


def plan_update(
    session: Session, batch: Batch, cases: Sequence[CaseContent], clears: Collection[str], clears_tags: bool
) -> Update:
    """Work out an update by label, and store nothing.

    Only what a case has is changed, but a blank clears the references of the steps in `clears`, and the tags if
    `clears_tags`. No case leaves the holdout.
    """
    definition = versions.definition_for(session, batch)
    holdout = holdout_members.load(session, batch)
    labels = [row.label for row in holdout.known if row.position]
    in_batch, in_file = Counter(labels), Counter(case.label for case in cases if case.label)
    if shared := [label for label, count in in_file.items() if max(count, in_batch[label]) > 1]:
        raise InputError(
            _(
                "To update by label, each label must name one case. Several have %(labels)s.",
                labels=quote_names(shared, 5),
            )
        )
    known = {row.label: row for row in holdout.known if row.position}
    ids = {label: row.id for label, row in known.items()}
    plan = Update([], with_labels([case for case in cases if case.label not in ids], labels), [], [], [])
    new, olds = iter(plan.new), revisions.load_latest(session, [ids[case.label] for case in cases if case.label in ids])
    for case in cases:
        if case.label not in ids:
            plan.cases.append(next(new))
            continue
        was = (old := next(olds)).stored.content(definition)
        references = {step: text for step, text in was.references.items() if step not in clears} | case.references
        tags = case.tags if case.tags or clears_tags else was.tags
        updated = CaseContent(case.label, was.inputs | case.inputs, references, tags)
        stored = holdout.tag_if_kept(StoredCase.of(updated, definition, old.stored), known[case.label])
        plan.cases.append(replace(updated, tags=stored.tags))
        if stored.digest != old.stored.digest:
            plan.revised.append(Revision(old.case_id, old.number + 1, stored))
        if any(text and case.inputs.get(name, text) != text for name, text in was.inputs.items()):
            plan.losing_inputs.append(case.label)
        if any(references.get(step) != text for step, text in was.references.items()):
            plan.losing_references.append(case.label)
    return plan


def apply_update(session: Session, batch: Batch, plan: Update) -> None:
    definition = versions.definition_for(session, batch)
    _revise(session, plan.revised)
    holdout = holdout_members.load(session, batch)
    _add_at_the_end(session, batch, [holdout.tag_if_kept(StoredCase.of(case, definition)) for case in plan.new])
    _finish(session, batch, bool(plan.revised or plan.new))


def change(session: Session, batch: Batch, case_ids: Sequence[int], changed: Callable[[StoredCase], StoredCase]) -> int:
    """Returns how many of these cases it made a difference to."""
    count = 0
    for chunk in revisions.chunks(case_search.still_in(session, batch, case_ids)):
        pairs = [(old, changed(old.stored)) for old in revisions.load_latest(session, chunk)]
        revised = [Revision(old.case_id, old.number + 1, new) for old, new in pairs if new.digest != old.stored.digest]
        _revise(session, revised)
        count += len(revised)
    _finish(session, batch, bool(count))
    return count


def retag(
    session: Session, batch: Batch, case_ids: Sequence[int], add: Collection[str] = (), drop: Collection[str] = ()
) -> int:
    return change(session, batch, case_ids, lambda old: replace(old, tags=tuple(sorted({*old.tags, *add} - {*drop}))))


def remove(session: Session, batch: Batch, case_ids: Sequence[int]) -> int:
    removed = [{"id": case_id, "position": None} for case_id in case_search.still_in(session, batch, case_ids)]
    if removed:
        session.execute(update(Case), removed)
    _finish(session, batch, bool(removed))
    return len(removed)


def _hidden_references(session: Session, batch: Batch, definition: Definition) -> dict[int, dict[str, str]]:
    """Return the references of steps that the definition lacks, by case id and step key."""
    rows = select(Case.id, ReferenceAnswer.step_key, ReferenceAnswer.text).where(
        is_in_batch(batch),
        IS_PRESENT_REVISION,
        ReferenceAnswer.revision_id == CaseRevision.id,
        ReferenceAnswer.step_key.not_in(definition.step_keys_by_name.values()),
    )
    hidden: dict[int, dict[str, str]] = {}
    for case_id, step_key, text in session.execute(rows):
        hidden.setdefault(case_id, {})[step_key] = text
    return hidden


def _add_at_the_end(session: Session, batch: Batch, cases: Sequence[StoredCase]) -> bool:
    extent = select(func.count(Case.position), func.max(Case.position)).filter_by(batch_id=batch.id)
    count, last = session.execute(extent).one()
    if (total := count + len(cases)) > (limit := settings().max_cases):
        raise InputError(_("The batch would have %(count)s cases. The limit is %(limit)s.", count=total, limit=limit))
    _add(session, batch, dict(enumerate(cases, (last or 0) + 1)))
    return bool(cases)


def _add(session: Session, batch: Batch, by_position: dict[int, StoredCase]) -> None:
    revisions.insert_rows(session, Case, [{"batch_id": batch.id, "position": at, "revision": 1} for at in by_position])
    ids = dict(session.execute(select(Case.position, Case.id).filter_by(batch_id=batch.id)).all())
    revisions.add(session, [Revision(ids[position], 1, stored) for position, stored in by_position.items()])


def _revise(session: Session, revised: Sequence[Revision]) -> None:
    if revised:
        revisions.add(session, revised)
        session.execute(update(Case), [{"id": case_id, "revision": number} for case_id, number, _new in revised])


def _finish(session: Session, batch: Batch, has_changed: bool) -> None:
    if has_changed:
        batch.version += 1
        forget_unused(session, batch.id)
        case_counts.refresh(session, batch, versions.definition_for(session, batch))


def forget_unused(session: Session, batch_id: int) -> None:
    """Removed cases and earlier revisions are kept only while a job has them."""
    connection, in_batch = session.connection(), Case.batch_id == batch_id
    connection.execute(
        delete(Case).where(in_batch, Case.position.is_(None), ~exists().where(JobCase.case_id == Case.id))
    )
    earlier = select(CaseRevision.id).join(Case).where(in_batch, CaseRevision.number != Case.revision)
    unused = [
        ~exists().where(used == CaseRevision.id) for used in (JobCase.run_revision_id, JobCase.graded_revision_id)
    ]
    connection.execute(delete(CaseRevision).where(CaseRevision.id.in_(earlier.correlate(None)), *unused))
