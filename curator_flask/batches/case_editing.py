"""Adds, changes and removes a batch's cases. Each change raises the batch's version, unless it changes nothing."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import delete, exists, func, select, update
from sqlalchemy.orm import Session

from curator_flask.batches import case_counts, case_matching, case_search, holdout_members, revisions
from curator_flask.batches.cases import CaseContent, with_labels, without_repeats
from curator_flask.batches.revisions import Revision, StoredCase, is_in_batch
from curator_flask.config import settings
from curator_flask.db.chunks import chunks
from curator_flask.db.records.graders import GraderChoice
from curator_flask.db.reference_values import FieldTexts
from curator_flask.db.tables import Batch, Case, CaseRevision, JobCase, ReferenceAnswer
from curator_flask.db.tables.batches import IS_PRESENT_REVISION
from curator_flask.documents import store
from curator_flask.errors import InputError, quote_names
from curator_flask.grading import step_fields
from curator_flask.i18n.translate import _
from curator_flask.interpreters import versions
from curator_flask.interpreters.definitions import Definition
from curator_flask.names import fold


def append(session: Session, batch: Batch, cases: Sequence[CaseContent]) -> list[CaseContent]:
    """Add cases at the end, and return them with their labels. A copy of a holdout case joins the holdout."""
    definition = versions.load_batch_definition(session, batch)
    holdout = holdout_members.load(session, batch)
    cases = with_labels(cases, [old.label for old in holdout.known if old.position])
    append_stored(session, batch, [holdout.tag_if_kept(StoredCase.from_content(case, definition)) for case in cases])
    return list(cases)


def append_stored(session: Session, batch: Batch, cases: Sequence[StoredCase]) -> None:
    """Add cases at the end exactly as they are, with no regard to labels or the holdout."""
    _add_at_the_end(session, batch, cases)
    if cases:
        _finish_change(session, batch)


def replace_all(session: Session, batch: Batch, cases: Sequence[CaseContent]) -> list[CaseContent]:
    """Make the batch hold these cases, and return them with their labels.

    A case keeps what a file cannot be expected to hold: its place in the holdout, and the hidden references of removed
    steps, unless its inputs change.
    """
    definition = versions.load_batch_definition(session, batch)
    holdout = holdout_members.load(session, batch)
    cases = with_labels(cases)
    stored = [StoredCase.from_content(case, definition) for case in cases]
    matches = case_matching.match(holdout.known, stored)
    hidden = _load_hidden_references(session, batch, definition)
    for index, old in enumerate(matches):
        case = stored[index]
        if old and old.id in hidden and old.inputs_digest == case.inputs_digest:
            case = replace(case, references=hidden[old.id] | case.references)
        stored[index] = holdout.tag_if_kept(case, old)
    replace_stored(session, batch, stored)
    return list(cases)


def replace_stored(session: Session, batch: Batch, cases: Sequence[StoredCase]) -> None:
    """Make the batch hold exactly these cases.

    A case that it already has keeps its identity, so that its results pair up across jobs.
    """
    known = case_matching.load_known_cases(session, batch)
    matches = case_matching.match(known, cases)
    added = {}
    revised = []
    moved = []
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
    if added or revised or moved or removed:
        _finish_change(session, batch)


class UpdatePlan(NamedTuple):
    """What updating a batch from a file, by label, would do."""

    cases: list[CaseContent]  # The file's cases, in its order, as they would stand afterwards.
    new: list[CaseContent]  # Those that match no label.
    revised: list[Revision]
    # The labels of the cases that would lose a value that they have.
    losing_inputs: list[str]
    losing_references: list[str]


def plan_update(
    session: Session,
    batch: Batch,
    cases: Sequence[CaseContent],
    clears: Collection[str],
    clears_tags: bool,
    field_columns: Mapping[str, Collection[str]] | None = None,
) -> UpdatePlan:
    """Work out an update by label, and store nothing.

    Only what a case has is changed, but a blank clears the references of the steps in `clears`, and the tags if
    `clears_tags`. No case leaves the holdout. `field_columns` has, by step name, the fields that a blank clears.
    A step's other fields keep their references.
    """
    definition = versions.load_batch_definition(session, batch)
    holdout = holdout_members.load(session, batch)
    labels = [known.label for known in holdout.known if known.position]
    _check_labels_are_unique(labels, cases)
    known_by_label = {known.label: known for known in holdout.known if known.position}
    new_cases = with_labels([case for case in cases if case.label not in known_by_label], labels)
    matched_ids = [known_by_label[case.label].id for case in cases if case.label in known_by_label]

    plan = UpdatePlan(cases=[], new=new_cases, revised=[], losing_inputs=[], losing_references=[])
    splitters = {
        step_name: step_fields.make_splitter(batch.graders.get(key, GraderChoice()))
        for step_name, key in definition.step_keys_by_name.items()
    }
    # Both are in the file's order, so each of its cases takes the next of one or the other.
    remaining_new = iter(new_cases)
    old_revisions = revisions.load_latest(session, matched_ids)
    for case in cases:
        if case.label not in known_by_label:
            plan.cases.append(next(remaining_new))
            continue
        old = next(old_revisions)
        before = old.stored.content(definition)
        after = _merge(before, case, clears, clears_tags)
        merged_fields = {
            step_name: _merge_fields(splitters[step_name], before, case, step_name, cleared)
            for step_name, cleared in (field_columns or {}).items()
        }
        after = replace(
            after, references={name: text for name, text in (after.references | merged_fields).items() if text}
        )
        stored = holdout.tag_if_kept(StoredCase.from_content(after, definition, old.stored), known_by_label[case.label])
        plan.cases.append(replace(after, tags=stored.tags))
        if stored.digest != old.stored.digest:
            plan.revised.append(Revision(old.case_id, old.number + 1, stored))
        if any(text and after.inputs[name] != text for name, text in before.inputs.items()):
            plan.losing_inputs.append(case.label)
        if any(
            _loses_a_value(text, after.references.get(step_name, "")) for step_name, text in before.references.items()
        ):
            plan.losing_references.append(case.label)
    return plan


def _check_labels_are_unique(batch_labels: Sequence[str], cases: Sequence[CaseContent]) -> None:
    """Refuse a label of the file's that several cases have, in the file or in the batch."""
    in_batch = Counter(batch_labels)
    in_file = Counter(case.label for case in cases if case.label)
    if shared := [label for label, count in in_file.items() if max(count, in_batch[label]) > 1]:
        raise InputError(
            _(
                "To update by label, each case needs its own label. These are repeated: %(labels)s.",
                labels=quote_names(shared, 5),
            )
        )


