"""Stores, loads and checks a decision rule: the conditions that a model must meet to be recommended."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.batches import batch_fields
from curator_flask.batches.revisions import is_in_batch
from curator_flask.db.records.rules import RuleChange, StoredCondition, StoredRule
from curator_flask.db.tables import Batch, Case, CaseRevision, CaseTag, Job, Lane
from curator_flask.db.tables.base import utc_now
from curator_flask.db.tables.batches import IS_PRESENT_REVISION
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n import lane_names
from curator_flask.i18n.translate import _
from curator_flask.names import fold
from curator_flask.scoring.rule import Condition, RuleMetric

MAX_TAGS = 20  # How many tags may have conditions of their own.


def load(owner: Batch | Job) -> list[Condition]:
    return from_json(owner.rule)


def from_json(stored: StoredRule) -> list[Condition]:
    return [Condition(RuleMetric(entry["key"]), entry["limit"], entry["tag"], entry.get("field")) for entry in stored]


def to_json(conditions: Sequence[Condition]) -> StoredRule:
    """Return the conditions as they are stored: in one order, so that the same rule never looks changed."""
    if len({fold(condition.tag) for condition in conditions if condition.tag}) > MAX_TAGS:
        raise InputError(_("A rule has conditions for at most %(limit)s tags.", limit=MAX_TAGS))
    return [_to_stored(condition) for condition in sorted(conditions, key=_sort_key)]


def _sort_key(condition: Condition) -> tuple[str, str, int]:
    return fold(condition.field or ""), fold(condition.tag or ""), list(RuleMetric).index(condition.key)


def _to_stored(condition: Condition) -> StoredCondition:
    stored = StoredCondition(key=condition.key.value, limit=condition.limit, tag=condition.tag)
    if condition.field:
        stored["field"] = condition.field
    return stored


def public_change(change: RuleChange) -> dict[str, Any]:
    """Return a change as users' JSON has it, with the earlier rule's limits under the names that a suite gives them."""
    limits = {condition.name: condition.limit for condition in from_json(change.was)}
    return change.to_json() | {"was": limits or None}


def check(session: Session, batch: Batch, conditions: Sequence[Condition]) -> None:
    """Refuse a condition on a tag or a field that no case has, since no model could meet it."""
    _check_tags(session, batch, conditions)
    if rule_fields := [condition.field for condition in conditions if condition.field]:
        known = batch_fields.list_full_names(session, batch)
        if unknown := [name for name in rule_fields if fold(name) not in map(fold, known)]:
            raise InputError(
                _(
                    "The rule has a condition for the field %(names)s, which no step has. The fields are: %(known)s.",
                    names=quote_names(unknown),
                    known=quote_names(known) or _("none"),
                )
            )


def _check_tags(session: Session, batch: Batch, conditions: Iterable[Condition]) -> None:
    if rule_tags := dict.fromkeys(condition.tag for condition in conditions if condition.tag):
        tags = select(CaseTag.tag).where(
            is_in_batch(batch), IS_PRESENT_REVISION, CaseTag.revision_id == CaseRevision.id
        )
        known = set(map(fold, session.scalars(tags.distinct())))
        if unknown := [tag for tag in rule_tags if fold(tag) not in known]:
            raise InputError(
                _("The rule has a condition for the tag %(tags)s, which no case has.", tags=quote_names(unknown))
            )


def find_warnings(session: Session, job: Job, case_ids: Collection[int], lanes: Sequence[Lane]) -> Iterator[str]:
    """Yield a warning for each thing that a job's rule asks for, and that these cases and lanes could not show."""
    batch = session.get_one(Batch, job.batch_id)
    conditions = load(job)
    chosen_ids = set(case_ids)
    metrics = {condition.key for condition in conditions}
    if rule_tags := dict.fromkeys(condition.tag for condition in conditions if condition.tag):
        tags = select(Case.id, CaseTag.tag).where(
            is_in_batch(batch), IS_PRESENT_REVISION, CaseTag.revision_id == CaseRevision.id
        )
        present = {fold(tag) for case_id, tag in session.execute(tags) if case_id in chosen_ids}
        if absent := [tag for tag in rule_tags if fold(tag) not in present]:
            yield _("No model can meet the rule: none of these cases has the tag %(tags)s.", tags=quote_names(absent))
    unpriced = [lane_names.display_name(lane.name) for lane in lanes if lane.lacks_a_price]
    if unpriced and RuleMetric.COST in metrics:
        yield _(
            "%(names)s: the price is unknown, so the rule's cost limit cannot be met. Add the price in Settings.",
            names=quote_names(unpriced),
        )
    if RuleMetric.PASS_ALL in metrics and job.repeats == 1:
        yield _(
            "The rule asks for cases to be right in every repeat, but this job runs each case only once. Add repeats."
        )


def copy_from_batch(session: Session, job: Job, changed_by: str | None) -> bool:
    """Replace the job's rule with its batch's present one, and record that. Return False if they are the same."""
    batch_rule = session.get_one(Batch, job.batch_id).rule
    if batch_rule == job.rule:
        return False
    change = RuleChange(at=utc_now().isoformat(timespec="seconds"), by=changed_by, was=job.rule)
    job.rule = batch_rule
    job.rule_changes = [*job.rule_changes, change]
    job.changes += 1
    return True
