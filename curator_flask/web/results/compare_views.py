"""A job's record, its comparison with another job, and copying its failures."""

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
from curator_flask.web.database import found, reading, writing
from curator_flask.web.paging import Paging, number
from curator_flask.web.results.forms import FailuresForm

CHANGES_PER_PAGE = 50

blueprint = Blueprint("across", __name__)


@blueprint.get("/record")
@allow(Role.REVIEWER)
def record(job_id: int) -> str:
    job = found(reading(), Job, job_id)
    state, shown = progress.load_progress(reading(), job).state, job_record.build_record(reading(), job)
    return render_template(
        "results/record.html",
        job=job,
        state=state,
        record=shown,
        rule=decision_rule.load(job),
        provider_title=connections.provider_title,
    )


@blueprint.get("/record.json")
@allow(Role.REVIEWER)
def download_record(job_id: int) -> Response:
    text = json.dumps(job_record.build_record(reading(), found(reading(), Job, job_id)), ensure_ascii=False, indent=2)
    return downloads.built(lambda file: file.write(text.encode()), _("Job %(id)s record", id=job_id), ".json")


@blueprint.get("/cases.jsonl")
@allow(Role.MEMBER)
def download_cases(job_id: int) -> Response:
    write = partial(case_files.write_json_lines, cases=job_record.iter_cases(reading(), found(reading(), Job, job_id)))
    return downloads.built(write, _("Job %(id)s cases", id=job_id), ".jsonl")


@blueprint.get("/compare")
@allow(Role.REVIEWER)
def compare(job_id: int) -> str:
    session = reading()
    job = found(session, Job, job_id)
    other = found(session, Job, number("with")) if number("with") else trends.find_nearest_job(session, job)
    others = [each for each in trends.list_jobs(session, job.batch_id) if each.id != job.id]
    state = progress.load_progress(session, job).state
    page = partial(render_template, "results/compare.html", job=job, state=state, other=other, others=others)
    if other is None:
        return page()
    earlier, later = sorted((job, other), key=lambda each: each.id)
    try:
        changes.check_comparable(session, earlier, later)
    except InputError as problem:
        return page(obstacle=str(problem))
    lanes = changes.pair_lanes(earlier, later)
    old, new = _asked_for(earlier, later, lanes)
    lanes = lanes if (old, new) in lanes else [(old, new)]
    cases = case_pairing.pair_cases(session, earlier, later)
    pairs = changes.compare_jobs(session, earlier, later, lanes, cases)
    pair = pairs[lanes.index((old, new))]
    paging = Paging.of(len(pair.changes), CHANGES_PER_PAGE)
    shown = paging.part([*pair.going(-1), *pair.going(1), *pair.going(0)])
    differences = find_differences(session, earlier, later, lanes, cases)
    return page(
        earlier=earlier,
        later=later,
        pairs=pairs,
        pair=pair,
        differences=differences,
        opening=introduction.write(session, earlier, later, pairs, differences),
        paging=paging,
        changes=shown,
        case_labels=job_cases.load_labels(session, later, [change.positions[1] for change in shown]),
        answers=changes.load_answers(session, pair, shown),
        addresses=versions.definition_of(later.version).step_names,
    )


@blueprint.route("/failures", methods=["GET", "POST"])
@allow(Role.MEMBER)
def copy_failures(job_id: int) -> ResponseReturnValue:
    job = found(reading(), Job, job_id)
    form = FailuresForm(
        data={"name": _("%(name)s regressions", name=job.name[:180]), "model": str(number("model") or "")}
    )
    choices = {"": (_("Any model"), job.lane_ids)} | {
        str(lane.id): (lane_names.display_name(lane.name), [lane.id]) for lane in job.lanes
    }
    counts = {value: len(find_failed_cases(reading(), job, ids)) for value, (_name, ids) in choices.items()}
    form.model.choices = [SelectChoice(value, f"{name} ({counts[value]})") for value, (name, _ids) in choices.items()]
    if form.validate_on_submit():
        with form.showing_refusals():
            with writing() as session:
                copied = copy_to_batch(
                    session, found(session, Job, job_id), choices[form.model.data][1], form.name.text
                )
            flash(copied.text)
            return redirect(url_for("batches.show", batch_id=copied.batch.id))
    job = found(reading(), Job, job_id)
    targets = [each for each in batches.list_batches(reading(), job.version.interpreter_id) if each.id != job.batch_id]
    return render_template("results/copy_failures.html", job=job, form=form, targets=targets, failed=counts[""])


def _asked_for(earlier: Job, later: Job, partners: list[tuple[Lane, Lane]]) -> tuple[Lane, Lane]:
    """When the other job has just been changed, the form still names a lane of the last one."""
    asked = {number("before"), number("after")}
    old, new = (next((lane for lane in job.lanes if lane.id in asked), None) for job in (earlier, later))
    return (old, new) if old and new else next((pair for pair in partners if old in pair or new in pair), partners[0])
