"""Writes a date or a time, which a workbook stores as a count of days, as one section of a format code shows it."""

from datetime import datetime, timedelta
from itertools import takewhile

from babel import Locale
from openpyxl.utils.datetime import WINDOWS_EPOCH

from curator_flask.sheets.excel.format_codes import Token

DAY_S = 86_400
UNIT_S = {"h": 3600, "m": 60, "s": 1}


def write(days: float, tokens: list[Token], epoch: datetime, names: Locale) -> str:
    """Raises OverflowError past the year 9999."""
    codes = [token.code for token in tokens]
    places = len(list(takewhile("0".__eq__, codes[codes.index("0") :]))) if "0" in codes else 0
    seconds, fraction = divmod(round(days * DAY_S * 10**places), 10**places)
    # Excel counts a 29 February 1900 that never was.
    moment = epoch + timedelta(days=epoch == WINDOWS_EPOCH and 1 <= days < 60, seconds=seconds)
    hour = (moment.hour % 12 or 12) if {"am/pm", "a/p"} & set(codes) else moment.hour
    numbers = {"m": moment.month, "d": moment.day, "h": hour, "s": moment.second}
    fraction_digits = iter(f"{fraction:0{places}}")

    def part(index: int) -> str:
        code, text = tokens[index]
        if code in ("am/pm", "a/p"):
            return (text.upper() if code == "am/pm" else text).split("/")[moment.hour >= 12]
        if code == "0":
            return next(fraction_digits, "0")
        if code.startswith("["):
            return f"{seconds // UNIT_S[code[1]]:0{len(code) - 2}}"
        if code.startswith("y"):
            return str(moment.year) if len(code) > 2 else f"{moment.year % 100:02}"
        if code[:1] not in numbers:
            return text
        if len(code) > 2 and code[0] in "md":
            return _name(code, moment, names)
        return f"{moment.minute if _is_minutes(codes, index) else numbers[code[0]]:0{min(2, len(code))}}"

    return "".join(map(part, range(len(tokens))))


def _is_minutes(codes: list[str], index: int) -> bool:
    """`m` is minutes after hours or before seconds, and otherwise the month."""
    before, after = (
        "".join(code.lstrip("[")[0] for code in side if code and code[0] in "ymdhs[")
        for side in (codes[:index], codes[index + 1 :])
    )
    return codes[index][0] == "m" and (before.endswith("h") or after.startswith("s"))


def _name(code: str, moment: datetime, names: Locale) -> str:
    table, key = (names.months, moment.month) if code[0] == "m" else (names.days, moment.weekday())
    whole = str(table["format"]["wide"][key])
    return whole[:3] if len(code) == 3 else whole[0] if code == "mmmmm" else whole
