"""Tells which tool wrote a file."""

import json
from typing import Any

from curator_flask.errors import InputError
from curator_flask.eval_logs import lm_eval_pairing
from curator_flask.eval_logs.types import INSPECT, LM_EVAL, PROMPTFOO, LogFile
from curator_flask.i18n.translate import _

ZIP_START = b"PK"
# Enough of a file to find its first character, and the first key of its first object.
START_BYTES = 4096


def identify(file: LogFile) -> tuple[str, Any]:
    """Return the tool that wrote a file, and its JSON. That is None for a file that is read a sample at a time."""
    with file.open() as stream:
        start = stream.read(START_BYTES)
        if start.startswith(ZIP_START):
            return INSPECT, None
        if lm_eval_pairing.is_samples_file(file.name, start):
            return LM_EVAL, None
        is_object = start.decode("utf-8-sig", errors="replace").lstrip().startswith("{")
        is_json_lines = file.name.lower().endswith(".jsonl")
        document = json.loads(start + stream.read()) if is_object and not is_json_lines else {}

    results = document.get("results")
    if isinstance(document.get("eval"), dict):
        return INSPECT, document
    if isinstance(results, dict) and isinstance(results.get("results"), list):
        return PROMPTFOO, document
    if isinstance(results, dict) and "configs" in document:
        return LM_EVAL, document
    raise InputError(
        _(
            "%(file)s is not a log that we can read. We read the .eval and .json logs of Inspect AI, the results and "
            "samples of LM Evaluation Harness, and the JSON results of promptfoo.",
            file=file.name,
        )
    )


def refuse_mixed_tools(files_by_tool: dict[str, str]) -> None:
    """Refuse files of two tools, given the name of a file for each tool so far."""
    if len(files_by_tool) == 1:
        return
    (tool, file_name), (other_tool, other_file_name) = files_by_tool.items()
    raise InputError(
        _(
            "%(file)s comes from %(tool)s, and %(other_file)s from %(other_tool)s. Import one tool's logs at a time.",
            file=file_name,
            tool=tool,
            other_file=other_file_name,
            other_tool=other_tool,
        )
    )
