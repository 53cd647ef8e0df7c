"""Asks a connection's provider for its models, and notes the days on which it will retire them."""

from contextlib import suppress
from datetime import timedelta

from sqlalchemy import Engine, select

from curator_flask.config import settings
from curator_flask.connections import causes, connections, outlook
from curator_flask.db import database
from curator_flask.db.tables import Lane, LaneStep, ProviderConnection
from curator_flask.db.tables.base import utc_now
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from curator_flask.lanes import direct_calls
from curator_flask.providers.catalogue import PROVIDERS
from curator_flask.providers.listing import Listing, list_models
from curator_flask.providers.types import ErrorKind, Failure

FRESH_FOR = timedelta(days=1)
# A job does not wait long for a list that only adds a warning.
REFRESH_TIMEOUT_S = 5


def fetch(engine: Engine, connection_id: int, timeout_s: float | None = None) -> Listing:
    """Return the models that a connection offers. Raises InputError if it gives no list."""
    with database.reading(engine) as session:
        endpoint = connections.load_endpoint(session, session.get(ProviderConnection, connection_id))
    listing = direct_calls.run_on_channel(
        lambda channel, seconds: list_models(channel, endpoint, seconds), timeout_s or settings().max_test_s
    )
    with database.writing(engine) as session:
        if connection := session.get(ProviderConnection, connection_id):
            # A failure counts as a try too, or every job would wait for it.
            outlook.record_retirements(connection, {} if isinstance(listing, Failure) else listing)
    if not isinstance(listing, Failure):
        return listing
    if listing.error_kind == ErrorKind.UNKNOWN_MODEL:
        raise InputError(_("This address has no list of models. Check the address, or type a model's id."))
    raise InputError(causes.describe(listing.error_kind, listing.detail))


def refresh_retirements(engine: Engine, job_id: int) -> None:
    """Ask a job's providers which models they will retire, at most once a day. Failures are ignored."""
    used = select(ProviderConnection).join(LaneStep).join(Lane).where(Lane.job_id == job_id)
    with database.reading(engine) as session:
        due_ids = {connection.id for connection in session.scalars(used) if _is_due(connection)}
    for connection_id in due_ids:
        with suppress(InputError):
            fetch(engine, connection_id, REFRESH_TIMEOUT_S)


def _is_due(connection: ProviderConnection) -> bool:
    provider = PROVIDERS[connection.provider]
    is_fresh = connection.listed_at is not None and connection.listed_at > utc_now() - FRESH_FOR
    # A gateway's list is its own, and does not have the days.
    return provider.lists_retirements and connection.base_url == provider.address and not is_fresh