def _merge(old: CaseContent, new: CaseContent, clears: Collection[str], clears_tags: bool) -> CaseContent:
    """Return a stored case with a file's values laid over it."""
    kept_references = {step_name: text for step_name, text in old.references.items() if step_name not in clears}
    tags = new.tags if new.tags or clears_tags else old.tags
    return CaseContent(new.label, old.inputs | new.inputs, kept_references | new.references, tags)


def _merge_fields(
    split: step_fields.Splitter, old: CaseContent, new: CaseContent, step_name: str, cleared: Collection[str]
) -> str:
    """Return a step's reference with a file's fields laid over its own. A reference for the whole step replaces it."""
    old_reference = old.references.get(step_name, "")
    new_reference = new.references.get(step_name, "")
    if new_reference and not isinstance(new_reference, FieldTexts):
        return new_reference
    new_fields = new_reference.by_field if isinstance(new_reference, FieldTexts) else {}
    if not new_fields and not split(old_reference):
        return old_reference
    return step_fields.lay_over(old_reference, dict.fromkeys(cleared, "") | new_fields, split)


def _loses_a_value(old: str, new: str) -> bool:
    if isinstance(old, FieldTexts) and isinstance(new, FieldTexts):
        return any(new.by_field.get(name) != text for name, text in old.by_field.items())
    return new != old


def apply_update(session: Session, batch: Batch, plan: UpdatePlan) -> None:
    """Store what `plan_update` worked out."""
    definition = versions.load_batch_definition(session, batch)
    _revise(session, plan.revised)
    holdout = holdout_members.load(session, batch)
    _add_at_the_end(
        session, batch, [holdout.tag_if_kept(StoredCase.from_content(case, definition)) for case in plan.new]
    )
    if plan.revised or plan.new:
        _finish_change(session, batch)


