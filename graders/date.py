"""`date`: the same day, however it is written."""

import datetime
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from babel import dates

from curator_flask.messages import coded, figure
from graders import Example, Flag, Grade
from graders.support.locales import LOCALE, SHARED_OPTIONS, LocalGrader
from graders.support.text import without_accents
from graders.support.times import Time, read_time, time_between

YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)")
YEAR_LAST = re.compile(r"(\d\d?)o?([-/.])(\d\d?)\2(\d{4}|\d\d)")
_CLOCK = (
    r"(?:\d\d?(?::\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?(?:horas?|hr?s?))?| ?horas?| ?hr?s?(?:\d\d(?:min)?)?|(?= ?[ap]\.?m))"
    r"(?: ?[ap]\.?m\.?| da (?:manha|tarde|noite))?(?: ?[-+]\d\d(?::?\d\d)?)?|noon|meio-dia)"
)
# Listed, since any other word may change the meaning, as in "10:00 or later".
_ZONE_NAME = (
    r"(?:z|(?:utc|gmt)(?: ?[-+]\d\d?(?::?\d\d)?)?|[ecmp]t|(?:[ecmpahn]|ak|a[ecw]|nz)[sd]t|[cew]es?t|[bijk]st|brs?t"
    r"|a[cmr]t|fnt|hkt|sgt|sast|msk|(?:america|europe|asia|africa|australia|pacific)/[a-z_]+"
    r"|(?:eastern|central|mountain|pacific|brasilia|local|central european|british|greenwich mean)"
    r"(?: standard| daylight| summer)? time|(?:(?:no|pelo) )?hora(?:rio)? (?:(?:oficial |padrao )?de brasilia|local)"
    r"|(?:de )?brasilia)"
)
_ZONE = rf"(?:(?:,| -)? ?(?:{_ZONE_NAME}|\({_ZONE_NAME}\))){{0,2}}"
TIME = re.compile(
    rf"(?<=\d)(?:(?:t|,? (?:as |at |ao |- )?){_CLOCK}{_ZONE}|,? \({_CLOCK}{_ZONE}\)|{_ZONE})(?=$| \d{{4}}$)"
)
TIME_FIRST = re.compile(rf"^(?:as |at |ao )?{_CLOCK}{_ZONE}(?:,| -| de| do)? ")
ARTICLE = re.compile(r"^(?:(?:on|em|o|n[oa](?= (?:dia|dom|seg|ter|qua|qui|sex|sab))) )?(?:the |dia )?")
FIRST = re.compile(r"\b(?:first|primeiro)\b")
_DAY, _MONTH, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.?o|°)?", r"(?P<month>[a-z]+)\.?", r"(?P<year>\d\.?\d{3}|\d\d)"
_GAP = r"(?: de | (?:day )?of | the | ?, ?|[-/. ])"
IN_WORDS = [
    re.compile(f"{_DAY}{_GAP}{_MONTH}{_GAP}{_YEAR}"),
    re.compile(rf"(?!\S+ \d+-\d\d$){_MONTH}{_GAP}{_DAY}{_GAP}{_YEAR}"),  # "March 1-26" is a range of days.
]
WEEKDAY_FIRST, WEEKDAY_LAST = re.compile(r"([a-z-]+)\.?,? (.+)"), re.compile(r"(.+?)(?:,| -)? \(?([a-z-]+)\)?")
DATE_IN_TEXT = re.compile(
    r"(?<![\w/.-])(?:\d{1,4}o?([-/.])\w{1,9}\1\d{1,4}|\d\d?\S{0,2} (?:de |of )?[^\W\d]{3,9}\.?,? (?:de )?\d{4}"
    r"|[^\W\d]{3,9}\.? \d\d?(?:st|nd|rd|th)?,? \d{4})"
    rf"(?:(?:t|,? (?:[aà]s |at |ao |- )?){_CLOCK}{_ZONE})?(?![\w/-])"
)


class Day(NamedTuple):
    """A year of two digits stands for any century."""

    date: datetime.date
    has_century: bool
    time: Time | None = None

    def __str__(self) -> str:
        return f"{self.date} {self.time}" if self.time else str(self.date)


