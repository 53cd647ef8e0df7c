"""The `curator job` subcommands that help to choose a model: the scorecard, the rule and the mix of models."""

import click

from curator_flask.batches import decision_rule
from curator_flask.cli.console import print_json, print_warnings, warn_if_unattended
from curator_flask.cli.options import id_argument, json_option, reject_nan
from curator_flask.commands import result_text
from curator_flask.commands.terminal import print_table, say
from curator_flask.db import database
from curator_flask.db.migrate import open_database
from curator_flask.errors import InputError, quote_names
from curator_flask.experiments import applying
from curator_flask.i18n import figures
from curator_flask.i18n.translate import ngettext
from curator_flask.jobs import launch
from curator_flask.jobs.lookup import find_job, find_lane, find_step
from curator_flask.reports import cost_text, result_json, rule_text
from curator_flask.results import best_mix, job_result, scorecards
from curator_flask.results.job_result import JobResult
from curator_flask.results.scorecards import Slice
from curator_flask.scoring.mix import DEFAULT_MARGIN_POINTS


@click.command()
@id_argument
@click.option("--tag", metavar="TAG", help="Only the cases with this tag.")
@click.option("--step", metavar="NAME", help="Only this step.")
@json_option
def scorecard(job_id: int, tag: str | None, step: str | None, as_json: bool) -> None:
    """Print all the figures of a job. It also compares the models in pairs."""
    with database.reading(open_database()) as session:
        job = find_job(session, job_id)
        result = job_result.load_result(session, job)
        step_position = None if step is None else find_step(job, step).position
        job_slice = Slice(tag, step_position)
        is_whole_job = job_slice == Slice()
        scores = (
            result.evidence.whole if is_whole_job else scorecards.score_slice(session, job, result.models, job_slice)
        )
    if not scores.cases:
        known_tags = quote_names(result.evidence.slices.by_tag) or "none"
        raise InputError(f"No case of job {job_id} has the tag {quote_names([tag or ''])}. Its tags are: {known_tags}.")
    if as_json:
        print_json(result_json.slice_to_json(result, job_slice, scores))
        return
    say(f"Job {result.id}: {result.name}", "bold")
    scope = _describe_scope(scores.cases, tag, step)
    say(f"{scope}. Its review is not finished." if result.is_pending else f"{scope}.")
    result_text.print_reference_cautions(result)
    result_text.print_scores(result, scores)
    if is_whole_job and not result.is_pending:
        result_text.print_slices(result)


def _describe_scope(case_count: int, tag: str | None, step_name: str | None) -> str:
    parts = [ngettext("%(num)s case", "%(num)s cases", case_count)]
    if tag:
        parts.append(f"tagged {tag}")
    if step_name:
        parts.append(f"step {step_name}")
    return ", ".join(parts)


@click.command("apply-rule")
@id_argument
def apply_rule(job_id: int) -> None:
    """Apply the batch's current decision rule to a job. The result then says that its rule was changed."""
    with database.writing(open_database()) as session:
        job = find_job(session, job_id)
        has_changed = decision_rule.copy_from_batch(session, job, None)
        description = rule_text.describe_rule(decision_rule.load(job), job.repeats)
    click.echo(f"The job's rule is now: {description}." if has_changed else "The job has that rule already.", err=True)


@click.command()
@id_argument
@click.option(
    "--margin",
    type=click.FloatRange(0, 100),
    callback=reject_nan,
    default=DEFAULT_MARGIN_POINTS,
    show_default=True,
    help="Percentage points of accuracy that a cheaper model may lose on a step.",
)
@click.option("--run", "should_run", is_flag=True, help="Add the mix to the job as a new model.")
@json_option
def mix(job_id: int, margin: float, should_run: bool, as_json: bool) -> None:
    """Suggest a model for each step. It is the cheapest one that is nearly as accurate as the best."""
    engine = open_database()
    with database.reading(engine) as session:
        job = find_job(session, job_id)
        result = job_result.load_result(session, job)
        suggestion = best_mix.suggest(job, result, margin)
        lane_draft = best_mix.draft_lane(session, job, suggestion) if should_run else None
    if as_json:
        print_json(_mix_to_json(job_id, margin, suggestion))
    else:
        _print_mix(result, suggestion)
        result_text.print_reference_cautions(result)
    if lane_draft:
        with database.writing(engine) as session:
            job = find_job(session, job_id)
            launch.add_lanes(session, job, [lane_draft])
            click.echo(f"Adding {quote_names([lane_draft.name])}.", err=True)
            warn_if_unattended(session, job)


@click.command()
@id_argument
@click.option("--model", "model_name", metavar="NAME", required=True, help="The model's name in the job.")
def apply(job_id: int, model_name: str) -> None:
    """Make the interpreter use one of a job's models.

    This saves a new version, with that model and the wording that it ran. A mix sets a model for each step.
    """
    with database.writing(open_database()) as session:
        job = find_job(session, job_id)
        lane = find_lane(job, model_name)
        version, warnings = applying.apply(session, job, lane)
        taken = "those models and that wording" if lane.variant else "those models"
        click.echo(f"Version {version.number} of {quote_names([version.interpreter.name])} has {taken}.", err=True)
        print_warnings(warnings)


def _mix_to_json(job_id: int, margin: float, suggestion: best_mix.Mix) -> dict[str, object]:
    steps = [
        {
            "name": pick.step,
            "model": pick.model.name,
            **pick.figures.share._asdict(),
            "missing": pick.figures.missing,
            "cost_per_answer_usd": pick.cost_usd,
        }
        for pick in suggestion.picks
    ]
    return {"job": job_id, "margin": margin, "steps": steps, "same_as": suggestion.existing}


def _print_mix(result: JobResult, suggestion: best_mix.Mix) -> None:
    costs = [pick.cost_usd for pick in suggestion.picks]
    rows = (
        [
            pick.step,
            pick.model.name,
            figures.percent_with_counts(*pick.share),
            f"{figures.percent(*pick.best_share)} ({pick.best.name})" if pick.best else figures.DASH,
            figures.dollars(pick.cost_usd, costs),
        ]
        for pick in suggestion.picks
    )
    print_table(["Step", "Model", "Accuracy", "Most accurate", "Cost per answer"], rows, left=("Step", "Model"))
    for pick in suggestion.picks:
        if pick.figures.violations:
            say(f"Every model broke a hard gate at {quote_names([pick.step])}.")
    if suggestion.has_missing_steps:
        say("Steps with no result count as wrong here.")
    if suggestion.existing:
        say(f"\nThe job has already run this choice of models, as {quote_names([suggestion.existing])}.")
    else:
        say(f"\n{cost_text.describe_mix(result, suggestion.cost_usd)}")
        say("In a mix, a step gets earlier answers from other models, so its accuracy may change. Test it with --run.")


COMMANDS = (scorecard, apply_rule, mix, apply)
