"""Says why screening dropped a model, and what that saved."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from curator_flask.db.records.candidates import Drop
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, ngettext
from curator_flask.jobs.planning import lane_preview
from curator_flask.jobs.planning.lane_preview import Purchase
from curator_flask.names import join_names
from curator_flask.reports import rule_text
from curator_flask.results import drops
from curator_flask.results.costs import further_trials
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.scoring.screening import DropKind, Reason


class DropText(NamedTuple):
    """One dropped model, in three sentences."""

    model: ModelResult
    when: str
    why: str
    saving: str

    @property
    def text(self) -> str:
        return f"{self.when} {self.why} {self.saving}"


def describe_drops(result: JobResult) -> list[DropText]:
    names = {model.id: model.name for model in result.models}
    savings = further_trials.price_drops(result)
    texts = []
    for model in result.dropped:
        reason, cases, holds = result.evidence.drops[model.id]
        why = describe_reason(reason, cases, names, result.repeats)
        if not holds:
            why += " " + _("That reason no longer applies.")
        texts.append(DropText(model, _describe_when(model.size.cases), why, _describe_saving(savings[model.id])))
    return texts


def describe_stored_drop(drop: Drop, names: Mapping[int, str]) -> str:
    """Say why a lane was dropped, as the screener saw it. `names` has the job's lanes by id."""
    return describe_reason(drops.from_record(drop), drop.cases, names, drop.repeats)


def describe_reason(reason: Reason, cases: int, names: Mapping[int, str], repeats: int) -> str:
    values = {"count": figures.count(cases), "rival": names.get(reason.rival_id or 0)}
    if reason.kind == DropKind.LESS_ACCURATE:
        return _(
            "It is clearly less accurate than %(rival)s: %(own)s against %(other)s, on the first %(count)s cases.",
            own=figures.share(reason.figure),
            other=figures.share(reason.rival_figure),
            **values,
        )
    if reason.condition:
        return _(
            "It clearly cannot meet the rule. %(figure)s: %(value)s on the first %(count)s cases, where the rule asks "
            "for %(limit)s.",
            figure=rule_text.name_condition(reason.condition, repeats),
            value=rule_text.format_beside_limit(reason.condition, reason.figure),
            limit=rule_text.describe_limit(reason.condition),
            **values,
        )
    both_costs = [reason.figure, reason.rival_figure]
    return _(
        "%(rival)s meets the rule for clearly less: %(other)s per fully right case, against %(own)s on this "
        "model's first %(count)s cases.",
        own=figures.dollars(reason.figure, both_costs),
        other=figures.dollars(reason.rival_figure, both_costs),
        **values,
    )


def summarise(result: JobResult) -> str:
    """Say how many models were dropped, and what that saved in all."""
    if not result.dropped:
        return _("Screening has dropped no model.")
    if result.wrongly_dropped:
        return ngettext("Screening dropped %(num)s model.", "Screening dropped %(num)s models.", len(result.dropped))
    count = ngettext(
        "Screening dropped %(num)s model that clearly could not win.",
        "Screening dropped %(num)s models that clearly could not win.",
        len(result.dropped),
    )
    return f"{count} {_describe_saving(lane_preview.add_up(further_trials.price_drops(result).values()))}"


def warn_of_wrong_drops(result: JobResult) -> Iterator[str]:
    if result.wrongly_dropped:
        yield ngettext(
            "%(names)s was dropped for a reason that no longer holds, and might win. Use Retry to run it to the end.",
            "%(names)s were dropped for reasons that no longer hold, and might win. Use Retry to run them to the end.",
            len(result.wrongly_dropped),
            names=join_names([model.name for model in result.wrongly_dropped]),
        )


def _describe_when(cases: int) -> str:
    return ngettext("Dropped after %(num)s case.", "Dropped after %(num)s cases.", cases)


def _describe_saving(saving: Purchase) -> str:
    if saving.cost_usd is None:
        return ngettext("That saved %(num)s call.", "That saved %(num)s calls.", saving.calls)
    return ngettext(
        "That saved %(num)s call, or about %(cost)s.",
        "That saved %(num)s calls, or about %(cost)s.",
        saving.calls,
        cost=figures.rough_dollars(saving.cost_usd),
    )
