"""The forms of Settings' Alerts tab. A webhook's URL or a password is never written back into one."""

from typing import Any

from wtforms import RadioField, SelectChoice, SelectField

from curator_flask.db.tables import ChannelKind, MailSecurity
from curator_flask.i18n.translate import LANGUAGE_NAMES, _
from curator_flask.i18n.translate import lazy_gettext as _l
from curator_flask.web.forms.base import NO_AUTOFILL, Form, Line, Text
from curator_flask.web.forms.number_fields import Number
from curator_flask.web.forms.remembering_fields import Name, Secret
from curator_flask.web.settings.forms import NO_AUTOCORRECT, SECRET

MAX_PORT = 65535
KIND_NAMES = {
    ChannelKind.EMAIL: _l("Email"),
    ChannelKind.SLACK: "Slack",
    ChannelKind.TEAMS: "Teams",
    ChannelKind.WEBHOOK: _l("Signed webhook"),
}
SECURITY_NAMES = {MailSecurity.STARTTLS: "STARTTLS", MailSecurity.TLS: "TLS", MailSecurity.NONE: _l("No encryption")}


class SiteForm(Form):
    site_url = Line(
        _l("Address for links"),
        description=_l("Every message links to a page here. Enter the address at which your team opens this server."),
        max_length=2000,
        render_kw=NO_AUTOCORRECT,
    )


class MailServerForm(Form):
    host = Line(
        _l("SMTP server"),
        required_message=_l("Enter the server's name."),
        description=_l("Its name, such as smtp.example.org."),
        render_kw=NO_AUTOCORRECT,
    )
    security = RadioField(
        _l("Encryption"),
        choices=[SelectChoice(security.value, name) for security, name in SECURITY_NAMES.items()],
        default=MailSecurity.STARTTLS,
    )
    port = Number(
        _l("Port"), minimum=1, maximum=MAX_PORT, whole=True, description=_l("Leave it blank for the usual one.")
    )
    username = Line(_l("User name"), render_kw=NO_AUTOCORRECT)
    password = Secret(_l("Password"), render_kw=SECRET)
    sender = Line(
        _l("Sender's address"),
        required_message=_l("Enter an email address."),
        max_length=255,
        description=_l("The server must allow this user to send from it."),
        render_kw=NO_AUTOCORRECT,
    )


class ChannelForm(Form):
    """An email channel's page shows `recipients`, and any other's shows `url`."""

    name = Name(_l("Name"), required_message=_l("Enter a name for this channel."), render_kw=NO_AUTOFILL)
    recipients = Text(
        _l("Email addresses"), description=_l("One on each line. They need no account."), render_kw=NO_AUTOCORRECT
    )
    url = Secret(_l("Webhook address"), filters=[lambda value: (value or "").strip()], render_kw=SECRET)
    language = SelectField(
        _l("Language of its messages"), choices=[SelectChoice(code, name) for code, name in LANGUAGE_NAMES.items()]
    )

    def validate(self, extra_validators: Any = None) -> bool:
        is_valid: bool = super().validate(extra_validators)
        if "://" not in self.name.text:
            return is_valid
        self.name.data = ""
        self.name.errors = [_("This looked like a web address. Enter it only in the address field.")]
        return False
