"""Assesses a run that has ended. What was found and its alerts are stored in one transaction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Engine, select
from sqlalchemy.orm import Session

from curator_flask.db import database
from curator_flask.db.records.monitors import Reading
from curator_flask.db.tables import MonitorRun, RunOutcome
from curator_flask.db.tables.base import utc_now
from curator_flask.i18n import translate
from curator_flask.i18n.translate import _
from curator_flask.lanes import due_work
from curator_flask.monitors import changes, run_text
from curator_flask.notifications import outbox, site
from curator_flask.notifications.notices import Notice
from curator_flask.results import job_counts

ALERT_EVENT = "monitor.alert"


@dataclass(frozen=True)
class Assessment:
    outcome: RunOutcome
    summary: dict[str, str]  # By language.
    readings: list[Reading] = field(default_factory=list)
    # The lanes of the baseline and of the run that an alert's link opens on.
    lane_ids: tuple[int, int] | None = None


def list_ended_ids(session: Session) -> Sequence[int]:
    return session.scalars(select(MonitorRun.id).where(due_work.RUN_AWAITS_ASSESSMENT).order_by(MonitorRun.id)).all()


def assess(engine: Engine, run_id: int) -> None:
    """Compare a run with its baseline, and queue its alert. Do nothing unless it has ended and awaits that."""
    _assess_with(engine, run_id, _compare)


def give_up(engine: Engine, run_id: int) -> None:
    """Raise an alert for a run that an error in our own code kept from being assessed."""
    summary = translate.in_every_language(
        lambda: _("The run could not be compared with the baseline. The server's log has the details.")
    )
    _assess_with(engine, run_id, lambda _session, _run: Assessment(RunOutcome.ALERT, summary))


def _assess_with(engine: Engine, run_id: int, work_out: Callable[[Session, MonitorRun], Assessment]) -> None:
    """Work out and store an assessment. That can take seconds, so it is done before the write lock is taken."""
    with database.reading(engine) as session:
        run = _find_ended(session, run_id)
        if run is None:
            return
        compared = _fingerprint(session, run)
        assessment = work_out(session, run)
    with database.writing(engine) as session:
        run = _find_ended(session, run_id)  # Another supervisor may have been first, or someone pressed Retry.
        if run and _fingerprint(session, run) == compared:
            _record(session, run, assessment)


def _find_ended(session: Session, run_id: int) -> MonitorRun | None:
    return session.scalar(select(MonitorRun).where(MonitorRun.id == run_id, due_work.RUN_AWAITS_ASSESSMENT))


def _fingerprint(session: Session, run: MonitorRun) -> str | None:
    return job_counts.fingerprint(session, run.job) if run.job else None


def _compare(session: Session, run: MonitorRun) -> Assessment:
    if run.job is None:
        if run.obstacles:
            return Assessment(RunOutcome.ALERT, run.obstacles)
        deleted = translate.in_every_language(lambda: _("Its job was deleted before it had been compared."))
        return Assessment(RunOutcome.STOPPED, deleted)
    run_changes = changes.load(session, run.monitor, run.job)

    def summarise() -> str:
        obstacles = translate.in_readers_language(run.obstacles) if run.obstacles else ""
        return f"{obstacles} {run_text.summarise(run_changes)}".strip()

    if run.obstacles or any(model.raises_alert for model in run_changes.models):
        outcome = RunOutcome.ALERT
    elif all(model.is_measured for model in run_changes.models):
        outcome = RunOutcome.QUIET
    else:
        outcome = RunOutcome.STOPPED
    worse = next((model.pair for model in run_changes.models if model.has_got_worse), None)
    return Assessment(
        outcome,
        translate.in_every_language(summarise),
        [model.reading for model in run_changes.models],
        (worse.earlier.id, worse.later.id) if worse else None,
    )


def _record(session: Session, run: MonitorRun, assessment: Assessment) -> None:
    is_news = assessment.summary != run.summary  # A run that was retried may end just as it had.
    run.assessed_at = utc_now()
    run.outcome = assessment.outcome
    run.summary = assessment.summary
    run.readings = assessment.readings
    if assessment.outcome == RunOutcome.ALERT and is_news:
        for channel in run.monitor.channels:
            with translate.reading_in(channel.language):
                outbox.queue_for_channel(session, channel, _write_alert(session, run, assessment), run.id)


def _write_alert(session: Session, run: MonitorRun, assessment: Assessment) -> Notice:
    """Return a run's alert. It links to the comparison if a model has got worse, and otherwise to the monitor."""
    monitor = run.monitor
    if assessment.lane_ids:
        before, after = assessment.lane_ids
        path = f"/jobs/{run.job_id}/compare?with={monitor.baseline_id}&before={before}&after={after}"
        link_label = _("Compare the run with the baseline")
    else:
        path = f"/monitors/{monitor.id}"
        link_label = _("Open the monitor")
    return Notice(
        event=ALERT_EVENT,
        subject=_("Alert from monitor %(id)s, %(name)s", id=monitor.id, name=monitor.baseline.name),
        text=translate.in_readers_language(assessment.summary),
        url=site.link(session, path),
        link_label=link_label,
        data={"monitor": monitor.id, "job": run.job_id, "baseline": monitor.baseline_id},
    )
