"""Uses the pages as a browser without scripts would, and checks what every page must have."""

from bs4 import BeautifulSoup

from tests.support.bench import KEY

PASSWORD = "três palavras bastam"


def words(element):
    return " ".join(element.text.split())


def errors(page):
    """By field, and under "" for the whole form."""
    found = {error["id"].removesuffix("-error"): words(error) for error in page.select(".field-error[id]")}
    general = page.select_one(".error-summary li:not(:has(a))")
    return found | ({"": words(general)} if general else {})


def field_named(page, label, index=0):
    """The name of the field that has this label."""
    found = [each for each in page.select("label") if words(each).startswith(label)][index]
    return (found.input or page.find(id=found["for"]))["name"]


def status(page):
    return words(page.select_one("[role=status]"))


class Visitor:
    def __init__(self, app, address="127.0.0.1"):
        self.client = app.test_client()
        self.client.environ_base["REMOTE_ADDR"] = address

    def get(self, path, status=200):
        return self._page(self.client.get(path, follow_redirects=True), status)

    def press(self, page, button, status=200, **typed):
        """Submits the button's form with what it holds, and with `typed` over that. None leaves a field out."""
        page = self.get(page) if isinstance(page, str) else page
        [pressed] = [each for each in page.select("button") if button in (words(each), each.get("aria-label"))]
        form, values = pressed.find_parent("form"), {}
        for field in form.select("input:not([type=radio], [type=checkbox]), input[checked]:not([disabled])"):
            values.setdefault(field["name"], []).append(field.get("value", ""))
        values |= {field["name"]: field.text.lstrip("\r\n") for field in form.select("textarea")}
        for field in form.select("select"):
            values[field["name"]] = (field.select_one("option[selected]") or field.option)["value"]
        assert typed.keys() <= {field["name"] for field in form.select("[name]")}
        values |= {pressed["name"]: pressed.get("value", "")} if pressed.get("name") else {}
        address = pressed.get("formaction", form.get("action", page.address)).partition("#")[0]
        sent = {name: value for name, value in (values | typed).items() if value is not None}
        return self._page(self.client.post(address, data=sent, follow_redirects=True), status)

    def follow(self, page, link):
        return self.get(next(each["href"] for each in page.select("a") if words(each) == link))

    def log_in(self, email, password=PASSWORD, status=200):
        return self.press("/login", "Log in", status, email=email, password=password)

    @property
    def is_logged_in(self):
        return self.client.get("/account").status_code == 200

    def _page(self, response, status):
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
