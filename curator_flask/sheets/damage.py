"""Recognises text that was damaged before it reached us: by Excel saving a CSV file, or by a wrong encoding."""

import re

from curator_flask.errors import quote_names
from curator_flask.i18n.translate import _
from curator_flask.sheets.tables import Table

# Such as #N/A or #DIV/0!, in English or Portuguese.
EXCEL_ERROR = re.compile(r"#(N/[AD]|REF!|VAL(UE|OR)!|DIV/0!|NAME\?|NOME\?|N[UÚ]M!|NUL[LO]!)")
# Excel writes a whole number of 12 digits or more like 1.23457E+11. People seldom give as many decimals.
SHORTENED_NUMBER = re.compile(r"\d[.,]\d{4,5}E\+[1-4]\d")
# How the commonest accented letters of UTF-8 come out when read as Windows-1252.
GARBLED_UTF_8 = re.compile("Ã[§£©¡³ªµº¢´‡ƒ‰]|Â[ºª§°]")
# How those of Mac Roman and MS-DOS 850 come out: as signs in the middle of a word.
GARBLED_OTHER = re.compile("[A-Za-z][‡‚‹›ˆƒ¡¢£€][A-Za-zÆÇÌä‹›]|[a-z][ÆŽ]")
# The replacement character inside a word, where an earlier program could not decode a letter.
LOST_LETTER = re.compile("[A-Za-z]\ufffd+[A-Za-z]")


def find_damage(text: str, table: Table, is_reference: bool) -> str | None:
    """Say why an input or a reference cannot be what its author wrote. The words follow the name of its place."""
    is_csv = bool(table.separator)
    if is_csv and EXCEL_ERROR.fullmatch(text):
        return describe_excel_error(text)
    if is_csv and SHORTENED_NUMBER.fullmatch(text):
        return _(
            "is %(number)s, a long number whose last digits Excel has dropped. Format it as text and retype it. "
            "If the number is right, write its E as e.",
            number=text,
        )
    if text.isascii():
        return None
    garbled = None
    if table.is_encoding_a_guess:
        garbled = GARBLED_UTF_8.search(text) or GARBLED_OTHER.search(text)
    if is_reference:
        garbled = garbled or GARBLED_UTF_8.search(text) or LOST_LETTER.search(text)
    if garbled is None:
        return None
    return _(
        "has broken accents: %(text)s. Choose the file's encoding, or correct the text and save the file as UTF-8.",
        text=quote_names([text[max(0, garbled.start() - 10) : garbled.end() + 10]]),
    )


def describe_excel_error(text: str) -> str:
    return _("shows the error %(error)s. Correct its formula, or clear it.", error=text[:20])
