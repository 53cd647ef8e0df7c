"""Reads the time of day that was written beside a date."""

import datetime
import re
from typing import NamedTuple

CLOCK = re.compile(
    r"(?P<noon>noon|meio-dia)|(?P<hour>\d\d?)(?:(?::| ?hr?s?)(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?)?"
)
AFTERNOON = re.compile(r"(?<![a-z])p\.?m\b|da (?:tarde|noite)")
MORNING = re.compile(r"(?<![a-z])a\.?m\b|da manha")
OFFSET = re.compile(r"([-+])(\d\d?)(?::?(\d\d))?")
ZONE_HOURS = {
    "z": 0,
    "utc": 0,
    "gmt": 0,
    "brt": -3,
    "brasilia": -3,
    "cet": 1,
    "cest": 2,
    "est": -5,
    "edt": -4,
    "mst": -7,
    "mdt": -6,
    "pst": -8,
    "pdt": -7,
}


class Time(NamedTuple):
    """`second` and `offset_minutes` are None where they were not written."""

    hour: int
    minute: int
    second: int | None
    offset_minutes: int | None

    def __str__(self) -> str:
        clock = f"{self.hour:02}:{self.minute:02}" + (f":{self.second:02}" if self.second else "")
        if self.offset_minutes is None:
            return clock
        hours, minutes = divmod(abs(self.offset_minutes), 60)
        return f"{clock}{'-' if self.offset_minutes < 0 else '+'}{hours:02}:{minutes:02}"

    @property
    def is_midnight(self) -> bool:
        """Databases and spreadsheets write midnight after a date that has no time."""
        return not (self.hour or self.minute or self.second)


def read_time(text: str) -> Time | None:
    """Return the time in a text that holds at most a time and a zone, in small letters without accents."""
    clock = CLOCK.search(text)
    if not clock or re.search(r"(?:utc|gmt) ?[-+]\Z", text[: clock.start()]):
        return None
    rest = text[clock.end() :]
    hour = 12 if clock["noon"] else int(clock["hour"])
    if AFTERNOON.search(rest) and hour < 12:
        hour += 12
    elif MORNING.search(rest) and hour == 12:
        hour = 0
    return Time(hour, int(clock["minute"] or 0), int(clock["second"]) if clock["second"] else None, _offset(rest))


def time_between(wanted: Time, found: Time) -> datetime.timedelta:
    """Return how much later the second time is. Seconds and zones count only where both times have them."""
    gap = datetime.timedelta(hours=found.hour - wanted.hour, minutes=found.minute - wanted.minute)
    if wanted.second is not None and found.second is not None:
        gap += datetime.timedelta(seconds=found.second - wanted.second)
    if wanted.offset_minutes is not None and found.offset_minutes is not None:
        gap -= datetime.timedelta(minutes=found.offset_minutes - wanted.offset_minutes)
    return gap


def _offset(text: str) -> int | None:
    if offset := OFFSET.search(text):
        minutes = 60 * int(offset[2]) + int(offset[3] or 0)
        return -minutes if offset[1] == "-" else minutes
    return next((60 * ZONE_HOURS[word] for word in re.findall("[a-z]+", text) if word in ZONE_HOURS), None)
