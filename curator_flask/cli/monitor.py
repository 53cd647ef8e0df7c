"""The `curator monitor` commands, which repeat a job on a schedule."""

import sys
import time
from collections.abc import Sequence

import click
from sqlalchemy import Engine
from sqlalchemy.orm import Session

from curator_flask.cli import waiting
from curator_flask.cli.console import print_warnings
from curator_flask.cli.options import reject_nan
from curator_flask.connections import connections
from curator_flask.db import database
from curator_flask.db.migrate import open_database
from curator_flask.db.tables import Delivery, Frequency, Monitor, MonitorRun, RunOutcome
from curator_flask.errors import InputError
from curator_flask.i18n import translate
from curator_flask.jobs.lookup import find_job, find_lane
from curator_flask.lanes import supervisors
from curator_flask.monitors import monitors, runs, scheduler, sensitivity, status
from curator_flask.monitors.monitors import MonitorSettings
from curator_flask.notifications import channels, sending, site
from curator_flask.providers.prices import to_nano, to_usd
from curator_flask.providers.text import one_line

POLL_S = 0.2
MAX_SUMMARY_LENGTH = 10_000

monitor_argument = click.argument("monitor_id", metavar="ID", type=int)


@click.group()
def monitor() -> None:
    """Repeat a job on a schedule. A monitor raises an alert when a model gets worse."""


@monitor.command()
@click.argument("job_id", metavar="JOB", type=int)
@click.option("--every", required=True, type=click.Choice(Frequency, case_sensitive=False), help="How often it runs.")
@click.option(
    "--max-cost-usd",
    "cap_usd",
    required=True,
    type=click.FloatRange(1e-6, 1e9),
    callback=reject_nan,
    help="The spending cap of each run.",
)
@click.option(
    "--model", "model_names", metavar="NAME", multiple=True, help="Watch this model. The default is all models."
)
@click.option("--channel", "channel_names", metavar="NAME", multiple=True, help="Send alerts to this channel.")
@click.option("--webhook", "webhook_urls", metavar="URL", multiple=True, help="Send signed alerts to this address.")
def add(
    job_id: int,
    every: Frequency,
    cap_usd: float,
    model_names: Sequence[str],
    channel_names: Sequence[str],
    webhook_urls: Sequence[str],
) -> None:
    """Add a monitor, and print its id. Each run is compared with JOB, its baseline."""
    with database.writing(open_database()) as session:
        baseline = find_job(session, job_id)
        lanes = [find_lane(baseline, name) for name in model_names]
        secrets_by_webhook = [channels.find_or_add_webhook(session, url.strip()) for url in webhook_urls]
        chosen = [channels.find(session, name) for name in channel_names]
        chosen += [webhook for webhook, _secret in secrets_by_webhook]
        added = monitors.add(session, baseline, lanes or None, MonitorSettings(every, to_nano(cap_usd), chosen))
        warnings = _list_warnings(session, added)
    for webhook, secret in secrets_by_webhook:
        if secret:
            click.echo(f'The webhook "{webhook.name}" signs with this secret, shown only now: {secret}', err=True)
    print_warnings(warnings)
    click.echo(added.id)


def _list_warnings(session: Session, added: Monitor) -> list[str]:
    run_usd = monitors.estimate_run_usd(session, added.baseline, added.lanes)
    warnings = monitors.list_warnings(session, added, run_usd)
    visible_drop = sensitivity.describe(session, added.baseline, added.lane_ids)
    if visible_drop.is_too_small:
        warnings.append(visible_drop.text)
    if added.channels and not site.load_url(session):
        warnings.append(f"Links in alerts start with {site.DEFAULT_URL} until an admin sets the address in Settings.")
    if not supervisors.is_attended(session.connection(), None):
        warnings.append("It runs on time only while `curator serve` or `curator supervisor` is running.")
    return warnings


