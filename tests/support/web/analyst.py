"""An analyst's usual moves, for tests of what comes after them."""

import io
import json
import re

from curator_flask.batches import batches
from curator_flask.db import database
from curator_flask.interpreters import versions
from curator_flask.sheets.documents import uploads
from tests.support.letters import DEFINITION, table


def empty_batch(engine, name="March"):
    """Create a batch with no cases, and return its id."""
    with database.writing(engine) as session:
        version = versions.save(session, None, "Letters", DEFINITION)
        return batches.create(session, version.interpreter_id, name).id


def upload(visitor, content, name="cases.csv", page="/batches/1/import"):
    """Upload bytes, or rows as CSV, and return the page that follows."""
    data = table(content).encode() if isinstance(content, list) else content
    return visitor.press(page, "Upload and continue", file=(io.BytesIO(data), name))


def upload_documents(visitor, engine, files, page="/batches/1/import", button="Upload and continue"):
    """Upload these files, by name, read them as the supervisor's task would, and return the mapping screen."""
    waiting = visitor.press(page, button, file=[(io.BytesIO(data), name) for name, data in files.items()])
    if match := re.fullmatch(r"/batches/imports/(\d+)/documents", waiting.address):
        uploads.read_files(engine, int(match[1]), on_progress=lambda _done: None)
        return visitor.get(waiting.address)
    return waiting


def confirm(visitor, page, **typed):
    """Press the button that imports an uploaded file, and return the page that follows."""
    return visitor.press(page, page.select_one("button[value=checked]").text, **typed)


def exported(visitor, batch=1):
    """Return the values of each line of a batch's JSON Lines export."""
    lines = visitor.client.get(f"/batches/{batch}/export.jsonl").text.split("\n")
    return [tuple(json.loads(line).values()) for line in lines if line]
