"""The list of monitors, each one's page, and the pages that set one up, change it and remove it."""

from decimal import ROUND_CEILING, Context, Decimal

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from curator_flask.db.tables import Job, Monitor, MonitorRun, Role
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _, in_readers_language
from curator_flask.jobs import reruns
from curator_flask.lanes import supervisors
from curator_flask.monitors import monitors, runs, sensitivity, status
from curator_flask.notifications import channels, outbox
from curator_flask.web.access import allow
from curator_flask.web.database import get_or_404, reading, writing
from curator_flask.web.monitors.forms import FREQUENCY_NAMES, MonitorForm, NewMonitorForm
from curator_flask.web.paging import Paging

MONITORS_PER_PAGE = 20
RUNS_PER_PAGE = 20
# The cap that is suggested, in runs at the baseline's cost. It leaves room to see a cost that has risen by half.
SUGGESTED_CAP_IN_RUNS = 2
LEAST_SUGGESTED_CAP_USD = Decimal("0.1")

blueprint = Blueprint("monitors", __name__)


@blueprint.context_processor
def add_template_names() -> dict[str, object]:
    return {
        "frequency_names": FREQUENCY_NAMES,
        "state_after": status.state_after,
        "in_readers_language": in_readers_language,
    }


@blueprint.get("/monitors")
@allow(Role.REVIEWER)
def index() -> str:
    session = reading()
    all_monitors = monitors.list_monitors(session)
    paging = Paging.from_request(len(all_monitors), MONITORS_PER_PAGE)
    shown = paging.items_on_page(all_monitors)
    return render_template(
        "monitors/index.html",
        monitors=shown,
        paging=paging,
        last_runs={monitor.id: status.find_last_run(session, monitor) for monitor in shown},
        unreached={monitor.id: status.list_unreached(session, monitor) for monitor in shown},
        unattended=bool(shown) and not supervisors.is_attended(session.connection(), None),
    )


@blueprint.route("/jobs/<int:job_id>/repeat", methods=["GET", "POST"])
@allow(Role.MEMBER)
def add(job_id: int) -> ResponseReturnValue:
    """Set up a monitor that has this job as its baseline."""
    baseline = get_or_404(reading(), Job, job_id)
    try:
        models = monitors.list_watchable(reading(), baseline)
    except InputError as problem:
        flash(str(problem), "caution")
        return redirect(url_for("results.ranking", job_id=job_id))
    lane_ids = [model.id for model in models]
    costs_usd = {
        lane.id: monitors.estimate_run_usd(reading(), baseline, [lane])
        for lane in baseline.lanes
        if lane.id in lane_ids
    }
    offered = channels.list_channels(reading())
    form = NewMonitorForm(
        offered,
        models=lane_ids,
        channels=[channel.id for channel in offered],
        cap=_suggest_cap(list(costs_usd.values())),
    )
    if form.validate_on_submit():
        with form.showing_refusals():
            with writing() as session:
                baseline = get_or_404(session, Job, job_id)
                lanes = [lane for lane in baseline.lanes if lane.id in (form.models.data or [])]
                monitor = monitors.add(session, baseline, lanes, form.read_settings(channels.list_channels(session)))
            flash(_("Job %(id)s is now a baseline, and will be repeated on this schedule.", id=job_id))
            return redirect(url_for(".show", monitor_id=monitor.id))
    baseline = get_or_404(reading(), Job, job_id)
    return render_template(
        "monitors/add.html",
        form=form,
        job=baseline,
        models=models,
        costs_usd=costs_usd,
        existing=monitors.list_for_baseline(reading(), job_id),
        cautions=reruns.list_warnings(reading(), baseline),
    )


def _suggest_cap(costs_usd: list[float | None]) -> Decimal | None:
    if None in costs_usd:
        return None
    run_usd = round(sum(filter(None, costs_usd)), 9)
    two_digits = Context(prec=2, rounding=ROUND_CEILING)
    return max(LEAST_SUGGESTED_CAP_USD, two_digits.create_decimal(str(SUGGESTED_CAP_IN_RUNS * run_usd)))


