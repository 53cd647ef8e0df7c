"""Uses the pages of a real server, from an address of its choice on loopback."""

from urllib.parse import urljoin

import requests
from bs4 import BeautifulSoup
from requests.adapters import HTTPAdapter

from tests.support.bench import TIMEOUT_S
from tests.support.web.visitor import PASSWORD, words

ADMIN = "admin@example.org"


class _From(HTTPAdapter):
    def __init__(self, address):
        self._address = address
        super().__init__()

    def init_poolmanager(self, *arguments, **options):
        super().init_poolmanager(*arguments, source_address=(self._address, 0), **options)


class Client(requests.Session):
    def __init__(self, url, authority=True, address="127.0.0.1"):
        super().__init__()
        self.url, self.verify, self.trust_env = url, authority, False
        self.mount(url, _From(address))

    def request(self, method, url, **options):
        reply = super().request(method, urljoin(self.url, url), timeout=TIMEOUT_S, **options)
        reply.page = BeautifulSoup(reply.text if "html" in reply.headers.get("Content-Type", "") else "", "html.parser")
        return reply

    def press(self, page, button, files=None, **typed):
        """Submits the form whose button begins with these words, with what it holds and `typed` over that."""
        reply = self.get(page) if isinstance(page, str) else page
        pressed = next(each for each in reply.page.select("main button") if words(each).startswith(button))
        form = pressed.find_parent("form")
        fields = form.select("input[name]:not([type=radio], [type=checkbox], [type=file]), input[checked]")
        values = {field["name"]: field.get("value", "") for field in fields}
        for field in form.select("select"):
            values[field["name"]] = (field.select_one("option[selected]") or field.option)["value"]
        values |= {pressed["name"]: pressed.get("value", "")} if pressed.get("name") else {}
        # Over TLS, a form is refused without a referrer from the same site.
        address, referrer = urljoin(reply.url, form.get("action", "")), {"Referer": reply.url}
        return self.post(address, data=values | typed, files=files, headers=referrer)

    def log_in(self, page="login", email=ADMIN, password=PASSWORD):
        return self.press(page, "Log in", email=email, password=password)

    def upload(self, content):
        return self.press("batches/1/import", "Upload and continue", {"file": ("cases.csv", content)})


def heading(reply):
    return words(reply.page.h1)
