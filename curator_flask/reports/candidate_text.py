"""Says what sets a job's candidates apart, and whether the wording, the settings or the model made the difference."""

from collections.abc import Iterator
from operator import attrgetter

from curator_flask.errors import quote_names
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, ngettext
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult

# The three things that make a candidate, as attributes of `ModelResult`.
TRAITS = ("variant", "settings", "model_name")
MAX_STEPS_NAMED = 3


def describe_wording(model: ModelResult) -> str | None:
    """Say which steps a candidate asks in its own words. Its name says the rest."""
    if not model.reworded_steps:
        return None
    return _("Another wording of %(steps)s", steps=quote_names(model.reworded_steps, MAX_STEPS_NAMED))


def describe_effects(result: JobResult, winner: ModelResult) -> Iterator[str]:
    """Set the winner beside a rival that differs from it in one thing alone, for each thing that the job varied."""
    if result.is_pending or not any(model.model_name != model.name for model in result.models):
        return
    tests = result.evidence.whole.against(winner.id)
    for trait in TRAITS:
        rival = _find_rival(result, winner, trait)
        if rival and rival.id in tests:
            yield _describe_effect(trait, bool(tests[rival.id].lead), winner, rival)
        elif rival and _was_dropped_against(result, rival, winner):
            yield _describe_dropped(trait, rival)


def warn_of_picking_a_wording(result: JobResult, winner: ModelResult) -> Iterator[str]:
    if not winner.variant or len(result.models) == 1 or result.selection.holdout:
        return
    yield _("The best of several wordings usually does a little worse on new cases.")
    if result.selection.held_out:
        yield ngettext(
            "Confirm it on the %(num)s holdout case.",
            "Confirm it on the %(num)s holdout cases.",
            result.selection.held_out,
        )
    else:
        yield _("Confirm it on new cases, set aside as a holdout.")


def _find_rival(result: JobResult, winner: ModelResult, trait: str) -> ModelResult | None:
    """Return the first rival that differs in this trait alone. One without a wording or settings comes first."""
    read_the_rest = attrgetter(*(other for other in TRAITS if other != trait))
    rivals = [model for model in result.models if model is not winner and read_the_rest(model) == read_the_rest(winner)]
    return min(rivals, key=lambda rival: bool(getattr(rival, trait)), default=None)


def _was_dropped_against(result: JobResult, rival: ModelResult, winner: ModelResult) -> bool:
    """Return whether a rival clearly lost to the winner itself, or missed the rule that the winner meets."""
    drop = result.evidence.drops.get(rival.id)
    return drop is not None and drop.holds and drop.reason.rival_id in (None, winner.id)


def _describe_effect(trait: str, is_clear: bool, winner: ModelResult, rival: ModelResult) -> str:
    conclusions = {
        ("variant", True): _("The wording makes a clear difference"),
        ("variant", False): _("Whether the wording matters is not clear"),
        ("settings", True): _("The settings make a clear difference"),
        ("settings", False): _("Whether the settings matter is not clear"),
        ("model_name", True): _("The model makes a clear difference"),
        ("model_name", False): _("Whether the model matters is not clear"),
    }
    return _(
        "%(conclusion)s: %(own)s right, against %(other)s for %(rival)s.",
        conclusion=conclusions[trait, is_clear],
        own=figures.percent(winner.correct, winner.graded),
        other=figures.percent(rival.correct, rival.graded),
        rival=quote_names([rival.name]),
    )


def _describe_dropped(trait: str, rival: ModelResult) -> str:
    name = quote_names([rival.name])
    return {
        "variant": _("The wording matters: %(rival)s, on the same model, was dropped.", rival=name),
        "settings": _("The settings matter: %(rival)s, on the same model, was dropped.", rival=name),
        "model_name": _("The model matters: %(rival)s, with the same wording, was dropped.", rival=name),
    }[trait]