@blueprint.get("/monitors/<int:monitor_id>")
@allow(Role.REVIEWER)
def show(monitor_id: int) -> str:
    session = reading()
    monitor = get_or_404(session, Monitor, monitor_id)
    paging = Paging.from_request(status.count_runs(session, monitor), RUNS_PER_PAGE)
    shown_runs = status.list_runs(session, monitor, paging.size, paging.offset)
    run_usd = monitors.estimate_run_usd(session, monitor.baseline, monitor.lanes)
    baseline_shares = status.load_baseline_shares(session, monitor)
    return render_template(
        "monitors/show.html",
        monitor=monitor,
        last_run=status.find_last_run(session, monitor),
        runs=shown_runs,
        paging=paging,
        deliveries={run.id: status.list_deliveries(session, run) for run in shown_runs},
        baseline_shares=baseline_shares,
        chart=status.build_chart(session, monitor, baseline_shares),
        run_usd=run_usd,
        sensitivity=sensitivity.describe(session, monitor.baseline, monitor.lane_ids, monitor.id),
        obstacles=runs.plan_run(session, monitor.baseline, monitor.lanes).obstacles,
        warnings=monitors.list_warnings(session, monitor, run_usd),
        unreached=status.list_unreached(session, monitor),
        unattended=not supervisors.is_attended(session.connection(), None),
    )


@blueprint.get("/monitors/<int:monitor_id>/wait")
@allow(Role.REVIEWER)
def wait(monitor_id: int) -> ResponseReturnValue:
    """Answer the page's polling: with nothing while a run is under way, and then with a redirect, which reloads it."""
    last_run = status.find_last_run(reading(), get_or_404(reading(), Monitor, monitor_id))
    if status.state_after(last_run) == status.State.RUNNING:
        return "", 204
    return redirect(url_for(".show", monitor_id=monitor_id))


@blueprint.route("/monitors/<int:monitor_id>/settings", methods=["GET", "POST"])
@allow(Role.MEMBER)
def edit(monitor_id: int) -> ResponseReturnValue:
    monitor = get_or_404(reading(), Monitor, monitor_id)
    form = MonitorForm.for_monitor(channels.list_channels(reading()), monitor)
    if form.validate_on_submit():
        with writing() as session:
            chosen = form.read_settings(channels.list_channels(session))
            monitors.change(get_or_404(session, Monitor, monitor_id), chosen)
        flash(_("Saved the monitor."))
        return redirect(url_for(".show", monitor_id=monitor_id))
    return render_template("monitors/edit.html", form=form, monitor=monitor)


@blueprint.post("/monitors/<int:monitor_id>/pause")
@allow(Role.MEMBER)
def pause(monitor_id: int) -> ResponseReturnValue:
    """Pause a monitor, or resume it."""
    change = monitors.resume if "resume" in request.form else monitors.pause
    with writing() as session:
        change(get_or_404(session, Monitor, monitor_id))
    return redirect(url_for(".show", monitor_id=monitor_id))


@blueprint.post("/monitors/<int:monitor_id>/run")
@allow(Role.MEMBER)
def run_now(monitor_id: int) -> ResponseReturnValue:
    with writing() as session:
        runs.start_now(session, get_or_404(session, Monitor, monitor_id))
    return redirect(url_for(".show", monitor_id=monitor_id))


@blueprint.post("/monitors/<int:monitor_id>/runs/<int:run_id>/send")
@allow(Role.MEMBER)
def send_again(monitor_id: int, run_id: int) -> ResponseReturnValue:
    """Try again, at once, to send those of a run's alerts that have not arrived."""
    with writing() as session:
        run = get_or_404(session, MonitorRun, run_id)
        if run.monitor_id != monitor_id:
            abort(404)
        for delivery in status.list_deliveries(session, run):
            outbox.send_again(delivery)
    flash(_("The alert will be sent again in a moment."))
    return redirect(url_for(".show", monitor_id=monitor_id))


@blueprint.route("/monitors/<int:monitor_id>/remove", methods=["GET", "POST"])
@allow(Role.MEMBER)
def remove(monitor_id: int) -> ResponseReturnValue:
    if request.method == "POST":
        with writing() as session:
            session.delete(get_or_404(session, Monitor, monitor_id))
        flash(_("Removed the monitor."))
        return redirect(url_for(".index"))
    monitor = get_or_404(reading(), Monitor, monitor_id)
    return render_template("monitors/remove.html", monitor=monitor, run_count=status.count_runs(reading(), monitor))
