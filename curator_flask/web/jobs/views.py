"""The list of jobs, and what is done to a job as a whole. Starting one and watching it are beside this."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import exists, select
from werkzeug import Response

from curator_flask.batches import batches
from curator_flask.db.tables import Batch, Interpreter, Job, Role
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.interpreters import versions
from curator_flask.jobs import job_states, progress
from curator_flask.names import fold
from curator_flask.results import job_result
from curator_flask.scoring.states import JobState
from curator_flask.suites import launching, loading
from curator_flask.suites.ownership import WouldOverwriteError
from curator_flask.suites.samples import sample_path
from curator_flask.web import deletion
from curator_flask.web.access import allow
from curator_flask.web.database import found, reading, writing
from curator_flask.web.jobs import live_views, rerun_views, start_views
from curator_flask.web.paging import Paging, argument, keeping_filters

JOBS_PER_PAGE = 20
KEPT = "kept"

blueprint = Blueprint("jobs", __name__)
for part in (start_views, rerun_views, live_views):
    blueprint.register_blueprint(part.blueprint)


@blueprint.get("/")
@allow(Role.REVIEWER)
def index() -> str:
    session, words, state = reading(), fold(argument("q")[:200]), argument("state")
    every = job_states.list_job_states(session)
    batch = found(session, Batch, batch_id) if (batch_id := request.args.get("batch", type=int)) else None
    matching = [
        entry
        for entry in every
        if (not words or words in fold(entry.name) or words == str(entry.id))
        and (entry.is_kept if state == KEPT else state in ("", entry.state))
        and (batch is None or entry.batch_id == batch.id)
    ]
    paging = Paging.of(len(matching), JOBS_PER_PAGE)
    cards = []
    for entry in paging.part(matching):
        job, is_unfinished = session.get_one(Job, entry.id), entry.state in (JobState.RUNNING, JobState.PAUSED)
        cards.append(
            (job, progress.load_progress(session, job), None)
            if is_unfinished
            else (job, None, job_result.load_result(session, job))
        )
    running = [entry.id for entry in every if entry.state == JobState.RUNNING]
    return render_template(
        "jobs/index.html",
        cards=cards,
        paging=paging,
        has_jobs=bool(every),
        has_interpreters=bool(every) or session.scalar(select(exists().select_from(Interpreter))),
        is_live=bool(running),
        unattended=any(progress.is_unattended(session, job_id) for job_id in running[:JOBS_PER_PAGE]),
        batch=batch,
        states=list(JobState),
    )


@blueprint.post("/jobs/sample")
@allow(Role.MEMBER)
def run_sample() -> Response:
    suite = loading.load(sample_path())
    cases = suite.read_cases().cases
    with writing() as session:
        # Loading it again would undo what people have edited, or start a second job for a second click.
        stored = versions.find_interpreter(session, suite.file.name)
        if batch := stored and next(iter(batches.list_batches(session, stored.id)), None):
            jobs = [entry.id for entry in job_states.list_job_states(session) if entry.batch_id == batch.id]
            return redirect(
                url_for(".live.show", job_id=jobs[0]) if jobs else url_for(".start.choose", batch_id=batch.id)
            )
        try:
            job = launching.launch(session, suite, cases)
        except WouldOverwriteError:
            message = _(
                'The sample was not loaded, because it would replace your own work: an interpreter named "%(name)s", '
                "or changes to its demo models in Settings. Rename those, and try again.",
                name=suite.file.name,
            )
            raise InputError(message) from None
    return redirect(url_for(".live.show", job_id=job.id))


@blueprint.post("/jobs/<int:job_id>/keep")
@allow(Role.MEMBER)
def keep(job_id: int) -> Response:
    with writing() as session:
        found(session, Job, job_id).is_kept = is_kept = request.form.get("keep") == "yes"
    kept, free = (
        _("Job %(id)s is kept, whatever the history limits.", id=job_id),
        _("Job %(id)s is no longer kept.", id=job_id),
    )
    flash(kept if is_kept else free)
    return redirect(
        keeping_filters(url_for(".index")) if "from_list" in request.form else url_for("results.ranking", job_id=job_id)
    )


@blueprint.route("/jobs/<int:job_id>/delete", methods=["GET", "POST"])
@allow(Role.MEMBER)
def delete(job_id: int) -> ResponseReturnValue:
    return deletion.confirm_and_delete(Job, job_id, url_for("results.ranking", job_id=job_id), url_for(".index"))
