"""Tells a case file's format from its name, and refuses a file that is not what its name says."""

import re
from enum import Enum, auto
from pathlib import PurePath

from curator_flask.errors import InputError, quote_names
from curator_flask.i18n.translate import _


class FileType(Enum):
    """A format of case file. DELIMITED is CSV with any separator, and JSON includes JSON Lines."""

    XLSX = auto()
    XLS = auto()
    ODS = auto()
    DELIMITED = auto()
    JSON = auto()

    @property
    def is_workbook(self) -> bool:
        return self in (FileType.XLSX, FileType.XLS, FileType.ODS)


FILE_TYPE_BY_EXTENSION = {
    ".xlsx": FileType.XLSX,
    ".xlsm": FileType.XLSX,
    ".xls": FileType.XLS,
    ".ods": FileType.ODS,
    ".csv": FileType.DELIMITED,
    ".tsv": FileType.DELIMITED,
    ".txt": FileType.DELIMITED,
    ".json": FileType.JSON,
    ".jsonl": FileType.JSON,
    ".ndjson": FileType.JSON,
}
# The first bytes of an .xlsx or an .ods, which are zip archives, and of an .xls, which is a compound file.
ZIP_SIGNATURE = b"PK\x03\x04"
COMPOUND_FILE_SIGNATURE = b"\xd0\xcf\x11\xe0"
# Of the two zip archives, only an .ods has a member of this name.
OPEN_DOCUMENT_MANIFEST = b"META-INF/manifest.xml"
# Excel wraps an .xlsx that has a password in a compound file, as a stream of this name.
ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")
# The start of a web page or of XML, such as <html or <?xml, perhaps after a byte order mark.
MARKUP = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype|html|table|\?xml|meta|head)", re.IGNORECASE)


def get_type_by_name(name: str) -> FileType:
    if file_type := FILE_TYPE_BY_EXTENSION.get(PurePath(name).suffix.lower()):
        return file_type
    raise InputError(
        _("A case file's name must end in one of %(endings)s.", endings=quote_names(FILE_TYPE_BY_EXTENSION))
    )


def check_content(raw: bytes, named_type: FileType) -> None:
    """Refuse a file that has a password, or whose first bytes show that it is not what its name says."""
    if raw.startswith(COMPOUND_FILE_SIGNATURE) and ENCRYPTED_STREAM in raw:
        raise make_password_error()
    if ending := _find_workbook_ending(raw):
        if named_type == FILE_TYPE_BY_EXTENSION[ending]:
            return
        raise InputError(
            _("The file seems to be an %(ending)s workbook. Rename it to end in %(ending)s.", ending=ending)
        )
    if raw.startswith(b"%PDF-"):
        raise InputError(_("The file is a PDF under another name. Cases must be in a spreadsheet."))
    if MARKUP.match(raw[:1000]):
        raise InputError(_("The file is a web page or XML under another name. Open it in Excel, and save it as .xlsx."))
    if named_type.is_workbook:
        raise InputError(_("The file is not a workbook. If it is a CSV file, rename it to end in .csv."))


def _find_workbook_ending(raw: bytes) -> str | None:
    """Return the ending that suits a workbook's bytes, or None if they are no workbook's."""
    if raw.startswith(COMPOUND_FILE_SIGNATURE):
        return ".xls"
    if not raw.startswith(ZIP_SIGNATURE):
        return None
    return ".ods" if OPEN_DOCUMENT_MANIFEST in raw else ".xlsx"


def make_password_error() -> InputError:
    return InputError(_("The workbook is protected by a password. Save a copy without one."))
