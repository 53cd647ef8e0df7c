"""Writes the short texts about a result: its size, its states, and the reasons behind its first place."""

from curator_flask.db.records.jobs import Regrade
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, ngettext, pgettext
from curator_flask.providers.prices import to_usd
from curator_flask.reports import missing_step_text
from curator_flask.reports.notices import regrade_notices
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.scoring.ranking import UNSETTLED, Doubt, Standing
from curator_flask.scoring.states import JobState, LaneState


def state_name(state: JobState | LaneState) -> str:
    names = {
        "queued": _("Queued"),
        "running": _("Running"),
        "paused": _("Paused"),
        "completed": _("Completed"),
        "awaiting_review": _("Awaiting review"),
        "interrupted": _("Interrupted"),
        "failed": _("Failed"),
    }
    if isinstance(state, JobState):  # A job and a model differ in gender in Portuguese.
        names |= {"completed": pgettext("job", "Completed"), "interrupted": pgettext("job", "Interrupted")}
    return names[state]


def model_name(model: ModelResult) -> str:
    """Return a model's name, with a label if it is a demo model."""
    return add_demo_label(model.name, model.is_demo)


def add_demo_label(name: str, is_demo: bool) -> str:
    return _("%(name)s (demo)", name=name) if is_demo else name


def format_accuracy(model: ModelResult) -> str:
    """Format a model's accuracy, which is "pending" while a review is open."""
    return _("pending") if model.is_pending else figures.percent(model.correct, model.graded)


def model_state(model: ModelResult) -> str:
    """Name a model's state, and say so if it completed without being fully measured."""
    if model.standing == Standing.DROPPED:
        return _("Dropped")
    is_partial = model.standing == Standing.PARTIAL and model.state == LaneState.COMPLETED
    return _("Completed, partial") if is_partial else state_name(model.state)


def describe_size(result: JobResult) -> str:
    """Describe a result's size, as `size_of` does."""
    return format_size(result.case_count, len(result.step_names), len(result.models), result.repeats)


def format_size(cases: int, steps: int, models: int, repeats: int) -> str:
    """Describe a job's size, such as "40 cases × 3 steps × 2 models"."""
    parts = [
        ngettext("%(num)s case", "%(num)s cases", cases),
        ngettext("%(num)s step", "%(num)s steps", steps),
        ngettext("%(num)s model", "%(num)s models", models),
    ]
    if repeats > 1:
        parts.append(_("%(count)s repeats", count=repeats))
    return " × ".join(parts)


def describe_regrade(record: Regrade) -> str:
    """Say when a job was regraded, and what that changed."""
    sentences = [
        _(
            "Regraded on %(day)s with version %(number)s of the batch.",
            day=figures.day(record.at),
            number=record.batch_version,
        ),
        ngettext("%(num)s automatic grade changed.", "%(num)s automatic grades changed.", record.changed_grades),
    ]
    if record.kept_cases:
        sentences.append(
            ngettext(
                "%(num)s case kept its old references, as it has left the batch or changed in other ways.",
                "%(num)s cases kept their old references, as they have left the batch or changed in other ways.",
                record.kept_cases,
            )
        )
    return " ".join([*sentences, *regrade_notices.describe_exceptions(record)])


def explain_no_best(result: JobResult) -> str:
    """Say why the ranking names no best model."""
    first = result.models[0]
    if result.state == JobState.FAILED:
        return _("Every model failed.")
    if result.is_pending:
        return _("The answers are waiting for review.")
    if first.standing == Standing.DROPPED:
        return _("Every model was dropped or failed.")
    if result.blocker:
        return missing_step_text.explain_blocked(result, first, result.blocker)
    if not first.gradable:
        return _("No case has a reference answer, so there is no accuracy to compare.")
    if not any(model.graded for model in result.models):
        return _("Nothing has been graded yet.") if result.state in UNSETTLED else _("Nothing was graded.")
    if any(model.correct and result.card(model).gates for model in result.models):
        return _("The first model in the ranking got nothing right. A model with right answers broke a hard gate.")
    if any(model.correct for model in result.models):
        return _(
            "The first model in the ranking got nothing right. Those with right answers were not measured in full."
        )
    return _("No model has a right answer yet.") if result.state in UNSETTLED else _("No model got anything right.")


def explain_provisional(result: JobResult) -> str | None:
    """Say why the best model's place is provisional, if it is. A doubtful drop has a warning of its own."""
    if not result.best or not result.doubt:
        return None
    reasons = {
        Doubt.UNSETTLED: describe_unsettled(result),
        Doubt.PARTIAL: _("This model was only partly measured."),
        Doubt.CATCHABLE: _("Missing steps could put another model first."),
    }
    return reasons.get(result.doubt)


def describe_unsettled(result: JobResult) -> str:
    """Say what an unsettled job is still waiting for."""
    if result.state == JobState.AWAITING_REVIEW:
        return _("The review is not finished.")
    return _("The job is not finished.")


def explain_tie(result: JobResult) -> str | None:
    """Say what decided the first place when accuracy did not. Return None when there was no such tie."""
    if not result.best or len(result.models) < 2 or result.is_pending:
        return None
    first, second = result.models[:2]
    if result.card(second).gates and not result.card(first).gates:
        return None
    first_work = result.same_work(first)
    second_work = result.same_work(second)
    if not first_work or not second_work or first_work.share != second_work.share:
        return None
    if result.missing_steps(second) > result.missing_steps(first):
        return _("%(name)s scored the same on the steps that both finished, but finished fewer.", name=second.name)
    if first.accuracy != second.accuracy:
        return None
    if first_work.cost_nano == second_work.cost_nano:
        return _("%(name)s scored the same here, so duration decided.", name=second.name)
    if second_work.cost_nano is None:
        return _("%(name)s scored the same here, but its cost is unknown.", name=second.name)
    return _("%(name)s scored the same here, but costs more.", name=second.name)


def same_work_accuracy(result: JobResult, model: ModelResult) -> str | None:
    """Return a measured model's accuracy on the same work, when the models did not all finish the same steps."""
    same_work = result.same_work(model)
    return figures.percent_with_counts(*same_work.share) if same_work and result.has_uneven_work else None


def same_work_cost(result: JobResult, model: ModelResult) -> str | None:
    """Return a measured model's cost on the same work, when that is not what the models were billed."""
    same_work = result.same_work(model)
    if same_work is None or not result.has_adjusted_costs:
        return None
    return figures.dollars(to_usd(same_work.cost_nano), result.costs_usd)