class Date(LocalGrader[Day]):
    name, version, noun = "date", "3", coded("kind_date", "a date")
    summary = coded("date_summary", "The answer is one date, and the same day as the reference.")
    passing = Example("05/03/2026", "5 de março de 2026", {"locale": "pt_BR"})
    failing = Example("05/03/2026", "2026-05-03", {"locale": "pt_BR"})
    options = (LOCALE, *SHARED_OPTIONS)

    def read(self, text: str, locale: str) -> Day | None:
        _months, weekdays = _names()
        text = FIRST.sub("1", without_accents(text))
        beside: list[str] = []

        def set_aside(found: re.Match[str]) -> str:
            beside.append(found[0])
            return ""

        text = ARTICLE.sub("", TIME_FIRST.sub(set_aside, text))
        if (found := WEEKDAY_FIRST.fullmatch(text)) and found[1] in weekdays:
            text = ARTICLE.sub("", found[2])
        text = TIME.sub(set_aside, text)
        if (found := WEEKDAY_LAST.fullmatch(text)) and found[2] in weekdays:
            text = TIME.sub(set_aside, found[1])
        day = self._read_day(text, locale)
        return day and day._replace(time=read_time(" ".join(beside)))

    def _read_day(self, text: str, locale: str) -> Day | None:
        months, _weekdays = _names()
        if found := YEAR_FIRST.fullmatch(text):
            return _day(found[1], found[3], found[4])
        if found := YEAR_LAST.fullmatch(text):
            return _day(found[4], *((found[1], found[3]) if locale == "en" else (found[3], found[1])))
        for shape in IN_WORDS:
            if (found := shape.fullmatch(text)) and found["month"] in months:
                return _day(found["year"].replace(".", ""), months[found["month"]], found["day"])
        return None

    def compare(self, wanted: Day, found: Day) -> Grade:
        shown = "%Y-%m-%d" if wanted.has_century and found.has_century else "%y-%m-%d"
        is_same_day = wanted.date.strftime(shown) == found.date.strftime(shown)
        if wanted.time is None or wanted.time.is_midnight:
            if is_same_day:
                return Grade(True, coded("same_day", "The dates are the same day."))
        elif found.time is None:
            if is_same_day:
                return Grade(
                    False,
                    coded("near_miss_no_time", "Near miss: the day is right, but the answer has no time."),
                    Flag.NEAR_MISS,
                )
        else:
            days = datetime.timedelta() if is_same_day else found.date - wanted.date
            if not days + time_between(wanted.time, found.time):
                return Grade(True, coded("same_date_and_time", "The dates and times are the same."))
        both = {"found": figure(found), "wanted": figure(wanted)}
        return Grade(
            False, coded("values_differ", "The answer reads as %(found)s, and the reference as %(wanted)s.", **both)
        )

    def identity(self, value: Day) -> object:
        return value.date

    def altered(self, value: Day) -> str:
        return value.date.replace(day=2 if value.date.day == 1 else 1).isoformat()

    def opens_a_value(self, word: str) -> bool:
        months, _weekdays = _names()
        return word in months

    def could_be_confused(self, wanted: Day, other: Day) -> bool:
        return True

    def find_values(self, text: str, wanted: Day | None) -> Iterator[tuple[int, int]]:
        for found in DATE_IN_TEXT.finditer(text):
            if self.readings(found[0], None):
                yield found.span()


def _day(year: str, month: str | int, day: str) -> Day | None:
    try:
        return Day(datetime.date(int(year) + 2000 * (len(year) == 2), int(month), int(day)), len(year) == 4)
    except ValueError:
        return None


@cache
def _names() -> tuple[dict[str, int], set[str]]:
    """In both languages, since a name is never ambiguous."""

    def plain(name: str) -> str:
        return without_accents(name.lower()).rstrip(".")

    months: dict[str, int] = {}
    weekdays: set[str] = set()
    for locale in ("en", "en_GB", "pt_BR"):
        for width in ("wide", "abbreviated"):
            months |= {plain(name): number for number, name in dates.get_month_names(width, locale=locale).items()}
            weekdays |= set(map(plain, dates.get_day_names(width, locale=locale).values()))
    return months, weekdays | {name.partition("-")[0] for name in weekdays}
