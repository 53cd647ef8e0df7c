"""Stores and applies the proxy and the private certificate authorities through which providers are reached."""

import hashlib
import ipaddress
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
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
from curator_flask.i18n.translate import _, translate_message
from curator_flask.messages import coded
from curator_flask.system import encryption, files

# The environment variables that may name a file of certificate authorities. The first that is set is used.
CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "SSL_CERT_FILE")


def load(session: Session) -> Network:
    """Return the network settings, which are blank if none were saved."""
    return session.get(Network, 1) or Network(id=1)


def save(
    session: Session, *, proxy_url: str, proxy_user: str, proxy_password: str, direct_hosts: str, certificates: str
) -> None:
    """Check and store the network settings.

    A blank password keeps the stored one. If the proxy or its user changed, the password must be typed again.
    """
    network = load(session)
    url = _clean_proxy(proxy_url)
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
    network.proxy_url = url
    network.proxy_user = user
    hosts = direct_hosts.replace(",", " ").replace(";", " ").split()
    network.direct_hosts = ", ".join(hosts) or None
    network.certificates = _clean_certificates(certificates) if certificates else None
    session.add(network)


class Route(NamedTuple):
    """How to reach a URL: through which proxy, and trusting which certificates. None is the usual way."""

    proxy: str | None
    ca_file: str | None


def find_route(session: Session, url: str) -> Route:
    network = load(session)
    proxy = choose_proxy(network, url)
    uses_tls = any(address.lower().startswith("https:") for address in (url, proxy or ""))
    return Route(proxy, write_ca_file(network) if uses_tls else None)


def choose_proxy(network: Network, url: str) -> str | None:
    """Return the URL of the proxy through which to reach `url`, with any password in it, or None to go direct.

    It is the one in Settings, or else that of HTTPS_PROXY and the like. This machine's own addresses never use one.
    """
    parts = urlsplit(url)
    # `requests` takes ".example.org" for what people write as "*.example.org".
    direct_hosts = network.direct_hosts.replace("*.", ".") if network.direct_hosts else network.direct_hosts
    if is_loopback(parts.hostname or "") or should_bypass_proxies(url, direct_hosts):
        return None
    if not network.proxy_url:
        return _read_proxy_variable(parts.scheme)
    if not network.proxy_user:
        return network.proxy_url
    try:
        password = encryption.decrypt(network.encrypted_proxy_password) if network.encrypted_proxy_password else ""
    except InputError:
        raise InputError(
            translate_message(
                coded(
                    "proxy_password_unreadable",
                    "This server's secret key has changed, so an admin must enter the proxy's password again.",
                )
            )
        ) from None
    credentials = f"{quote(network.proxy_user, safe='')}:{quote(password, safe='')}"
    return network.proxy_url.replace("://", f"://{credentials}@", 1)


def write_ca_file(network: Network) -> str | None:
    """Return the path of a file of the usual certificate authorities and the private ones, writing it if need be.

    Return None if there are no private ones.
    """
    variable = next((name for name in CA_VARIABLES if os.environ.get(name)), None)
    if not variable and not network.certificates:
        return None
    try:
        from_variable = Path(os.environ[variable]).read_bytes() if variable else b""
    except OSError as problem:
        raise InputError(
            translate_message(
                coded(
                    "ca_file_unreadable",
                    "The file in %(variable)s cannot be read: %(cause)s.",
                    variable=variable,
                    cause=problem.strerror,
                )
            )
        ) from None
    bundle = b"\n".join([Path(certifi.where()).read_bytes(), from_variable, (network.certificates or "").encode()])
    path = settings().home / f"authorities-{hashlib.sha256(bundle).hexdigest()[:12]}.pem"
    if not path.exists():
        files.publish(path, bundle)
    return str(path)


def load_authorities(network: Network) -> list[x509.Certificate]:
    """Return the certificates of the private authorities in Settings."""
    return x509.load_pem_x509_certificates(network.certificates.encode()) if network.certificates else []


def _read_proxy_variable(scheme: str) -> str | None:
    """Return the proxy that the environment sets for a scheme, as in HTTPS_PROXY, or else in ALL_PROXY."""
    proxies = getproxies_environment()
    prefix = scheme if scheme in proxies else "all"
    proxy = proxies.get(prefix)
    if not proxy:
        return None
    if not _parse_proxy(proxy):
        # The variable's value is not repeated, as it may hold a password.
        raise InputError(
            translate_message(
                coded(
                    "proxy_variable_unusable",
                    "%(variable)s is not an http or https address. Write any # or / in its password as %%23 or %%2F.",
                    variable=f"{prefix.upper()}_PROXY",
                )
            )
        )
    return _with_scheme(proxy)


def _clean_proxy(typed: str) -> str | None:
    """Check a typed proxy, and return its scheme, host and port as a URL. Return None if it is blank."""
    if not typed:
        return None
    if not (parts := _parse_proxy(typed)):
        raise FieldError("proxy_url", _("Enter the proxy as in http://proxy.example.org:3128."))
    if parts.auth:
        raise FieldError("proxy_url", _("Put the proxy's user name and password in their own fields."))
    return f"{parts.scheme}://{parts.netloc}"


def _parse_proxy(typed: str) -> Url | None:
    """Return the parts of a proxy's URL, or None if it is not a URL or has anything after its port."""
    parts = urls.parse(_with_scheme(typed))
    return parts if parts and parts.path in (None, "/") and parts.query is None and parts.fragment is None else None


def _with_scheme(proxy: str) -> str:
    return proxy if "://" in proxy else f"http://{proxy}"


def _clean_certificates(typed: str) -> str:
    """Return only the certificates in pasted text, so that a private key pasted with them is not stored."""
    try:
        certificates = x509.load_pem_x509_certificates(typed.encode())
    except ValueError:
        raise FieldError(
            "certificates", _("Paste the whole certificate, from its BEGIN CERTIFICATE line to its END line.")
        ) from None
    return "".join(certificate.public_bytes(Encoding.PEM).decode() for certificate in certificates)


def is_loopback(host: str) -> bool:
    """Return whether a host name or an IP address stands for this machine."""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
