"""The list of jobs, and what is done to a job as a whole. The pages that start and watch one are registered here."""

from typing import NamedTuple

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
from curator_flask.web.database import get_or_404, reading, writing
from curator_flask.web.jobs import extend_views, live_views, rerun_views, start_views, wording_views
from curator_flask.web.jobs.subscribing import subscribe_visitor
from curator_flask.web.paging import Paging, keeping_filters, query_text

JOBS_PER_PAGE = 20
KEPT = "kept"  # The state filter also offers this: the jobs that the history limits spare.

blueprint = Blueprint("jobs", __name__)
for part in (start_views, wording_views, rerun_views, extend_views, live_views):
    blueprint.register_blueprint(part.blueprint)


class JobCard(NamedTuple):
    """One job in the list, with its progress while it is unfinished and its result afterwards."""

    job: Job
    job_progress: progress.JobProgress | None = None
    result: job_result.JobResult | None = None


@blueprint.get("/")
@allow(Role.REVIEWER)
def index() -> str:
    """List the jobs that match the search and the filters, newest first."""
    session = reading()
    search = fold(query_text("q")[:200])
    state = query_text("state")
    all_jobs = job_states.list_job_states(session)
    batch_id = request.args.get("batch", type=int)
    batch = get_or_404(session, Batch, batch_id) if batch_id else None
    matching = [entry for entry in all_jobs if _matches_filters(entry, search, state, batch)]
    paging = Paging.from_request(len(matching), JOBS_PER_PAGE)
    cards = []
    for entry in paging.items_on_page(matching):
        job = session.get_one(Job, entry.id)
        if entry.state in (JobState.RUNNING, JobState.PAUSED):
            cards.append(JobCard(job, job_progress=progress.load_progress(session, job)))
        else:
            cards.append(JobCard(job, result=job_result.load_result(session, job)))
    running_ids = [entry.id for entry in all_jobs if entry.state == JobState.RUNNING]
    return render_template(
        "jobs/index.html",
        cards=cards,
        paging=paging,
        has_jobs=bool(all_jobs),
        has_interpreters=bool(all_jobs) or session.scalar(select(exists().select_from(Interpreter))),
        is_live=bool(running_ids),
        unattended=any(progress.is_unattended(session, job_id) for job_id in running_ids[:JOBS_PER_PAGE]),
        batch=batch,
        states=list(JobState),
    )


@blueprint.post("/jobs/sample")
@allow(Role.MEMBER)
def run_sample() -> Response:
    """Load the sample suite and start its job, or go to it if it has been loaded before."""
    suite = loading.load(sample_path())
    cases = suite.read_cases().cases
    with writing() as session:
        # Loading it again would undo what people have edited, or start a second job for a second click.
        interpreter = versions.find_interpreter(session, suite.file.name)
        sample_batches = batches.list_batches(session, interpreter.id) if interpreter else []
        if sample_batches:
            batch_id = sample_batches[0].id
            job_ids = [entry.id for entry in job_states.list_job_states(session) if entry.batch_id == batch_id]
            if job_ids:
                return redirect(url_for(".live.show", job_id=job_ids[0]))
            return redirect(url_for(".start.choose", batch_id=batch_id))
        try:
            job = launching.launch(session, suite, cases)
        except WouldOverwriteError:
            message = _(
                'The sample was not loaded, because it would replace your own work: an interpreter named "%(name)s", '
                "or changes to its demo models in Settings. Rename those, and try again.",
                name=suite.file.name,
            )
            raise InputError(message) from None
        subscribe_visitor(session, job.id)
    return redirect(url_for(".live.show", job_id=job.id))


@blueprint.post("/jobs/<int:job_id>/keep")
@allow(Role.MEMBER)
def keep(job_id: int) -> Response:
    """Exempt a job from the history limits, or stop doing so."""
    is_kept = request.form.get("keep") == "yes"
    with writing() as session:
        get_or_404(session, Job, job_id).is_kept = is_kept
    if is_kept:
        flash(_("Job %(id)s is kept. It will never be deleted automatically.", id=job_id))
    else:
        flash(
            _("Job %(id)s is no longer kept. It may be deleted automatically when there are too many jobs.", id=job_id)
        )
    if "from_list" in request.form:
        return redirect(keeping_filters(url_for(".index")))
    return redirect(url_for("results.ranking", job_id=job_id))


@blueprint.route("/jobs/<int:job_id>/delete", methods=["GET", "POST"])
@allow(Role.MEMBER)
def delete(job_id: int) -> ResponseReturnValue:
    back_url = url_for("results.ranking", job_id=job_id)
    return deletion.confirm_and_delete(Job, job_id, back_url, next_url=url_for(".index"))


def _matches_filters(entry: job_states.JobSummary, search: str, state: str, batch: Batch | None) -> bool:
    matches_search = not search or search in fold(entry.name) or search == str(entry.id)
    matches_state = entry.is_kept if state == KEPT else state in ("", entry.state)
    matches_batch = batch is None or entry.batch_id == batch.id
    return matches_search and matches_state and matches_batch
