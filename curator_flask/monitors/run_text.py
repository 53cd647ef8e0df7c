"""Says what a monitor's run found, in a few sentences.

They are sent to other systems, so they hold only names and figures. A provider's own words about an error are left
out too, as they can quote a document.
"""

from collections.abc import Iterator, Sequence

from curator_flask.comparisons import change_text
from curator_flask.connections import causes
from curator_flask.connections.causes import JUDGE_PREFIX, Cause
from curator_flask.grading import gate_names
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, ngettext
from curator_flask.monitors.changes import GateChange, ModelChange, RunChanges
from curator_flask.monitors.missed_conditions import Miss
from curator_flask.names import join_names
from curator_flask.providers.prices import to_usd
from curator_flask.providers.text import one_line
from curator_flask.reports import rule_text
from curator_flask.scoring import drift

MAX_SERVED_NAME_LENGTH = 80
# The share of a loss from which it is said to be mostly in one step.
MOST_OF_A_LOSS = 2 / 3


def summarise(changes: RunChanges) -> str:
    """Say first what raises an alert, and what may explain it, and then what does not."""
    models = changes.models
    sentences = [*_describe_unmeasured(changes)]
    for model in models:
        sentences += _describe_decline(model, changes.job.repeats)
    if any(model.has_got_worse for model in models):
        sentences += _explain(changes)
    steady = [model for model in models if model.is_measured and not model.has_got_worse]
    if len(steady) == len(models):
        sentences += map(_describe_steady, steady)
    elif steady:
        sentences.append(_("Nothing is clearly worse for %(names)s.", names=_join_model_names(steady)))
    for model in steady:
        sentences += _describe_lesser_changes(model, changes.job.repeats)
    sentences += [_describe_missing_steps(model) for model in models if _has_unmentioned_gaps(model)]
    for model in models:
        sentences += _describe_served_version(_name(model), model.served_before, model.served_now)
    sentences += _describe_served_version(_("the judge"), changes.judges_before, changes.judges_now)
    if any(model.has_marks for model in models):
        sentences.append(_("These figures use only the automatic grades, without reviewers' marks."))
    return " ".join(sentences)


def _name(model: ModelChange) -> str:
    return change_text.pair_name(model.pair)


def _join_model_names(models: Sequence[ModelChange]) -> str:
    return join_names([_name(model) for model in models])


def _describe_unmeasured(changes: RunChanges) -> Iterator[str]:
    unmeasured = [model for model in changes.models if not model.is_measured]
    capped = [model for model in unmeasured if model.pair.later.cause == Cause.SPENDING_CAP]
    if capped:
        yield _(
            "The run reached its spending cap of %(cap)s before %(names)s had finished.",
            cap=figures.dollars(to_usd(changes.job.max_cost_nano)),
            names=_join_model_names(capped),
        )
    for model in unmeasured:
        cause = model.pair.later.cause
        if cause is None:
            yield _(
                "%(name)s could not be measured, as %(missing)s of its %(steps)s steps have no answer or no grade.",
                name=_name(model),
                missing=figures.count(model.pair.missing),
                steps=figures.count(changes.job.planned_steps),
            )
        elif cause.startswith(JUDGE_PREFIX):
            fault = causes.describe(cause.removeprefix(JUDGE_PREFIX), None)
            yield _("%(name)s did not finish, as its judge could not grade. %(cause)s", name=_name(model), cause=fault)
        elif cause != Cause.SPENDING_CAP:
            yield _("%(name)s did not finish. %(cause)s", name=_name(model), cause=causes.describe(cause, None))


def _describe_decline(model: ModelChange, repeats: int) -> Iterator[str]:
    if not model.has_got_worse:
        return
    if model.has_lost_accuracy:
        yield _describe_loss(model)
    if model.may_hide_a_loss:
        yield ngettext(
            "%(name)s has no result for %(num)s step. If that counts as wrong, its accuracy fell from %(before)s to "
            "%(after)s.",
            "%(name)s has no result for %(num)s steps. If those count as wrong, its accuracy fell from %(before)s to "
            "%(after)s.",
            model.pair.missing,
            name=_name(model),
            before=figures.percent(*model.pair.worst_case.before),
            after=figures.percent(*model.pair.worst_case.after),
        )
    yield from (_describe_miss(model, miss, repeats) for miss in model.misses)
    yield from (_describe_gate(model, gate) for gate in model.gates)
    if drift.is_dearer(model.case_cost_usd):
        before, after = (figures.dollars(1000 * (usd or 0)) for usd in model.case_cost_usd)
        yield _(
            "%(name)s now costs %(after)s for 1,000 cases, up from %(before)s.",
            name=_name(model),
            before=before,
            after=after,
        )
    if model.timing.is_slower:
        yield _describe_slowing(model)


