"""Checks where a report is to go, before any work is done for it."""

import os
from pathlib import Path

from curator_flask.core.errors import InputError
from curator_flask.core.language import _


def check_destination(path: Path, endings: tuple[str, ...] = (".xlsx", ".jsonl")) -> None:
    if path.suffix.lower() not in endings:
        raise InputError(_("The name %(path)s must end in %(endings)s.", path=path, endings=_(" or ").join(endings)))
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(_("%(path)s cannot be written. Name a file in a folder that you can write to.", path=path))
