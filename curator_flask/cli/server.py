"""The client with which a command reaches a server's API, for `--server`."""

import os
import secrets
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from http import HTTPStatus
from typing import IO, Any

import requests

from curator_flask.cli.console import print_warnings
from curator_flask.commands import MARK_HEADER
from curator_flask.connections import urls
from curator_flask.errors import InputError
from curator_flask.providers.text import one_line

TOKEN_VARIABLE = "CURATOR_TOKEN"
# A server may take minutes to read a suite's documents.
TIMEOUTS_S = (20, 900)
# A server that has answered once is waited for this long, as when it restarts. One that never has may be a typing slip.
MAX_OUTAGE_S = 300
MAX_FIRST_OUTAGE_S = 5
RETRY_S = 1.0
OUTAGE_STATUSES = (HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE, HTTPStatus.GATEWAY_TIMEOUT)
OWN_HOSTS = ("localhost", "127.0.0.1", "[::1]")
CHUNK_BYTES = 1_000_000
PAGE_SIZE = 500


class UnreachableError(InputError):
    """The server gave no answer."""


class Server:
    """One server, with the token for it. Any refusal becomes an `InputError` with the server's own words."""

    def __init__(self, url: str) -> None:
        parts = urls.parse(url)
        if parts is None or parts.auth or parts.query is not None or parts.fragment is not None:
            raise InputError("--server must be the address of the web app, such as https://curator.example.org.")
        token = os.environ.get(TOKEN_VARIABLE, "").strip()
        if not (token and token.isascii() and token.isprintable()):
            raise InputError(f"Set {TOKEN_VARIABLE} to an API token. You can make one on the server, under Account.")
        if parts.scheme == "http" and parts.host not in OWN_HOSTS:
            print_warnings(["This address starts with http://, so the token and the documents travel unencrypted."])
        self.url = url.rstrip("/").removesuffix("/api/v1")
        self._session = requests.Session()
        self._session.auth = _BearerToken(token)
        self._max_outage_s = MAX_FIRST_OUTAGE_S

    def get(self, path: str, **query: object) -> Any:
        return self._read_json(self._send("GET", path, params=query))

    def iter_items(self, path: str, **query: object) -> Iterator[Any]:
        """Yield every item of a paged list."""
        page = self.get(path, limit=PAGE_SIZE, **query)
        yield from page["items"]
        while page["next"]:
            page = self.get(path, limit=PAGE_SIZE, after=page["next"], **query)
            yield from page["items"]

    def post(self, path: str, body: Mapping[str, object] | IO[bytes], **query: object) -> Any:
        """Send JSON or a ZIP. Each attempt has the same `Idempotency-Key`, so none starts a second job."""
        headers = {"Idempotency-Key": secrets.token_hex()}
        if isinstance(body, Mapping):
            return self._read_json(self._send("POST", path, params=query, headers=headers, json=body))
        headers["Content-Type"] = "application/zip"
        return self._read_json(self._send("POST", path, params=query, headers=headers, data=body))

    def download(self, path: str, file: IO[bytes], **query: object) -> None:
        try:
            with self._send("GET", path, params=query, stream=True) as response:
                file.writelines(response.iter_content(CHUNK_BYTES))
        except requests.RequestException:
            raise InputError(f"The download from {self.url} was interrupted. Run the command again.") from None

    def _send(self, method: str, path: str, **options: Any) -> requests.Response:
        """Send a request, and send it again for as long as the server may only be away for a moment."""
        deadline = time.monotonic() + self._max_outage_s
        while True:
            if file := options.get("data"):
                file.seek(0)
            try:
                response = self._session.request(
                    method, f"{self.url}/api/v1{path}", timeout=TIMEOUTS_S, allow_redirects=False, **options
                )
            except requests.exceptions.SSLError:
                raise InputError(
                    f"{self.url} does not use HTTPS, or its certificate is not trusted. For a private certificate "
                    "authority, set REQUESTS_CA_BUNDLE."
                ) from None
            except requests.RequestException as problem:
                cause = type(problem).__name__
            else:
                if response.status_code not in OUTAGE_STATUSES:
                    self._max_outage_s = MAX_OUTAGE_S
                    return self._check(response)
                cause = f"status {response.status_code}"
            if time.monotonic() > deadline:
                raise UnreachableError(f"The server at {self.url} cannot be reached ({cause}).")
            time.sleep(RETRY_S)

    def _check(self, response: requests.Response) -> requests.Response:
        if response.is_redirect:
            target = one_line(response.headers["Location"].partition("?")[0])
            raise InputError(
                f"{self.url} redirects to {target}. Give the final address, as we never forward your token."
            )
        if response.ok and MARK_HEADER in response.headers:
            return response
        with suppress(ValueError, KeyError, TypeError):
            raise InputError(str(response.json()["error"]["message"]))
        raise self._make_stranger_error(response)

    def _read_json(self, response: requests.Response) -> Any:
        try:
            return response.json()
        except ValueError:
            raise self._make_stranger_error(response) from None

    def _make_stranger_error(self, response: requests.Response) -> InputError:
        return InputError(f"{self.url} did not answer as Curator Benchmarks does (status {response.status_code}).")


class _BearerToken(requests.auth.AuthBase):
    """Sends the token. As a plain header, `requests` would replace it with any password in the user's .netrc."""

    def __init__(self, token: str) -> None:
        self._token = token

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request
