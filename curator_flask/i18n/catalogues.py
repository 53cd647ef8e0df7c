"""Reads the translations. They are compiled in memory, so that no build step can leave them stale."""

import io
from functools import cache
from gettext import GNUTranslations

from babel.messages import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

from curator_flask.config import PACKAGE


def read(language: str, domain: str) -> Catalog:
    """Parse a language's .po file. `domain` is "messages" for text shown at once, or "coded" for stored text."""
    with (PACKAGE / "translations" / language / "LC_MESSAGES" / f"{domain}.po").open("rb") as file:
        return read_po(file)


@cache
def translations(language: str) -> GNUTranslations:
    """Return the translations of the text that is shown at once."""
    compiled = io.BytesIO()
    write_mo(compiled, read(language, "messages"))
    compiled.seek(0)
    return GNUTranslations(compiled)


@cache
def wordings_by_code(language: str) -> dict[str, str]:
    """Return the translations of the coded messages."""
    return {str(entry.context): str(entry.string) for entry in read(language, "coded") if entry.id}
