"""The grader `date`, which passes the same day however it is written, in English or Portuguese.

The patterns here match text in small letters. All but DATE_IN_TEXT also expect it to have no accents.
"""

import datetime
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from babel import dates

from curator_flask.messages import coded
from graders import Example, Flag, Grade
from graders.support.locales import LOCALE, SHARED_OPTIONS, LocaleGrader, grade_as_different
from graders.support.text import without_accents
from graders.support.times import Time, read_time, time_between

# "2026-03-05"
YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)")
# "05/03/2026" or "5.3.26". The locale says whether the day or the month is first.
YEAR_LAST = re.compile(r"(\d\d?)o?([-/.])(\d\d?)\2(\d{4}|\d\d)")
# "14:30", "14h30", "3 p.m.", "10:00:00-03:00" or "noon"
_CLOCK = (
    r"(?:\d\d?(?::\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?(?:horas?|hr?s?))?| ?horas?| ?hr?s?(?:\d\d(?:min)?)?|(?= ?[ap]\.?m))"
    r"(?: ?[ap]\.?m\.?| da (?:manha|tarde|noite))?(?: ?[-+]\d\d(?::?\d\d)?)?|noon|meio-dia)"
)
# "utc-3", "est" or "horario de brasilia". Zones are listed, since any other word may change the meaning,
# as in "10:00 or later".
_ZONE_NAME = (
    r"(?:z|(?:utc|gmt)(?: ?[-+]\d\d?(?::?\d\d)?)?|[ecmp]t|(?:[ecmpahn]|ak|a[ecw]|nz)[sd]t|[cew]es?t|[bijk]st|brs?t"
    r"|a[cmr]t|fnt|hkt|sgt|sast|msk|(?:america|europe|asia|africa|australia|pacific)/[a-z_]+"
    r"|(?:eastern|central|mountain|pacific|brasilia|local|central european|british|greenwich mean)"
    r"(?: standard| daylight| summer)? time|(?:(?:no|pelo) )?hora(?:rio)? (?:(?:oficial |padrao )?de brasilia|local)"
    r"|(?:de )?brasilia)"
)
# Up to two names of a zone, as in " utc-3 (brt)".
_ZONE = rf"(?:(?:,| -)? ?(?:{_ZONE_NAME}|\({_ZONE_NAME}\))){{0,2}}"
# A time or a zone after a date: " as 14h30" in "05/03/2026 as 14h30", or " 10:00 utc" in "mar 1 10:00 utc 2026".
TIME_AFTER = re.compile(
    rf"(?<=\d)(?:(?:t|,? (?:as |at |ao |- )?){_CLOCK}{_ZONE}|,? \({_CLOCK}{_ZONE}\)|{_ZONE})(?=$| \d{{4}}$)"
)
# A time before a date: "as 14h do " in "as 14h do dia 01/03/2026".
TIME_FIRST = re.compile(rf"^(?:as |at |ao )?{_CLOCK}{_ZONE}(?:,| -| de| do)? ")
# Words that lead up to a date: "on the " or "no dia ".
ARTICLE = re.compile(r"^(?:(?:on|em|o|n[oa](?= (?:dia|dom|seg|ter|qua|qui|sex|sab))) )?(?:the |dia )?")
FIRST_OF_MONTH = re.compile(r"\b(?:first|primeiro)\b")
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.?o|°)?"
_MONTH = r"(?P<month>[a-z]+)\.?"
_YEAR = r"(?P<year>\d\.?\d{3}|\d\d)"
# What stands between a day, a month and a year.
_GAP = r"(?: de | (?:day )?of | the | ?, ?|[-/. ])"
# "5 de marco de 2026", and then "march 5th, 2026".
IN_WORDS = [
    re.compile(f"{_DAY}{_GAP}{_MONTH}{_GAP}{_YEAR}"),
    re.compile(rf"(?!\S+ \d+-\d\d$){_MONTH}{_GAP}{_DAY}{_GAP}{_YEAR}"),  # "March 1-26" is a range of days.
]
# "thursday, 05/03/2026" and "05/03/2026 (thursday)". The caller checks that the word is a weekday.
WEEKDAY_FIRST = re.compile(r"([a-z-]+)\.?,? (.+)")
WEEKDAY_LAST = re.compile(r"(.+?)(?:,| -)? \(?([a-z-]+)\)?")
# What may be a date, with any time, inside a sentence.
DATE_IN_TEXT = re.compile(
    r"(?<![\w/.-])(?:\d{1,4}o?([-/.])\w{1,9}\1\d{1,4}|\d\d?\S{0,2} (?:de |of )?[^\W\d]{3,9}\.?,? (?:de )?\d{4}"
    r"|[^\W\d]{3,9}\.? \d\d?(?:st|nd|rd|th)?,? \d{4})"
    rf"(?:(?:t|,? (?:[aà]s |at |ao |- )?){_CLOCK}{_ZONE})?(?![\w/-])"
)


class Day(NamedTuple):
    """A date as it was written, with its time if it had one. A year of two digits stands for any century."""

    date: datetime.date
    has_century: bool
    time: Time | None = None

    def __str__(self) -> str:
        return f"{self.date} {self.time}" if self.time else str(self.date)


