"""Adds, changes, pauses and finds monitors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from curator_flask.db.tables import Channel, Frequency, Job, Lane, Monitor, StepResult
from curator_flask.db.tables.base import MAX_ID, utc_now
from curator_flask.db.tables.grading_modes import GradingMode
from curator_flask.errors import FieldError, InputError
from curator_flask.i18n import figures, lane_names
from curator_flask.i18n.translate import _
from curator_flask.jobs.planning import job_preview, lane_drafts
from curator_flask.monitors import runs, schedule
from curator_flask.providers.prices import to_nano, to_usd
from curator_flask.results import job_result
from curator_flask.results.model_result import ModelResult
from curator_flask.scoring.ranking import UNSETTLED, Standing

HAS_AUTOMATIC_GRADE = exists().where(StepResult.lane_id == Lane.id, StepResult.correct.is_not(None))


@dataclass(frozen=True)
class MonitorSettings:
    """What can be changed in a monitor. Its baseline and its models cannot."""

    frequency: Frequency
    max_cost_nano: int
    channels: Sequence[Channel]


def list_monitors(session: Session) -> Sequence[Monitor]:
    return session.scalars(select(Monitor).order_by(Monitor.id)).all()


def list_for_baseline(session: Session, job_id: int) -> Sequence[Monitor]:
    return session.scalars(select(Monitor).filter_by(baseline_id=job_id).order_by(Monitor.id)).all()


def find(session: Session, monitor_id: int) -> Monitor:
    monitor = session.get(Monitor, monitor_id) if 0 < monitor_id <= MAX_ID else None
    if monitor is None:
        raise InputError(_("There is no monitor %(id)s.", id=monitor_id))
    return monitor


def list_watchable(session: Session, baseline: Job) -> list[ModelResult]:
    """Return the models of a job that a monitor can repeat, in ranking order. Refuse if it can be no baseline."""
    result = job_result.load_result(session, baseline)
    if baseline.grading_mode == GradingMode.MANUAL:
        raise InputError(_("People grade this job's answers, and a monitor needs a job that is graded automatically."))
    if result.state in UNSETTLED:
        raise InputError(_("Job %(id)s has not finished, so it cannot be a baseline yet.", id=baseline.id))
    graded_ids = set(session.scalars(select(Lane.id).where(Lane.job_id == baseline.id, HAS_AUTOMATIC_GRADE)))
    models = [
        model
        for model in result.models
        if model.standing == Standing.MEASURED and model.id in graded_ids and not model.is_recorded
    ]
    if not models:
        raise InputError(
            _(
                "Job %(id)s has no model to watch. A monitor needs one that ran to the end, was graded, and can be "
                "called again.",
                id=baseline.id,
            )
        )
    return models


def add(session: Session, baseline: Job, lanes: Sequence[Lane] | None, chosen: MonitorSettings) -> Monitor:
    """Store a monitor of these lanes, or with None of all that can be watched. Refuse one that could not run now."""
    watchable_ids = {model.id for model in list_watchable(session, baseline)}
    if lanes is None:
        lanes = [lane for lane in baseline.lanes if lane.id in watchable_ids]
    if not lanes:
        raise FieldError("models", _("Choose at least one model."))
    for lane in lanes:
        if lane.id not in watchable_ids:
            message = _(
                '"%(name)s" cannot be watched: it did not run to the end, or it is a set of recorded answers.',
                name=lane_names.display_name(lane.name),
            )
            raise FieldError("models", message)
    if obstacles := runs.plan_run(session, baseline, lanes).obstacles:
        raise InputError(" ".join(obstacles))
    now = utc_now()
    monitor = Monitor(
        baseline=baseline,
        lane_ids=sorted({lane.id for lane in lanes}),
        frequency=chosen.frequency,
        max_cost_nano=chosen.max_cost_nano,
        channels=list(dict.fromkeys(chosen.channels)),
        created_at=now,
        next_run_at=schedule.next_due(now, chosen.frequency, after=now),
    )
    session.add(monitor)
    session.flush()
    return monitor


def change(monitor: Monitor, chosen: MonitorSettings) -> None:
    if monitor.next_run_at and chosen.frequency != monitor.frequency:
        monitor.next_run_at = schedule.next_due(monitor.created_at, chosen.frequency, after=utc_now())
    monitor.frequency = chosen.frequency
    monitor.max_cost_nano = chosen.max_cost_nano
    monitor.channels = list(chosen.channels)


def pause(monitor: Monitor) -> None:
    """Start no more runs. One that has started goes on, and can still raise its alert."""
    monitor.next_run_at = None


def resume(monitor: Monitor) -> None:
    """Go on from the next due time. Those that passed during the pause are not made up."""
    if monitor.next_run_at is None:
        monitor.next_run_at = schedule.next_due(monitor.created_at, monitor.frequency, after=utc_now())


def list_warnings(session: Session, monitor: Monitor, run_usd: float | None) -> list[str]:
    """Return what would keep a monitor from being of use, or could mislead whoever reads its page.

    `run_usd` is its `estimate_run_usd`.
    """
    warnings = []
    if not monitor.channels:
        warnings.append(_("This monitor has no channel, such as email or Slack, so its alerts show only on its page."))
    warnings += _describe_later_edits(session, monitor)
    if run_usd is not None and to_nano(run_usd) >= monitor.max_cost_nano:
        warnings.append(
            _(
                "A run costs about %(cost)s, so it is likely to stop at its cap of %(cap)s.",
                cost=figures.rough_dollars(run_usd),
                cap=figures.dollars(to_usd(monitor.max_cost_nano)),
            )
        )
    return warnings


def _describe_later_edits(session: Session, monitor: Monitor) -> Iterator[str]:
    regrades = monitor.baseline.regrades
    if regrades and datetime.fromisoformat(regrades[-1].at) >= monitor.created_at.replace(microsecond=0):
        yield _(
            "The baseline was regraded on %(day)s. Earlier runs keep their old grades, so you cannot compare them "
            "with later ones.",
            day=figures.day(regrades[-1].at),
        )
    for lane in monitor.lanes:
        if edited := [
            step for step in lane.steps if step.model_id and not lane_drafts.find_stored_model(session, step)
        ]:
            yield _(
                'Settings now has another model id for "%(name)s". The monitor still calls %(model)s.',
                name=lane_names.display_name(lane.name),
                model=edited[0].model,
            )


def estimate_run_usd(session: Session, baseline: Job, lanes: Sequence[Lane]) -> float | None:
    """Return about what a run of these lanes would cost at today's prices, or None if none of them could run."""
    drafts = runs.plan_run(session, baseline, lanes).lanes
    try:
        return job_preview.preview_lanes(session, baseline, drafts, anew=True).bought.cost_usd if drafts else None
    except InputError:  # A limit of the server has been lowered. The run itself will say so.
        return None
