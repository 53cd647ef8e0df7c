"""Checks and stores the settings of single sign-on."""

import re
from dataclasses import dataclass, field

from sqlalchemy import Engine, delete, exists, select
from sqlalchemy.orm import Session

from curator_flask.db import database
from curator_flask.db.tables import Identity, IdentityProvider, ProviderKind, Role, User
from curator_flask.errors import FieldError, InputError
from curator_flask.i18n.translate import _
from curator_flask.sign_on import discovery, issuers
from curator_flask.system import encryption

# Matches a domain of two or more labels, such as "example.org".
DOMAIN = re.compile(r"[a-z0-9-]{1,63}(\.[a-z0-9-]{1,63})+")
# The roles that a whole domain can be given. Admins are chosen one by one.
DOMAIN_ROLES = (Role.REVIEWER, Role.MEMBER)


@dataclass(frozen=True)
class Draft:
    """The settings as an admin typed them."""

    kind: ProviderKind
    issuer: str
    client_id: str
    # A blank one keeps the stored one.
    client_secret: str = field(repr=False)
    allowed_domains: str = ""
    domain_role: Role = Role.REVIEWER
    unlink_everyone: bool = False


def load(session: Session) -> IdentityProvider | None:
    """Return the stored settings, whether sign-on is on or off, or None if it was never set up."""
    return session.get(IdentityProvider, 1)


def load_enabled(session: Session) -> IdentityProvider | None:
    """Return the settings if sign-on is on."""
    provider = load(session)
    return provider if provider and provider.is_enabled else None


def check_and_save(engine: Engine, draft: Draft) -> None:
    """Check the settings against the provider, store them, and turn sign-on on. Raises InputError if they are unfit."""
    typed_issuer = issuers.clean(draft.kind, draft.issuer)
    domains = _clean_domains(draft.allowed_domains)
    if draft.domain_role not in DOMAIN_ROLES:
        raise FieldError("domain_role", _("People without an invitation cannot become admins. Choose another role."))
    if not (draft.client_secret.isascii() and draft.client_secret.isprintable()):
        raise FieldError("key", _("Copy the client secret again. This one has characters that a secret cannot have."))
    try:
        issuer = discovery.check(engine, typed_issuer)
    except InputError as problem:
        raise FieldError("issuer", str(problem)) from None

    with database.writing(engine) as session:
        stored = load(session)
        is_same_client = stored is not None and (stored.issuer, stored.client_id) == (issuer, draft.client_id)
        encrypted_secret = _choose_secret(stored, draft.client_secret, is_same_client)
        if stored and (draft.unlink_everyone or not is_same_client):
            _require_admin_with_password(session)
        if draft.unlink_everyone:
            session.execute(delete(Identity))
        session.merge(
            IdentityProvider(
                id=1,
                is_enabled=True,
                kind=draft.kind,
                issuer=issuer,
                client_id=draft.client_id,
                encrypted_client_secret=encrypted_secret,
                allowed_domains=domains,
                domain_role=draft.domain_role,
            )
        )


def turn_off(session: Session) -> None:
    """Turn sign-on off, keeping its settings and links. Raises InputError if no admin could then log in."""
    if provider := load_enabled(session):
        _require_admin_with_password(session)
        provider.is_enabled = False


def _choose_secret(stored: IdentityProvider | None, typed_secret: str, is_same_client: bool) -> str:
    """Return the encrypted secret to store. The stored one is kept only for the client that it was typed for."""
    if typed_secret:
        return encryption.encrypt(typed_secret)
    if stored is None:
        raise FieldError("key", _("Enter the client secret."))
    if not is_same_client:
        raise FieldError("key", _("Enter the client secret again, as the issuer or the client id has changed."))
    if not encryption.can_decrypt(stored.encrypted_client_secret):
        raise FieldError("key", _("Enter the client secret again, as this server's secret key has changed."))
    return stored.encrypted_client_secret


def _clean_domains(typed: str) -> list[str]:
    domains = [word.removeprefix("@") for word in re.split(r"[\s,;]+", typed.lower()) if word]
    if not all(DOMAIN.fullmatch(domain) for domain in domains):
        raise FieldError("allowed_domains", _("Enter whole domains, such as example.org, separated by commas."))
    return list(dict.fromkeys(domains))


def _require_admin_with_password(session: Session) -> None:
    admin_with_password = exists().where(User.role == Role.ADMIN, User.is_active, User.password_hash.is_not(None))
    if not session.scalar(select(admin_with_password)):
        raise InputError(
            _("No admin has a password, so this could lock everyone out. First give one a password, under Users.")
        )
