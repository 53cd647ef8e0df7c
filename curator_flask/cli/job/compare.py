"""`curator job …`: records, running again, and what lies between jobs."""

import secrets
import sys
from typing import Any

import click
from sqlalchemy.orm import Session

from curator_flask.batches import revisions
from curator_flask.cli import announcements, waiting
from curator_flask.cli.console import print_json, print_table, say
from curator_flask.cli.options import fresh_option, id_argument, json_option
from curator_flask.comparisons import case_pairing, change_text, introduction, job_record, trends
from curator_flask.comparisons import differences as conditions
from curator_flask.comparisons.compare import LanePair, check_comparable, compare_jobs, pair_lanes
from curator_flask.comparisons.copy_failures import copy_to_batch
from curator_flask.db import database
from curator_flask.db.migrate import open_database
from curator_flask.db.tables import Job
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n import figures
from curator_flask.jobs import command_locks, job_cases, reruns, unfinished_jobs
from curator_flask.jobs.lookup import find_job, lane_named
from curator_flask.providers.text import one_line
from curator_flask.reports import lead_text, result_json, summaries
from curator_flask.results import job_result
from curator_flask.sheets.exports.case_files import write_json_lines

MAX_LABELS, LONGEST_CHANGE = 20, 200


@click.command()
@id_argument
@click.option("--cases", "as_cases", is_flag=True, help="Print its cases instead, as JSON Lines.")
def record(job_id: int, as_cases: bool) -> None:
    """Print the conditions that a job ran under, as JSON."""
    with database.reading(open_database()) as session:
        job = find_job(session, job_id)
        if as_cases:
            write_json_lines(sys.stdout.buffer, job_record.iter_cases(session, job))
        else:
            print_json(job_record.build_record(session, job))


@click.command()
@id_argument
@json_option
@click.option("--detach", is_flag=True, help="Print only the new job's id, and leave it to a supervisor.")
@fresh_option
def again(job_id: int, as_json: bool, detach: bool, fresh: bool) -> None:
    """Run a job again as it was recorded, and print the result."""
    engine = open_database()
    with database.reading(engine) as session:
        reruns.draft_lanes(
            session, find_job(session, job_id)
        )  # Loads the price list, which must not hold up the lanes.
    with database.writing(engine) as session:
        old = find_job(session, job_id)
        warnings = reruns.warnings(session, old)
        unfinished = None if fresh else unfinished_jobs.resume_matching_rerun(session, old)
        new = unfinished or reruns.start_rerun(session, old, secrets.token_hex())
        new_id = new.id
        warnings = [*warnings, *announcements.describe_other_unfinished_jobs(session, new, is_new=not unfinished)]
        started = (
            announcements.describe_carrying_on(session, new)
            if unfinished
            else announcements.describe_start(session, new)
        )
        if not detach:
            command_locks.hold(new_id)
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)
    if unfinished or not detach:
        click.echo(started, err=True)
    if detach:
        click.echo(new_id)
        return
    click.echo(f"It repeats job {job_id}. `curator job compare {new_id}` then compares the two.", err=True)
    status = waiting.wait_and_report(engine, new_id, as_json)
    command_locks.forget(new_id)
    sys.exit(status)


@click.command()
@click.argument("job_ids", metavar="[EARLIER] LATER", type=int, nargs=-1, required=True)
@click.option("--model", "name", metavar="NAME", help="Only this model of the later job.")
@click.option("--against", metavar="NAME", help="The earlier job's model to set it against, if it has another name.")
@json_option
def compare(job_ids: tuple[int, ...], name: str | None, against: str | None, as_json: bool) -> None:
    """Compare two jobs of a batch case by case, and say what differed between them.

    Without EARLIER, it takes the job that LATER repeats, or else the nearest one.
    """
    if against and not name:
        raise InputError("--against goes with --model.")
    with database.reading(open_database()) as session:
        earlier, later = _find_two_jobs(session, job_ids)
        check_comparable(session, earlier, later)
        lanes = [(lane_named(earlier, against or name), lane_named(later, name))] if name else []
        lanes, paired = lanes or pair_lanes(earlier, later), case_pairing.pair_cases(session, earlier, later)
        pairs = compare_jobs(session, earlier, later, lanes, paired)
        differences = conditions.find_differences(session, earlier, later, lanes, paired)
        first_words = introduction.write(session, earlier, later, pairs, differences)
        moved = [_moved(session, later, pair) for pair in pairs]
    if as_json:
        models = [_pair_json(pair) | cases for pair, cases in zip(pairs, moved, strict=True)]
        found = [each._asdict() for each in differences]
        print_json(
            {"earlier": earlier.id, "later": later.id, "summary": first_words, "differences": found, "models": models}
        )
        return
    say(f"From job {earlier.id} to job {later.id}. {first_words}", "bold")
    for difference in differences:
        say(f"- {difference.heading}{_change(difference) if difference.before or difference.after else ''}")
    for caution in change_text.cautions(pairs):
        say(caution)
    for pair, cases in zip(pairs, moved, strict=True):
        say(f"\n{change_text.pair_name(pair)}: {change_text.conclusion(pair)}", "bold")
        if pair.test:
            shares = " → ".join(figures.percent(*share) for share in (pair.same_work.before, pair.same_work.after))
            say(f"On the steps graded in both: {shares} right.")
        say(change_text.summary(pair, len(pairs)))
        if pair.test:
            say(lead_text.in_figures(pair.test))
        for kind, labels in cases.items():
            if labels:
                say(f"{kind.capitalize()}: {quote_names(labels, MAX_LABELS)}")


