"""Puts a decision rule's conditions, and how a model fared on each, into words."""

import math
from collections.abc import Sequence

from curator_flask.batches import decision_rule
from curator_flask.db.records.rules import RuleChange
from curator_flask.errors import quote_names
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, ngettext
from curator_flask.scoring.rule import Condition, Finding, RuleMetric


def name_metric(key: RuleMetric, repeats: int | None = None) -> str:
    """Return the name of a metric that a rule can limit."""
    names = {
        RuleMetric.ACCURACY: _("Accuracy"),
        RuleMetric.PERFECT_RATE: _("Cases fully right"),
        RuleMetric.PASS_ALL: _("Right in all %(count)s repeats", count=repeats)
        if repeats and repeats > 1
        else _("Right in every repeat"),
        RuleMetric.LATENCY: _("Time of a slow case (p95)"),
        RuleMetric.COST: _("Cost per fully right case"),
        RuleMetric.ERROR_RATE: _("Error rate"),
        RuleMetric.GATES: _("Hard gates broken"),
    }
    return names[key]


def name_condition(condition: Condition, repeats: int | None = None) -> str:
    """Name what a condition limits: its metric, and its tag or its field if it has one."""
    name = name_metric(condition.key, repeats)
    if condition.field:
        return _("%(figure)s of the field %(field)s", figure=name, field=quote_names([condition.field]))
    return _("%(figure)s for the tag %(tag)s", figure=name, tag=quote_names([condition.tag])) if condition.tag else name


def describe_limit(condition: Condition) -> str:
    """Describe a condition's limit, such as "at least 90%"."""
    amount = _format_in_full(condition.key, condition.limit)
    if condition.key.is_minimum:
        return _("at least %(amount)s", amount=amount)
    if condition.key == RuleMetric.GATES and not condition.limit:
        return _("none")
    return _("at most %(amount)s", amount=amount)


def describe_rule(conditions: Sequence[Condition], repeats: int | None = None) -> str:
    return "; ".join(
        f"{name_condition(condition, repeats)}: {describe_limit(condition)}" for condition in conditions
    ) or _("No rule")


def summarise_rule(conditions: Sequence[Condition], repeats: int) -> str:
    """Describe a rule in one line, with its first condition and a count of the others."""
    first = f"{name_condition(conditions[0], repeats)} {describe_limit(conditions[0])}"
    if len(conditions) == 1:
        return first
    return ngettext(
        "%(first)s, and %(num)s more condition",
        "%(first)s, and %(num)s more conditions",
        len(conditions) - 1,
        first=first,
    )


def format_value(finding: Finding) -> str:
    """Format the figure that decided the condition: the model's own, or its worst case where only that misses."""
    deciding_value = finding.at_worst.value if finding.rests_on_missing_steps else finding.figure.value
    return format_beside_limit(finding.condition, deciding_value)


def describe_status(finding: Finding) -> str:
    """Say in a few words whether a model met a condition."""
    if finding.is_met:
        return _("met, but may fall short on other cases") if finding.is_unconfirmed else _("met")
    if finding.rests_on_missing_steps:
        return _("not met: steps are missing")
    return _("unknown") if finding.is_unknown else _("not met")


def describe_unmet(finding: Finding, repeats: int) -> str:
    """Say how a model fell short of a condition."""
    values = {"figure": name_condition(finding.condition, repeats), "limit": describe_limit(finding.condition)}
    if finding.figure.value is None:
        if finding.lacks_a_success:
            return _("%(figure)s: no case was fully right, and the rule asks for %(limit)s.", **values)
        return _("%(figure)s: unknown, where the rule asks for %(limit)s.", **values)
    observed = format_beside_limit(finding.condition, finding.figure.value)
    if not finding.rests_on_missing_steps:
        return _("%(figure)s: %(value)s, where the rule asks for %(limit)s.", value=observed, **values)
    if finding.at_worst.value in (None, math.inf):
        return _(
            "%(figure)s: %(value)s, but too many steps are missing to be sure. The rule asks for %(limit)s.",
            value=observed,
            **values,
        )
    return _(
        "%(figure)s: %(value)s, but %(worst)s with the missing steps counted as wrong. The rule asks for %(limit)s.",
        value=observed,
        worst=format_value(finding),
        **values,
    )


def describe_change(record: RuleChange) -> str:
    """Say when a job's rule was replaced, and what it was before."""
    old_rule = describe_rule(decision_rule.from_json(record.was))
    day = figures.day(record.at)
    return _("The rule was replaced on %(day)s, after the start. Until then: %(was)s.", day=day, was=old_rule)


def format_beside_limit(condition: Condition, number: float | None) -> str:
    """Format a figure, with more digits where rounding would put it on the wrong side of its limit, or on it."""
    if number is None or math.isinf(number):
        return figures.DASH
    key = condition.key
    bound = condition.limit
    if number == bound or _format_rounded(key, number) != _format_rounded(key, bound):
        return _format_rounded(key, number)
    for significant_digits in range(4, 13):
        rounded = float(f"{number:.{significant_digits}g}")
        is_on_the_same_side = (rounded - bound) * (number - bound) > 0
        if is_on_the_same_side:
            return _format_in_full(key, rounded)
    return _format_in_full(key, number)


def _format_rounded(key: RuleMetric, number: float) -> str:
    if key.is_rate:
        return figures.share(number)
    if key == RuleMetric.LATENCY:
        return figures.duration(number)
    if key == RuleMetric.COST:
        return figures.dollars(number)
    return figures.exact(number)


def _format_in_full(key: RuleMetric, number: float) -> str:
    if key.is_rate:
        return f"{figures.exact(100 * number)}%"
    if key == RuleMetric.LATENCY:
        return _("%(seconds)s s", seconds=figures.exact(number))
    if key == RuleMetric.COST:
        return _("$%(amount)s", amount=figures.exact(number))
    return figures.exact(number)
