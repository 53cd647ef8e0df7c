"""The form for a team's own endpoint, which has the fields of both its connection and its model."""

import json
import re
from typing import Any

from wtforms import BooleanField

from curator_flask.config import settings
from curator_flask.connections import endpoints, headers
from curator_flask.connections.model_settings import MAX_ATTEMPTS, ModelSettings
from curator_flask.db.tables import Model
from curator_flask.errors import FieldError, quote_names
from curator_flask.i18n.translate import _
from curator_flask.i18n.translate import lazy_gettext as _l
from curator_flask.interpreters import endpoint_bodies
from curator_flask.providers.client import KEY_PLACEHOLDER, MIN_SECRET_LENGTH
from curator_flask.providers.endpoints import setups
from curator_flask.providers.prices import MAX_CALL_USD, PER_CALL
from curator_flask.providers.types import EndpointSetup
from curator_flask.web.forms.base import API_KEY_PATTERN, NO_AUTOFILL, Form, Line, Text, parse_json
from curator_flask.web.forms.input_field import InputText
from curator_flask.web.forms.number_fields import Number
from curator_flask.web.forms.remembering_fields import Name, Secret, SecretLines
from curator_flask.web.settings.forms import CODE, NO_AUTOCORRECT, SECRET

EXAMPLE_BODY = '{"prompt": "{{prompt}}"}'
WHOLE_API_KEY = re.compile(API_KEY_PATTERN.pattern + r"[\w-]*")


class EndpointForm(Form):
    """An endpoint's address, key, request, reply, price and limits, and a sample to test it with."""

    name = Name(_l("Name in results"), required_message=_l("Enter a name for this endpoint."), render_kw=NO_AUTOFILL)
    base_url = Line(_l("Address"), max_length=2000, render_kw=NO_AUTOCORRECT)
    key = Secret(_l("API key"), filters=[lambda value: (value or "").strip()], render_kw=SECRET)
    forget_key = BooleanField(_l("Remove the stored key"))
    key_header = Line(_l("Header for the key"), render_kw=NO_AUTOCORRECT)
    headers = SecretLines(_l("Extra headers"), filters=[lambda value: (value or "").strip()], render_kw=CODE)
    forget_headers = BooleanField(_l("Remove the stored headers"))
    body = Text(_l("Request body"), render_kw=CODE)
    sample = InputText(_l("Sample to test with"))
    answer = Line(_l("Field of the answer"), render_kw=NO_AUTOCORRECT)
    cost = Line(_l("Field of the cost"), render_kw=NO_AUTOCORRECT)
    tool_calls = Line(_l("Field of the tool calls"), render_kw=NO_AUTOCORRECT)
    price = Number(_l("Price of a call, in US dollars"), minimum=0, maximum=MAX_CALL_USD)
    # `__init__` sets the real maximum of the next two, from the installation's settings.
    concurrency = Number(_l("Calls at once"), minimum=1, maximum=1, whole=True, required=True)
    timeout_s = Number(_l("Time-out, in seconds"), minimum=0.1, maximum=1, required=True)
    max_attempts = Number(_l("Attempts"), minimum=1, maximum=MAX_ATTEMPTS, whole=True, required=True)

    def __init__(self, stored: Model | None) -> None:
        values = _describe_stored(stored) if stored else _describe_new()
        super().__init__(data={**values, "sample": _("Hello. This is a test.")})
        # It stays through a rename, since earlier jobs and their calls know the endpoint by it.
        self._stored_id = stored.model if stored else None
        self.concurrency.maximum = settings().max_concurrency
        self.timeout_s.maximum = settings().max_call_s

    def to_settings(self) -> ModelSettings:
        """Return what was entered for the endpoint's model. Raises FieldError for a field that cannot be used."""
        key_header = self.key_header.text
        if key_header and not headers.can_be_set(key_header):
            raise FieldError("key_header", _("The header %(name)s cannot be set.", name=quote_names([key_header])))
        setup = EndpointSetup(
            body=self._read_body(),
            answer=self._read_path("answer"),
            cost=self._read_path("cost"),
            tool_calls=self._read_path("tool_calls"),
            key_header=key_header or None,
        )
        return ModelSettings(
            name=self.name.text,
            model=self._stored_id or self.name.text,
            parameters=setups.to_parameters(setup),
            rates=None if self.price.data is None else {PER_CALL: str(self.price.data)},
            concurrency=int(self["concurrency"].data),
            timeout_s=float(self["timeout_s"].data),
            max_attempts=int(self["max_attempts"].data),
        )

    def hide_key_in_body(self) -> bool:
        """Take any API key out of the body, which every job's record shows. Return whether it had one."""
        typed = self.body.data or ""
        api_key = self.key.data or ""
        text = typed.replace(api_key, KEY_PLACEHOLDER) if len(api_key) >= MIN_SECRET_LENGTH else typed
        self.body.data = WHOLE_API_KEY.sub(KEY_PLACEHOLDER, text)
        return self.body.data != typed

    def _read_body(self) -> dict[str, Any]:
        if self.hide_key_in_body():
            raise FieldError("body", _("This held an API key, which belongs only in its own field."))
        body = parse_json("body", self.body.data) if self.body.data else None
        if not isinstance(body, dict):
            raise FieldError("body", _("Write a JSON object, between { and }."))
        endpoint_bodies.check(body)
        return body

    def _read_path(self, field_name: str) -> str | None:
        path: str = self[field_name].text
        if path and not endpoints.is_path(path):
            raise FieldError(
                field_name, _("Write where the field is in the reply, such as data.answer or choices[0].text.")
            )
        return path or None


def _describe_new() -> dict[str, Any]:
    return {
        "body": EXAMPLE_BODY,
        "concurrency": 1,
        "timeout_s": settings().max_call_s,
        "max_attempts": endpoints.DEFAULT_ATTEMPTS,
    }


def _describe_stored(model: Model) -> dict[str, Any]:
    setup = model.parameters[setups.ENDPOINT]
    return {
        **setup,
        **{name: getattr(model, name) for name in ("name", "concurrency", "timeout_s", "max_attempts")},
        "base_url": model.connection.base_url,
        "body": json.dumps(setup["body"], ensure_ascii=False, indent=2),
        "price": (model.rates or {}).get(PER_CALL),
    }