@click.command()
@id_argument
@json_option
def history(job_id: int, as_json: bool) -> None:
    """List the results of every job of this job's batch, oldest first."""
    with database.reading(open_database()) as session:
        found = [
            job_result.load_result(session, each)
            for each in trends.list_jobs(session, find_job(session, job_id).batch_id)
        ]
    if as_json:
        print_json([result_json.result_to_json(result) for result in reversed(found)])
        return
    rows = (
        [
            f"{result.id}{' (holdout)' if result.selection.holdout else ''}",
            f"{result.created_at.astimezone():%Y-%m-%d}",
            f"{result.batch_version}, {result.interpreter_version}",
            *(summaries.model_name(model), summaries.accuracy(model)),
            summaries.accuracy(model) if model.is_pending else figures.percent(model.correct, model.gradable),
            f"{figures.count(model.graded)} of {figures.count(model.gradable)}",
            figures.dollars(model.cost_usd, [cost for each in found for cost in each.costs_usd]),
        ]
        for result in reversed(found)
        for model in result.models
    )
    print_table(
        ["Job", "Started", "Versions", "Model", "Accuracy", "At worst", "Graded", "Cost"], rows, left=("Job", "Model")
    )
    say(
        "\nVersions are the batch's, then the interpreter's. At worst, every missing step is wrong. "
        "`curator job compare` says what differed."
    )


@click.command("copy-failures")
@id_argument
@click.option(
    "--to", "batch_name", metavar="BATCH", required=True, help="A batch of the same interpreter, or a new one."
)
@click.option("--model", "name", metavar="NAME", help="Only this model's failures. Without it, any model's.")
def copy_failures(job_id: int, batch_name: str, name: str | None) -> None:
    """Copy the cases that failed to another batch, such as a regression batch."""
    if not (batch_name := one_line(batch_name, 200)):
        raise InputError("--to needs the name of a batch.")
    with database.writing(open_database()) as session:
        job = find_job(session, job_id)
        lane_ids = [lane_named(job, name).id] if name else job.lane_ids
        click.echo(copy_to_batch(session, job, lane_ids, batch_name).text, err=True)


def _find_two_jobs(session: Session, job_ids: tuple[int, ...]) -> tuple[Job, Job]:
    """Return the earlier and the later job, choosing the other one if only one is named."""
    if len(job_ids) > 2:
        raise InputError("Name one job or two.")
    job = find_job(session, job_ids[-1])
    if len(job_ids) == 2:
        return find_job(session, job_ids[0]), job
    other = trends.find_nearest_job(session, job)
    if other is None:
        raise InputError(f"Job {job.id} is its batch's only job, so there is nothing to compare it with.")
    return (other, job) if other.id < job.id else (job, other)


def _moved(session: Session, later: Job, pair: LanePair) -> dict[str, list[str]]:
    labels: dict[int, str] = {}
    for chunk in revisions.chunks([change.positions[1] for change in pair.changes]):
        labels |= job_cases.load_labels(session, later, chunk)
    kinds = {"fixed": 1, "broken": -1, "mixed": 0}
    return {kind: [labels[change.positions[1]] for change in pair.going(way)] for kind, way in kinds.items()}


def _pair_json(pair: LanePair) -> dict[str, Any]:
    return {
        "earlier": pair.earlier.name,
        "later": pair.later.name,
        "conclusion": pair.conclusion,
        "before": pair.same_work.before._asdict(),
        "after": pair.same_work.after._asdict(),
        "gate_violations": pair.violations,
        "ungraded": pair.ungraded,
        "unpaired": pair.unpaired,
        "missing": pair.missing,
        "test": pair.test and result_json.comparison_to_json(pair.test) | {"clear": pair.is_clear},
        "worst_case": {
            "before": pair.worst_case.before._asdict(),
            "after": pair.worst_case.after._asdict(),
            "test": pair.worst_case_test and result_json.comparison_to_json(pair.worst_case_test),
        },
    }


def _change(difference: conditions.Difference) -> str:
    """Only the lines that differ, as a long text is cut."""
    sides = difference.before.splitlines(), difference.after.splitlines()
    shared = set(sides[0]) & set(sides[1]) if set(sides[0]) != set(sides[1]) else set()
    before, after = (one_line("; ".join(line for line in side if line not in shared), LONGEST_CHANGE) for side in sides)
    return f': "{before}" → "{after}"'


COMMANDS = (record, again, compare, history, copy_failures)
