"""Connections to providers, and their keys. A key is only ever sent to the address that it was given for."""

import os
from dataclasses import dataclass, field
from enum import StrEnum
from urllib.parse import urlsplit

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from curator_flask.connections import network, urls
from curator_flask.db.tables import Job, Lane, LaneStep, ProviderConnection
from curator_flask.errors import FieldError, InputError, quote_names
from curator_flask.i18n.translate import _
from curator_flask.names import fold, make_distinct
from curator_flask.providers.catalogue import COMPATIBLE, PROVIDERS, usual_key_variable
from curator_flask.providers.types import Endpoint
from curator_flask.scoring.states import UNENDED
from curator_flask.system import encryption


class KeyState(StrEnum):
    STORED = "stored"
    FROM_VARIABLE = "from_variable"
    NOT_NEEDED = "not_needed"
    MISSING = "missing"
    UNREADABLE = "unreadable"


@dataclass(frozen=True)
class ConnectionDraft:
    """A connection that has been checked and not yet saved."""

    name: str
    provider: str
    base_url: str | None
    key: str | None = field(repr=False)


def list_connections(session: Session) -> list[ProviderConnection]:
    return sorted(session.scalars(select(ProviderConnection)), key=lambda connection: fold(connection.name))


def find_by_name(session: Session, name: str) -> ProviderConnection | None:
    return next((connection for connection in list_connections(session) if fold(connection.name) == fold(name)), None)


def provider_title(provider: str) -> str:
    """The other titles are brands, the same in every language."""
    return _("OpenAI-compatible") if provider == COMPATIBLE else PROVIDERS[provider].title


def free_name(session: Session, wanted: str) -> str:
    return make_distinct([*(connection.name for connection in list_connections(session)), wanted])[-1]


def check_draft(
    session: Session,
    provider: str,
    old: ProviderConnection | None,
    *,
    name: str,
    base_url: str,
    key: str,
    forget_key: bool,
) -> ConnectionDraft:
    """A blank key keeps the stored one, unless the address changed."""
    _check_name(session, name, old)
    address, key = urls.base_url(provider, base_url), key.strip().removeprefix("Bearer ").strip()
    if not _could_be_a_key(key):
        raise FieldError("key", _("This has characters that no key has. Copy it again."))
    if not key and not forget_key and old and old.encrypted_key:
        if address != old.base_url:
            raise FieldError("key", _("Enter the key again: a stored key is never sent to a new address."))
        try:
            key = encryption.decrypt(old.encrypted_key)
        except InputError as problem:
            raise FieldError("key", str(problem)) from None
    if not key and PROVIDERS[provider].needs_key and not _usual_key(provider, address):
        raise FieldError("key", _("Enter the key from your %(provider)s account.", provider=PROVIDERS[provider].title))
    return ConnectionDraft(name, provider, address, key or None)


def save(session: Session, checked: ConnectionDraft, connection: ProviderConnection | None) -> ProviderConnection:
    _check_name(session, checked.name, connection)
    connection = connection or ProviderConnection(provider=checked.provider)
    if connection.base_url != checked.base_url:
        # Or a Retry would send the key in a suite's variable to the new address.
        connection.key_variable, connection.from_suite = None, False
    connection.name, connection.base_url = checked.name, checked.base_url
    connection.encrypted_key = checked.key and encryption.encrypt(checked.key)
    session.add(connection)
    session.flush()
    return connection


def save_for_suite(session: Session, provider: str, base_url: str | None, variable: str | None) -> ProviderConnection:
    """Suites' models that share a provider, an address and a key's variable share a connection, and its latest key."""
    variable = variable or usual_key_variable(provider, base_url)
    key = key_from(variable) if variable else None
    if variable and not key:
        raise InputError(_("Set the environment variable %(variable)s to its key.", variable=variable))
    if not key and PROVIDERS[provider].needs_key:
        raise InputError(_('Add "api_key_env": the usual variable is used only for the provider\'s own address.'))
    place = {"provider": provider, "base_url": base_url, "key_variable": variable, "from_suite": True}
    connection = session.scalar(select(ProviderConnection).filter_by(**place))
    if connection is None:
        name = f"{PROVIDERS[provider].title} ({urlsplit(base_url).netloc})" if base_url else PROVIDERS[provider].title
        connection = ProviderConnection(name=free_name(session, name), **place)
    if key:  # Otherwise a key that an admin entered for it stays.
        connection.encrypted_key = encryption.encrypt(key)
    session.add(connection)
    session.flush()
    return connection


