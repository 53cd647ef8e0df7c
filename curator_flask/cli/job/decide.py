"""`curator job …`: the scorecard, the rule, and the mix of models."""

import click

from curator_flask.batches import decision_rule
from curator_flask.cli import announcements, printing
from curator_flask.cli.console import print_json, print_table, say
from curator_flask.cli.options import finite, id_argument, json_option
from curator_flask.db import database
from curator_flask.db.migrate import open_database
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n import figures
from curator_flask.i18n.translate import ngettext
from curator_flask.jobs import launch
from curator_flask.jobs.lookup import find_job, lane_named, step_named
from curator_flask.reports import result_json, rule_text
from curator_flask.results import best_mix, job_result, scorecards
from curator_flask.results.scorecards import Slice
from curator_flask.scoring.mix import DEFAULT_MARGIN_POINTS


@click.command()
@id_argument
@click.option("--tag", metavar="TAG", help="Only the cases with this tag.")
@click.option("--step", metavar="NAME", help="Only this step.")
@json_option
def scorecard(job_id: int, tag: str | None, step: str | None, as_json: bool) -> None:
    """Print the scorecard and the paired comparisons, of the job or of a slice."""
    with database.reading(open_database()) as session:
        result = job_result.load_result(session, job := find_job(session, job_id))
        part = Slice(tag, None if step is None else step_named(job, step).position)
        found = result.evidence.whole if part == Slice() else scorecards.score_slice(session, job, result.models, part)
    if not found.cases:
        known = quote_names(result.evidence.slices.by_tag) or "none"
        raise InputError(f"No case of job {job_id} has the tag {quote_names([tag or ''])}. Its tags are: {known}.")
    if as_json:
        print_json(result_json.slice_to_json(result, part, found))
        return
    say(f"Job {result.id}: {result.name}", "bold")
    scope = [ngettext("%(num)s case", "%(num)s cases", found.cases), tag and f"tagged {tag}", step and f"step {step}"]
    say(f"{', '.join(filter(None, scope))}.{' Its review is not finished.' if result.is_pending else ''}")
    printing.print_scores(result, found)
    if part == Slice() and not result.is_pending:
        printing.print_slices(result)


@click.command("apply-rule")
@id_argument
def apply_rule(job_id: int) -> None:
    """Judge a job by its batch's present rule. The result then says that its rule was changed."""
    with database.writing(open_database()) as session:
        has_changed = decision_rule.copy_from_batch(session, job := find_job(session, job_id), None)
        words = rule_text.describe_rule(decision_rule.load(job), job.repeats)
    click.echo(f"The job's rule is now: {words}." if has_changed else "The job has that rule already.", err=True)


@click.command()
@id_argument
@click.option(
    "--margin",
    type=click.FloatRange(0, 100),
    callback=finite,
    default=DEFAULT_MARGIN_POINTS,
    show_default=True,
    help="Points of accuracy that a cheaper model may lose on a step.",
)
@click.option("--run", "runs", is_flag=True, help="Add the mix to the job as a new model.")
@json_option
def mix(job_id: int, margin: float, runs: bool, as_json: bool) -> None:
    """Suggest the cheapest model for each step that is nearly as accurate as the best."""
    engine = open_database()
    with database.reading(engine) as session:
        job = find_job(session, job_id)
        suggested = best_mix.suggest(job, job_result.load_result(session, job), margin)
        lane = best_mix.draft(session, job, suggested) if runs else None
    if as_json:
        steps = [
            {
                "name": pick.step,
                "model": pick.model.name,
                **pick.figures.share._asdict(),
                "missing": pick.figures.missing,
                "cost_per_answer_usd": pick.cost_usd,
            }
            for pick in suggested.picks
        ]
        print_json({"job": job_id, "margin": margin, "steps": steps, "same_as": suggested.existing})
    else:
        _print_mix(suggested)
    if lane:
        with database.writing(engine) as session:
            launch.add_lanes(session, job := find_job(session, job_id), [lane])
            click.echo(f"Adding {quote_names([lane.name])}.", err=True)
            announcements.warn_if_unattended(session, job)


@click.command()
@id_argument
@click.option("--model", "name", metavar="NAME", required=True, help="The model's name in the job.")
def apply(job_id: int, name: str) -> None:
    """Make one of a job's models, or its mix, the interpreter's own, as a new version."""
    with database.writing(open_database()) as session:
        job = find_job(session, job_id)
        version = best_mix.apply(session, job, lane_named(job, name))
        click.echo(f"Version {version.number} of {quote_names([version.interpreter.name])} has those models.", err=True)


def _print_mix(suggested: best_mix.Mix) -> None:
    costs = [pick.cost_usd for pick in suggested.picks]
    rows = (
        [
            *(pick.step, pick.model.name),
            figures.percent_with_counts(*pick.share),
            f"{figures.percent(*pick.best_share)} ({pick.best.name})" if pick.best else figures.DASH,
            figures.dollars(pick.cost_usd, costs),
        ]
        for pick in suggested.picks
    )
    print_table(["Step", "Model", "Accuracy", "The best", "Cost of an answer"], rows, left=("Step", "Model"))
    for pick in suggested.picks:
        if pick.figures.violations:
            say(f"Every model broke a hard gate at {quote_names([pick.step])}.")
    if suggested.has_missing_steps:
        say("Steps with no result count as wrong here.")
    if suggested.existing:
        say(f"\nThe job has run just this, as {quote_names([suggested.existing])}.")
    else:
        say("\nEach step was measured behind its own model's earlier answers, so only a run proves the mix.")


COMMANDS = (scorecard, apply_rule, mix, apply)
