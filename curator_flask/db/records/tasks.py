"""What a task records about the person who asked for it."""

from dataclasses import dataclass

from curator_flask.db.records.base import Record


@dataclass(frozen=True)
class TaskReader(Record):
    """The language and time zone in which a task writes its messages and its report."""

    language: str
    time_zone: str | None = None
