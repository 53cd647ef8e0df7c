"""Times an import of 1,000 PDFs against a bare pypdfium2 loop, and measures a lane's memory at 100 and 1,000."""

import random
import re
import statistics
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from zipfile import ZipFile

import pypdfium2
from sqlalchemy import func, select

from benchmarks.importing import WORDS
from benchmarks.support import pages
from benchmarks.support.pdfs import pdf
from benchmarks.support.provider import Provider
from benchmarks.support.rig import MODELS, Rig, always_right, is_lane, megabytes, model, report
from curator_flask.batches import batches
from curator_flask.db import database
from curator_flask.db.records.interpreters import Input
from curator_flask.db.tables import StoredFile
from curator_flask.interpreters import versions
from curator_flask.interpreters.definitions import Definition, StepDefinition
from curator_flask.sheets.documents import uploads

ROUNDS = 3
FILE_BYTES = 200_000
PAGES = 5
DEFINITION = Definition((Input("letter", is_document=True),), (StepDefinition("Kind", "Classify {{letter}}"),))


def write_pdfs(folder: Path, count: int) -> list[Path]:
    """Write distinct PDFs of five full pages of text. Random bytes, like a font or a logo, bring each to its size."""
    rng = random.Random(1)
    folder.mkdir()
    paths = [folder / f"{number}.pdf" for number in range(count)]
    for path in paths:
        texts = ["\n".join(" ".join(rng.choices(WORDS.split(), k=13)) for _line in range(38)) for _ in range(PAGES)]
        path.write_bytes(pdf(*texts, unused=rng.randbytes(FILE_BYTES - len(pdf(*texts)))))
    return paths


def read_bare(paths: Sequence[Path]) -> None:
    for path in paths:
        document = pypdfium2.PdfDocument(path)
        for page in document:
            page.get_textpage().get_text_bounded()
        document.close()


def time_import(home: Path, archive: Path) -> float:
    """Return the seconds from the upload of a ZIP to its stored cases, on a new database."""
    client, engine = pages.start(home)
    with database.writing(engine) as session:
        batches.create(session, versions.save(session, None, "Letters", DEFINITION).interpreter_id, "Letters")
    began = time.perf_counter()
    with archive.open("rb") as file:
        url = client.post("/batches/1/import", data={"file": (file, archive.name)}).location
    uploads.read_files(engine, 1, on_progress=lambda _done: None)
    [basis] = re.findall(r'name="basis"[^>]* value="(\w+)"', pages.fetch(client, url))
    client.post(url, data={"basis": basis, "import": "checked"})
    pages.fetch(client, f"{url}/report")
    return time.perf_counter() - began


def measure_import(folder: Path) -> None:
    paths = write_pdfs(folder / "letters", 1000)
    with ZipFile(folder / "letters.zip", "w") as archive:
        for path in paths:
            archive.write(path, path.name)
    rounds = [
        (pages.timed(partial(read_bare, paths)), time_import(folder / f"home-{number}", folder / "letters.zip"))
        for number in range(ROUNDS)
    ]
    bare, ours = map(statistics.median, zip(*rounds, strict=True))
    figure = f"{ours / bare:.2f} ({ours:.1f} s, {bare:.1f} s)"
    report("Import of 1,000 PDFs ÷ the bare loop", figure, "2", ours / bare <= 2)


def measure_job(provider: Provider, count: int) -> tuple[float, int]:
    """Send this many PDFs to four models as files. Return a lane's peak megabytes, and how many files are stored."""
    with Rig() as rig:
        cases = [{"input": path.name} for path in write_pdfs(rig.folder / "letters", count)]
        entries = [model(provider.url, f"model {n}", concurrency=4, send_documents="file") for n in range(MODELS)]
        steps = [{"name": "Kind", "instruction": "Classify {{doc}}"}]
        command = rig.start("run", rig.write_suite(cases, {"documents": ["doc"], "steps": steps, "models": entries}))
        lane_mb = 0.0
        while command.poll() is None:
            sizes = [megabytes(process) for process in rig.processes() if is_lane(process)]
            if len(sizes) == MODELS:
                lane_mb = max(lane_mb, *sizes)
            time.sleep(0.3)
        if command.returncode:
            raise SystemExit(f"The job went wrong: {rig.log.read_text()}")
        return lane_mb, rig.rows(select(func.count()).select_from(StoredFile))[0][0]


def main(folder: Path) -> None:
    measure_import(folder)
    provider = Provider(0.1, always_right)
    small_mb, _files = measure_job(provider, 100)
    large_mb, files = measure_job(provider, 1000)
    figure = f"{large_mb / small_mb:.2f} ({large_mb:.0f} MB, {small_mb:.0f} MB)"
    report("Memory of a lane at 1,000 documents ÷ at 100", figure, "1.1", large_mb / small_mb <= 1.1)
    report("Files stored for 1,000 documents and 4 models", f"{files:,}", "1,000", files == 1000)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
