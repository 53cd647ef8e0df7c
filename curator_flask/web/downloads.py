"""Sends a file under a name made from users' words."""

import re
import tempfile
from collections.abc import Callable
from typing import Any

from flask import Response, send_file

TYPES = {
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".jsonl": "application/jsonl",
    ".json": "application/json",
}


def send(file: Any, name: str, ending: str) -> Response:
    stem = " ".join(re.sub(r"[^\w().,-]+", " ", name).split())[:100].strip(" .-") or "curator"
    response = send_file(file, TYPES[ending], as_attachment=True, download_name=stem + ending)
    response.headers["Cache-Control"] = "no-store"
    return response


def built(write: Callable[[Any], None], name: str, ending: str) -> Response:
    """Written to disk first, so that a refusal midway is a page and not half a file."""
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    try:
        write(file)
    except BaseException:
        file.close()
        raise
    file.seek(0)
    return send(file, name, ending)
