"""Stores connections to providers, and their API keys. A key is only ever sent to the URL that it was given for."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from urllib.parse import urlsplit

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from curator_flask.connections import headers, network, urls
from curator_flask.db.tables import Job, Lane, LaneStep, ProviderConnection
from curator_flask.errors import FieldError, InputError, quote_names
from curator_flask.i18n.translate import _, translate_message
from curator_flask.messages import coded
from curator_flask.names import fold, make_distinct
from curator_flask.providers.catalogue import COMPATIBLE, DEMO, HTTP, PROVIDERS, RECORDED, usual_key_variable
from curator_flask.providers.types import Endpoint
from curator_flask.scoring.states import UNENDED
from curator_flask.system import encryption

MAX_KEY_LENGTH = 4000


class KeyState(StrEnum):
    """Where a connection's API key comes from, or why it has none."""

    STORED = "stored"
    FROM_VARIABLE = "from_variable"
    NOT_NEEDED = "not_needed"
    MISSING = "missing"
    UNREADABLE = "unreadable"  # It is stored, but the secret key cannot decrypt it.


@dataclass(frozen=True)
class ConnectionDraft:
    """A connection that has been checked and not yet saved."""

    name: str
    provider: str
    base_url: str | None
    key: str | None = field(repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)


def list_connections(session: Session) -> list[ProviderConnection]:
    return sorted(session.scalars(select(ProviderConnection)), key=lambda connection: fold(connection.name))


def find_by_name(session: Session, name: str) -> ProviderConnection | None:
    return next((connection for connection in list_connections(session) if fold(connection.name) == fold(name)), None)


def provider_title(provider: str) -> str:
    """Return a provider's name for showing. Most are brands, the same in every language."""
    titles = {COMPATIBLE: _("OpenAI-compatible"), HTTP: _("Endpoint")}
    return titles.get(provider, PROVIDERS[provider].title)


def choose_free_name(session: Session, name: str) -> str:
    """Return the name, numbered as in `Name (2)` if a connection has it already."""
    taken_names = [connection.name for connection in list_connections(session)]
    return make_distinct([*taken_names, name])[-1]


def check_draft(
    session: Session,
    provider: str,
    old: ProviderConnection | None,
    *,
    name: str,
    base_url: str,
    key: str,
    forget_key: bool,
    typed_headers: str = "",
    forget_headers: bool = False,
) -> ConnectionDraft:
    """Check what was typed for a new connection, or for an edit of `old`, and return it ready to save.

    A blank key keeps the stored one, unless `forget_key` is set. If the base URL changed, the key must be typed again.
    The same goes for the headers.
    """
    _check_name(session, name, old)
    url = urls.clean_base_url(provider, base_url)
    api_key = key.strip().removeprefix("Bearer ").strip()
    if not _could_be_a_key(api_key):
        raise FieldError("key", _("This has characters that an API key cannot have. Copy the key again."))
    if not api_key and not forget_key and old and old.encrypted_key:
        if url != old.base_url:
            raise FieldError("key", _("Enter the key again: a stored key is never sent to a new address."))
        try:
            api_key = encryption.decrypt(old.encrypted_key)
        except InputError as problem:
            raise FieldError("key", str(problem)) from None
    if not api_key and PROVIDERS[provider].needs_key and not _read_usual_key(provider, url):
        raise FieldError("key", _("Enter the key from your %(provider)s account.", provider=PROVIDERS[provider].title))
    new_headers = headers.parse(typed_headers)
    if not new_headers and not forget_headers and old and old.encrypted_headers:
        new_headers = _keep_headers(old, url)
    return ConnectionDraft(name=name, provider=provider, base_url=url, key=api_key or None, headers=new_headers)


def _keep_headers(old: ProviderConnection, url: str | None) -> dict[str, str]:
    if url != old.base_url:
        raise FieldError("headers", _("Enter the headers again: stored ones are never sent to a new address."))
    try:
        return headers.decrypt(old.encrypted_headers)
    except InputError as problem:
        raise FieldError("headers", str(problem)) from None


