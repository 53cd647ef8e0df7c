"""Translates the messages that are written outside the web app. A request sets `catalogue`; the default is English."""

from contextvars import ContextVar
from gettext import NullTranslations

ENGLISH = NullTranslations()
catalogue: ContextVar[NullTranslations] = ContextVar("catalogue", default=ENGLISH)


def _(message: str, /, **values: object) -> str:
    return catalogue.get().gettext(message) % values


def ngettext(singular: str, plural: str, count: int, /, **values: object) -> str:
    return catalogue.get().ngettext(singular, plural, count) % {"num": count, **values}
