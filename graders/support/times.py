"""Reads the time of day that was written beside a date."""

import datetime
import re
from typing import NamedTuple

# "14", "14:30", "14h30", "14:30:15.5" or "noon"
CLOCK = re.compile(
    r"(?P<noon>noon|meio-dia)|(?P<hour>\d\d?)(?:(?::| ?hr?s?)(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?)?"
)
AFTERNOON = re.compile(r"(?<![a-z])p\.?m\b|da (?:tarde|noite)")
MORNING = re.compile(r"(?<![a-z])a\.?m\b|da manha")
# "-3", "+0530" or "-03:00"
OFFSET = re.compile(r"([-+])(\d\d?)(?::?(\d\d))?")
# Each zone's offset from UTC. A time in any other zone is compared as if it had no zone.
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
    """A time of day. `second` and `offset_minutes` are None where they were not written."""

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
        """Whether it is 00:00, which databases and spreadsheets write after a date that has no time."""
        return not (self.hour or self.minute or self.second)


def read_time(text: str) -> Time | None:
    """Return the time in a text that holds at most a time and a zone, in small letters without accents."""
    clock = CLOCK.search(text)
    if not clock:
        return None
    if re.search(r"(?:utc|gmt) ?[-+]\Z", text[: clock.start()]):
        return None  # The 3 of "utc-3" is no hour.
    after_clock = text[clock.end() :]
    hour = 12 if clock["noon"] else int(clock["hour"])
    if AFTERNOON.search(after_clock) and hour < 12:
        hour += 12
    elif MORNING.search(after_clock) and hour == 12:
        hour = 0
    return Time(
        hour=hour,
        minute=int(clock["minute"] or 0),
        second=int(clock["second"]) if clock["second"] else None,
        offset_minutes=_read_offset_minutes(after_clock),
    )


def time_between(expected: Time, actual: Time) -> datetime.timedelta:
    """Return how much later the second time is. Seconds and zones count only where both times have them."""
    gap = datetime.timedelta(hours=actual.hour - expected.hour, minutes=actual.minute - expected.minute)
    if expected.second is not None and actual.second is not None:
        gap += datetime.timedelta(seconds=actual.second - expected.second)
    if expected.offset_minutes is not None and actual.offset_minutes is not None:
        gap -= datetime.timedelta(minutes=actual.offset_minutes - expected.offset_minutes)
    return gap


def _read_offset_minutes(text: str) -> int | None:
    """Return the offset from UTC that the text gives in digits or by a zone's name, or None."""
    if offset := OFFSET.search(text):
        minutes = 60 * int(offset[2]) + int(offset[3] or 0)
        return -minutes if offset[1] == "-" else minutes
    return next((60 * ZONE_HOURS[word] for word in re.findall("[a-z]+", text) if word in ZONE_HOURS), None)
