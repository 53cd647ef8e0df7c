"""The forms of Settings. A key or a password is never written back into one."""

from wtforms import BooleanField, PasswordField, RadioField, SelectChoice, TextAreaField

from curator_flask.config import settings
from curator_flask.connections.model_settings import MAX_ATTEMPTS, ModelSettings
from curator_flask.db.tables import Model, Role
from curator_flask.errors import FieldError
from curator_flask.i18n.translate import _, lazy_pgettext
from curator_flask.i18n.translate import lazy_gettext as _l
from curator_flask.providers.prices import MAX_RATE
from curator_flask.providers.types import BUCKETS
from curator_flask.web.accounts.forms import email_field
from curator_flask.web.forms.base import NO_AUTOFILL, Form, Line
from curator_flask.web.forms.number_fields import Number
from curator_flask.web.forms.parameter_fields import ParameterFields

NO_AUTOCORRECT = {"autocomplete": "off", "autocapitalize": "none", "spellcheck": "false"}
SECRET = {"autocomplete": "new-password"}  # Or the browser fills in the admin's own password.
ROLE_NAMES = {Role.REVIEWER: _l("Reviewer"), Role.MEMBER: _l("Member"), Role.ADMIN: _l("Admin")}


class ConnectionForm(Form):
    name = Line(_l("Name"), required_message=_l("Enter a name for this connection."), render_kw=NO_AUTOFILL)
    base_url = Line(_l("Address"), max_length=2000, render_kw=NO_AUTOCORRECT)
    key = PasswordField(_l("API key"), filters=[lambda value: (value or "").strip()], render_kw=SECRET)
    forget_key = BooleanField(_l("Remove the stored key"))
    model = Line(_l("Model to test with"), render_kw=NO_AUTOCORRECT)


class TypedModelForm(Form):
    """A model's id, typed by hand rather than picked from the provider's list."""

    model = Line(
        _l("Model id"),
        required_message=_l("Enter the model's id, as the provider spells it."),
        render_kw=NO_AUTOCORRECT,
    )


class SearchForm(Form):
    search = Line(_l("Only ids that contain"), render_kw=NO_AUTOCORRECT)


class ModelForm(ParameterFields, TypedModelForm):
    """A model's name, prices, parameters and limits."""

    name = Line(_l("Name in results"), required_message=_l("Enter a name for this model."), render_kw=NO_AUTOFILL)
    input = Number(lazy_pgettext("price", "Input"), minimum=0, maximum=MAX_RATE)
    output = Number(_l("Output"), minimum=0, maximum=MAX_RATE)
    cache_read = Number(_l("Cache read"), minimum=0, maximum=MAX_RATE)
    cache_write = Number(_l("Cache write"), minimum=0, maximum=MAX_RATE)
    cache_write_1h = Number(_l("Cache write, 1 hour"), minimum=0, maximum=MAX_RATE)
    # `__init__` sets the real maximum of the next two, from the installation's settings.
    concurrency = Number(_l("Calls at once"), minimum=1, maximum=1, whole=True, required=True)
    timeout_s = Number(_l("Time-out, in seconds"), minimum=0.1, maximum=1, required=True)
    max_attempts = Number(_l("Attempts"), minimum=1, maximum=MAX_ATTEMPTS, whole=True, required=True)

    def __init__(self, stored: Model) -> None:
        columns = {
            name: getattr(stored, name) for name in ("name", "model", "concurrency", "timeout_s", "max_attempts")
        }
        super().__init__(data={**columns, **stored.parameters, **(stored.rates or {})})
        self.concurrency.maximum = settings().max_concurrency
        self.timeout_s.maximum = settings().max_call_s

    def to_settings(self) -> ModelSettings:
        """Return what was entered. Raise FieldError if there are prices, but not for both input and output."""
        rates = {bucket: str(self[bucket].data) for bucket in BUCKETS if self[bucket].data is not None}
        for bucket in ("input", "output"):
            if rates and bucket not in rates:
                raise FieldError(bucket, _("Enter both an input and an output price, or leave every price blank."))
        return ModelSettings(
            name=self.name.text,
            model=self.model.text,
            parameters=self.parameters(),
            rates=rates or None,
            concurrency=int(self["concurrency"].data),
            timeout_s=float(self["timeout_s"].data),
            max_attempts=int(self["max_attempts"].data),
        )


class RoleForm(Form):
    role = RadioField(
        _l("Role"), choices=[SelectChoice(role.value, name) for role, name in ROLE_NAMES.items()], default=Role.MEMBER
    )


class InviteForm(RoleForm):
    email = email_field()


class NetworkForm(Form):
    proxy_url = Line(
        _l("Proxy"), description=_l("For example, http://proxy.example.org:3128."), render_kw=NO_AUTOCORRECT
    )
    proxy_user = Line(_l("Proxy user name"), render_kw=NO_AUTOCORRECT)
    proxy_password = PasswordField(_l("Proxy password"), render_kw=SECRET)
    direct_hosts = Line(
        _l("Hosts to reach without the proxy"),
        description=_l("Names, domains or ranges, separated by commas. This server's own addresses never use it."),
        max_length=2000,
        render_kw=NO_AUTOCORRECT,
    )
    certificates = TextAreaField(
        _l("Certificates"),
        description=_l("In PEM form. They are trusted as well as the public authorities."),
        filters=[lambda value: (value or "").strip()],
        render_kw={"rows": 7, "class": "code", **NO_AUTOCORRECT},
    )
