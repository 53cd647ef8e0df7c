"""What all forms share: fields that read what people type, and refusals shown at their field."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from flask_wtf import FlaskForm
from wtforms import Field, FieldList, FormField, StringField, TextAreaField
from wtforms.validators import StopValidation

from curator_flask.config import settings
from curator_flask.errors import FieldError, InputError
from curator_flask.i18n.translate import _, reader, translate_message
from curator_flask.providers.client import MIN_SECRET_LENGTH
from curator_flask.providers.text import CONTROLS, first_unstorable
from graders.support.json import strict_json
from graders.support.text import trim

NO_FILL = {"autocomplete": "off"}
KEY_SHAPE = re.compile(r"\b(sk-|gsk_|xai-|AIza)[\w-]{0,200}?[A-Za-z0-9]{20}")


class Form(FlaskForm):  # type: ignore[misc]
    class Meta:
        @property
        def locales(self) -> list[str]:
            """The language of WTForms' own messages."""
            return [reader.get().language]

    @contextmanager
    def showing_refusals(self) -> Iterator[None]:
        """A refusal ends the block, and becomes an error of its field or of the whole form."""
        try:
            yield
        except InputError as problem:
            if isinstance(problem, FieldError) and problem.field in self:
                self[problem.field].errors = [*self[problem.field].errors, str(problem)]
            else:
                self.form_errors.append(str(problem))

    def leaves(self) -> Iterator[Field]:
        """Every field, those of nested forms too."""

        def within(fields: Any) -> Iterator[Field]:
            for field in fields:
                yield from within(field) if isinstance(field, FieldList | FormField) else [field]

        return within(self)


def form_with(base: type[Form], fields: dict[str, Any], **options: Any) -> Any:
    """For a form whose fields depend on an interpreter or a file."""
    return type(base.__name__, (base,), fields)(**options)


class Text(TextAreaField):
    """Any number of lines, trimmed. Browsers send each line break as two characters, and it is kept as one."""

    def __init__(self, label: str, needed: str | None = None, **options: Any) -> None:
        super().__init__(label, filters=[lambda value: trim(one_break(value or ""))], **options)
        self.needed = needed

    def pre_validate(self, form: Any) -> None:
        text, limit = self.data or "", settings().max_cell_characters
        if self.needed and not text:
            raise StopValidation(str(self.needed))
        if len(text) > limit:
            raise StopValidation(_("This is longer than the limit of %(limit)s characters.", limit=limit))
        if first_unstorable(text):
            raise StopValidation(_("This holds a NUL character, which is not text. Remove it."))


def json_of(field: str, text: str) -> Any:
    """Raises FieldError."""
    try:
        strict_json.parse(text, settings().max_json_depth)
        written = json.dumps(value := json.loads(text), allow_nan=False, ensure_ascii=False)
    except ValueError as problem:
        raise FieldError(field, _("This is not JSON: %(cause)s.", cause=translate_message(problem))) from None
    if first_unstorable(written) or "\\u0000" in written:
        raise FieldError(field, _("This holds a NUL character, which is not text. Remove it."))
    return value


def one_break(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


class Line(StringField):
    """One line of text, trimmed. With `needed`, that message answers a blank."""

    def __init__(self, label: str, needed: str | None = None, longest: int = 200, **options: Any) -> None:
        super().__init__(label, filters=[lambda value: (value or "").strip()], **options)
        self.needed, self.longest = needed, longest

    @property
    def text(self) -> str:
        return self.data or ""

    def holds_a_key(self, form: Any) -> bool:
        typed_key = (form.key.data or "") if "key" in form else ""
        return bool(KEY_SHAPE.search(self.text)) or (len(typed_key) >= MIN_SECRET_LENGTH and typed_key in self.text)

    def pre_validate(self, form: Any) -> None:
        if self.needed and not self.text:
            raise StopValidation(str(self.needed))
        if self.holds_a_key(form):
            self.data = ""
            raise StopValidation(_("This held an API key, which belongs only in its own field."))
        if len(self.text) > self.longest or CONTROLS.search(self.text):
            raise StopValidation(_("Use one line of at most %(count)s characters.", count=self.longest))
