"""Checks the keyword `format` of a JSON schema.

The library checks several formats only if other packages happen to be installed. These are always checked, so that a
grade does not depend on the server.
"""

import datetime
import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from jsonschema import FormatChecker

# RFC 3339, section 5.6: a time needs its seconds and its offset.
TIME = re.compile(r"(?:[01]\d|2[0-3]):[0-5]\d:(?:[0-5]\d|60)(?:\.\d+)?(?:z|[-+](?:[01]\d|2[0-3]):[0-5]\d)", re.I | re.A)
DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
# ISO 8601, as in "P3DT4H" or "P2W".
DURATION = re.compile(r"P(?:\d+W|(?=.)(?:\d+Y)?(?:\d+M)?(?:\d+D)?(?:T(?=.)(?:\d+H)?(?:\d+M)?(?:\d+S)?)?)", re.ASCII)
HOSTNAME = re.compile(r"(?=.{1,253}\Z)(?:(?!-)[a-z\d-]{1,63}(?<!-)(?:\.|\Z))++", re.I | re.A)
URI = re.compile(r"[a-z][a-z\d+.-]*+:(?:[\w.~:/?#\[\]@!$&'()*+,;=-]|%[\da-f]{2})*+", re.I | re.A)
EMAIL = re.compile(r'(?:[^\s@"]++|"[^"]++")@[^\s@]++')
# The formats that the library checks without any other package.
FROM_THE_LIBRARY = ("ipv4", "ipv6", "uuid")


@cache
def format_checker() -> Any:
    """Return the checker of formats that every validator is given."""
    checks: dict[str, Callable[[str], object]] = {
        "date": _is_date,
        "time": TIME.fullmatch,
        "date-time": _is_date_time,
        "duration": DURATION.fullmatch,
        "hostname": HOSTNAME.fullmatch,
        "uri": URI.fullmatch,
        "email": EMAIL.fullmatch,
    }
    formats = FormatChecker(FROM_THE_LIBRARY)
    for name, check in checks.items():
        formats.checks(name)(partial(_satisfies_format, check))
    return formats


def _satisfies_format(check: Callable[[str], object], value: object) -> bool:
    """Whether a value passes a format's check. A format says nothing about a value that is not a string."""
    return not isinstance(value, str) or bool(check(value))


def _is_date(text: str) -> bool:
    try:
        datetime.date.fromisoformat(text)
    except ValueError:
        return False
    return bool(DATE.fullmatch(text))


def _is_date_time(text: str) -> bool:
    return _is_date(text[:10]) and text[10:11] in ("T", "t") and bool(TIME.fullmatch(text[11:]))
