"""Writes a date or a time, which a workbook stores as a count of days, as one section of a format code shows it."""

from datetime import datetime, timedelta
from itertools import takewhile

from babel import Locale
from openpyxl.utils.datetime import WINDOWS_EPOCH

from curator_flask.sheets.excel.format_codes import Token

SECONDS_PER_DAY = 86_400
# The units of an elapsed time, as in [h]:mm.
SECONDS_PER_UNIT = {"h": 3600, "m": 60, "s": 1}


def format_date(days: float, tokens: list[Token], epoch: datetime, language: Locale) -> str:
    """Write the moment that is `days` after `epoch`. Raise OverflowError past the year 9999."""
    codes = [token.code for token in tokens]
    places = _count_second_decimals(codes)
    seconds, fraction = divmod(round(days * SECONDS_PER_DAY * 10**places), 10**places)
    # Excel counts a 29 February 1900 that never was, so the days before it are one off.
    correction_days = 1 if epoch == WINDOWS_EPOCH and 1 <= days < 60 else 0
    moment = epoch + timedelta(days=correction_days, seconds=seconds)
    has_12_hour_clock = "am/pm" in codes or "a/p" in codes
    hour = (moment.hour % 12 or 12) if has_12_hour_clock else moment.hour
    number_by_letter = {"m": moment.month, "d": moment.day, "h": hour, "s": moment.second}
    fraction_digits = iter(f"{fraction:0{places}}")

    def format_token(index: int) -> str:
        code, text = tokens[index]
        if code in ("am/pm", "a/p"):
            morning, afternoon = (text.upper() if code == "am/pm" else text).split("/")
            return afternoon if moment.hour >= 12 else morning
        if code == "0":
            return next(fraction_digits, "0")
        if code.startswith("["):
            elapsed = seconds // SECONDS_PER_UNIT[code[1]]
            return f"{elapsed:0{len(code) - 2}}"
        if code.startswith("y"):
            return str(moment.year) if len(code) > 2 else f"{moment.year % 100:02}"
        if code[:1] not in number_by_letter:
            return text
        if len(code) > 2 and code[0] in "md":
            return _name_month_or_weekday(code, moment, language)
        number = moment.minute if _is_minutes(codes, index) else number_by_letter[code[0]]
        return f"{number:0{min(2, len(code))}}"

    return "".join(format_token(index) for index in range(len(tokens)))


def _count_second_decimals(codes: list[str]) -> int:
    """Count the zeros in a code such as ss.000."""
    if "0" not in codes:
        return 0
    zeros = takewhile(lambda code: code == "0", codes[codes.index("0") :])
    return len(list(zeros))


def _is_minutes(codes: list[str], index: int) -> bool:
    """Return whether a code is minutes. `m` is minutes after hours or before seconds, and otherwise the month."""
    if not codes[index].startswith("m"):
        return False
    return _join_unit_letters(codes[:index]).endswith("h") or _join_unit_letters(codes[index + 1 :]).startswith("s")


def _join_unit_letters(codes: list[str]) -> str:
    """Return a letter for each code that is part of a date or a time: "hms" for [h]:mm:ss."""
    return "".join(code.lstrip("[")[0] for code in codes if code and code[0] in "ymdhs[")


def _name_month_or_weekday(code: str, moment: datetime, language: Locale) -> str:
    if code[0] == "m":
        name = str(language.months["format"]["wide"][moment.month])
    else:
        name = str(language.days["format"]["wide"][moment.weekday()])
    if len(code) == 3:
        return name[:3]
    return name[0] if code == "mmmmm" else name
