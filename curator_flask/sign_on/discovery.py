"""Fetches and checks an identity provider's discovery document, which says where its endpoints and keys are."""

import requests
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from pydantic import BaseModel, ValidationError
from sqlalchemy import Engine

from curator_flask.errors import quote_names
from curator_flask.i18n.translate import _
from curator_flask.providers.text import one_line
from curator_flask.sign_on import issuers
from curator_flask.sign_on.errors import SignOnError
from curator_flask.sign_on.transport import Transport, call_provider

# The ways to send the client secret, best first.
AUTH_METHODS = ("client_secret_basic", "client_secret_post")


class Discovery(BaseModel):
    """What we use of a discovery document (OpenID Connect Discovery 1.0, section 3)."""

    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    userinfo_endpoint: str | None = None
    id_token_signing_alg_values_supported: list[str] = ["RS256"]
    token_endpoint_auth_methods_supported: list[str] = ["client_secret_basic"]

    @property
    def auth_method(self) -> str | None:
        """How to send the client secret, or None if the provider takes none."""
        return next((method for method in AUTH_METHODS if method in self.token_endpoint_auth_methods_supported), None)

    @property
    def algorithms(self) -> list[str]:
        """The signatures that we accept, which need a private key. Anyone can make an HMAC with a published key."""
        return [
            name for name in self.id_token_signing_alg_values_supported if name.startswith(("RS", "PS", "ES", "Ed"))
        ]


def check(engine: Engine, issuer: str) -> str:
    """Check that an issuer's document and keys can be used, and return the issuer as the provider spells it."""

    def check_document_and_keys(transport: Transport) -> str:
        document = fetch(transport, issuer)
        try:
            KeySet.import_key_set(_get(transport, document.jwks_uri).json())
        except (JoseError, ValueError, TypeError, KeyError):
            raise SignOnError(_("The provider publishes no signing keys that we can read.")) from None
        return document.issuer

    return call_provider(engine, check_document_and_keys)


def fetch(transport: Transport, issuer: str) -> Discovery:
    """Return an issuer's discovery document. Raises SignOnError if there is none, or if it cannot be trusted."""
    response = _get(transport, issuer.rstrip("/") + issuers.DISCOVERY_PATH)
    if not response.ok:
        raise SignOnError(
            _(
                "This issuer has no discovery document (HTTP %(status)s). Check its address.",
                status=response.status_code,
            )
        )
    document = _parse(response.text)
    if document.issuer.rstrip("/") != issuer.rstrip("/"):
        raise SignOnError(
            _(
                "The provider calls itself %(issuer)s, which is not the issuer in Settings.",
                issuer=one_line(document.issuer, 200),
            )
        )
    endpoints = (
        document.authorization_endpoint,
        document.token_endpoint,
        document.jwks_uri,
        document.userinfo_endpoint,
    )
    is_https = issuer.lower().startswith("https:")
    for url in filter(None, endpoints):
        # Only a provider that is itself on this machine may send us to a plain http address on it.
        if not issuers.is_secure(url) or (is_https and not url.lower().startswith("https:")):
            raise SignOnError(
                _("The provider's discovery document gives an address that does not start with https://.")
            )
    if document.auth_method is None:
        raise SignOnError(
            _("The provider does not accept a client secret, and this app has no other way to identify itself.")
        )
    if not document.algorithms:
        raise SignOnError(_("The provider does not sign with a public key. Set it to sign with RS256."))
    return document


def _get(transport: Transport, url: str) -> requests.Response:
    with requests.Session() as session:
        transport.attach_to(session)
        return session.get(url, headers={"Accept": "application/json"})


def _parse(text: str) -> Discovery:
    try:
        return Discovery.model_validate_json(text)
    except ValidationError as problem:
        fields = dict.fromkeys(str(error["loc"][0]) for error in problem.errors() if error["loc"])
    if not fields:
        raise SignOnError(_("This issuer answered, but not with a discovery document. Check its address."))
    raise SignOnError(_("The provider's discovery document has no usable %(fields)s.", fields=quote_names(fields)))
