"""The forms of Settings. A key or a password is never written back into one."""

import json

from flask_wtf.file import FileField
from wtforms import BooleanField, RadioField, SelectChoice, SelectField, TextAreaField

from curator_flask.config import settings
from curator_flask.connections.model_settings import MAX_ATTEMPTS, RESERVED_BODY_FIELDS, ModelSettings
from curator_flask.db.records.open_ended import RequestParameters
from curator_flask.db.tables import Model, Role
from curator_flask.errors import FieldError, quote_names
from curator_flask.i18n.translate import _, lazy_pgettext, translate_message
from curator_flask.i18n.translate import lazy_gettext as _l
from curator_flask.interpreters import setting_labels
from curator_flask.providers import preflight
from curator_flask.providers.attachments import SEND_DOCUMENTS
from curator_flask.providers.catalogue import PROVIDERS
from curator_flask.providers.prices import MAX_RATE
from curator_flask.providers.types import BUCKETS
from curator_flask.web.accounts.forms import email_field
from curator_flask.web.forms.base import API_KEY_PATTERN, NO_AUTOFILL, Form, Line, Text, parse_json
from curator_flask.web.forms.number_fields import Number
from curator_flask.web.forms.parameter_fields import ParameterFields
from curator_flask.web.forms.remembering_fields import Name, Secret, SecretLines

NO_AUTOCORRECT = {"autocomplete": "off", "autocapitalize": "none", "spellcheck": "false"}
SECRET = {"autocomplete": "new-password"}  # Or the browser fills in the admin's own password.
CODE = {"rows": 3, "class": "code", **NO_AUTOCORRECT}
ROLE_NAMES = {Role.REVIEWER: _l("Reviewer"), Role.MEMBER: _l("Member"), Role.ADMIN: _l("Admin")}


class ConnectionForm(Form):
    name = Name(_l("Name"), required_message=_l("Enter a name for this connection."), render_kw=NO_AUTOFILL)
    base_url = Line(_l("Address"), max_length=2000, render_kw=NO_AUTOCORRECT)
    key = Secret(_l("API key"), filters=[lambda value: (value or "").strip()], render_kw=SECRET)
    forget_key = BooleanField(_l("Remove the stored key"))
    headers = SecretLines(_l("Extra headers"), filters=[lambda value: (value or "").strip()], render_kw=CODE)
    forget_headers = BooleanField(_l("Remove the stored headers"))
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

    name = Name(_l("Name in results"), required_message=_l("Enter a name for this model."), render_kw=NO_AUTOFILL)
    input = Number(lazy_pgettext("price", "Input"), minimum=0, maximum=MAX_RATE)
    output = Number(_l("Output"), minimum=0, maximum=MAX_RATE)
    cache_read = Number(_l("Cache read"), minimum=0, maximum=MAX_RATE)
    cache_write = Number(_l("Cache write"), minimum=0, maximum=MAX_RATE)
    cache_write_1h = Number(_l("Cache write, 1 hour"), minimum=0, maximum=MAX_RATE)
    extra_body = Text(
        _l("Extra fields"),
        description=_l('A JSON object that is added to every request, such as {"max_completion_tokens": 2000}.'),
        render_kw=CODE,
    )
    send_documents = SelectField(_l("Send documents as"), default="")
    # `__init__` sets the real maximum of the next two, from the installation's settings.
    concurrency = Number(_l("Calls at once"), minimum=1, maximum=1, whole=True, required=True)
    timeout_s = Number(_l("Time-out, in seconds"), minimum=0.1, maximum=1, required=True)
    max_attempts = Number(_l("Attempts"), minimum=1, maximum=MAX_ATTEMPTS, whole=True, required=True)

    def __init__(self, stored: Model) -> None:
        columns = {
            name: getattr(stored, name) for name in ("name", "model", "concurrency", "timeout_s", "max_attempts")
        }
        extra_body = stored.parameters.get("extra_body")
        columns["extra_body"] = json.dumps(extra_body, ensure_ascii=False) if extra_body else ""
        super().__init__(data={**stored.parameters, **(stored.rates or {}), **columns})
        self._provider = stored.connection.provider
        self.reasoning_effort.offer(PROVIDERS[self._provider].list_efforts(stored.model))
        forms = setting_labels.document_forms()
        usual = _("As usual for this provider: %(form)s", form=forms[PROVIDERS[self._provider].send_documents].lower())
        self.send_documents.choices = [
            SelectChoice("", usual),
            *(SelectChoice(str(form), name) for form, name in forms.items()),
        ]
        self.concurrency.maximum = settings().max_concurrency
        self.timeout_s.maximum = settings().max_call_s

    def to_settings(self) -> ModelSettings:
        """Return what was entered. Raise FieldError for half a price, or for a parameter that would be refused."""
        parameters = self.parameters() | self._read_extra_body()
        if self.send_documents.data:
            parameters[SEND_DOCUMENTS] = self.send_documents.data
        for refusal in preflight.find_refusals(self._provider, self.model.text, parameters):
            raise FieldError(refusal.parameter, translate_message(refusal.reason))
        rates = {bucket: str(self[bucket].data) for bucket in BUCKETS if self[bucket].data is not None}
        for bucket in ("input", "output"):
            if rates and bucket not in rates:
                raise FieldError(bucket, _("Enter both an input and an output price, or leave every price blank."))
        return ModelSettings(
            name=self.name.text,
            model=self.model.text,
            parameters=parameters,
            rates=rates or None,
            concurrency=int(self["concurrency"].data),
            timeout_s=float(self["timeout_s"].data),
            max_attempts=int(self["max_attempts"].data),
        )

    def _read_extra_body(self) -> RequestParameters:
        fields = parse_json("extra_body", self.extra_body.data) if self.extra_body.data else {}
        if not isinstance(fields, dict):
            raise FieldError("extra_body", _("Write a JSON object, between { and }."))
        if reserved := [name for name in fields if name in RESERVED_BODY_FIELDS]:
            raise FieldError(
                "extra_body",
                _("Remove %(names)s, which we set ourselves in each request.", names=quote_names(reserved)),
            )
        if API_KEY_PATTERN.search(self.extra_body.data or ""):
            self.extra_body.data = ""
            raise FieldError("extra_body", _("This held an API key, which belongs only in its own field."))
        return {"extra_body": fields} if fields else {}


class PriceListForm(Form):
    file = FileField(_l("Price list"))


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
    proxy_password = Secret(_l("Proxy password"), render_kw=SECRET)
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
