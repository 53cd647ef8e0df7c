"""Fields that carry a hidden value beside what is typed, so that sending a form again loses nothing."""

from typing import Any

from markupsafe import Markup
from wtforms import PasswordField, StringField
from wtforms.utils import unset_value
from wtforms.widgets import TextArea

from curator_flask.providers.text import make_storable
from curator_flask.web.forms import sealing
from curator_flask.web.forms.base import Line

HIDDEN_INPUT = Markup('<input type="hidden" name="{}" value="{}">')


class Name(Line):
    """The name of something stored. Left as it was when the form was opened, it keeps a colleague's later rename."""

    def process(self, formdata: Any, data: Any = unset_value, extra_filters: Any = None) -> None:
        super().process(formdata, data, extra_filters)
        if formdata and self.object_data and self.text == formdata.get(f"{self.name}-opened"):
            self.data = self.object_data

    def __call__(self, **attributes: Any) -> Markup:
        return super().__call__(**attributes) + HIDDEN_INPUT.format(f"{self.name}-opened", self.object_data or "")


class _KeptSecret(StringField):
    """A secret is never written back into a page. When its form comes back with an error, a sealed copy goes along."""

    PURPOSE = "typed secret"

    def process(self, formdata: Any, data: Any = unset_value, extra_filters: Any = None) -> None:
        super().process(formdata, data, extra_filters)
        if formdata and not self.data and (sealed := formdata.get(f"{self.name}-kept")):
            self.data = sealing.unseal(sealed, self.PURPOSE) or ""

    def forget(self) -> None:
        """Drop a value that was only kept from the last time. One that was typed just now stays."""
        if not any(self.raw_data or ()):
            self.data = ""

    def _value(self) -> str:
        return ""

    def __call__(self, **attributes: Any) -> Markup:
        field = super().__call__(**attributes)
        if not self.data:
            return field
        return field + HIDDEN_INPUT.format(f"{self.name}-kept", sealing.seal(make_storable(self.data), self.PURPOSE))


class Secret(_KeptSecret, PasswordField):
    """A key or a password for another service."""


class SecretLines(_KeptSecret):
    """Several lines that are as secret as a key."""

    widget = TextArea()
