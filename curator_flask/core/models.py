"""Stores models and the connections that reach them."""

import os
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session
from urllib3.util import parse_url

from curator_flask.core import keys
from curator_flask.core.errors import InputError
from curator_flask.core.language import _
from curator_flask.core.tables import Lane, LaneStep, Model, ProviderConnection
from curator_flask.providers.contract import Endpoint
from curator_flask.providers.prices import Rates


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    name: str
    model: str
    parameters: dict[str, Any] = field(default_factory=dict)
    rates: Rates | None = None
    concurrency: int = 1
    timeout_s: float = 300
    max_attempts: int = 5


def save_by_name(session: Session, endpoint: Endpoint, key_variable: str | None, settings: ModelSettings) -> Model:
    """Models that share a provider, an address and a key's variable share a connection, and its latest key."""
    place = {"provider": endpoint.provider, "base_url": endpoint.base_url, "key_variable": key_variable}
    connection = session.scalar(select(ProviderConnection).filter_by(**place)) or ProviderConnection(**place)
    connection.encrypted_key = endpoint.key and keys.encrypt(endpoint.key)
    session.add(connection)
    session.flush()

    model = session.scalar(select(Model).filter_by(connection_id=connection.id, name=settings.name))
    model = model or Model(connection=connection)
    for name, value in {**vars(settings), "rates": settings.rates and settings.rates.stored()}.items():
        setattr(model, name, value)
    session.add(model)
    session.flush()
    return model


def endpoint_of(connection: ProviderConnection | None) -> Endpoint:
    if connection is None:
        raise InputError(_("Its connection was removed."))
    key = connection.encrypted_key and keys.decrypt(connection.encrypted_key)
    return Endpoint(connection.provider, connection.base_url, key)


def key_from(variable: str) -> str | None:
    """None when the variable is unset or blank."""
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(_("The key in %(variable)s has characters that no key has. Copy it again.", variable=variable))
    return key or None


def read_keys_again(session: Session, lanes: list[Lane]) -> None:
    """Take each key from its variable again. Where that is unset, the stored key stays."""
    used = select(LaneStep.connection_id).where(LaneStep.lane_id.in_([lane.id for lane in lanes]))
    for connection in session.scalars(select(ProviderConnection).where(ProviderConnection.id.in_(used))):
        if connection.key_variable and (key := key_from(connection.key_variable)):
            connection.encrypted_key = keys.encrypt(key)


def clean_address(address: str) -> str:
    """Raises ValueError with what is needed instead. The address is not repeated there: it may hold a key."""
    address = address.strip().rstrip("/")
    try:
        parts = parse_url(address)
        (parts.host or "").encode("idna")
    except ValueError:
        parts = None
    if not parts or parts.scheme not in ("http", "https") or not parts.host or " " in address:
        raise ValueError(_("must be an address such as https://example.org/v1"))
    if parts.auth or parts.query is not None or parts.fragment is not None:
        raise ValueError(_("must have no password, ? or # in it"))
    if address.endswith("/chat/completions"):
        raise ValueError(_("must end before /chat/completions"))
    return address
