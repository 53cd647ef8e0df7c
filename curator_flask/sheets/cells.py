"""The rules for one value, whichever kind of file it comes from."""

import re
from collections.abc import Iterable

from curator_flask.core.errors import InputError
from curator_flask.core.language import _
from curator_flask.core.settings import settings
from curator_flask.providers.text import UNSTORABLE
from graders.text import trim


def clean(value: str, where: str) -> str:
    if len(value) > (limit := settings().max_cell_characters):
        raise InputError(_("%(where)s is longer than the limit of %(limit)s characters.", where=where, limit=limit))
    if found := UNSTORABLE.search(value):
        code = f"U+{ord(found[0]):04X}"
        raise InputError(_("%(where)s holds %(code)s, which is not text. Remove it.", where=where, code=code))
    return trim(value)


def split_tags(values: Iterable[str]) -> tuple[str, ...]:
    tags = (trim(tag) for value in values for tag in re.split("[,;]", value))
    return tuple(dict.fromkeys(tag for tag in tags if tag))
