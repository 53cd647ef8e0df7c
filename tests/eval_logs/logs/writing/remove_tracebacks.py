"""Removes the tracebacks from a .eval log, since they name the folders of the machine that wrote it."""

import json
import sys
import zipfile

import inspect_ai.log  # noqa: F401  Importing it teaches `zipfile` to read and write Zstandard.


def remove_tracebacks(fields):
    return {name: "(removed)" if name.startswith("traceback") and value else value for name, value in fields.items()}


with zipfile.ZipFile(sys.argv[1]) as archive:
    documents = {name: json.loads(archive.read(name), object_hook=remove_tracebacks) for name in archive.namelist()}
with zipfile.ZipFile(sys.argv[1], "w", zipfile.ZIP_ZSTANDARD) as archive:
    for name, document in documents.items():
        archive.writestr(name, json.dumps(document))
