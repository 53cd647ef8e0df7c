"""Checks where a report is to go, before any work is done for it."""

import os
import re
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from curator_flask.errors import InputError
from curator_flask.i18n.translate import _

LOOKED_AT_BYTES = 65_536
DETAILS_START = re.compile(rb'\{"case": "(?:[^"\\]|\\.)*+", "step": ')


def check_destination(path: Path, endings: tuple[str, ...] = (".xlsx", ".jsonl")) -> None:
    if path.suffix.lower() not in endings:
        raise InputError(_("The name %(path)s must end in %(endings)s.", path=path, endings=_(" or ").join(endings)))
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(_("%(path)s cannot be written. Name a file in a folder that you can write to.", path=path))
    if path.is_file() and _may_hold_cases(path):
        raise InputError(_("%(path)s is not an earlier report, so it is not replaced. Choose another name.", path=path))


def _may_hold_cases(path: Path) -> bool:
    """A case file has the same endings, and its name is the one that the shell completes."""
    with suppress(OSError, BadZipFile, KeyError), path.open("rb") as file:
        if path.suffix.lower() == ".xlsx":
            with ZipFile(file).open("xl/workbook.xml") as sheets:
                names = re.findall(rb'sheet [^>]*?name="([^"]*)"', sheets.read(LOOKED_AT_BYTES))
            return len(names) != 3 or names[1] != b"Ranking"
        start = file.read(LOOKED_AT_BYTES)
        return b'"input":' in start.replace(b" ", b"") and not DETAILS_START.match(start)
    return False
