"""The forms for logging in, and for choosing a password or a language."""

from typing import Any

from wtforms import PasswordField, SelectChoice, SelectField
from wtforms.validators import EqualTo
from wtforms.widgets import EmailInput

from curator_flask.accounts.passwords import MIN_LENGTH
from curator_flask.i18n.translate import LANGUAGE_NAMES
from curator_flask.i18n.translate import lazy_gettext as _l
from curator_flask.web.forms.base import Form, Line
from curator_flask.web.locale import time_zones


def email_field() -> Line:
    options = {"autocomplete": "username", "autocapitalize": "none"}
    return Line(
        _l("Email"),
        required_message=_l("Enter an email address."),
        max_length=255,
        widget=EmailInput(),
        render_kw=options,
    )


class LoginForm(Form):
    email = email_field()
    password = PasswordField(_l("Password"), render_kw={"autocomplete": "current-password"})


class PasswordForm(Form):
    password = PasswordField(
        _l("New password"),
        description=_l("At least %(count)s characters. A few words work well.", count=MIN_LENGTH),
        render_kw={"autocomplete": "new-password"},
    )
    repeat = PasswordField(
        _l("New password again"),
        [EqualTo("password", _l("Type the same password twice."))],
        render_kw={"autocomplete": "new-password"},
    )


class FirstAdminForm(PasswordForm):
    email = email_field()


class ChangePasswordForm(PasswordForm):
    current = PasswordField(_l("Current password"), render_kw={"autocomplete": "current-password"})


class ReaderForm(Form):
    """The language and the time zone in which a user reads the pages."""

    language = SelectField(_l("Language"))
    time_zone = SelectField(_l("Time zone"))

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        unset = SelectChoice("", _l("Same as my browser"))
        places = sorted(zone for zone in time_zones() if zone == "UTC" or ("/" in zone and not zone.startswith("Etc/")))
        self.language.choices = [unset, *(SelectChoice(code, name) for code, name in LANGUAGE_NAMES.items())]
        self.time_zone.choices = [unset, *(SelectChoice(zone, zone.replace("_", " ")) for zone in places)]
