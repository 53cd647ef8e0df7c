"""Uses the pages as a browser without scripts would, and checks what every page must have."""

import io
import secrets
from urllib.parse import urlencode

import openpyxl
from bs4 import BeautifulSoup

from tests.support.bench import KEY

PASSWORD = "três palavras bastam"


def words(element):
    """Return an element's text, with single spaces."""
    return " ".join(element.text.split())


def part(page, selector):
    """Return the words of the first element that a selector finds."""
    return words(page.select_one(selector))


def workbook(visitor):
    """Download the first job's Excel report."""
    return openpyxl.load_workbook(io.BytesIO(visitor.client.get("/jobs/1/report.xlsx").data))


def errors(page):
    """Return a page's error messages by field, and under "" that of the whole form."""
    messages = {error["id"].removesuffix("-error"): words(error) for error in page.select(".field-error[id]")}
    if form_error := page.select_one(".error-summary li:not(:has(a))"):
        messages[""] = words(form_error)
    return messages


def field_named(page, label, index=0):
    """Return the name of the field that has this label."""
    label_element = [element for element in page.select("label") if words(element).startswith(label)][index]
    return (label_element.input or page.find(id=label_element["for"]))["name"]


def status(page):
    return words(page.select_one("[role=status]"))


def in_another_tab(page):
    """Make a page stand for the same page opened again, whose forms are not a second press of its own."""
    for field in page.select("[name=form_id]"):
        field["value"] = secrets.token_hex()
    return page


def _read_form(form):
    """Return the values that a browser would send for a form as it stands, by name."""
    values = {}
    for field in form.select("input:not([type=radio], [type=checkbox]), input[checked]:not([disabled])"):
        values.setdefault(field["name"], []).append(field.get("value", ""))
    for field in form.select("textarea"):
        values[field["name"]] = field.text.lstrip("\r\n")
    for field in form.select("select"):
        values[field["name"]] = (field.select_one("option[selected]") or field.option)["value"]
    return values


class Visitor:
    """A browser at one IP address. Its methods return a parsed page, whose `address` is its path and query."""

    def __init__(self, app, address="127.0.0.1"):
        self.client = app.test_client()
        self.client.environ_base["REMOTE_ADDR"] = address

    def get(self, path, status=200):
        return self._page(self.client.get(path, follow_redirects=True), status)

    def press(self, page, button, status=200, **typed):
        """Submit the button's form with what it holds, and with `typed` over that. None leaves a field out."""
        page = self.get(page) if isinstance(page, str) else page
        [pressed] = [
            element for element in page.select("button") if button in (words(element), element.get("aria-label"))
        ]
        form = pressed.find_parent("form")
        values = _read_form(form)
        assert typed.keys() <= {field["name"] for field in form.select("[name]")}
        if pressed.get("name"):
            values[pressed["name"]] = pressed.get("value", "")
        url = pressed.get("formaction", form.get("action", page.address)).partition("#")[0]
        data = {name: value for name, value in (values | typed).items() if value is not None}
        if pressed.get("formmethod", form.get("method")) != "post":
            return self.get(f"{url.partition('?')[0]}?{urlencode(data, doseq=True)}", status)
        response = self.client.post(url, data=data)
        if response.status_code == 307:  # The client would repeat the POST without its body.
            response = self.client.post(response.location, data=data)
        return (
            self.get(response.location.partition("#")[0], status) if response.location else self._page(response, status)
        )

    def follow(self, page, link):
        return self.get(next(anchor["href"] for anchor in page.select("a") if words(anchor) == link))

    def log_in(self, email, password=PASSWORD, status=200):
        return self.press("/login", "Log in", status, email=email, password=password)

    @property
    def is_logged_in(self):
        return self.client.get("/account").status_code == 200

    def _page(self, response, status):
        """Parse a response, and check what every page must have and must never have."""
        assert response.status_code == status
        assert KEY not in response.text
        assert PASSWORD not in response.text
        assert "default-src 'self'" in response.headers["Content-Security-Policy"]
        page = BeautifulSoup(response.text, "html.parser")
        page.address = response.request.full_path.removesuffix("?")
        [heading] = page.select("h1")
        error = "Error: " if page.html["lang"] == "en" else "Erro: "
        assert words(page.title).startswith((error if page.select(".error-summary") else "") + words(heading))
        assert not page.select("[style], style, script:not([src])")
        assert not page.select("form[method=post]:not(:has([name=csrf_token]))")
        for field in page.select("input:not([type=hidden], [hidden]), select, textarea"):
            assert field.find_parent("label") or page.find("label", attrs={"for": field["id"]})
        return page
