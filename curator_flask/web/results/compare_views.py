"""The pages for a job's record, its comparison with another job, and copying its failures to a batch."""

import json
from functools import partial

from flask import Blueprint, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response
from wtforms import SelectChoice

from curator_flask.batches import batches, decision_rule
from curator_flask.comparisons import case_pairing, introduction, job_record, trends
from curator_flask.comparisons import compare as changes
from curator_flask.comparisons.copy_failures import copy_to_batch, find_failed_cases
from curator_flask.comparisons.differences import find_differences
from curator_flask.connections import connections
from curator_flask.db.tables import Job, Lane, Role
from curator_flask.errors import InputError
from curator_flask.i18n import lane_names
from curator_flask.i18n.translate import _
from curator_flask.interpreters import versions
from curator_flask.jobs import job_cases, progress
from curator_flask.sheets.exports import case_files
from curator_flask.web import downloads
from curator_flask.web.access import allow
from curator_flask.web.database import get_or_404, reading, writing
from curator_flask.web.paging import Paging, query_int
from curator_flask.web.results.forms import FailuresForm

CHANGES_PER_PAGE = 50

blueprint = Blueprint("across", __name__)


@blueprint.get("/record")
@allow(Role.REVIEWER)
def record(job_id: int) -> str:
    """Show the record of exactly what the job ran."""
    job = get_or_404(reading(), Job, job_id)
    state = progress.load_progress(reading(), job).state
    return render_template(
        "results/record.html",
        job=job,
        state=state,
        record=job_record.build_record(reading(), job),
        rule=decision_rule.load(job),
        provider_title=connections.provider_title,
    )


@blueprint.get("/record.json")
@allow(Role.REVIEWER)
def download_record(job_id: int) -> Response:
    text = json.dumps(
        job_record.build_record(reading(), get_or_404(reading(), Job, job_id)), ensure_ascii=False, indent=2
    )
    return downloads.build_and_send(lambda file: file.write(text.encode()), _("Job %(id)s record", id=job_id), ".json")


@blueprint.get("/cases.jsonl")
@allow(Role.MEMBER)
def download_cases(job_id: int) -> Response:
    write = partial(
        case_files.write_json_lines, cases=job_record.iter_cases(reading(), get_or_404(reading(), Job, job_id))
    )
    return downloads.build_and_send(write, _("Job %(id)s cases", id=job_id), ".jsonl")


@blueprint.get("/compare")
@allow(Role.REVIEWER)
def compare(job_id: int) -> str:
    """Compare the job with the one in `?with=`, or else with the nearest job of its batch."""
    session = reading()
    job = get_or_404(session, Job, job_id)
    other_id = query_int("with")
    other_job = get_or_404(session, Job, other_id) if other_id else trends.find_nearest_job(session, job)
    candidates = [candidate for candidate in trends.list_jobs(session, job.batch_id) if candidate.id != job.id]
    state = progress.load_progress(session, job).state
    render_page = partial(
        render_template, "results/compare.html", job=job, state=state, other=other_job, others=candidates
    )
    if other_job is None:
        return render_page()
    earlier, later = sorted((job, other_job), key=lambda job: job.id)
    try:
        changes.check_comparable(session, earlier, later)
    except InputError as problem:
        return render_page(obstacle=str(problem))

    lane_pairs = changes.pair_lanes(earlier, later)
    requested_lanes = _find_requested_lanes(earlier, later, lane_pairs)
    if requested_lanes not in lane_pairs:
        lane_pairs = [requested_lanes]
    cases = case_pairing.pair_cases(session, earlier, later)
    pairs = changes.compare_jobs(session, earlier, later, lane_pairs, cases)
    pair = pairs[lane_pairs.index(requested_lanes)]
    paging = Paging.from_request(len(pair.changes), CHANGES_PER_PAGE)
    # What got worse comes first, then what got better, then the rest.
    page_of_changes = paging.items_on_page([*pair.list_changes(-1), *pair.list_changes(1), *pair.list_changes(0)])
    differences = find_differences(session, earlier, later, lane_pairs, cases)
    return render_page(
        earlier=earlier,
        later=later,
        pairs=pairs,
        pair=pair,
        differences=differences,
        opening=introduction.write(session, earlier, later, pairs, differences),
        paging=paging,
        changes=page_of_changes,
        case_labels=job_cases.load_labels(session, later, [change.positions[1] for change in page_of_changes]),
        answers=changes.load_answers(session, pair, page_of_changes),
        step_names=versions.load_definition(later.version).step_names,
    )


@blueprint.route("/failures", methods=["GET", "POST"])
@allow(Role.MEMBER)
def copy_failures(job_id: int) -> ResponseReturnValue:
    """Copy the cases that failed, on one model or on any, to another batch."""
    job = get_or_404(reading(), Job, job_id)
    form = FailuresForm(
        data={"name": _("Failed cases of %(name)s", name=job.name[:175]), "model": str(query_int("model") or "")}
    )
    # These three are keyed by the value of the form's choice: a lane's id, or "" for any model.
    names = {"": _("Any model")} | {str(lane.id): lane_names.display_name(lane.name) for lane in job.lanes}
    lane_ids = {"": job.lane_ids} | {str(lane.id): [lane.id] for lane in job.lanes}
    counts = {value: len(find_failed_cases(reading(), job, ids)) for value, ids in lane_ids.items()}
    form.model.choices = [SelectChoice(value, f"{name} ({counts[value]})") for value, name in names.items()]
    if form.validate_on_submit():
        with form.showing_refusals():
            with writing() as session:
                copied = copy_to_batch(
                    session, get_or_404(session, Job, job_id), lane_ids[form.model.data], form.name.text
                )
            flash(copied.text)
            return redirect(url_for("batches.show", batch_id=copied.batch.id))
    job = get_or_404(reading(), Job, job_id)
    targets = [
        batch for batch in batches.list_batches(reading(), job.version.interpreter_id) if batch.id != job.batch_id
    ]
    return render_template("results/copy_failures.html", job=job, form=form, targets=targets, failed=counts[""])


def _find_requested_lanes(earlier: Job, later: Job, lane_pairs: list[tuple[Lane, Lane]]) -> tuple[Lane, Lane]:
    """Return the lane of each job that the URL names, or else the best fitting of `lane_pairs`.

    When the other job has just been changed, the form still names a lane of the last one.
    """
    requested_ids = {query_int("before"), query_int("after")}
    old = next((lane for lane in earlier.lanes if lane.id in requested_ids), None)
    new = next((lane for lane in later.lanes if lane.id in requested_ids), None)
    if old and new:
        return old, new
    return next((pair for pair in lane_pairs if old in pair or new in pair), lane_pairs[0])
