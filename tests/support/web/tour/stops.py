"""What every area of the tour uses: a stop, and a visitor who reads another language."""

from dataclasses import dataclass, field

from bs4 import BeautifulSoup

from tests.support.web.visitor import Visitor

SESSION = "curator_session"
MAX_FILE_MB = 1
MAIN_BUTTON = "main form[method=post] .button.primary"


@dataclass(frozen=True)
class Stop:
    """One page of the tour, and the role of the user who opens it.

    With `press`, the selector of a button, the stop is the page that follows. Bytes in `typed` are a file.
    """

    name: str
    address: str
    role: str | None = "admin"
    status: int = 200
    press: str | None = None
    typed: dict = field(default_factory=dict)


class Foreigner(Visitor):
    """The same login in another language. A visitor's usual checks of a page know only English."""

    def __init__(self, visitor, language):
        super().__init__(visitor.client.application)
        self.client.environ_base["HTTP_ACCEPT_LANGUAGE"] = language
        if session := visitor.client.get_cookie(SESSION):
            self.client.set_cookie(SESSION, session.value)

    def _page(self, response, status):
        assert response.status_code == status, response.request.url
        page = BeautifulSoup(response.text, "html.parser")
        page.address = response.request.full_path
        return page