def save(session: Session, draft: ConnectionDraft, connection: ProviderConnection | None) -> ProviderConnection:
    """Store a draft in `connection`, or in a new connection if that is None."""
    _check_name(session, draft.name, connection)
    connection = connection or ProviderConnection(provider=draft.provider)
    if connection.base_url != draft.base_url:
        # Or a Retry would send the key in a suite's variable to the new URL.
        connection.key_variable = None
        connection.header_variables = None
        connection.from_suite = False
    connection.name = draft.name
    connection.base_url = draft.base_url
    connection.encrypted_key = encryption.encrypt(draft.key) if draft.key else None
    connection.encrypted_headers = headers.encrypt(draft.headers)
    session.add(connection)
    session.flush()
    return connection


def save_for_suite(
    session: Session, provider: str, base_url: str | None, variable: str | None, header_variables: dict[str, str]
) -> ProviderConnection:
    """Find or add the connection for a suite's model, and store the API key from the environment `variable` in it.

    Suites' models that share a provider, a base URL and their variables share a connection, and its latest key.
    """
    variable = variable or usual_key_variable(provider, base_url)
    api_key = _read_key_variable(variable) if variable else None
    if variable and not api_key:
        raise InputError(_("Set the environment variable %(variable)s to its key.", variable=variable))
    if not api_key and PROVIDERS[provider].needs_key:
        raise InputError(
            _(
                'Add "api_key_env", with the name of the variable that holds the key. The usual variable is used only '
                "for the provider's own address."
            )
        )
    identity = {"provider": provider, "base_url": base_url, "key_variable": variable, "from_suite": True}
    candidates = session.scalars(select(ProviderConnection).filter_by(**identity).order_by(ProviderConnection.id))
    connection = next((found for found in candidates if (found.header_variables or {}) == header_variables), None)
    if connection is None:
        name = f"{PROVIDERS[provider].title} ({urlsplit(base_url).netloc})" if base_url else PROVIDERS[provider].title
        connection = ProviderConnection(name=choose_free_name(session, name), **identity)
    if api_key:  # Otherwise a key that an admin entered for it stays.
        connection.encrypted_key = encryption.encrypt(api_key)
    if header_variables:
        connection.header_variables = header_variables
        connection.encrypted_headers = headers.encrypt(headers.read_variables(header_variables))
    session.add(connection)
    session.flush()
    return connection


def remove(session: Session, connection: ProviderConnection) -> None:
    """Delete a connection and its models, unless an unfinished job uses it."""
    if jobs := list_unfinished_job_ids(session, connection):
        raise InputError(
            _(
                "Unfinished jobs use this connection: %(jobs)s. Let them finish, or stop them.",
                jobs=", ".join(map(str, jobs)),
            )
        )
    session.execute(delete(ProviderConnection).filter_by(id=connection.id))


def list_unfinished_job_ids(session: Session, connection: ProviderConnection) -> list[int]:
    """Return the ids of the unfinished jobs that use the connection, for a lane's model or for a judge."""
    is_unended = Lane.state.in_(UNENDED)
    jobs = session.scalars(select(Job).where(Job.id.in_(select(Lane.job_id).where(is_unended))))
    used_by_judge = [job.id for job in jobs if connection.id in _judge_connection_ids(job)]
    used_by_lane = session.scalars(
        select(Job.id).join(Job.lanes).join(Lane.steps).where(LaneStep.connection_id == connection.id, is_unended)
    )
    return sorted({*used_by_lane, *used_by_judge})


def key_state(connection: ProviderConnection) -> KeyState:
    if connection.encrypted_key:
        return KeyState.STORED if encryption.can_decrypt(connection.encrypted_key) else KeyState.UNREADABLE
    if not PROVIDERS[connection.provider].needs_key:
        return KeyState.NOT_NEEDED
    variable = usual_key_variable(connection.provider, connection.base_url)
    return KeyState.FROM_VARIABLE if variable and os.environ.get(variable, "").strip() else KeyState.MISSING