def _describe_gate(model: ModelChange, gate: GateChange) -> str:
    return ngettext(
        '%(name)s now breaks the hard gate "%(gate)s" in %(num)s case, up from %(before)s.',
        '%(name)s now breaks the hard gate "%(gate)s" in %(num)s cases, up from %(before)s.',
        gate.cases_now,
        name=_name(model),
        gate=gate_names.display_name(gate.name),
        before=figures.count(gate.cases_before),
    )


def _describe_slowing(model: ModelChange) -> str:
    before, after = map(figures.duration, model.timing.p95_s)
    return _(
        "%(name)s now finishes 95%% of cases within %(after)s, up from %(before)s.",
        name=_name(model),
        before=before,
        after=after,
    )


def _has_unmentioned_gaps(model: ModelChange) -> bool:
    return model.is_measured and model.pair.missing > 0 and not model.may_hide_a_loss


def _describe_missing_steps(model: ModelChange) -> str:
    return ngettext(
        "%(name)s has no result for %(num)s step, which is left out.",
        "%(name)s has no result for %(num)s steps, which are left out.",
        model.pair.missing,
        name=_name(model),
    )


def _describe_loss(model: ModelChange) -> str:
    """Say how far accuracy fell, and in which step if one accounts for most of it."""
    same_work = model.pair.same_work
    values = {
        "name": _name(model),
        "before": figures.percent(*same_work.before),
        "after": figures.percent(*same_work.after),
    }
    losses = {step: loss for step, loss in model.losses_by_step.items() if round(loss, 9) > 0}
    worst_step = max(losses, key=lambda step: losses[step], default=None)
    if not model.is_measured:
        return _("On the steps that it finished, the accuracy of %(name)s fell from %(before)s to %(after)s.", **values)
    if (
        worst_step is None
        or len(model.losses_by_step) == 1
        or losses[worst_step] < MOST_OF_A_LOSS * sum(losses.values())
    ):
        return _("The accuracy of %(name)s fell from %(before)s to %(after)s.", **values)
    if len(losses) == 1:
        return _(
            "The accuracy of %(name)s fell from %(before)s to %(after)s, all in the step %(step)s.",
            step=worst_step,
            **values,
        )
    return _(
        "The accuracy of %(name)s fell from %(before)s to %(after)s, mostly in the step %(step)s.",
        step=worst_step,
        **values,
    )


def _describe_steady(model: ModelChange) -> str:
    return _(
        "Nothing is clearly worse for %(name)s: %(after)s right, against %(before)s in the baseline.",
        name=_name(model),
        before=figures.percent(*model.pair.same_work.before),
        after=figures.percent(*model.pair.same_work.after),
    )


def _describe_miss(model: ModelChange, miss: Miss, repeats: int) -> str:
    shortfall = rule_text.describe_unmet(miss.finding, repeats)
    return _("%(name)s no longer meets the rule. %(shortfall)s", name=_name(model), shortfall=shortfall)


def _describe_lesser_changes(model: ModelChange, repeats: int) -> Iterator[str]:
    """Point out what has changed for the worse in a model that raises no alert."""
    for miss in model.misses:
        yield _(
            "%(name)s did not meet the rule this time, but the gap is too small for an alert. %(shortfall)s",
            name=_name(model),
            shortfall=rule_text.describe_unmet(miss.finding, repeats),
        )
    rises = [_describe_gate(model, gate) for gate in model.gates]
    if model.timing.has_risen:
        rises.append(_describe_slowing(model))
    if rises:
        yield from (*rises, _("That may be chance."))


def _explain(changes: RunChanges) -> list[str]:
    """Say what has changed on this server since the baseline, or that nothing has."""
    worse = [model for model in changes.models if model.has_got_worse]
    sentences = []
    if changes.has_other_graders:
        sentences.append(_("A grader or its judge has changed since the baseline."))
    if changes.has_other_addresses:
        sentences.append(_("A connection's address has changed since the baseline."))
    if repriced := [model for model in worse if model.has_new_price and model.costs_too_much]:
        sentences.append(_("The price of %(names)s has changed.", names=_join_model_names(repriced)))
    if sentences:
        return sentences
    # An endpoint is the team's own system, which they may well have changed.
    has_endpoint = any(model.model.has_endpoint for model in worse)
    sentences.append(_("Nothing changed in the benchmark.") if has_endpoint else _("Nothing changed on your side."))
    if changes.job.judges and any(model.has_lost_accuracy for model in worse):
        sentences.append(_("The change may be in the model that judges the answers."))
    return sentences


def _describe_served_version(name: str, before: Sequence[str], now: Sequence[str]) -> Iterator[str]:
    new_names = [served for served in now if served not in before]
    if before and new_names:
        yield _(
            "The provider now runs %(name)s as the version %(new)s. It was %(old)s.",
            name=name,
            new=one_line(", ".join(new_names), MAX_SERVED_NAME_LENGTH),
            old=one_line(", ".join(before), MAX_SERVED_NAME_LENGTH),
        )
