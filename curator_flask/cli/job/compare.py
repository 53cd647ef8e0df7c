"""The `curator job` subcommands that look across jobs: `record`, `again`, `compare`, `history` and `copy-failures`."""

import secrets
import sys
from collections.abc import Sequence
from typing import NamedTuple

import click
from sqlalchemy.orm import Session

from curator_flask.cli import announcements, waiting
from curator_flask.cli.console import print_json, print_table, print_warnings, say
from curator_flask.cli.options import fresh_option, id_argument, json_option
from curator_flask.cli.printing import print_reference_cautions
from curator_flask.comparisons import case_pairing, change_text, introduction, job_record, trends
from curator_flask.comparisons.compare import LanePair, check_comparable, compare_jobs, pair_lanes
from curator_flask.comparisons.copy_failures import copy_to_batch
from curator_flask.comparisons.differences import JobDifference, find_differences
from curator_flask.db import database
from curator_flask.db.chunks import chunks
from curator_flask.db.migrate import open_database
from curator_flask.db.tables import Job
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n import figures
from curator_flask.jobs import command_locks, job_cases, reruns, unfinished_jobs
from curator_flask.jobs.lookup import find_job, find_lane
from curator_flask.providers.text import one_line
from curator_flask.reports import lead_text, result_json, summaries
from curator_flask.results import job_result
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.sheets.exports.case_files import write_json_lines

MAX_LABELS = 20
MAX_CHANGE_LENGTH = 200
MAX_BATCH_NAME_LENGTH = 200


class ChangedCases(NamedTuple):
    """The labels of the cases that changed for one pair of models. Its field names are part of the output."""

    fixed: list[str]
    broken: list[str]
    mixed: list[str]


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
        # This loads the price list, which must not hold up the lanes by happening under the write lock.
        reruns.draft_lanes(session, find_job(session, job_id))
    with database.writing(engine) as session:
        original = find_job(session, job_id)
        warnings = reruns.list_warnings(session, original)
        unfinished = None if fresh else unfinished_jobs.resume_matching_rerun(session, original)
        rerun = unfinished or reruns.start_rerun(session, original, secrets.token_hex())
        rerun_id = rerun.id
        warnings = [*warnings, *announcements.describe_other_unfinished_jobs(session, rerun, is_new=not unfinished)]
        if unfinished:
            announcement = announcements.describe_carrying_on(session, rerun)
        else:
            announcement = announcements.describe_start(session, rerun)
        if not detach:
            command_locks.hold(rerun_id)
    print_warnings(warnings)
    if unfinished or not detach:
        click.echo(announcement, err=True)
    if detach:
        click.echo(rerun_id)
        return
    click.echo(f"It repeats job {job_id}. `curator job compare {rerun_id}` then compares the two.", err=True)
    status = waiting.wait_and_report(engine, rerun_id, as_json)
    command_locks.forget(rerun_id)
    sys.exit(status)


@click.command()
@click.argument("job_ids", metavar="[EARLIER] LATER", type=int, nargs=-1, required=True)
@click.option("--model", "model_name", metavar="NAME", help="Only this model of the later job.")
@click.option("--against", metavar="NAME", help="The earlier job's model to set it against, if it has another name.")
@json_option
def compare(job_ids: tuple[int, ...], model_name: str | None, against: str | None, as_json: bool) -> None:
    """Compare two jobs of a batch case by case, and say what differed between them.

    Without EARLIER, it takes the job that LATER repeats, or else the nearest one.
    """
    if against and not model_name:
        raise InputError("--against goes with --model.")
    with database.reading(open_database()) as session:
        earlier, later = _find_two_jobs(session, job_ids)
        check_comparable(session, earlier, later)
        if model_name:
            lanes = [(find_lane(earlier, against or model_name), find_lane(later, model_name))]
        else:
            lanes = pair_lanes(earlier, later)
        pairing = case_pairing.pair_cases(session, earlier, later)
        pairs = compare_jobs(session, earlier, later, lanes, pairing)
        differences = find_differences(session, earlier, later, lanes, pairing)
        summary = introduction.write(session, earlier, later, pairs, differences)
        changed_cases = [_load_changed_cases(session, later, pair) for pair in pairs]
    if as_json:
        print_json(
            {
                "earlier": earlier.id,
                "later": later.id,
                "summary": summary,
                "differences": [difference._asdict() for difference in differences],
                "models": [_pair_to_json(pair, cases) for pair, cases in zip(pairs, changed_cases, strict=True)],
            }
        )
        return
    say(f"From job {earlier.id} to job {later.id}. {summary}", "bold")
    for difference in differences:
        say(f"- {_describe_difference(difference)}")
    for caution in change_text.list_cautions(pairs):
        say(caution)
    for pair, cases in zip(pairs, changed_cases, strict=True):
        _print_pair(pair, cases, pair_count=len(pairs))