class Date(LocaleGrader[Day]):
    """Compares days. It compares times too, when the reference has one other than midnight."""

    name = "date"
    version = "3"
    noun = coded("kind_date", "a date")
    summary = coded(
        "date_summary", "The answer is one date, on the same day as the reference. It can be written differently."
    )
    passing = Example("05/03/2026", "5 de março de 2026", {"locale": "pt_BR"})
    failing = Example("05/03/2026", "2026-05-03", {"locale": "pt_BR"})
    options = (LOCALE, *SHARED_OPTIONS)

    def read(self, text: str, locale: str) -> Day | None:
        weekdays = _calendar_names().weekdays
        text = FIRST_OF_MONTH.sub("1", without_accents(text))
        time_parts: list[str] = []

        def cut_out_time(match: re.Match[str]) -> str:
            time_parts.append(match[0])
            return ""

        # Take off the time, the weekday and any article, until only the day is left.
        text = ARTICLE.sub("", TIME_FIRST.sub(cut_out_time, text))
        match = WEEKDAY_FIRST.fullmatch(text)
        if match and match[1] in weekdays:
            text = ARTICLE.sub("", match[2])
        text = TIME_AFTER.sub(cut_out_time, text)
        match = WEEKDAY_LAST.fullmatch(text)
        if match and match[2] in weekdays:
            text = TIME_AFTER.sub(cut_out_time, match[1])
        day = _read_day(text, locale)
        if day is None:
            return None
        return day._replace(time=read_time(" ".join(time_parts), day.date))

    def compare(self, expected: Day, actual: Day) -> Grade:
        day_format = "%Y-%m-%d" if expected.has_century and actual.has_century else "%y-%m-%d"
        is_same_day = expected.date.strftime(day_format) == actual.date.strftime(day_format)
        if expected.time is None or expected.time.is_midnight:
            if is_same_day:
                return Grade(True, coded("same_day", "The dates are the same day."))
        elif actual.time is None:
            if is_same_day:
                reason = coded("near_miss_no_time", "Near miss: the day is right, but the answer has no time.")
                return Grade(False, reason, Flag.NEAR_MISS)
        else:
            # In two zones, one moment may fall on different days.
            days_apart = datetime.timedelta() if is_same_day else actual.date - expected.date
            if days_apart + time_between(expected.time, actual.time) == datetime.timedelta():
                return Grade(True, coded("same_date_and_time", "The dates and times are the same."))
        return grade_as_different(expected, actual)

    def identity(self, value: Day) -> object:
        return value.date

    def write_other_value(self, value: Day) -> str:
        return value.date.replace(day=2 if value.date.day == 1 else 1).isoformat()

    def opens_a_value(self, word: str) -> bool:
        return word in _calendar_names().months

    def could_be_confused(self, expected: Day, other: Day) -> bool:
        return True

    def find_values(self, text: str, expected: Day | None) -> Iterator[tuple[int, int]]:
        for match in DATE_IN_TEXT.finditer(text):
            if self.read_all(match[0], None):
                yield match.span()


def _read_day(text: str, locale: str) -> Day | None:
    """Return the day that the whole text is, in digits or with the month's name, or None."""
    if match := YEAR_FIRST.fullmatch(text):
        return _make_day(year=match[1], month=match[3], day=match[4])
    if match := YEAR_LAST.fullmatch(text):
        if locale == "en":
            return _make_day(year=match[4], month=match[1], day=match[3])
        return _make_day(year=match[4], month=match[3], day=match[1])
    months = _calendar_names().months
    for pattern in IN_WORDS:
        match = pattern.fullmatch(text)
        if match and match["month"] in months:
            return _make_day(year=match["year"].replace(".", ""), month=months[match["month"]], day=match["day"])
    return None


def _make_day(year: str, month: str | int, day: str) -> Day | None:
    """Return that day, or None if the calendar has no such day."""
    full_year = 2000 + int(year) if len(year) == 2 else int(year)
    try:
        return Day(datetime.date(full_year, int(month), int(day)), has_century=len(year) == 4)
    except ValueError:
        return None


class _CalendarNames(NamedTuple):
    """Each month's number by its names, and the names of the weekdays, in small letters without accents."""

    months: dict[str, int]
    weekdays: set[str]


@cache
def _calendar_names() -> _CalendarNames:
    """Return the full and short names in both languages, whatever the locale, since a name is never ambiguous."""

    def simplify(name: str) -> str:
        return without_accents(name.lower()).rstrip(".")

    months: dict[str, int] = {}
    weekdays: set[str] = set()
    for locale in ("en", "en_GB", "pt_BR"):
        for width in ("wide", "abbreviated"):
            months |= {simplify(name): number for number, name in dates.get_month_names(width, locale=locale).items()}
            weekdays |= set(map(simplify, dates.get_day_names(width, locale=locale).values()))
    # "Quinta-feira" is also called "quinta".
    weekdays |= {name.partition("-")[0] for name in weekdays}
    return _CalendarNames(months, weekdays)