def list_header_names(connection: ProviderConnection) -> list[str]:
    """Return the names of a connection's headers, or none if they cannot be read."""
    with suppress(InputError):
        return list(headers.decrypt(connection.encrypted_headers))
    return []


def load_endpoint(session: Session, connection: ProviderConnection | None) -> Endpoint:
    """Return what is needed to call a saved connection. None stands for one that was removed, and is refused."""
    if connection is None:
        raise InputError(translate_message(coded("connection_removed", "Its connection was removed.")))
    api_key = encryption.decrypt(connection.encrypted_key) if connection.encrypted_key else None
    stored_headers = headers.decrypt(connection.encrypted_headers)
    draft = ConnectionDraft(connection.name, connection.provider, connection.base_url, api_key, stored_headers)
    return build_endpoint(session, draft)


def load_step_endpoint(session: Session, step: LaneStep) -> Endpoint:
    """Return what is needed to run a lane's step, saved or not. Demo models and recorded answers need no connection."""
    if step.provider in (DEMO, RECORDED):
        return Endpoint(step.provider, None)
    return load_endpoint(session, session.get(ProviderConnection, step.connection_id) if step.connection_id else None)


def build_endpoint(session: Session, draft: ConnectionDraft) -> Endpoint:
    """Return what is needed to call a connection, saved or not: its URL, key, headers, proxy and certificates."""
    api_key = draft.key or _read_usual_key(draft.provider, draft.base_url)
    if not api_key and PROVIDERS[draft.provider].needs_key:
        raise InputError(
            translate_message(
                coded(
                    "connection_has_no_key",
                    "The connection %(name)s has no key. Enter one in Settings.",
                    name=quote_names([draft.name]),
                )
            )
        )
    if draft.base_url is None:
        return Endpoint(draft.provider, None)
    route = network.find_route(session, draft.base_url)
    return Endpoint(draft.provider, draft.base_url, api_key, route.proxy, route.ca_file, draft.headers)


def read_keys_again(session: Session, job: Job, lanes: list[Lane]) -> None:
    """Refresh the keys and headers of these lanes and the job's judges from the variables that they came from.

    Where a variable is unset, what is stored stays.
    """
    used_by_lanes = select(LaneStep.connection_id).where(LaneStep.lane_id.in_([lane.id for lane in lanes]))
    connection_ids = {*session.scalars(used_by_lanes), *_judge_connection_ids(job)}
    for connection in session.scalars(select(ProviderConnection).where(ProviderConnection.id.in_(connection_ids))):
        if connection.key_variable and (api_key := _read_key_variable(connection.key_variable)):
            connection.encrypted_key = encryption.encrypt(api_key)
        if connection.header_variables:
            with suppress(InputError):
                connection.encrypted_headers = headers.encrypt(headers.read_variables(connection.header_variables))


def _judge_connection_ids(job: Job) -> set[int]:
    return {judge.connection_id for judge in job.judges}


def _check_name(session: Session, name: str, connection: ProviderConnection | None) -> None:
    if find_by_name(session, name) not in (None, connection):
        raise FieldError("name", _("Another connection has this name. Choose a different one."))


def _read_key_variable(variable: str) -> str | None:
    """Return the API key in an environment variable, or None if that is unset or blank."""
    api_key = os.environ.get(variable, "").strip()
    if not _could_be_a_key(api_key):
        raise InputError(
            translate_message(
                coded(
                    "key_variable_unusable",
                    "The key in %(variable)s has characters that an API key cannot have. Copy it again.",
                    variable=variable,
                )
            )
        )
    return api_key or None


def _read_usual_key(provider: str, base_url: str | None) -> str | None:
    """Return the API key in the provider's usual variable, which is used only for the provider's own URL."""
    variable = usual_key_variable(provider, base_url)
    return _read_key_variable(variable) if variable else None


def _could_be_a_key(text: str) -> bool:
    return text.isascii() and text.isprintable() and len(text) <= MAX_KEY_LENGTH
