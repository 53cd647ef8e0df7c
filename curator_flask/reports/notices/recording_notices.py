"""What a reader must know about answers that were given elsewhere, and about another tool's verdicts."""

from collections.abc import Iterator

from curator_flask.db.records.recordings import LoggedTask
from curator_flask.errors import quote_names
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, ngettext, translate_message
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult

MAX_NAMES_QUOTED = 3


def describe_model(result: JobResult, model: ModelResult) -> Iterator[str]:
    """Yield the sentences about a recorded model's cost, and about each log that it came from."""
    if model.cost_nano is not None:
        yield _("Its answers and their cost were recorded elsewhere. This job paid nothing for them.")
    elif model.price_sources:
        yield ngettext(
            "%(num)s of its recorded answers has no cost, so its cost is unknown.",
            "%(num)s of its recorded answers have no cost, so its cost is unknown.",
            model.calls.answers_without_cost,
        )
    elif not result.logged_verdicts:
        yield _("Its answers were recorded elsewhere, without their cost.")
    for log in model.logs:
        yield from map(translate_message, log.cautions)
        yield from _compare_accuracies(result, model, log)
    graded_steps = [name for name in result.step_names if any(other.by_step[name].graded for other in result.models)]
    if model.graded and (unanswered := [name for name in graded_steps if not model.by_step[name].graded]):
        yield _(
            "None of its answers to %(steps)s was graded. To compare it on another step, choose that step in "
            "Scorecard.",
            steps=quote_names(unanswered, MAX_NAMES_QUOTED),
        )


def describe_verdicts(result: JobResult) -> Iterator[str]:
    """Say whose verdicts the job keeps, if they are not its graders' own."""
    if not result.logged_verdicts:
        return
    scorers = dict.fromkeys(log.scorer for model in result.models for log in model.logs)
    yield _(
        "The answers and their grades come from the logs of %(tool)s, which graded them with %(scorers)s.",
        tool=result.logged_verdicts,
        scorers=quote_names(scorers, MAX_NAMES_QUOTED),
    )
    if not any(model.price_sources for model in result.models):
        yield _("The logs give no costs.")


def _compare_accuracies(result: JobResult, model: ModelResult, log: LoggedTask) -> Iterator[str]:
    """Give the tool's own accuracy where it is not ours."""
    if log.reported_accuracy is None:
        return
    reported = figures.share(log.reported_accuracy)
    if len(model.logs) > 1:
        yield _(
            "%(tool)s reported %(figure)s on %(task)s.", tool=log.tool, figure=reported, task=quote_names([log.task])
        )
    elif not model.graded or reported == figures.percent(model.correct, model.graded):
        return
    elif not result.logged_verdicts:
        yield _(
            "%(tool)s reported %(figure)s. Here the batch's grader gave the grades. Check that it is the right grader.",
            tool=log.tool,
            figure=reported,
        )
    else:
        yield _(
            "%(tool)s reported %(figure)s. Here it is %(ours)s, because we count only the answers that have a grade "
            "in this job.",
            tool=log.tool,
            figure=reported,
            ours=figures.percent_with_counts(model.correct, model.graded),
        )
