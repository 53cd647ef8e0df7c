"""The reader's language and time zone. A request or a task sets them; the default is English, in the server's zone."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime
from gettext import NullTranslations
from zoneinfo import ZoneInfo

from curator_flask.core import catalogues

ENGLISH = "en"
NAMES = {ENGLISH: "English", "pt_BR": "Português (Brasil)"}


@dataclass(frozen=True)
class Reader:
    language: str = ENGLISH
    time_zone: str | None = None
    messages: NullTranslations = field(default_factory=NullTranslations)
    retell: Callable[[str], str] = str


DEFAULT = Reader()
reader: ContextVar[Reader] = ContextVar("reader", default=DEFAULT)


def use(language: str, time_zone: str | None = None) -> None:
    if language == ENGLISH:
        reader.set(Reader(language, time_zone))
        return
    reader.set(Reader(language, time_zone, catalogues.messages(language), catalogues.reteller(language)))


def choices() -> dict[str, str | None]:
    """What `use` needs to set the same reader in another process."""
    return {"language": reader.get().language, "time_zone": reader.get().time_zone}


def _(message: str, /, **values: object) -> str:
    return reader.get().messages.gettext(message) % values


def pgettext(context: str, message: str, /) -> str:
    """For an English word that has another meaning elsewhere."""
    return reader.get().messages.pgettext(context, message)


def ngettext(singular: str, plural: str, count: int, /, **values: object) -> str:
    return reader.get().messages.ngettext(singular, plural, count) % {"num": local_number(f"{count:,}"), **values}


def retold(stored: object) -> str:
    """Text made of `phrase`s, such as a grader's reason. Any other, such as a judge's own words, stays as it is."""
    return reader.get().retell(str(stored))


def local_number(number: str) -> str:
    # NOTE: One thousand and a half. Translate it with the language's own two marks, as in 1.000,5.
    sample = _("1,000.5")
    return number.translate({ord(","): sample[1], ord("."): sample[-2]})


def local_time(moment: datetime) -> tuple[datetime, str]:
    """As the reader's clock shows it, and the name of that zone."""
    zone = reader.get().time_zone
    local = moment.astimezone(ZoneInfo(zone) if zone else None)
    name = local.tzname() or ""
    return local.replace(tzinfo=None), name if name.isalpha() else f"UTC{name}".replace("-", "−")
