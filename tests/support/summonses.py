"""A small extraction benchmark: summonses as PDFs, one step with three fields, and models that make known mistakes."""

import json
import re

import tomli_w

from benchmarks.support.pdfs import pdf
from curator_flask.batches import batches
from curator_flask.db import database
from curator_flask.db.records.interpreters import Input
from curator_flask.interpreters import versions
from curator_flask.interpreters.definitions import Definition, StepDefinition
from tests.support.letters import table

INSTRUCTION = "Extraia vara, data e valor deste mandado: {{mandado}}"
FIELDS = {
    "vara": {},
    "data": {"grader": "date", "options": {"locale": "pt_BR"}},
    "valor": {"grader": "number", "options": {"locale": "pt_BR"}},
}
HEADER = ["label", "mandado", "Dados.vara", "Dados.data", "Dados.valor"]
MODELS = ("exato", "médio", "fraco")


def summons(number):
    return pdf(f"MANDADO {number}\n{number}ª Vara Cível\nExpedido em {number:02}/03/2026\nR$ {number}.500,00")


def files(count):
    return {f"mandado-{number}.pdf": summons(number) for number in range(1, count + 1)}


def rows(count):
    return [HEADER] + [
        [f"M{number}", f"mandado-{number}.pdf", f"{number}ª Vara Cível", f"{number:02}/03/2026", f"R$ {number}.500,00"]
        for number in range(1, count + 1)
    ]


def extract(model, number):
    """Return a model's answer. "médio" gets every fifth date wrong, and "fraco" every second date and third amount."""
    has_wrong_date = {"exato": False, "médio": number % 5 == 0, "fraco": number % 2 == 0}[model]
    has_wrong_amount = model == "fraco" and number % 3 == 0
    return json.dumps(
        {
            "vara": f"{number}ª Vara Cível",
            "data": f"{number:02}/{4 if has_wrong_date else 3:02}/2026",
            "valor": number * 1000 + (0 if has_wrong_amount else 500),
        },
        ensure_ascii=False,
    )


def script(request):
    """Answer as the request's model does, if the summons came as text."""
    return extract(request.model, int(re.search(r"MANDADO (\d+)", request.prompt)[1]))


def write_suite(bench, count=6, models=MODELS, has_sheet=True, **keys):
    """Write the summonses and their suite into the bench's folder, and return the suite's path."""
    (bench.folder / "mandados").mkdir(exist_ok=True)
    for name, data in files(count).items():
        (bench.folder / "mandados" / name).write_bytes(data)
    step = {"name": "Dados", "instruction": INSTRUCTION}
    if has_sheet:
        (bench.folder / "casos.csv").write_text(table(rows(count)))
        step["fields"] = FIELDS
    suite = {
        "name": "Mandados" if has_sheet else "Mandados sem gabarito",
        "cases": "casos.csv" if has_sheet else "mandados",
        "inputs": ["mandado"],
        "documents": ["mandado"],
        "steps": [step],
        "models": [bench.model(model) if isinstance(model, str) else model for model in models],
    }
    bench.provider.script = script
    path = bench.folder / "mandados.toml"
    path.write_text(tomli_w.dumps({key: value for key, value in (suite | keys).items() if value is not None}))
    return path


def empty_batch(engine, is_document=True, name="Mandados de março"):
    """Create an interpreter for summonses and a batch with no cases, and return the batch's id."""
    definition = Definition((Input("mandado", is_document=is_document),), (StepDefinition("Dados", INSTRUCTION),))
    with database.writing(engine) as session:
        version = versions.save(session, None, f"Extração: {name}", definition)
        return batches.create(session, version.interpreter_id, name).id
