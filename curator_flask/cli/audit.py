"""`curator audit` before a run, and `curator job suspects` and `calibration` after one."""

import sys
from pathlib import Path

import click

from curator_flask.batches import audit as auditing
from curator_flask.batches.cases import with_labels
from curator_flask.cli.console import print_json, print_table, say
from curator_flask.cli.options import id_argument, json_option, suite_argument
from curator_flask.db import database
from curator_flask.db.migrate import open_database
from curator_flask.errors import quote_names
from curator_flask.i18n import figures
from curator_flask.jobs.lookup import find_job
from curator_flask.providers.text import one_line
from curator_flask.reports import result_json
from curator_flask.review import judge_calibration as calibrating
from curator_flask.review import suspect_references as suspecting
from curator_flask.suites import loading


@click.command()
@suite_argument
@json_option
def audit(suite_path: Path, as_json: bool) -> None:
    """Test a suite's references against their own graders. It calls no model, and stores nothing."""
    suite = loading.load(suite_path)
    found = auditing.audit_cases(suite.definition(), suite.graders(), with_labels(suite.read_cases().cases))
    if as_json:
        problems = [
            {"case": each.label, "step": each.step, "reference": each.reference, "problem": each.text}
            for each in found.problems
        ]
        print_json(
            {"cases": found.cases, "tested": found.tested, "untested_steps": found.untested, "problems": problems}
        )
    else:
        for each in found.problems:
            say(f"{one_line(each.label, 60)}, {each.step}: {each.text}")
        say(f"References tested: {figures.count(found.tested)}. Problems: {figures.count(len(found.problems))}.")
        if found.untested:
            say(f"Not tested, for want of a reference or of a free test: {quote_names(found.untested)}.")
    sys.exit(1 if found.problems else 0)


@click.command()
@id_argument
@json_option
def suspects(job_id: int, as_json: bool) -> None:
    """List the references against which most models agree on another answer."""
    with database.reading(open_database()) as session:
        found = list(suspecting.find_suspects(session, find_job(session, job_id)))
    keys = ("step", "reference", "proposed", "agreeing", "models")
    if as_json:
        print_json([{"case": each.case.label, **{key: getattr(each, key) for key in keys}} for each in found])
    elif found:
        headers = ["Case", "Step", "Reference", "Most models say", "Models"]
        texts = ((each, (each.case.label, each.step, each.reference, each.proposed)) for each in found)
        print_table(
            headers,
            ([*(one_line(t, 60) for t in row), f"{each.agreeing} of {each.models}"] for each, row in texts),
            headers[:4],
        )
        say(f"\nCorrect them in the job's pages, or in the batch and then `curator job regrade {job_id}`.")
    else:
        say("No reference is suspect. That takes at least two different models that agree on another answer.")


@click.command()
@id_argument
@json_option
def calibration(job_id: int, as_json: bool) -> None:
    """Print how well each judge agrees with people's blind marks."""
    with database.reading(open_database()) as session:
        found = calibrating.load_calibrations(session, find_job(session, job_id))
    if as_json:
        print_json(list(map(result_json.calibration_to_json, found)))
        return
    for each in found:
        say(each.text)
        if each.agreement.marks:
            shares = (figures.share(getattr(each.agreement, name)) for name in ("precision", "recall", "f1"))
            say("Precision {}, recall {}, F1 {}.".format(*shares))
    if not found:
        say("The job has no judge.")


JOB_COMMANDS = (suspects, calibration)
