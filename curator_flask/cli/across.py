"""`curator job …`: records, running again, and what lies between jobs."""

import secrets
import sys
from typing import Any

import click
from sqlalchemy.orm import Session

from curator_flask.cli import waiting
from curator_flask.cli.options import id_argument, json_option
from curator_flask.cli.tables import print_json, print_table, say
from curator_flask.core import database, figures, job_cases, jobs, result_json, results, revisions, summaries
from curator_flask.core.across import change_words, changes, conditions, pairing, records, regressions, reruns, trends
from curator_flask.core.across.changes import LanePair
from curator_flask.core.deciding import lead_words
from curator_flask.core.errors import InputError, quoted
from curator_flask.core.migrating import open_database
from curator_flask.core.tables import Job
from curator_flask.providers.text import one_line

MOST_LABELS, LONGEST_CHANGE = 20, 200


@click.command()
@id_argument
@click.option("--cases", "as_cases", is_flag=True, help="Print its cases instead, as JSON Lines.")
def record(job_id: int, as_cases: bool) -> None:
    """Print the conditions that a job ran under, as JSON."""
    with database.reading(open_database()) as session:
        job = jobs.find(session, job_id)
        if as_cases:
            from curator_flask.sheets.case_files import write_json_lines  # openpyxl is slow to load.

            write_json_lines(sys.stdout.buffer, records.cases(session, job))
        else:
            print_json(records.of_job(session, job))


@click.command()
@id_argument
@json_option
@click.option("--detach", is_flag=True, help="Print only the new job's id, and leave it to a supervisor.")
def again(job_id: int, as_json: bool, detach: bool) -> None:
    """Run a job again as it was recorded, and print the result."""
    engine = open_database()
    with database.reading(engine) as session:
        reruns.drafts(session, jobs.find(session, job_id))  # Loads the price list, which must not hold up the lanes.
    with database.writing(engine) as session:
        old = jobs.find(session, job_id)
        warnings, new = reruns.warnings(session, old), reruns.start(session, old, secrets.token_hex())
        new_id, started = new.id, waiting.announcement(new)
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)
    if detach:
        click.echo(new_id)
        return
    click.echo(started, err=True)
    sys.exit(waiting.wait_and_report(engine, new_id, as_json))


@click.command()
@click.argument("earlier_id", metavar="EARLIER", type=int)
@click.argument("later_id", metavar="LATER", type=int)
@click.option("--model", "name", metavar="NAME", help="Only this model of the later job.")
@click.option("--against", metavar="NAME", help="The earlier job's model to set it against, if it has another name.")
@json_option
def compare(earlier_id: int, later_id: int, name: str | None, against: str | None, as_json: bool) -> None:
    """Compare two jobs of a batch case by case, and say what differed between them."""
    if against and not name:
        raise InputError("--against goes with --model.")
    with database.reading(open_database()) as session:
        earlier, later = jobs.find(session, earlier_id), jobs.find(session, later_id)
        changes.check_comparable(session, earlier, later)
        lanes = [(jobs.lane_named(earlier, against or name), jobs.lane_named(later, name))] if name else []
        lanes, paired = lanes or changes.partners(earlier, later), pairing.of(session, earlier, later)
        pairs = changes.between(session, earlier, later, lanes, paired)
        differences = conditions.between(session, earlier, later, lanes, paired)
        moved = [_moved(session, later, pair) for pair in pairs]
    if as_json:
        models = [_pair_json(pair) | cases for pair, cases in zip(pairs, moved, strict=True)]
        found = [each._asdict() for each in differences]
        print_json({"earlier": earlier_id, "later": later_id, "differences": found, "models": models})
        return
    say(f"From job {earlier_id} to job {later_id}. {conditions.summary(differences)}", "bold")
    for difference in differences:
        say(f"- {difference.heading}{_change(difference) if difference.before or difference.after else ''}")
    for caution in change_words.cautions(pairs):
        say(caution)
    for pair, cases in zip(pairs, moved, strict=True):
        say(f"\n{change_words.name(pair)}: {change_words.conclusion(pair)}", "bold")
        if pair.test:
            say(f"On the steps graded in both: {figures.percent(*pair.before)} → {figures.percent(*pair.after)} right.")
        say(change_words.summary(pair, len(pairs)))
        if pair.test:
            say(lead_words.in_figures(pair.test))
        for kind, labels in cases.items():
            if labels:
                say(f"{kind.capitalize()}: {quoted(labels, MOST_LABELS)}")


@click.command()
@id_argument
@json_option
def history(job_id: int, as_json: bool) -> None:
    """List the results of every job of this job's batch, oldest first."""
    with database.reading(open_database()) as session:
        found = [results.of_job(session, each) for each in trends.jobs_of(session, jobs.find(session, job_id).batch_id)]
    if as_json:
        print_json([result_json.of_result(result) for result in reversed(found)])
        return
    rows = (
        [
            f"{result.id}{' (holdout)' if result.selection['holdout'] else ''}",
            f"{result.created_at.astimezone():%Y-%m-%d}",
            f"{result.batch_version}, {result.interpreter_version}",
            *(summaries.model_name(model), summaries.accuracy(model)),
            f"{figures.count(model.graded)} of {figures.count(model.gradable)}",
            figures.dollars(model.cost_usd, [cost for each in found for cost in each.costs_usd]),
        ]
        for result in reversed(found)
        for model in result.models
    )
    print_table(["Job", "Started", "Versions", "Model", "Accuracy", "Graded", "Cost"], rows, left=("Job", "Model"))
    say("\nVersions are the batch's, then the interpreter's. `curator job compare` says what differed.")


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
        job = jobs.find(session, job_id)
        lane_ids = [jobs.lane_named(job, name).id] if name else job.lane_ids
        click.echo(regressions.copy(session, job, lane_ids, batch_name).text, err=True)


def _moved(session: Session, later: Job, pair: LanePair) -> dict[str, list[str]]:
    labels: dict[int, str] = {}
    for chunk in revisions.chunks([change.positions[1] for change in pair.changes]):
        labels |= job_cases.labels(session, later, chunk)
    kinds = {"fixed": 1, "broken": -1, "mixed": 0}
    return {kind: [labels[change.positions[1]] for change in pair.going(way)] for kind, way in kinds.items()}


def _pair_json(pair: LanePair) -> dict[str, Any]:
    shares = {"before": pair.before._asdict(), "after": pair.after._asdict()}
    counts = {"gate_violations": pair.violations, "ungraded": pair.ungraded, "unpaired": pair.unpaired}
    test = pair.test and result_json.of_test(pair.test)
    return {"earlier": pair.earlier.name, "later": pair.later.name, **shares, **counts, "test": test}


def _change(difference: conditions.Difference) -> str:
    """Only the lines that differ, as a long text is cut."""
    sides = difference.before.splitlines(), difference.after.splitlines()
    shared = set(sides[0]) & set(sides[1]) if set(sides[0]) != set(sides[1]) else set()
    before, after = (one_line("; ".join(line for line in side if line not in shared), LONGEST_CHANGE) for side in sides)
    return f': "{before}" → "{after}"'


COMMANDS = (record, again, compare, history, copy_failures)
