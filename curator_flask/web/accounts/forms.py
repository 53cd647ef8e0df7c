"""The forms for logging in and for choosing a password."""

from flask_babel import lazy_gettext as _l
from wtforms import PasswordField
from wtforms.validators import EqualTo
from wtforms.widgets import EmailInput

from curator_flask.core.passwords import MIN_LENGTH
from curator_flask.web.forms import Form, Line


def email_field() -> Line:
    options = {"autocomplete": "username", "autocapitalize": "none"}
    return Line(_l("Email"), needed=_l("Enter an email address."), longest=255, widget=EmailInput(), render_kw=options)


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
