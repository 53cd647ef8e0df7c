"""The base form, which shows refusals at their fields, and the text fields that all forms share."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from flask_wtf import FlaskForm
from wtforms import Field, FieldList, FormField, StringField, TextAreaField
from wtforms.validators import StopValidation
from wtforms.widgets import TextInput

from curator_flask.config import settings
from curator_flask.errors import FieldError, InputError
from curator_flask.i18n.translate import _, reader, translate_message
from curator_flask.names import fold
from curator_flask.providers.client import MIN_SECRET_LENGTH
from curator_flask.providers.text import CONTROLS, first_unstorable
from graders.support.json import strict_json
from graders.support.json.json_wording import describe_syntax_error
from graders.support.text import trim

NO_AUTOFILL = {"autocomplete": "off"}
# Matches the API keys of well-known providers, such as "sk-proj-" followed by 20 or more letters and digits.
API_KEY_PATTERN = re.compile(r"\b(sk-|gsk_|xai-|AIza)[\w-]{0,200}?[A-Za-z0-9]{20}")


class Form(FlaskForm):  # type: ignore[misc]
    """The base of every page's form, with CSRF protection and messages in the reader's language."""

    class Meta:
        @property
        def locales(self) -> list[str]:
            """The language of WTForms' own messages."""
            return [reader.get().language]

    @contextmanager
    def showing_refusals(self) -> Iterator[None]:
        """Catch an InputError from the block, and show it as an error of its field or of the whole form."""
        try:
            yield
        except InputError as problem:
            if isinstance(problem, FieldError) and problem.field in self:
                self[problem.field].errors = [*self[problem.field].errors, str(problem)]
            else:
                self.form_errors.append(str(problem))

    def all_fields(self) -> Iterator[Field]:
        """Yield every field, including those of nested forms."""
        return _flatten_fields(self)


def _flatten_fields(fields: Any) -> Iterator[Field]:
    for field in fields:
        if isinstance(field, FieldList | FormField):
            yield from _flatten_fields(field)
        else:
            yield field


def build_form(base: type[Form], fields: dict[str, Any], **options: Any) -> Any:
    """Return a form with `base`'s fields and these too, for fields that depend on an interpreter or a file."""
    return type(base.__name__, (base,), fields)(**options)


def input_field_name(name: str) -> str:
    """Return the name of the form field for an input. It is in hex, because an input's name can hold any character."""
    return f"input-{fold(name).encode().hex()}"


class Text(TextAreaField):
    """A field for any number of lines, trimmed. With a `required_message`, a blank is refused."""

    def __init__(self, label: str, required_message: str | None = None, **options: Any) -> None:
        super().__init__(label, filters=[lambda value: trim(normalize_newlines(value or ""))], **options)
        self.required_message = required_message

    def pre_validate(self, form: Any) -> None:
        text = self.data or ""
        limit = settings().max_cell_characters
        if self.required_message and not text:
            raise StopValidation(str(self.required_message))
        if len(text) > limit:
            raise StopValidation(_("This is longer than the limit of %(limit)s characters.", limit=limit))
        if first_unstorable(text):
            raise StopValidation(_("This has an invisible character (NUL) that cannot be saved. Remove it."))


class OneLine(Text):
    """A text of any length in which a line break becomes a space. Enter sends its form."""

    widget = TextInput()

    def __init__(self, label: str, **options: Any) -> None:
        super().__init__(label, **options)
        self.filters = [*self.filters, join_lines]


def join_lines(text: str) -> str:
    return re.sub(r"[\r\n]+", " ", text)


def parse_json(field: str, text: str) -> Any:
    """Parse what was typed into a field. Raise FieldError unless it is strict JSON that can be stored."""
    try:
        strict_json.parse(text, settings().max_json_depth)
        value = json.loads(text)
        serialized = json.dumps(value, allow_nan=False, ensure_ascii=False)
    except ValueError as problem:
        cause = translate_message(describe_syntax_error(problem))
        raise FieldError(field, _("This is not JSON: %(cause)s.", cause=cause)) from None
    if first_unstorable(serialized) or "\\u0000" in serialized:
        raise FieldError(field, _("This has an invisible character (NUL) that cannot be saved. Remove it."))
    return value


def normalize_newlines(text: str) -> str:
    """Make every line break one character. Browsers send each as two."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


class Line(StringField):
    """A field for one line of text, trimmed. With a `required_message`, a blank is refused."""

    def __init__(self, label: str, required_message: str | None = None, max_length: int = 200, **options: Any) -> None:
        super().__init__(label, filters=[lambda value: (value or "").strip()], **options)
        self.required_message = required_message
        self.max_length = max_length

    @property
    def text(self) -> str:
        return self.data or ""

    def holds_api_key(self, form: Any) -> bool:
        """Return whether the text holds what looks like an API key, or the one in the form's own key field."""
        if API_KEY_PATTERN.search(self.text):
            return True
        api_key = (form.key.data or "") if "key" in form else ""
        return len(api_key) >= MIN_SECRET_LENGTH and api_key in self.text

    def pre_validate(self, form: Any) -> None:
        if self.required_message and not self.text:
            raise StopValidation(str(self.required_message))
        if self.holds_api_key(form):
            self.data = ""
            raise StopValidation(_("This held an API key, which belongs only in its own field."))
        if len(self.text) > self.max_length or CONTROLS.search(self.text):
            raise StopValidation(_("Use one line of at most %(count)s characters.", count=self.max_length))
