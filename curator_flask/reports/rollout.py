"""The recommendation as a checklist for a small rollout that can be undone."""

from curator_flask.i18n.translate import _, ngettext
from curator_flask.reports import rule_text
from curator_flask.results.job_result import JobResult


def checklist(result: JobResult) -> list[str]:
    """Empty without a recommended model."""
    if (model := result.recommended) is None:
        return []
    items = []
    if (held_out := result.selection.held_out) and not result.selection.holdout:
        items.append(
            ngettext(
                "Confirm the choice on the %(num)s holdout case.",
                "Confirm the choice on the %(num)s holdout cases.",
                held_out,
            )
        )
    if any(each.is_unconfirmed for each in result.evidence.findings[model.id]):
        items.append(_("Run more cases, or watch closely what is met but not confirmed."))
    return [
        *items,
        _(
            "Send a small share of real cases to %(name)s, and keep today's way ready to take them back.",
            name=model.name,
        ),
        _("Have people check a random sample of its answers."),
        *(
            _(
                "Check that this holds. %(figure)s: %(limit)s.",
                figure=rule_text.subject(each, result.repeats),
                limit=rule_text.limit(each),
            )
            for each in result.evidence.rule
        ),
        _("Go back if any of these stops holding. Otherwise widen the share."),
    ]
