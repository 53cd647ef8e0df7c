"""The commands that check references and judges: `curator audit`, `curator job suspects` and `calibration`."""

import sys
from pathlib import Path

import click

from curator_flask.batches import audit as batch_audit
from curator_flask.batches.cases import with_labels
from curator_flask.cli.console import print_json
from curator_flask.cli.options import id_argument, json_option, suite_argument
from curator_flask.commands.terminal import print_table, say
from curator_flask.db import database
from curator_flask.db.migrate import open_database
from curator_flask.errors import quote_names
from curator_flask.i18n import figures
from curator_flask.jobs.lookup import find_job
from curator_flask.providers.text import one_line
from curator_flask.reports import result_json
from curator_flask.review import judge_calibration, suspect_references
from curator_flask.suites import loading

MAX_TEXT_LENGTH = 60


@click.command()
@suite_argument
@json_option
def audit(suite_path: Path, as_json: bool) -> None:
    """Find references that their own grader would mark wrong. It calls no model, and stores nothing."""
    suite = loading.load(suite_path)
    report = batch_audit.audit_cases(suite.definition(), suite.graders(), with_labels(suite.read_cases().cases))
    if as_json:
        print_json(_audit_to_json(report))
    else:
        _print_audit(report)
    sys.exit(1 if report.problems else 0)


def _audit_to_json(report: batch_audit.Audit) -> dict[str, object]:
    problems = [
        {"case": problem.label, "step": problem.step, "reference": problem.reference, "problem": problem.text}
        for problem in report.problems
    ]
    return {"cases": report.cases, "tested": report.tested, "untested_steps": report.untested, "problems": problems}


def _print_audit(report: batch_audit.Audit) -> None:
    for problem in report.problems:
        say(f"{one_line(problem.label, MAX_TEXT_LENGTH)}, {problem.step}: {problem.text}")
    say(f"References tested: {figures.count(report.tested)}. Problems: {figures.count(len(report.problems))}.")
    if report.untested:
        steps = quote_names(report.untested)
        say(f"Not tested: {steps}. These steps have no references, or their graders need a paid call.")


@click.command()
@id_argument
@json_option
def suspects(job_id: int, as_json: bool) -> None:
    """List references that may be wrong. For each, most models agree on another answer."""
    with database.reading(open_database()) as session:
        job_suspects = list(suspect_references.find_suspects(session, find_job(session, job_id)))
    if as_json:
        print_json([_suspect_to_json(suspect) for suspect in job_suspects])
    elif job_suspects:
        text_headers = ["Case", "Step", "Reference", "Most models say"]
        print_table([*text_headers, "Models"], map(_format_suspect_row, job_suspects), left=text_headers)
        say(f"\nIf a reference is wrong, fix it in the batch, and then run `curator job regrade {job_id}`.")
    else:
        say("No reference looks wrong. One is listed only if at least two different models agree on another answer.")


def _suspect_to_json(suspect: suspect_references.Suspect) -> dict[str, object]:
    return {
        "case": suspect.case.label,
        "step": suspect.step,
        "reference": suspect.reference,
        "proposed": suspect.proposed,
        "agreeing": suspect.agreeing,
        "models": suspect.models,
    }


def _format_suspect_row(suspect: suspect_references.Suspect) -> list[str]:
    texts = (suspect.case.label, suspect.step, suspect.reference, suspect.proposed)
    short_texts = [one_line(text, MAX_TEXT_LENGTH) for text in texts]
    return [*short_texts, f"{suspect.agreeing} of {suspect.models}"]


@click.command()
@id_argument
@json_option
def calibration(job_id: int, as_json: bool) -> None:
    """Print how often each judge agrees with reviewers. It counts marks made without seeing the judge's grade."""
    with database.reading(open_database()) as session:
        calibrations = judge_calibration.load_calibrations(session, find_job(session, job_id))
    if as_json:
        print_json([result_json.calibration_to_json(judge) for judge in calibrations])
        return
    for judge in calibrations:
        say(judge.text)
        agreement = judge.agreement
        if agreement.marks:
            precision = figures.share(agreement.precision)
            recall = figures.share(agreement.recall)
            say(f"Precision {precision}, recall {recall}, F1 {figures.share(agreement.f1)}.")
    if not calibrations:
        say("The job has no judge.")


JOB_COMMANDS = (suspects, calibration)
