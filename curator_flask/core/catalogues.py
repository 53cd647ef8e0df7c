"""Reads the translations. They are compiled in memory, so that no build step can leave them stale."""

import io
from collections.abc import Callable
from functools import cache, lru_cache
from gettext import GNUTranslations

from babel.messages import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from babel.numbers import get_decimal_symbol

from curator_flask.core.retelling import Reteller
from curator_flask.core.settings import PACKAGE


def read(language: str, domain: str) -> Catalog:
    with (PACKAGE / "translations" / language / "LC_MESSAGES" / f"{domain}.po").open("rb") as file:
        return read_po(file)


@cache
def compiled(language: str) -> bytes:
    write_mo(file := io.BytesIO(), read(language, "messages"))
    return file.getvalue()


@cache
def messages(language: str) -> GNUTranslations:
    return GNUTranslations(io.BytesIO(compiled(language)))


@cache
def reteller(language: str) -> Callable[[str], str]:
    phrases = {str(message.id): str(message.string) for message in read(language, "phrases") if message.id}
    return lru_cache(maxsize=1024)(Reteller(phrases, get_decimal_symbol(language)).retell)
