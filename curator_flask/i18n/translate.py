"""The reader's language and time zone. A request or a task sets them; the default is English, in the server's zone."""

import re
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from gettext import NullTranslations
from typing import Any
from zoneinfo import ZoneInfo

from babel.numbers import get_decimal_symbol, get_group_symbol
from babel.support import LazyProxy

from curator_flask.i18n import catalogues
from curator_flask.messages import FIGURE, SENTENCES, Message, Parameter

ENGLISH = "en"
DECIMAL_POINT = re.compile(r"(?<=\d)\.(?=\d)")
LANGUAGE_NAMES = {ENGLISH: "English", "pt_BR": "Português (Brasil)"}


@dataclass(frozen=True)
class Reader:
    language: str = ENGLISH
    time_zone: str | None = None
    messages: NullTranslations = field(default_factory=NullTranslations)


DEFAULT = Reader()
reader: ContextVar[Reader] = ContextVar("reader", default=DEFAULT)


def use(language: str, time_zone: str | None = None) -> None:
    if language == ENGLISH:
        reader.set(Reader(language, time_zone))
        return
    reader.set(Reader(language, time_zone, catalogues.translations(language)))


def reader_settings() -> dict[str, str | None]:
    """What `use` needs to set the same reader in another process."""
    return {"language": reader.get().language, "time_zone": reader.get().time_zone}


def _(message: str, /, **values: object) -> str:
    return reader.get().messages.gettext(message) % values


def pgettext(context: str, message: str, /) -> str:
    """For an English word that has another meaning elsewhere."""
    return reader.get().messages.pgettext(context, message)


def ngettext(singular: str, plural: str, count: int, /, **values: object) -> str:
    return reader.get().messages.ngettext(singular, plural, count) % {"num": local_number(f"{count:,}"), **values}


def lazy_gettext(message: str, /, **values: object) -> Any:
    """Return text that is translated each time it is used, for a label that is declared before any request."""
    return LazyProxy(_, message, enable_cache=False, **values)


def lazy_pgettext(context: str, message: str, /) -> Any:
    return LazyProxy(pgettext, context, message, enable_cache=False)


def translate_message(message: object) -> str:
    """Put a coded message, or an exception that carries one, into the reader's language.

    Any other text, such as a judge's own words, stays as it is. So does a message whose code is no longer in use.
    """
    text = str(message)
    language = reader.get().language
    if language == ENGLISH or not isinstance(text, Message):
        return text
    if text.code == FIGURE:
        return DECIMAL_POINT.sub(get_decimal_symbol(language), text)
    wording = "%(parts)s" if text.code == SENTENCES else catalogues.wordings_by_code(language).get(text.code)
    if wording is None:
        return text
    return wording % {name: _translate_parameter(value) for name, value in text.params.items()}


def _translate_parameter(value: Parameter) -> str:
    return " ".join(map(translate_message, value)) if isinstance(value, list) else translate_message(value)


def local_number(number: str) -> str:
    """Rewrite a number that is written as in English with the reader's own marks."""
    return number.translate(_number_marks(reader.get().language))


@cache
def _number_marks(language: str) -> dict[int, str]:
    return {ord(","): get_group_symbol(language), ord("."): get_decimal_symbol(language)}


def local_time(moment: datetime) -> tuple[datetime, str]:
    """As the reader's clock shows it, and the name of that zone."""
    zone = reader.get().time_zone
    local = moment.astimezone(ZoneInfo(zone) if zone else None)
    name = local.tzname() or ""
    return local.replace(tzinfo=None), name if name.isalpha() else f"UTC{name}".replace("-", "−")
