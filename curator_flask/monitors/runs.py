"""Starts a monitor's runs. A run and its job are stored in the transaction that moves the next due time on."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.db.tables import Job, Lane, Model, Monitor, MonitorRun
from curator_flask.db.tables.base import utc_now
from curator_flask.errors import InputError
from curator_flask.i18n import lane_names, translate
from curator_flask.i18n.translate import _
from curator_flask.jobs import launch, reruns
from curator_flask.jobs.planning import lane_drafts, provider_checks
from curator_flask.lanes import due_work
from curator_flask.monitors import schedule
from curator_flask.providers.catalogue import DEMO


@dataclass(frozen=True)
class RunPlan:
    """What can be run now: an unsaved job and its lanes. `obstacles` says why each of the other lanes cannot."""

    job: Job | None = None
    lanes: list[Lane] = field(default_factory=list)
    obstacles: list[str] = field(default_factory=list)


def plan_run(session: Session, baseline: Job, lanes: Sequence[Lane]) -> RunPlan:
    """Draft a repeat of these lanes of the baseline. One that cannot run keeps no other from running."""
    if removed := [judge.name for judge in baseline.judges if session.get(Model, judge.model_id) is None]:
        return RunPlan(obstacles=[_describe_removal(removed[0])])
    try:
        job = reruns.draft_rerun(session, baseline)
    except InputError as problem:
        return RunPlan(obstacles=[_("The judge cannot be called. %(cause)s", cause=problem)])
    plan = RunPlan(job)
    for lane in lanes:
        try:
            plan.lanes.append(_repeat_lane(session, baseline, job, lane))
        except InputError as problem:
            plan.obstacles.append(str(problem))
    try:
        launch.check_size(baseline.planned_steps, len(plan.lanes))  # A limit may have been lowered since.
    except InputError as problem:
        return RunPlan(obstacles=[*plan.obstacles, _("The run could not be started. %(cause)s", cause=problem)])
    return plan


def _repeat_lane(session: Session, baseline: Job, job: Job, lane: Lane) -> Lane:
    if any(step.model_id is None and step.provider != DEMO for step in lane.steps):
        raise InputError(_describe_removal(lane_names.display_name(lane.name)))
    draft = lane_drafts.repeat_lane(session, lane)
    lane_drafts.check_priced([draft], job.graders)
    provider_checks.check(baseline.version, [draft], job.graders)
    return draft


def _describe_removal(name: str) -> str:
    return _(
        '"%(name)s" cannot run, as its model has been removed from Settings. If you add it again, run a new job with '
        "it, and make a new monitor from that job.",
        name=name,
    )


def preload_prices(session: Session, monitor: Monitor) -> None:
    """Load the price list that a run will need, so that lanes do not wait for that under the write lock."""
    plan_run(session, monitor.baseline, monitor.lanes)


def list_due_ids(session: Session) -> Sequence[int]:
    return session.scalars(select(Monitor.id).where(due_work.monitor_is_due()).order_by(Monitor.next_run_at)).all()


def take_due_time(session: Session, monitor_id: int) -> MonitorRun | None:
    """Move a due monitor on to its next time, and return a run that has no job yet.

    Return None if it is not due, as when another supervisor got there first. After downtime, one run stands for all
    the times that were missed.
    """
    monitor = session.scalar(select(Monitor).where(Monitor.id == monitor_id, due_work.monitor_is_due()))
    if monitor is None:
        return None
    due_at = monitor.next_run_at
    monitor.next_run_at = schedule.next_due(monitor.created_at, monitor.frequency, after=utc_now())
    # A host whose clock is behind can bring a time round again, when a monitor is resumed there.
    if session.scalar(select(MonitorRun.id).filter_by(monitor_id=monitor_id, due_at=due_at)):
        return None
    return _add_run(session, monitor, due_at)


def start_now(session: Session, monitor: Monitor) -> MonitorRun:
    """Start a run outside the schedule, which stays as it is."""
    run = _add_run(session, monitor, due_at=None)
    start_job(session, run)
    return run


def _add_run(session: Session, monitor: Monitor, due_at: datetime | None) -> MonitorRun:
    run = MonitorRun(monitor=monitor, due_at=due_at)
    session.add(run)
    session.flush()
    return run


def start_job(session: Session, run: MonitorRun) -> None:
    """Queue a run's job, with the models that can be called, and record why any cannot."""
    monitor = run.monitor
    baseline = monitor.baseline
    plan = plan_run(session, baseline, monitor.lanes)
    if plan.obstacles:
        run.obstacles = translate.in_every_language(
            lambda: " ".join(plan_run(session, baseline, monitor.lanes).obstacles)
        )
    if plan.job and plan.lanes:
        plan.job.monitor_id = monitor.id
        plan.job.max_cost_nano = monitor.max_cost_nano
        plan.job.is_screened = False  # A model that has got worse is the one that most needs measuring.
        reruns.queue_rerun(session, baseline, plan.job, plan.lanes, secrets.token_hex())
        run.job_id = plan.job.id
