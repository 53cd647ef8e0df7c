"""Translates the messages that are written outside the web app. A request sets `catalogue`; the default is English."""

from contextvars import ContextVar
from gettext import NullTranslations

ENGLISH = NullTranslations()
catalogue: ContextVar[NullTranslations] = ContextVar("catalogue", default=ENGLISH)


def _(message: str, /, **values: object) -> str:
    return catalogue.get().gettext(message) % values


def ngettext(singular: str, plural: str, count: int, /, **values: object) -> str:
    return catalogue.get().ngettext(singular, plural, count) % {"num": local_number(f"{count:,}"), **values}


def local_number(number: str) -> str:
    # NOTE: One thousand and a half. Translate it with the language's own two marks, as in 1.000,5.
    sample = _("1,000.5")
    return number.translate({ord(","): sample[1], ord("."): sample[-2]})
