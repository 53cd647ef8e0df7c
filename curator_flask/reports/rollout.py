"""Turns the recommendation into a checklist for a small rollout that can be undone."""

from curator_flask.i18n.translate import _, ngettext
from curator_flask.reports import rule_text
from curator_flask.results.job_result import JobResult


def write_checklist(result: JobResult) -> list[str]:
    """Return the things to do, in order. There are none without a recommended model."""
    model = result.recommended
    if model is None:
        return []
    items = []
    if result.selection.leaves_out_a_holdout:
        items.append(
            ngettext(
                "Confirm the choice on the %(num)s holdout case.",
                "Confirm the choice on the %(num)s holdout cases.",
                result.selection.held_out,
            )
        )
    if any(finding.is_unconfirmed for finding in result.evidence.findings[model.id]):
        items.append(_("Run more cases, or watch closely the conditions that it may fall short of."))
    items.append(
        _(
            "Send a small share of real cases to %(name)s, and keep your present process ready in case it fails.",
            name=model.name,
        )
    )
    items.append(_("Have people check a random sample of its answers."))
    for condition in result.evidence.rule:
        figure = rule_text.name_condition(condition, result.repeats)
        items.append(
            _(
                "On the real cases, check this part of the rule. %(figure)s: %(limit)s.",
                figure=figure,
                limit=rule_text.describe_limit(condition),
            )
        )
    items.append(_("If a check fails, go back to your present process. Otherwise, send it more cases."))
    return items
