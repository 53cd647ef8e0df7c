"""Reads a monitor's state and its runs, for its page and for `curator monitor list`."""

from collections.abc import Sequence
from enum import StrEnum

from sqlalchemy import func, select
from sqlalchemy.orm import Session, joinedload

from curator_flask.comparisons.trends import TrendChart
from curator_flask.db.tables import Channel, ChannelKind, Delivery, DeliveryState, Monitor, MonitorRun
from curator_flask.i18n import figures, lane_names
from curator_flask.i18n.translate import _
from curator_flask.jobs.colours import load_colours
from curator_flask.notifications import channels, mail_server
from curator_flask.results import outcomes
from curator_flask.scoring import grids

MAX_RUNS_DRAWN = 60


class State(StrEnum):
    """What a monitor's last run found. The last three are the values of `RunOutcome`."""

    NEW = "new"
    RUNNING = "running"
    QUIET = "quiet"
    ALERT = "alert"
    STOPPED = "stopped"


def state_after(run: MonitorRun | None) -> State:
    if run is None:
        return State.NEW
    return State(run.outcome) if run.assessed_at and run.outcome else State.RUNNING


def count_runs(session: Session, monitor: Monitor) -> int:
    return session.execute(select(func.count()).where(MonitorRun.monitor_id == monitor.id)).scalar_one()


def list_runs(session: Session, monitor: Monitor, limit: int, offset: int = 0) -> Sequence[MonitorRun]:
    """Return some of a monitor's runs, newest first."""
    runs = select(MonitorRun).filter_by(monitor_id=monitor.id).order_by(MonitorRun.id.desc())
    return session.scalars(runs.limit(limit).offset(offset)).all()


def find_last_run(session: Session, monitor: Monitor) -> MonitorRun | None:
    return next(iter(list_runs(session, monitor, limit=1)), None)


def list_deliveries(session: Session, run: MonitorRun) -> Sequence[Delivery]:
    deliveries = select(Delivery).filter_by(monitor_run_id=run.id).options(joinedload(Delivery.channel))
    return session.scalars(deliveries.order_by(Delivery.id)).all()


def list_unreached(session: Session, monitor: Monitor) -> list[str]:
    """Return the monitor's channels that cannot be used, and the webhooks and addresses whose last message failed."""
    names = []
    for channel in monitor.channels:
        names += _list_failed_receivers(session, channel) if _is_usable(session, channel) else [channel.name]
    return list(dict.fromkeys(names))


def _is_usable(session: Session, channel: Channel) -> bool:
    if channel.kind == ChannelKind.EMAIL:
        server = mail_server.load(session)
        return server is not None and mail_server.is_readable(server)
    return not channel.is_gone and channels.is_readable(channel)


def _list_failed_receivers(session: Session, channel: Channel) -> list[str]:
    """Return those of a channel's present receivers whose last message failed, with no successful test since."""
    latest_ids = select(func.max(Delivery.id)).where(
        Delivery.channel_id == channel.id, Delivery.attempted_at.is_not(None)
    )
    failed = select(Delivery.recipient).where(
        Delivery.id.in_(latest_ids.group_by(Delivery.recipient)), Delivery.state != DeliveryState.DELIVERED
    )
    if channel.passed_test_at:
        failed = failed.where(Delivery.attempted_at > channel.passed_test_at)
    recipients = session.scalars(failed.order_by(Delivery.id)).all()
    return [recipient or channel.name for recipient in recipients if recipient in (None, *channel.recipients)]


def load_baseline_shares(session: Session, monitor: Monitor) -> dict[int, grids.Share]:
    """Return each watched lane's right and graded steps in the baseline, by the grader's own grades."""
    return {
        lane.id: grids.total(
            share for case in outcomes.load_grid(session, monitor.baseline, lane.id, with_marks=False) for share in case
        )
        for lane in monitor.lanes
    }


def build_chart(session: Session, monitor: Monitor, baseline_shares: dict[int, grids.Share]) -> TrendChart | None:
    """Return each model's accuracy in the baseline and the latest runs, or None before any run has been measured."""
    runs = [run for run in reversed(list_runs(session, monitor, MAX_RUNS_DRAWN)) if run.assessed_at]
    if not any(reading.is_measured for run in runs for reading in run.readings):
        return None

    def find_percentage(run: MonitorRun, lane_id: int) -> float | None:
        reading = run.find_reading(lane_id)
        return 100 * reading.correct / reading.graded if reading else None

    lane_colours = load_colours(session, monitor.baseline)
    lines = []
    colours = {}
    for lane in monitor.lanes:
        name = lane_names.display_name(lane.name)
        accuracy = baseline_shares[lane.id].accuracy
        first_point = None if accuracy is None else 100 * accuracy
        lines.append((name, [first_point, *(find_percentage(run, lane.id) for run in runs)]))
        colours[name] = lane_colours[lane.id]
    labels = [_("Baseline"), *(figures.day(run.created_at.isoformat()) for run in runs)]
    return {"labels": labels, "lines": lines, "colours": colours}
