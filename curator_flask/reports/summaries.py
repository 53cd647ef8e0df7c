"""A result in words: its size, its states, and who is best."""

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
    return marked_name(model.name, model.is_demo)


def marked_name(name: str, is_demo: bool) -> str:
    return _("%(name)s (demo)", name=name) if is_demo else name


def accuracy(model: ModelResult) -> str:
    return _("pending") if model.is_pending else figures.percent(model.correct, model.graded)


def model_state(model: ModelResult) -> str:
    is_partial = model.standing == Standing.PARTIAL and model.state == LaneState.COMPLETED
    return _("Completed, partial") if is_partial else state_name(model.state)


def size(result: JobResult) -> str:
    return size_of(result.case_count, len(result.step_names), len(result.models), result.repeats)


def size_of(cases: int, steps: int, models: int, repeats: int) -> str:
    parts = [
        ngettext("%(num)s case", "%(num)s cases", cases),
        ngettext("%(num)s step", "%(num)s steps", steps),
        ngettext("%(num)s model", "%(num)s models", models),
    ]
    if repeats > 1:
        parts.append(_("%(count)s repeats", count=repeats))
    return " × ".join(parts)


def regrade(record: Regrade) -> str:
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


def why_no_best(result: JobResult) -> str:
    first = result.models[0]
    if result.state == JobState.FAILED:
        return _("Every model failed.")
    if result.is_pending:
        return _("The answers are waiting for review.")
    if result.blocker:
        return missing_step_text.why_blocked(result, first, result.blocker)
    if not first.gradable:
        return _("No case has a reference answer, so there is no accuracy to compare.")
    if not any(model.graded for model in result.models):
        return _("Nothing has been graded yet.") if result.state in UNSETTLED else _("Nothing was graded.")
    if any(model.correct and result.card(model).gates for model in result.models):
        return _("The model in first place got nothing right, and a model that did broke a hard gate.")
    if any(model.correct for model in result.models):
        return _("The model in first place got nothing right, and those that did were not measured in full.")
    return _("No model has a right answer yet.") if result.state in UNSETTLED else _("No model got anything right.")


def why_provisional(result: JobResult) -> str | None:
    reasons = {
        Doubt.UNSETTLED: _("The review is not finished.")
        if result.state == JobState.AWAITING_REVIEW
        else _("The job is not finished."),
        Doubt.PARTIAL: _("This model was only partly measured."),
        Doubt.CATCHABLE: _("Missing steps could put another model first."),
    }
    return reasons[result.doubt] if result.best and result.doubt else None


def tie(result: JobResult) -> str | None:
    """Says so when accuracy did not decide the first place."""
    if not result.best or len(result.models) < 2 or result.is_pending:
        return None
    first, second = result.models[:2]
    if result.card(second).gates and not result.card(first).gates:
        return None
    own = result.same_work(first)
    theirs = result.same_work(second)
    if not own or not theirs or own.share != theirs.share:
        return None
    if result.missing_steps(second) > result.missing_steps(first):
        return _("%(name)s scored the same on the steps that both finished, but finished fewer.", name=second.name)
    if first.accuracy != second.accuracy:
        return None
    if own.cost_nano == theirs.cost_nano:
        return _("%(name)s scored the same here, so duration decided.", name=second.name)
    if theirs.cost_nano is None:
        return _("%(name)s scored the same here, but its cost is unknown.", name=second.name)
    return _("%(name)s scored the same here, but costs more.", name=second.name)


def same_work_accuracy(result: JobResult, model: ModelResult) -> str | None:
    """Return a measured model's accuracy on the same work, when the models did not all finish the same steps."""
    same = result.same_work(model)
    return figures.percent_with_counts(*same.share) if same and result.has_uneven_work else None


def same_work_cost(result: JobResult, model: ModelResult) -> str | None:
    """Return its cost on the same work, when that is not what the models were billed."""
    same = result.same_work(model)
    return figures.dollars(to_usd(same.cost_nano), result.costs_usd) if same and result.has_adjusted_costs else None