@monitor.command("list")
def list_monitors() -> None:
    """List the monitors. Columns, separated by tabs: id, baseline job, name, frequency, cap, state and next run."""
    with database.reading(open_database()) as session:
        for stored in monitors.list_monitors(session):
            state = status.state_after(status.find_last_run(session, stored))
            next_run = stored.next_run_at.isoformat(timespec="seconds") if stored.next_run_at else "paused"
            name = one_line(stored.baseline.name)
            values = [stored.id, stored.baseline_id, name, stored.frequency, to_usd(stored.max_cost_nano)]
            click.echo("\t".join(map(str, [*values, state, next_run])))
            for receiver in status.list_unreached(session, stored):
                print_warnings([f'Alerts of monitor {stored.id} are not reaching "{receiver}".'])


@monitor.command()
@monitor_argument
def pause(monitor_id: int) -> None:
    """Pause a monitor, so that it starts no more runs."""
    with database.writing(open_database()) as session:
        monitors.pause(monitors.find(session, monitor_id))


@monitor.command()
@monitor_argument
def resume(monitor_id: int) -> None:
    """Resume a paused monitor, from its next scheduled time."""
    with database.writing(open_database()) as session:
        monitors.resume(monitors.find(session, monitor_id))


@monitor.command()
@monitor_argument
def remove(monitor_id: int) -> None:
    """Remove a monitor with its history. The jobs that it ran stay."""
    with database.writing(open_database()) as session:
        session.delete(monitors.find(session, monitor_id))


@monitor.command()
@monitor_argument
def run(monitor_id: int) -> None:
    """Run a monitor now, and print what it found. Exit with status 1 after an alert, or if someone stopped it."""
    engine = open_database()
    with database.reading(engine) as session:
        runs.preload_prices(session, monitors.find(session, monitor_id))
    with database.writing(engine) as session:
        stored = monitors.find(session, monitor_id)
        connections.read_keys_again(session, stored.baseline, stored.lanes)
        started = runs.start_now(session, stored)
    if started.job_id:
        click.echo(f"Job {started.job_id} repeats job {stored.baseline_id}.", err=True)
    assessed = _wait_for_assessment(engine, started)
    click.echo(one_line(translate.in_readers_language(assessed.summary or {}), MAX_SUMMARY_LENGTH))
    for delivery in _wait_for_first_attempts(engine, assessed):
        if delivery.problem:
            sequel = "A supervisor will try again." if delivery.next_attempt_at else "It will not be tried again."
            print_warnings(
                [f"The alert did not reach {_name_receiver(delivery)}. {delivery.problem.removesuffix('.')}. {sequel}"]
            )
    sys.exit(0 if assessed.outcome == RunOutcome.QUIET else 1)


def _wait_for_assessment(engine: Engine, started: MonitorRun) -> MonitorRun:
    """Wait for a run's job, and return the run once this command or a supervisor has assessed it."""
    if started.job_id:
        waiting.wait(engine, started.job_id)
    scheduler.assess_run(engine, started.id)
    with database.reading(engine) as session:
        assessed = session.get(MonitorRun, started.id)
    if assessed is None:
        raise InputError("The monitor was removed while it ran.")
    if assessed.assessed_at is None:
        raise InputError(f"Someone has paused or retried job {assessed.job_id}. A supervisor compares it when it ends.")
    return assessed


def _wait_for_first_attempts(engine: Engine, assessed: MonitorRun) -> Sequence[Delivery]:
    """Return a run's deliveries once each has had an attempt, by this command or by a supervisor."""
    while True:
        with database.reading(engine) as session:
            deliveries = status.list_deliveries(session, assessed)
        untried_ids = [delivery.id for delivery in deliveries if delivery.attempted_at is None]
        if not untried_ids:
            return deliveries
        sending.send_due(engine, untried_ids)
        time.sleep(POLL_S)


def _name_receiver(delivery: Delivery) -> str:
    return delivery.recipient or f'"{delivery.channel.name if delivery.channel else ""}"'
