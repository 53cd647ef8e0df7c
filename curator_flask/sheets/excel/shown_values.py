"""Finds the Excel format and the locale under which a value is shown as a given text.

An .ods file has no Excel formats. With one, its dates and amounts are graded and exported as any workbook's are.
A text that no format gives stays plain text.
"""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import lru_cache

from openpyxl.utils.datetime import WINDOWS_EPOCH

from curator_flask.sheets.excel.values import NumberCell, get_formatter

LOCALES = ("en", "pt_BR")
# A date in digits, perhaps with a time, such as 02/04/26 or 2026-04-02 13:05.
NUMERIC_DATE = re.compile(r"(\d+)([-/.])(\d+)[-/.](\d+)(?: (\d+):\d\d(:\d\d)?)?")
DATE_ORDERS = ("dmy", "mdy", "ymd")
# An amount, with whatever is before and after its digits, such as R$ 1.234,50 or 15%.
AMOUNT = re.compile(r'-?(?P<prefix>[^\d"]*)(?P<digits>\d[\d.,]*)(?P<percent>%?)(?P<suffix>[^\d"]*)')
# More than any amount has, and few enough to keep the patterns quick.
MAX_LENGTH = 60


@lru_cache(maxsize=4096)
def attach_date(text: str, moment: datetime) -> str:
    parts = NUMERIC_DATE.fullmatch(text[:MAX_LENGTH])
    if not parts:
        return text
    first, mark, second, third, hours, seconds = parts.groups()
    time_code = f" {'h' * len(hours)}:mm{':ss' if seconds else ''}" if hours else ""
    codes = [
        mark.join(letter * len(digits) for letter, digits in zip(order, (first, second, third), strict=True))
        + time_code
        for order in DATE_ORDERS
    ]
    return _attach(text, (moment - WINDOWS_EPOCH) / timedelta(days=1), codes)


@lru_cache(maxsize=4096)
def attach_amount(text: str, number: float) -> str:
    parts = AMOUNT.fullmatch(text[:MAX_LENGTH])
    if not parts:
        return text
    # The digits after the last mark are decimals, unless that mark is for thousands.
    *earlier_groups, last_group = re.split("[.,]", parts["digits"])
    decimals = ["", "." + "0" * len(last_group)] if earlier_groups else [""]
    prefix = f'"{parts["prefix"]}"' if parts["prefix"] else ""
    suffix = parts["percent"] + (f'"{parts["suffix"]}"' if parts["suffix"] else "")
    codes = [prefix + whole + fraction + suffix for whole in ("0", "#,##0") for fraction in decimals]
    return _attach(text, number, codes)


def attach_truth(text: str, is_true: bool) -> str:
    return _attach(text, is_true, ["General"])


def _attach(text: str, number: float, codes: Iterable[str]) -> str:
    for code in codes:
        for locale in LOCALES:
            if get_formatter(locale).format(number, code) == text:
                return NumberCell(text, number, code, locale)
    return text
