"""The kinds of case file, and the refusal of one that is not what its name says."""

import re
from enum import Enum, auto
from pathlib import PurePath

from curator_flask.errors import InputError, quoted
from curator_flask.i18n.translate import _


class Kind(Enum):
    XLSX = auto()
    XLS = auto()
    DELIMITED = auto()
    JSON_LINES = auto()


ENDINGS = {".xlsx": Kind.XLSX, ".xlsm": Kind.XLSX, ".xls": Kind.XLS, ".jsonl": Kind.JSON_LINES}
ENDINGS |= dict.fromkeys((".csv", ".tsv", ".txt"), Kind.DELIMITED)
ZIP, COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# Excel wraps an .xlsx that has a password in a compound file, as a stream of this name.
ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
MARKUP = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype|html|table|\?xml|meta|head)", re.IGNORECASE)


def by_name(name: str) -> Kind:
    if kind := ENDINGS.get(PurePath(name).suffix.lower()):
        return kind
    raise InputError(_("A case file's name must end in one of %(endings)s.", endings=quoted(ENDINGS)))


def check_content(raw: bytes, kind: Kind) -> None:
    if raw.startswith(COMPOUND_FILE) and ENCRYPTED in raw:
        raise password_refusal()
    for start, real, ending in ((ZIP, Kind.XLSX, ".xlsx"), (COMPOUND_FILE, Kind.XLS, ".xls")):
        if raw.startswith(start):
            if kind == real:
                return
            raise InputError(
                _("The file seems to be an %(ending)s workbook. Rename it to end in %(ending)s.", ending=ending)
            )
    if raw.startswith(b"%PDF-"):
        raise InputError(_("The file is a PDF under another name. Cases must be in a spreadsheet."))
    if MARKUP.match(raw[:1000]):
        raise InputError(_("The file is a web page or XML under another name. Open it in Excel, and save it as .xlsx."))
    if kind in (Kind.XLSX, Kind.XLS):
        raise InputError(_("The file is not a workbook. If it is a CSV file, rename it to end in .csv."))


def password_refusal() -> InputError:
    return InputError(_("The workbook is protected by a password. Save a copy without one."))
