"""Suites with documents and fields: what is refused, what is counted, and how long the files are kept."""

import json

import openpyxl
import pytest

from benchmarks.support.pdfs import pdf
from tests.support import summonses
from tests.support.bench import by_name
from tests.support.documents import locked_pdf, zipped
from tests.support.letters import table


def count_files(bench):
    return bench.sql("SELECT count(*) FROM files")[0][0]


def list_fields(model):
    return {field["field"]: (field["correct"], field["graded"]) for field in model["fields"]}


def test_every_bad_file_is_named_with_its_row_and_nothing_is_stored(bench):
    suite = summonses.write_suite(bench, 5)
    folder = bench.folder / "mandados"
    (folder / "mandado-2.pdf").unlink()
    (folder / "mandado-3.pdf").write_bytes(locked_pdf())
    (bench.folder / "mandado-4.pdf").write_bytes(pdf("Outro"))
    (bench.folder / "mandado-5.pdf").write_bytes(summonses.summons(5))
    refusal = " ".join(bench.curator("run", suite, status=2).stderr.split())
    assert "(2 matched, 1 missing, 2 refused)" in refusal
    assert 'Row 3, "mandado-2.pdf": There is no such file.' in refusal
    assert 'Row 4, "mandado-3.pdf": It is protected by a password.' in refusal
    assert 'Row 5, "mandado-4.pdf": Several files have this name' in refusal
    assert (count_files(bench), bench.sql("SELECT * FROM batches"), bench.provider.requests) == (0, [], [])


def test_zip_that_unpacks_to_too_much_is_refused_by_name(bench):
    (bench.folder / "casos.zip").write_bytes(zipped({f"{number}.txt": bytes(900_000) for number in range(3)}))
    bench.env["CURATOR_MAX_IMPORT_MB"] = "2"
    refusal = bench.curator("run", summonses.write_suite(bench, cases="casos.zip"), status=2).stderr
    assert '"casos.zip" are larger than the limit of 2 MB' in refusal


def test_names_of_files_are_sent_as_text_only_when_the_suite_says_so(bench):
    refusal = bench.curator("run", summonses.write_suite(bench, 1, ["exato"], documents=None), status=2).stderr
    assert 'add documents = ["mandado"]' in refusal
    suite = summonses.write_suite(bench, 1, ["exato"], documents=[])
    bench.provider.script = lambda _request: "{}"
    bench.result("run", suite)
    assert [request.prompt.split()[-1] for request in bench.provider.requests] == ["mandado-1.pdf"]


def test_fields_are_counted_for_each_model_and_a_rule_can_ask_for_one(bench):
    rule = {"fields": {"Dados.valor": {"min_accuracy": 0.9}}}
    suite = summonses.write_suite(bench, rule=rule)
    rows = summonses.rows(6)
    rows[2][3] = ""  # The second date, which "fraco" gets wrong.
    (bench.folder / "casos.csv").write_text(table(rows))
    models = by_name(bench.result("run", suite))
    assert {name: list_fields(model) for name, model in models.items()} == {
        "exato": {"vara": (6, 6), "data": (5, 5), "valor": (6, 6)},
        "médio": {"vara": (6, 6), "data": (4, 5), "valor": (6, 6)},
        "fraco": {"vara": (6, 6), "data": (3, 5), "valor": (4, 6)},
    }
    assert [models[name]["correct"] for name in summonses.MODELS] == [6, 5, 3]
    shown = " ".join(bench.curator("job", "show", 1).stdout.split())
    assert 'Why not fraco? Accuracy of the field "Dados.valor": 66.7%' in shown
    assert "Why not médio? Accuracy of the field" not in shown

    bench.curator("job", "export", 1, "report.xlsx")
    report = openpyxl.load_workbook(bench.folder / "report.xlsx")
    assert report.sheetnames[3] == "Fields"
    assert len(list(report["Fields"].values)) == 4


def test_rule_for_an_unknown_field_is_refused_before_any_call(bench):
    suite = summonses.write_suite(bench, rule={"fields": {"Dados.prazo": {"min_accuracy": 0.9}}})
    assert "Dados.prazo" in bench.curator("run", suite, status=2).stderr
    assert bench.provider.requests == []


def test_json_reference_has_its_keys_as_fields_and_a_regrade_counts_them_in_an_older_job(bench):
    cases = [{"input": {"text": "letter 1"}, "expected": {"Q1": {"a": 1, "b": {"c": 2}}}}]
    bench.provider.script = lambda _request: json.dumps({"a": 1, "b": {"c": 3}})
    assert list_fields(bench.run(cases=cases, steps=1)["models"][0]) == {"a": (1, 1), "b": (0, 1)}
    bench.sql("UPDATE step_results SET field_grades = NULL")
    bench.curator("job", "regrade", 1)
    assert list_fields(bench.result("job", "show", 1)["models"][0]) == {"a": (1, 1), "b": (0, 1)}


@pytest.mark.parametrize("form", ["ZIP", "documents_folder"])
def test_documents_can_come_in_a_zip_or_from_another_folder(bench, form):
    sheet = table(summonses.rows(2))
    (bench.folder / "casos.zip").write_bytes(zipped({"lote/casos.csv": sheet, **summonses.files(2)}))
    (bench.folder / "planilhas").mkdir()
    (bench.folder / "planilhas/casos.csv").write_text(sheet)
    keys = {"cases": "casos.zip"} if form == "ZIP" else {"cases": "planilhas/casos.csv", form: "mandados"}
    assert bench.result("run", summonses.write_suite(bench, 2, ["exato"], **keys))["models"][0]["correct"] == 2


def test_changed_file_of_the_same_name_is_sent_and_the_old_job_keeps_the_old_one(bench):
    suite = summonses.write_suite(bench, 1, ["exato"])
    bench.result("run", suite)
    (bench.folder / "mandados/mandado-1.pdf").write_bytes(summonses.summons(2))
    assert bench.result("run", suite)["models"][0]["correct"] == 0
    assert count_files(bench) == 2


def test_demo_shows_fields_with_no_key(bench):
    models = by_name(bench.result("demo", "documents"))
    assert list_fields(models["demo-large"])["data"] == (30, 30)
    assert list_fields(models["demo-small"])["data"] == (18, 30)