def change(session: Session, batch: Batch, case_ids: Sequence[int], edit: Callable[[StoredCase], StoredCase]) -> int:
    """Apply `edit` to each of these cases. Return how many it made a difference to."""
    return change_each(session, batch, case_ids, lambda revision: edit(revision.stored))


def change_each(session: Session, batch: Batch, case_ids: Sequence[int], edit: Callable[[Revision], StoredCase]) -> int:
    """Do as `change` does, with an edit that needs to know which case it has."""
    count = 0
    for chunk in chunks(case_search.filter_to_batch(session, batch, case_ids)):
        revised = []
        for old in revisions.load_latest(session, chunk):
            edited = edit(old)
            if edited.digest != old.stored.digest:
                revised.append(Revision(old.case_id, old.number + 1, edited))
        _revise(session, revised)
        count += len(revised)
    if count:
        _finish_change(session, batch)
    return count


def retag(
    session: Session, batch: Batch, case_ids: Sequence[int], add: Collection[str] = (), drop: Collection[str] = ()
) -> int:
    """Add and drop tags on these cases. Return how many changed."""
    dropped = set(map(fold, drop))

    def edit(old: StoredCase) -> StoredCase:
        tags = [tag for tag in without_repeats([*old.tags, *add]) if fold(tag) not in dropped]
        return replace(old, tags=tuple(sorted(tags)))

    return change(session, batch, case_ids, edit)


def remove(session: Session, batch: Batch, case_ids: Sequence[int]) -> int:
    """Take these cases out of the batch. Return how many were still in it."""
    removed = [{"id": case_id, "position": None} for case_id in case_search.filter_to_batch(session, batch, case_ids)]
    if removed:
        session.execute(update(Case), removed)
        _finish_change(session, batch)
    return len(removed)


def _load_hidden_references(session: Session, batch: Batch, definition: Definition) -> dict[int, dict[str, str]]:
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


def _add_at_the_end(session: Session, batch: Batch, cases: Sequence[StoredCase]) -> None:
    extent = select(func.count(Case.position), func.max(Case.position)).filter_by(batch_id=batch.id)
    count, last_position = session.execute(extent).one()
    total = count + len(cases)
    limit = settings().max_cases
    if total > limit:
        raise InputError(_("The batch would have %(count)s cases. The limit is %(limit)s.", count=total, limit=limit))
    _add(session, batch, dict(enumerate(cases, (last_position or 0) + 1)))


def _add(session: Session, batch: Batch, by_position: dict[int, StoredCase]) -> None:
    rows = [{"batch_id": batch.id, "position": position, "revision": 1} for position in by_position]
    revisions.insert_rows(session, Case, rows)
    ids = dict(session.execute(select(Case.position, Case.id).filter_by(batch_id=batch.id)).all())
    revisions.add(session, [Revision(ids[position], 1, stored) for position, stored in by_position.items()])


def _revise(session: Session, revised: Sequence[Revision]) -> None:
    if revised:
        revisions.add(session, revised)
        session.execute(update(Case), [{"id": case_id, "revision": number} for case_id, number, _new in revised])


def _finish_change(session: Session, batch: Batch) -> None:
    batch.version += 1
    delete_unused_revisions(session, batch.id)
    case_counts.refresh(session, batch, versions.load_batch_definition(session, batch))


def delete_unused_revisions(session: Session, batch_id: int) -> None:
    """Delete the removed cases and earlier revisions that no job has, and then the files that nothing has."""
    connection = session.connection()
    in_batch = Case.batch_id == batch_id
    connection.execute(
        delete(Case).where(in_batch, Case.position.is_(None), ~exists().where(JobCase.case_id == Case.id))
    )
    earlier = select(CaseRevision.id).join(Case).where(in_batch, CaseRevision.number != Case.revision)
    unused = [
        ~exists().where(column == CaseRevision.id) for column in (JobCase.run_revision_id, JobCase.graded_revision_id)
    ]
    connection.execute(delete(CaseRevision).where(CaseRevision.id.in_(earlier.correlate(None)), *unused))
    store.delete_unused(connection)
