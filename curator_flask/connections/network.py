"""The proxy and the private certificate authority through which providers are reached."""

import hashlib
import ipaddress
import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import getproxies_environment

import certifi
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding
from requests.utils import should_bypass_proxies
from sqlalchemy.orm import Session
from urllib3.util import Url

from curator_flask.config import settings
from curator_flask.connections import urls
from curator_flask.db.tables import Network
from curator_flask.errors import FieldError, InputError
from curator_flask.i18n.translate import _
from curator_flask.system import encryption, files

# Libraries that are slow to load are imported where they are used, as every job's start waits for this module.
CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "SSL_CERT_FILE")


def load(session: Session) -> Network:
    return session.get(Network, 1) or Network(id=1)


def save(
    session: Session, *, proxy_url: str, proxy_user: str, proxy_password: str, direct_hosts: str, certificates: str
) -> None:
    """A blank password keeps the stored one, unless the proxy or its user changed."""
    network, url = load(session), _clean_proxy(proxy_url)
    user = proxy_user if url and proxy_user else None
    if proxy_password and not user:
        raise FieldError("proxy_user", _("Enter the proxy and the user name that this password is for."))
    if not f"{proxy_user}{proxy_password}".isascii():
        raise FieldError("proxy_password", _("Use a proxy user name and password without accents."))
    if proxy_password:
        network.encrypted_proxy_password = encryption.encrypt(proxy_password)
    elif not user:
        network.encrypted_proxy_password = None
    elif network.encrypted_proxy_password and (url, user) != (network.proxy_url, network.proxy_user):
        raise FieldError("proxy_password", _("Enter the password again, as the proxy or its user has changed."))
    network.proxy_url, network.proxy_user = url, user
    network.direct_hosts = ", ".join(direct_hosts.replace(",", " ").replace(";", " ").split()) or None
    network.certificates = _clean_certificates(certificates) if certificates else None
    session.add(network)


def proxy_for(network: Network, address: str) -> str | None:
    """The one in Settings, else that of HTTPS_PROXY and the like. This machine's own addresses never use one."""
    parts = urlsplit(address)
    direct_hosts = network.direct_hosts and network.direct_hosts.replace("*.", ".")
    if _is_loopback(parts.hostname or "") or should_bypass_proxies(address, direct_hosts):
        return None
    if not network.proxy_url:
        from_variables = getproxies_environment()
        kind = parts.scheme if parts.scheme in from_variables else "all"
        if (proxy := from_variables.get(kind)) and not _parse_proxy(proxy):
            variable = f"{kind.upper()}_PROXY"  # Its value is not repeated, as it may hold a password.
            raise InputError(
                _(
                    "%(variable)s is not an http or https address. Write any # or / in its password as %%23 or %%2F.",
                    variable=variable,
                )
            )
        return proxy and _with_scheme(proxy)
    if not network.proxy_user:
        return network.proxy_url
    try:
        password = encryption.decrypt(network.encrypted_proxy_password) if network.encrypted_proxy_password else ""
    except InputError:
        raise InputError(_("The secret key has changed, so the proxy's password must be given again.")) from None
    return network.proxy_url.replace("://", f"://{quote(network.proxy_user, '')}:{quote(password, '')}@", 1)


def ca_file(network: Network) -> str | None:
    """A file of the usual authorities and the private ones, or None when the usual ones are all."""
    variable = next((name for name in CA_VARIABLES if os.environ.get(name)), None)
    if not variable and not network.certificates:
        return None
    try:
        from_variable = Path(os.environ[variable]).read_bytes() if variable else b""
    except OSError as problem:
        raise InputError(
            _("The file in %(variable)s cannot be read: %(cause)s.", variable=variable, cause=problem.strerror)
        ) from None
    bundle = b"\n".join([Path(certifi.where()).read_bytes(), from_variable, (network.certificates or "").encode()])
    path = settings().home / f"authorities-{hashlib.sha256(bundle).hexdigest()[:12]}.pem"
    if not path.exists():
        files.publish(path, bundle)
    return str(path)


def authorities(network: Network) -> "list[x509.Certificate]":
    return x509.load_pem_x509_certificates(network.certificates.encode()) if network.certificates else []


def _clean_proxy(typed: str) -> str | None:
    if not typed:
        return None
    if not (parts := _parse_proxy(typed)):
        raise FieldError("proxy_url", _("Enter the proxy as in http://proxy.example.org:3128."))
    if parts.auth:
        raise FieldError("proxy_url", _("Put the proxy's user name and password in their own fields."))
    return f"{parts.scheme}://{parts.netloc}"


def _parse_proxy(typed: str) -> "Url | None":
    parts = urls.parse(_with_scheme(typed))
    return parts if parts and parts.path in (None, "/") and parts.query is None and parts.fragment is None else None


def _with_scheme(proxy: str) -> str:
    return proxy if "://" in proxy else f"http://{proxy}"


def _clean_certificates(typed: str) -> str:
    """Only the certificates are kept, so a private key pasted with them is not stored."""
    try:
        found = x509.load_pem_x509_certificates(typed.encode())
    except ValueError:
        raise FieldError(
            "certificates", _("Paste the whole certificate, from its BEGIN CERTIFICATE line to its END line.")
        ) from None
    return "".join(certificate.public_bytes(Encoding.PEM).decode() for certificate in found)


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
