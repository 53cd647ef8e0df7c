"""Keeps a suite from undoing people's work: it may replace only what a suite wrote.

Each time that a suite is stored, the values that it wrote are recorded. A value that differs from that record is
people's work, and is lost if storing the suite changes it. Where there is no record, every value is people's work.
"""

from collections.abc import Collection, Iterator, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.db.tables import Batch, Interpreter, Model, SuiteRecord
from curator_flask.errors import InputError
from curator_flask.suites.snapshots import Snapshot, Values

# How many losses a message lists, and how many fields each of them names.
MAX_LINES = 50
MAX_FIELDS = 12
_OWNER_COLUMNS = {Interpreter: "interpreter_id", Batch: "batch_id", Model: "model_id"}


class WouldOverwriteError(InputError):
    """Storing a suite would undo people's work. Raising it rolls the transaction back."""

    def __init__(self, losses: Sequence[str]) -> None:
        super().__init__(
            "Nothing was changed or run. This suite would undo changes that were made in the web app, or by an "
            f"older release. It would:\n{format_losses(losses)}\n"
            "To keep that work, copy it into the suite and its case file (the batch's page exports its cases), "
            "or use another name in the suite. To replace it, add --overwrite."
        )


def format_losses(losses: Sequence[str]) -> str:
    """Format losses as a list with one on each line, cut short if there are many."""
    lines = [f"  - {loss}" for loss in losses[:MAX_LINES]]
    if len(losses) > MAX_LINES:
        lines.append(f"  - and make {len(losses) - MAX_LINES:,} more such changes")
    return "\n".join(lines)


def find_record(session: Session, owner: Interpreter | Batch | Model) -> SuiteRecord | None:
    """Return the record of what a suite last wrote to the owner, if one has."""
    return session.scalar(select(SuiteRecord).filter_by(**{_OWNER_COLUMNS[type(owner)]: owner.id}))


def record_change(
    session: Session,
    owner: Interpreter | Batch | Model,
    before: Snapshot | None,
    after: Snapshot,
    left_alone: Collection[tuple[str, str]] = (),
) -> list[str]:
    """Record what a suite has just written, and return a line for each piece of people's work that it undid.

    `before` is None if the suite made the owner. `left_alone` names, by part and field, the values that the suite does
    not state. They stay whose they were.
    """
    record = find_record(session, owner)
    recorded = record.snapshot if record else None
    losses = list(find_losses(recorded, before, after)) if before else []
    values = {part: dict(fields) for part, fields in after.values.items()}
    for part, name in left_alone:
        values[part].pop(name, None)
        if recorded and name in recorded[part]:
            values[part][name] = recorded[part][name]
    record = record or SuiteRecord(**{_OWNER_COLUMNS[type(owner)]: owner.id})
    record.snapshot = values
    session.add(record)
    session.flush()
    return losses


def find_losses(recorded: Values | None, before: Snapshot, after: Snapshot) -> Iterator[str]:
    """Describe each difference between `before` and `after` in a value that is not as a suite left it."""
    titles = before.titles | after.titles
    for part in before.values | after.values:
        old = before.values.get(part)
        new = after.values.get(part)
        is_as_a_suite_left_it = recorded is not None and recorded.get(part) == old
        if old == new or is_as_a_suite_left_it:
            continue
        if old is None:
            yield f"add {titles[part]}" if recorded is None else f"bring back {titles[part]}"
        elif new is None:
            yield f"remove {before.titles[part]}"
        else:
            changed = [name for name in old | new if old.get(name) != new.get(name)]
            if recorded is not None:
                changed = [name for name in changed if old.get(name) != recorded.get(part, {}).get(name)]
            if changed:
                yield f"change {before.titles[part]}: {_describe_fields(before, part, changed, titles)}"


def _describe_fields(before: Snapshot, part: str, names: Sequence[str], titles: dict[str, str]) -> str:
    """List fields by their titles, each with its stored value where that can be shown."""
    descriptions = []
    for name in names[:MAX_FIELDS]:
        title = titles.get(name, name)
        stored_value = before.format_value(part, name)
        descriptions.append(title if stored_value is None else f"{title} (stored as {stored_value})")
    more = f" and {len(names) - MAX_FIELDS:,} more" if len(names) > MAX_FIELDS else ""
    return ", ".join(descriptions) + more
