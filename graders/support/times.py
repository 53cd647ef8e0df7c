"""Reads the time of day that was written beside a date."""

import datetime
import re
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

# "14", "14:30", "14h30", "14:30:15.5" or "noon"
CLOCK = re.compile(
    r"(?P<noon>noon|meio-dia)|(?P<hour>\d\d?)(?:(?::| ?hr?s?)(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?)?"
)
AFTERNOON = re.compile(r"(?<![a-z])p\.?m\b|da (?:tarde|noite)")
MORNING = re.compile(r"(?<![a-z])a\.?m\b|da manha")
# "-3", "+0530" or "-03:00"
OFFSET = re.compile(r"([-+])(\d\d?)(?::?(\d\d))?")
# Each name's offset from UTC. An abbreviation that several zones share, such as CST, has its most usual meaning.
NAMES_BY_HOURS = {
    -10: ("hst",),
    -9: ("hdt", "akst"),
    -8: ("pst", "akdt", "pacific standard"),
    -7: ("mst", "pdt", "mountain standard", "pacific daylight"),
    -6: ("cst", "mdt", "central standard", "mountain daylight"),
    -5: ("est", "cdt", "act", "eastern standard", "central daylight"),
    -4: ("edt", "ast", "amt", "eastern daylight"),
    -3.5: ("nst",),
    -3: ("brt", "brasilia", "adt", "art"),
    -2.5: ("ndt",),
    -2: ("brst", "fnt"),
    0: ("z", "utc", "gmt", "wet", "greenwich"),
    1: ("cet", "bst", "west", "british summer", "central european standard"),
    2: ("cest", "eet", "sast", "central european summer"),
    3: ("eest", "msk"),
    5.5: ("ist",),
    8: ("hkt", "sgt", "awst"),
    9: ("jst", "kst", "awdt"),
    9.5: ("acst",),
    10: ("aest",),
    10.5: ("acdt",),
    11: ("aedt",),
    12: ("nzst",),
    13: ("nzdt",),
}
# Names whose offset depends on the day, because of daylight saving.
NAMES_BY_REGION = {
    "America/New_York": ("et", "eastern"),
    "America/Chicago": ("ct", "central"),
    "America/Denver": ("mt", "mountain"),
    "America/Los_Angeles": ("pt", "pacific"),
    "Europe/London": ("british",),
    "Europe/Berlin": ("central european",),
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


def read_time(text: str, day: datetime.date) -> Time | None:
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
        offset_minutes=_read_offset_minutes(after_clock, datetime.datetime.combine(day, datetime.time(hour % 24))),
    )


def time_between(expected: Time, actual: Time) -> datetime.timedelta:
    """Return how much later the second time is. Seconds and zones count only where both times have them."""
    gap = datetime.timedelta(hours=actual.hour - expected.hour, minutes=actual.minute - expected.minute)
    if expected.second is not None and actual.second is not None:
        gap += datetime.timedelta(seconds=actual.second - expected.second)
    if expected.offset_minutes is not None and actual.offset_minutes is not None:
        gap -= datetime.timedelta(minutes=actual.offset_minutes - expected.offset_minutes)
    return gap


def _read_offset_minutes(text: str, moment: datetime.datetime) -> int | None:
    """Return the offset from UTC that the text gives in digits or by a zone's name, or None."""
    if offset := OFFSET.search(text):
        minutes = 60 * int(offset[2]) + int(offset[3] or 0)
        return -minutes if offset[1] == "-" else minutes
    words = " ".join(["", *re.findall("[a-z/_]+", text), ""])
    names = [name for name in _zones_by_name() if f" {name} " in words]
    if not names:
        return None
    zone = _zones_by_name()[max(names, key=len)]  # "central european" rather than "central".
    utc_offset = (ZoneInfo(zone) if isinstance(zone, str) else zone).utcoffset(moment)
    return None if utc_offset is None else utc_offset // datetime.timedelta(minutes=1)


@cache
def _zones_by_name() -> dict[str, str | datetime.timezone]:
    """Return a fixed offset, or a key of the IANA database, for each name of a zone in small letters."""
    zones: dict[str, str | datetime.timezone] = {key.lower(): key for key in available_timezones() if "/" in key}
    for key, names in NAMES_BY_REGION.items():
        zones |= dict.fromkeys(names, key)
    for hours, names in NAMES_BY_HOURS.items():
        zones |= dict.fromkeys(names, datetime.timezone(datetime.timedelta(hours=hours)))
    return zones
