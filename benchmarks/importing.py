"""Times an import of 10,000 cases of 4 KB against a bare openpyxl read, and the editor at 10,000 cases and 200."""

import random
import re
import resource
import statistics
import tempfile
from functools import partial
from pathlib import Path

import openpyxl
from flask.testing import FlaskClient

from benchmarks.support import pages
from curator_flask.batches import batches
from curator_flask.db import database
from curator_flask.db.records.interpreters import Input
from curator_flask.interpreters import versions
from curator_flask.interpreters.definitions import Definition, StepDefinition

ROUNDS = 5
WORDS = "ofício juízo prazo intimação réu autos decisão vara trabalho cumpra-se de a o em para que não nº 15 dias"
DEFINITION = Definition((Input("letter"),), (StepDefinition("Kind", "Classify"), StepDefinition("Court", "Name it")))


def write_workbook(path: Path, cases: int) -> None:
    rng = random.Random(1)
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("cases")
    sheet.append(["label", "letter", "Kind", "Court", "tags"])
    for number in range(cases):
        text = " ".join(rng.choices(WORDS.split(), k=900))[:4000]
        sheet.append([f"Letter {number}", text, rng.choice("ABCD"), f"Court {number % 27}", f"tag {number % 9}"])
    book.save(path)


def read_bare(path: Path) -> None:
    book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    for _row in book["cases"].iter_rows(values_only=True):
        pass
    book.close()


def time_import(client: FlaskClient, batch_id: int, path: Path) -> float:
    """Return the seconds that the Import button's request takes to read the file, check it and store the cases."""
    with path.open("rb") as file:
        url = client.post(f"/batches/{batch_id}/import", data={"file": (file, path.name)}).location
    [basis] = re.findall(r'name="basis"[^>]* value="(\w+)"', pages.fetch(client, url))
    seconds = pages.timed(lambda: client.post(url, data={"basis": basis, "import": "checked"}))
    pages.fetch(client, f"{url}/report")
    return seconds


def main(folder: Path) -> None:
    client, engine = pages.start(folder / "home")
    with database.writing(engine) as session:
        version = versions.save(session, None, "Letters", DEFINITION)
        small_batch, *large_batches = (
            batches.create(session, version.interpreter_id, f"{n}").id for n in range(ROUNDS + 1)
        )
    small_file = folder / "few.xlsx"
    large_file = folder / "many.xlsx"
    write_workbook(small_file, 200)
    write_workbook(large_file, 10_000)
    time_import(client, small_batch, small_file)
    rounds = [
        (pages.timed(partial(read_bare, large_file)), time_import(client, batch, large_file)) for batch in large_batches
    ]
    bare, ours = map(statistics.median, zip(*rounds, strict=True))
    ratio = statistics.median(seconds / bare_s for bare_s, seconds in rounds)
    print(f"import: {ratio:.2f} ({bare:.2f} s bare, {ours:.2f} s)")
    print(f"peak memory of the whole process: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000:.0f} MB")
    for name, query in (("editor, first page", ""), ("editor, last page", "?page=9999"), ("search", "?q=Letter+17")):
        actions = [
            partial(pages.fetch, client, f"/batches/{batch}{query}") for batch in (small_batch, large_batches[0])
        ]
        pages.compare(name, actions, 3 if name == "search" else 25)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