@click.command()
@id_argument
@json_option
def history(job_id: int, as_json: bool) -> None:
    """List the results of every job of this job's batch, oldest first."""
    with database.reading(open_database()) as session:
        newest_first = trends.list_jobs(session, find_job(session, job_id).batch_id)
        results = [job_result.load_result(session, job) for job in newest_first]
    results.reverse()
    if as_json:
        print_json([result_json.result_to_json(result) for result in results])
        return
    all_costs_usd = [cost for result in results for cost in result.costs_usd]
    print_table(
        ["Job", "Started", "Versions", "Model", "Accuracy", "At worst", "Graded", "Cost"],
        (_format_history_row(result, model, all_costs_usd) for result in results for model in result.models),
        left=("Job", "Model"),
    )
    say(
        "\nVersions are the batch's, then the interpreter's. At worst, every missing step is wrong. "
        "`curator job compare` says what differed."
    )
    for result in results:
        print_reference_cautions(result)


@click.command("copy-failures")
@id_argument
@click.option(
    "--to", "batch_name", metavar="BATCH", required=True, help="A batch of the same interpreter, or a new one."
)
@click.option("--model", "model_name", metavar="NAME", help="Only this model's failures. Without it, any model's.")
def copy_failures(job_id: int, batch_name: str, model_name: str | None) -> None:
    """Copy the cases that failed to another batch, such as a regression batch."""
    batch_name = one_line(batch_name, MAX_BATCH_NAME_LENGTH)
    if not batch_name:
        raise InputError("--to needs the name of a batch.")
    with database.writing(open_database()) as session:
        job = find_job(session, job_id)
        lane_ids = [find_lane(job, model_name).id] if model_name else job.lane_ids
        click.echo(copy_to_batch(session, job, lane_ids, batch_name).text, err=True)


def _find_two_jobs(session: Session, job_ids: tuple[int, ...]) -> tuple[Job, Job]:
    """Return the earlier and the later job, choosing the other one if only one is named."""
    if len(job_ids) > 2:
        raise InputError("Name one job or two.")
    job = find_job(session, job_ids[-1])
    if len(job_ids) == 2:
        return find_job(session, job_ids[0]), job
    nearest = trends.find_nearest_job(session, job)
    if nearest is None:
        raise InputError(f"Job {job.id} is its batch's only job, so there is nothing to compare it with.")
    return (nearest, job) if nearest.id < job.id else (job, nearest)


def _load_changed_cases(session: Session, later: Job, pair: LanePair) -> ChangedCases:
    labels: dict[int, str] = {}
    later_positions = [change.positions[1] for change in pair.changes]
    for chunk in chunks(later_positions):
        labels |= job_cases.load_labels(session, later, chunk)

    def list_labels(direction: int) -> list[str]:
        return [labels[change.positions[1]] for change in pair.list_changes(direction)]

    return ChangedCases(fixed=list_labels(1), broken=list_labels(-1), mixed=list_labels(0))


def _print_pair(pair: LanePair, changed_cases: ChangedCases, pair_count: int) -> None:
    say(f"\n{change_text.pair_name(pair)}: {change_text.describe_conclusion(pair)}", "bold")
    if pair.test:
        before = figures.percent(*pair.same_work.before)
        after = figures.percent(*pair.same_work.after)
        say(f"On the steps graded in both: {before} → {after} right.")
    say(change_text.summarise(pair, pair_count))
    if pair.test:
        say(lead_text.describe_statistics(pair.test))
    for kind, labels in changed_cases._asdict().items():
        if labels:
            say(f"{kind.capitalize()}: {quote_names(labels, MAX_LABELS)}")


def _pair_to_json(pair: LanePair, changed_cases: ChangedCases) -> dict[str, object]:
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
        "test": (result_json.comparison_to_json(pair.test) | {"clear": pair.is_clear}) if pair.test else None,
        "worst_case": {
            "before": pair.worst_case.before._asdict(),
            "after": pair.worst_case.after._asdict(),
            "test": result_json.comparison_to_json(pair.worst_case_test) if pair.worst_case_test else None,
        },
        **changed_cases._asdict(),
    }


def _describe_difference(difference: JobDifference) -> str:
    """Return a difference's heading, with its text before and after if it has any.

    A long text is cut, so the lines that both sides have are left out, unless no others are left.
    """
    if not difference.before and not difference.after:
        return difference.heading
    before = difference.before.splitlines()
    after = difference.after.splitlines()
    shared_lines = set() if set(before) == set(after) else set(before) & set(after)

    def shorten(lines: list[str]) -> str:
        return one_line("; ".join(line for line in lines if line not in shared_lines), MAX_CHANGE_LENGTH)

    return f'{difference.heading}: "{shorten(before)}" → "{shorten(after)}"'


def _format_history_row(result: JobResult, model: ModelResult, all_costs_usd: Sequence[float | None]) -> list[str]:
    accuracy = summaries.format_accuracy(model)
    worst_accuracy = accuracy if model.is_pending else figures.percent(model.correct, model.gradable)
    return [
        f"{result.id} (holdout)" if result.selection.holdout else str(result.id),
        f"{result.created_at.astimezone():%Y-%m-%d}",
        f"{result.batch_version}, {result.interpreter_version}",
        summaries.model_name(model),
        accuracy,
        worst_accuracy,
        f"{figures.count(model.graded)} of {figures.count(model.gradable)}",
        figures.dollars(model.cost_usd, all_costs_usd),
    ]


COMMANDS = (record, again, compare, history, copy_failures)
