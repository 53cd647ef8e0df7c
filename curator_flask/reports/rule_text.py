"""A rule's conditions, and how a model fared on each, in words."""

import math
from collections.abc import Callable, Sequence

from curator_flask.batches import decision_rule
from curator_flask.db.records.rules import RuleChange
from curator_flask.errors import quote_names
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _
from curator_flask.scoring.rule import Condition, Finding, RuleMetric


def figure(key: RuleMetric, repeats: int | None = None) -> str:
    names = {
        RuleMetric.ACCURACY: _("Accuracy"),
        RuleMetric.PERFECT_RATE: _("Perfect-task rate"),
        RuleMetric.PASS_ALL: _("Every trial right (pass^%(k)s)", k=repeats or "k"),
        RuleMetric.LATENCY: _("Time of a slow case (p95)"),
        RuleMetric.COST: _("Cost per success"),
        RuleMetric.ERROR_RATE: _("Error rate"),
        RuleMetric.GATES: _("Hard-gate violations"),
    }
    return names[key]


def subject(condition: Condition, repeats: int | None = None) -> str:
    name = figure(condition.key, repeats)
    return _("%(figure)s for the tag %(tag)s", figure=name, tag=quote_names([condition.tag])) if condition.tag else name


def limit(condition: Condition) -> str:
    amount = _in_full(condition.key, condition.limit)
    if condition.key.is_minimum:
        return _("at least %(amount)s", amount=amount)
    return _("at most %(amount)s", amount=amount) if condition.limit or condition.key != RuleMetric.GATES else _("none")


def describe_rule(conditions: Sequence[Condition], repeats: int | None = None) -> str:
    return "; ".join(f"{subject(each, repeats)}: {limit(each)}" for each in conditions) or _("No rule")


def value(finding: Finding) -> str:
    """Show the figure that decided the condition: the model's own, or its worst case where only that misses."""
    found = finding.at_worst.value if finding.rests_on_missing_steps else finding.figure.value
    return _beside_its_limit(finding.condition, found)


def status(finding: Finding) -> str:
    if finding.is_met:
        return _("met, not confirmed") if finding.is_unconfirmed else _("met")
    if finding.rests_on_missing_steps:
        return _("not met: steps are missing")
    return _("unknown") if finding.figure.value is None else _("not met")


def miss(finding: Finding, repeats: int) -> str:
    words = {"figure": subject(finding.condition, repeats), "limit": limit(finding.condition)}
    if finding.figure.value is None:
        return _("%(figure)s: unknown, where the rule asks for %(limit)s.", **words)
    own = _beside_its_limit(finding.condition, finding.figure.value)
    if not finding.rests_on_missing_steps:
        return _("%(figure)s: %(value)s, where the rule asks for %(limit)s.", value=own, **words)
    if finding.at_worst.value in (None, math.inf):
        return _(
            "%(figure)s: %(value)s, but too many steps are missing to be sure. The rule asks for %(limit)s.",
            value=own,
            **words,
        )
    return _(
        "%(figure)s: %(value)s, but %(worst)s with the missing steps counted as wrong. The rule asks for %(limit)s.",
        value=own,
        worst=value(finding),
        **words,
    )


def change(record: RuleChange) -> str:
    was = describe_rule(decision_rule.from_json(record.was))
    day = figures.day(record.at)
    return _("The rule was replaced on %(day)s, after the start. Until then: %(was)s.", day=day, was=was)


def _beside_its_limit(condition: Condition, found: float | None) -> str:
    """Show a figure, with more digits where rounding would put it on the wrong side of its limit, or on it."""
    if found is None or math.isinf(found):
        return figures.DASH
    key = condition.key
    bound = condition.limit
    ways: dict[RuleMetric, Callable[[float], str]] = {
        RuleMetric.LATENCY: figures.duration,
        RuleMetric.COST: figures.dollars,
    }
    usual = figures.share if key.is_rate else ways.get(key, figures.exact)
    if found == bound or usual(found) != usual(bound):
        return usual(found)
    roundings = (float(f"{found:.{digits}g}") for digits in range(4, 13))
    return _in_full(key, next((each for each in roundings if (each - bound) * (found - bound) > 0), found))


def _in_full(key: RuleMetric, number: float) -> str:
    if key.is_rate:
        return f"{figures.exact(100 * number)}%"
    units = {RuleMetric.LATENCY: _("%(seconds)s s", seconds=figures.exact(number))}
    return (units | {RuleMetric.COST: _("$%(amount)s", amount=figures.exact(number))}).get(key, figures.exact(number))
