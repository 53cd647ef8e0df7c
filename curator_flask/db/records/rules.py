"""A decision rule as batches and jobs store it, and the record of a job's rule being replaced."""

from dataclasses import dataclass
from typing import NotRequired, TypedDict

from curator_flask.db.records.base import Record


class StoredCondition(TypedDict):
    """The stored form of a `Condition`. `key` is the value of a `RuleMetric`."""

    key: str
    limit: float
    tag: str | None
    field: NotRequired[str]


StoredRule = list[StoredCondition]


@dataclass(frozen=True, kw_only=True)
class RuleChange(Record):
    """One time that a job's rule was replaced after the job started."""

    at: str  # In ISO 8601.
    by: str | None  # None from the command line.
    was: StoredRule
