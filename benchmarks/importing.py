"""Importing 10,000 cases of 4 KB against a bare openpyxl read, and the editor at 10,000 cases against 200."""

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
    chance, book = random.Random(1), openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("cases")
    sheet.append(["label", "letter", "Kind", "Court", "tags"])
    for number in range(cases):
        text = " ".join(chance.choices(WORDS.split(), k=900))[:4000]
        sheet.append([f"Letter {number}", text, chance.choice("ABCD"), f"Court {number % 27}", f"tag {number % 9}"])
    book.save(path)


def bare_read(path: Path) -> None:
    book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    for _row in book["cases"].iter_rows(values_only=True):
        pass
    book.close()


def import_seconds(client: FlaskClient, batch_id: int, path: Path) -> float:
    """Of the request that the Import button makes: it reads the file, checks it, and stores the cases."""
    with path.open("rb") as file:
        address = client.post(f"/batches/{batch_id}/import", data={"file": (file, path.name)}).location
    [basis] = re.findall(r'name="basis"[^>]* value="(\w+)"', pages.fetch(client, address))
    seconds = pages.timed(lambda: client.post(address, data={"basis": basis, "import": "checked"}))
    pages.fetch(client, f"{address}/report")
    return seconds


def main(folder: Path) -> None:
    client, engine = pages.start(folder / "home")
    with database.writing(engine) as session:
        version = versions.save(session, None, "Letters", DEFINITION)
        small, *large = (batches.create(session, version.interpreter_id, f"{n}").id for n in range(ROUNDS + 1))
    write_workbook(few := folder / "few.xlsx", 200)
    write_workbook(many := folder / "many.xlsx", 10_000)
    import_seconds(client, small, few)
    rounds = [(pages.timed(partial(bare_read, many)), import_seconds(client, batch, many)) for batch in large]
    bare, ours = map(statistics.median, zip(*rounds, strict=True))
    ratio = statistics.median(seconds / its_bare for its_bare, seconds in rounds)
    print(f"import: {ratio:.2f} ({bare:.2f} s bare, {ours:.2f} s)")
    print(f"peak memory of the whole process: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000:.0f} MB")
    for name, query in (("editor, first page", ""), ("editor, last page", "?page=9999"), ("search", "?q=Letter+17")):
        works = [partial(pages.fetch, client, f"/batches/{batch}{query}") for batch in (small, large[0])]
        pages.compare(name, works, 3 if name == "search" else 25)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