def remove(session: Session, connection: ProviderConnection) -> None:
    if jobs := unfinished_jobs(session, connection):
        raise InputError(
            _(
                "Unfinished jobs use this connection: %(jobs)s. Let them finish, or stop them.",
                jobs=", ".join(map(str, jobs)),
            )
        )
    session.execute(delete(ProviderConnection).filter_by(id=connection.id))


def unfinished_jobs(session: Session, connection: ProviderConnection) -> list[int]:
    using = select(Job.id).join(Job.lanes).join(Lane.steps).where(LaneStep.connection_id == connection.id)
    unfinished = session.scalars(select(Job).where(Job.id.in_(select(Lane.job_id).where(Lane.state.in_(UNENDED)))))
    judged = [job.id for job in unfinished if connection.id in _judges_connections(job)]
    return sorted({*session.scalars(using.where(Lane.state.in_(UNENDED))), *judged})


def key_state(connection: ProviderConnection) -> KeyState:
    if connection.encrypted_key:
        return KeyState.STORED if encryption.can_decrypt(connection.encrypted_key) else KeyState.UNREADABLE
    if not PROVIDERS[connection.provider].needs_key:
        return KeyState.NOT_NEEDED
    variable = usual_key_variable(connection.provider, connection.base_url)
    return KeyState.FROM_VARIABLE if variable and os.environ.get(variable, "").strip() else KeyState.MISSING


def endpoint_of(session: Session, connection: ProviderConnection | None) -> Endpoint:
    if connection is None:
        raise InputError(_("Its connection was removed."))
    key = connection.encrypted_key and encryption.decrypt(connection.encrypted_key)
    return endpoint_for(session, ConnectionDraft(connection.name, connection.provider, connection.base_url, key))


def endpoint_for(session: Session, checked: ConnectionDraft) -> Endpoint:
    key = checked.key or _usual_key(checked.provider, checked.base_url)
    if not key and PROVIDERS[checked.provider].needs_key:
        raise InputError(
            _("The connection %(name)s has no key. Enter one in Settings.", name=quote_names([checked.name]))
        )
    if checked.base_url is None:
        return Endpoint(checked.provider, None)
    route = network.load(session)
    proxy = network.proxy_for(route, checked.base_url)
    is_encrypted = any(address.lower().startswith("https:") for address in (checked.base_url, proxy or ""))
    return Endpoint(checked.provider, checked.base_url, key, proxy, network.ca_file(route) if is_encrypted else None)


def key_from(variable: str) -> str | None:
    """None when the variable is unset or blank."""
    key = os.environ.get(variable, "").strip()
    if not _could_be_a_key(key):
        raise InputError(_("The key in %(variable)s has characters that no key has. Copy it again.", variable=variable))
    return key or None


def read_keys_again(session: Session, job: Job, lanes: list[Lane]) -> None:
    """Take each key from its variable again. Where that is unset, the stored key stays."""
    used = select(LaneStep.connection_id).where(LaneStep.lane_id.in_([lane.id for lane in lanes]))
    ids = {*session.scalars(used), *_judges_connections(job)}
    for connection in session.scalars(select(ProviderConnection).where(ProviderConnection.id.in_(ids))):
        if connection.key_variable and (key := key_from(connection.key_variable)):
            connection.encrypted_key = encryption.encrypt(key)


def _judges_connections(job: Job) -> set[int]:
    return {judge.connection_id for judge in job.judges}


def _check_name(session: Session, name: str, connection: ProviderConnection | None) -> None:
    if find_by_name(session, name) not in (None, connection):
        raise FieldError("name", _("Another connection has this name. Choose a different one."))


def _usual_key(provider: str, base_url: str | None) -> str | None:
    variable = usual_key_variable(provider, base_url)
    return key_from(variable) if variable else None


def _could_be_a_key(text: str) -> bool:
    return text.isascii() and text.isprintable() and len(text) <= 4000
