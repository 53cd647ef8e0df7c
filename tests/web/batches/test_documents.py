"""Documents and fields in the pages: importing, putting an upload right, showing, exporting and deleting."""

import hashlib
import io
import json
from zipfile import ZipFile

import pytest

from benchmarks.support.pdfs import SCANNED, pdf
from curator_flask.batches import batches
from curator_flask.db import database
from tests.support import summonses
from tests.support.documents import locked_pdf, zipped
from tests.support.letters import table
from tests.support.web.analyst import confirm, exported, upload, upload_documents
from tests.support.web.visitor import Visitor, errors, field_named, words

FIRST = hashlib.sha256(summonses.summons(1)).hexdigest()


@pytest.fixture
def member(visit, engine):
    summonses.empty_batch(engine)
    return visit("member")


def with_sheet(count, rows=None):
    return {"casos.csv": table(rows or summonses.rows(count)).encode(), **summonses.files(count)}


def stored_files(bench):
    return {data for (data,) in bench.sql("SELECT data FROM files")}


def graders(bench, batch=1):
    [(stored,)] = bench.sql("SELECT graders FROM batches WHERE id = ?", batch)
    return list(json.loads(stored).values())


def delete(visitor, address):
    page = visitor.get(f"{address}/delete")
    visitor.press(page, words(page.select_one("main form button")))


def test_zip_with_a_column_for_each_field_gets_its_comparisons_suggested(bench, engine, member):
    rows = summonses.rows(13)
    confirm(member, upload_documents(member, engine, {"lote.zip": zipped(with_sheet(13, rows))}))
    assert stored_files(bench) == set(summonses.files(13).values())
    [grader] = graders(bench)
    assert (grader["name"], grader["options"]["fields"]) == (
        "fields",
        summonses.FIELDS | {"valor": {"grader": "number"}},
    )
    assert exported(member)[0][1] == {"mandado": "mandado-1.pdf"}


def test_columns_with_plain_headers_are_ticked_as_fields(bench, engine, member):
    rows = [["label", "mandado", "vara", "Observação"], ["M1", "mandado-1.pdf", "1ª Vara", "ok"]]
    page = upload_documents(member, engine, with_sheet(1, rows))
    page = member.press(page, "Update the preview", **{field_named(page, "vara"): "y"})
    confirm(member, page, **{field_named(page, "Name of vara"): "juizo.nome"})
    assert graders(bench)[0]["options"]["fields"] == {"juizo.nome": {}}


def test_fields_are_not_offered_for_a_step_that_has_its_own_column(engine, member):
    rows = [["label", "mandado", "Dados", "Observação"], ["M1", "mandado-1.pdf", "1ª Vara", "ok"]]
    page = upload_documents(member, engine, with_sheet(1, rows))
    assert page.select("#fields details") == []
    assert len(member.press(page, "Update the preview", **{"reference-0": ""}).select("#fields details")) == 1


def test_field_that_no_answer_has_is_pointed_out_and_keeps_its_references_when_renamed(bench, visit):
    fields = {"vara": {}, "quantia": summonses.FIELDS["valor"]}
    step = {"name": "Dados", "instruction": summonses.INSTRUCTION, "fields": fields}
    rule = {"fields": {"Dados.quantia": {"min_accuracy": 0.9}}}
    suite = summonses.write_suite(
        bench, 3, ["fraco"], steps=[step], rule=rule, columns={"Dados.valor": "Dados.quantia"}
    )
    verdict = bench.result("run", suite, status=1)["verdict"]
    assert 'No answer has the field "Dados.quantia", so it is always wrong. The answers have "vara"' in verdict

    member = visit("member")
    member.press(
        member.follow(member.get("/batches/1/settings"), "Change or try Dados"), "Save", **{"field-1-name": "valor"}
    )
    bench.curator("job", "regrade", 1)
    bench.curator("job", "apply-rule", 1)
    result = bench.result("job", "show", 1)
    assert result["models"][0]["fields"][1] == {"step": "Dados", "field": "valor", "correct": 2, "graded": 3}
    assert result["rule"] == {"fields.Dados.valor.min_accuracy": 0.9}


def test_upload_names_its_bad_files_and_is_put_right_without_starting_again(bench, engine, member):
    files = with_sheet(4) | {"mandado-2.pdf": locked_pdf(), "mandado-4.pdf": pdf(SCANNED), "sobra.pdf": pdf("Sobra")}
    del files["mandado-3.pdf"]
    page = upload_documents(member, engine, files)
    shown = words(page.select_one("#documents"))
    assert "2 matched, 1 missing, 1 refused, 1 is a scan" in shown
    assert 'Row 3, "mandado-2.pdf": It is protected by a password.' in shown
    assert 'Row 4, "mandado-3.pdf": There is no such file.' in shown
    assert "Scans: Row 5." in shown
    assert "leave_out" in errors(confirm(member, page))
    assert (exported(member), locked_pdf() in stored_files(bench)) == ([], False)

    mended = {name: summonses.files(3)[name] for name in ("mandado-2.pdf", "mandado-3.pdf")}
    confirm(member, upload_documents(member, engine, mended, page, "Add to this upload"))
    assert len(exported(member)) == 4
    assert stored_files(bench) == {*summonses.files(3).values(), pdf(SCANNED)}


def test_rows_without_their_files_can_be_left_out_and_the_report_names_them(engine, member):
    page = upload_documents(member, engine, with_sheet(1, summonses.rows(2)))
    assert 'Left out: Row 3, "mandado-2.pdf"' in words(confirm(member, page, leave_out="y"))
    assert len(exported(member)) == 1


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (zipped({"../a.pdf": pdf("a")}), '"lote.zip" has a file that points outside the ZIP'),
        (zipped({"a.txt": bytes(3_000_000)}), "larger than the limit of 2 MB"),
        (zipped({"a.csv": "a", "b.xlsx": "b"}), "several case files"),
        (b"PK", "is damaged"),
    ],
    ids=["outside", "too large", "two sheets", "damaged"],
)
def test_bad_zip_is_refused_and_nothing_is_stored(bench, member, setting, data, cause):
    setting("max_import_mb", 2)
    assert cause in errors(upload(member, data, "lote.zip"))["file"]
    assert (stored_files(bench), bench.sql("SELECT * FROM uploads")) == (set(), [])


def test_text_input_with_the_names_of_files_is_offered_as_a_document(bench, engine, visit):
    summonses.empty_batch(engine, is_document=False)
    member = visit("member")
    page = upload_documents(member, engine, with_sheet(2))
    assert "No input is a document" in errors(confirm(member, page))[""]
    token = page.select_one("[name=csrf_token]")["value"]
    action = page.select_one("#document-input")["action"]
    member.client.post(action, data={"csrf_token": token, "input": "mandado"})
    confirm(member, member.get(page.address))
    assert stored_files(bench) == set(summonses.files(2).values())


def test_sheet_alone_corrects_the_references_of_the_batchs_documents(engine, member):
    confirm(member, upload_documents(member, engine, with_sheet(2)))
    rows = summonses.rows(2)
    rows[2][2] = "9ª Vara"
    confirm(member, upload(member, rows), mode="update")
    assert [(line[1]["mandado"], "9ª Vara" in str(line[2])) for line in exported(member)] == [
        ("mandado-1.pdf", False),
        ("mandado-2.pdf", True),
    ]


def test_export_imports_back_unchanged_even_where_two_files_share_a_name(bench, engine, member):
    rows = summonses.rows(2)
    rows[1][1], rows[2][1], rows[2][3] = "março/a.pdf", "abril/a.pdf", ""
    files = {"casos.csv": table(rows), "março/a.pdf": summonses.summons(1), "abril/a.pdf": summonses.summons(2)}
    confirm(member, upload_documents(member, engine, {"lote.zip": zipped(files)}))
    export = member.client.get("/batches/1/export.zip").data
    with ZipFile(io.BytesIO(export)) as archive:
        assert {archive.read(name) for name in archive.namelist() if name.endswith("/a.pdf")} == stored_files(bench)

    summonses.empty_batch(engine, name="Outro")
    confirm(member, upload_documents(member, engine, {"lote.zip": export}, "/batches/2/import"))
    assert exported(member, 2) == exported(member, 1)
    assert len(stored_files(bench)) == 2


def test_next_batch_of_an_interpreter_compares_its_fields_as_the_last_one_did(bench, engine, visit):
    bench.result("run", summonses.write_suite(bench, 1, ["exato"]))
    with database.writing(engine) as session:
        batches.create(session, 1, "Abril")
    member = visit("member")
    confirm(member, upload_documents(member, engine, with_sheet(1), "/batches/2/import"))
    assert graders(bench, 2) == graders(bench, 1)


def test_case_form_takes_one_file_and_refuses_a_bad_one_keeping_what_was_typed(bench, member):
    page = member.get("/batches/1/cases/new")
    document = field_named(page, "mandado")
    button = words(page.select_one("main .button.primary"))
    page = member.press(page, button, label="M1", **{document: (io.BytesIO(locked_pdf()), "a.pdf")})
    assert '"a.pdf": It is protected by a password.' in errors(page)[document]
    member.press(page, button, **{document: (io.BytesIO(summonses.summons(1)), "a.pdf")})
    assert exported(member)[0][:2] == ("M1", {"mandado": "a.pdf"})
    assert stored_files(bench) == {summonses.summons(1)}


def test_pages_and_download_need_a_login_and_the_file_is_never_shown_as_itself(app, engine, member, visit):
    confirm(member, upload_documents(member, engine, summonses.files(1)))
    page, download = f"/documents/{FIRST}/pages/1", f"/documents/{FIRST}/download/a.pdf"
    assert [Visitor(app).client.get(address).status_code for address in (page, download)] == [302, 302]
    client = visit("reviewer").client
    assert client.get(page).mimetype == "image/jpeg"
    assert client.get(f"/documents/{FIRST}/pages/2").status_code == 404
    response = client.get(download)
    assert (response.data, response.mimetype) == (summonses.summons(1), "application/octet-stream")
    assert response.headers["Content-Disposition"].startswith("attachment")


def test_file_goes_with_the_last_batch_or_job_that_uses_it(bench, engine, visit):
    suite = summonses.write_suite(bench, 1, ["exato"])
    bench.result("run", suite)
    (bench.folder / "mandados/mandado-1.pdf").write_bytes(summonses.summons(2))
    bench.result("run", suite)
    member = visit("member")
    other_batch = summonses.empty_batch(engine)
    confirm(member, upload_documents(member, engine, {"b.pdf": summonses.summons(2)}, f"/batches/{other_batch}/import"))

    assert len(stored_files(bench)) == 2
    delete(member, "/jobs/1")
    assert stored_files(bench) == {summonses.summons(2)}
    delete(member, "/jobs/2")
    delete(member, "/batches/1")
    assert stored_files(bench) == {summonses.summons(2)}
    delete(member, f"/batches/{other_batch}")
    assert (stored_files(bench), bench.sql("SELECT * FROM documents")) == (set(), [])


def test_field_table_opens_a_models_wrong_cases_with_a_row_for_each_field(bench, visit):
    bench.result("run", summonses.write_suite(bench))
    reviewer = visit("reviewer")
    rows = reviewer.get("/jobs/1").select(".by-field tbody tr")
    assert words(rows[1]) == "data weakest 100.0% 6 of 6 83.3% 5 of 6 50.0% 3 of 6"
    cases = reviewer.get(rows[2].select("td a")[0]["href"])
    assert [words(row.th) for row in cases.select(".matrix tbody tr")] == ["M3", "M6"]
    every_model = reviewer.get(rows[2].th.a["href"])
    assert [words(row) for row in every_model.select(".matrix tbody tr")] == ["M3 ✓ ✓ ✗", "M6 ✓ ✓ ✗"]


def test_suspect_reference_shows_and_corrects_only_the_field_in_doubt(bench, visit):
    suite = summonses.write_suite(bench, 1)
    rows = summonses.rows(1)
    rows[1][2] = "9ª Vara"
    (bench.folder / "casos.csv").write_text(table(rows))
    bench.result("run", suite)
    member = visit("member")
    page = member.get("/jobs/1/review/suspects")
    assert [words(heading) for heading in page.select(".suspect h3")] == ["vara"]
    member.press(page, "Correct and regrade")
    assert json.loads(exported(member)[0][2]["Dados"]) == dict(
        zip(summonses.FIELDS, summonses.rows(1)[1][2:], strict=True)
    )


def test_sheet_that_is_imported_again_keeps_a_comparison_that_was_changed_since(bench, engine, member):
    confirm(member, upload_documents(member, engine, with_sheet(2)))
    grader_page = member.follow(member.get("/batches/1/settings"), "Change or try Dados")
    member.press(grader_page, "Save", **{"field-0-comparison": '{"grader": "list"}'})
    changed = graders(bench)
    confirm(member, upload(member, summonses.rows(2)))
    assert graders(bench) == changed
    assert changed[0]["options"]["fields"]["vara"] == {"grader": "list"}


def test_answer_replaces_a_wrong_field_can_be_undone_and_never_overwrites_a_newer_correction(bench, visit):
    bench.result("run", summonses.write_suite(bench, 2, ["fraco"]))
    member = visit("member")
    before = exported(member)
    used = member.press("/jobs/1/steps/2", "Use this answer as the reference")
    assert exported(member)[1][2]["Dados"] == before[1][2]["Dados"].replace("02/03/2026", "02/04/2026")
    member.press(used, next(words(button) for button in used.select("button") if words(button).startswith("Undo")))
    assert exported(member) == before

    confirm(member, upload(member, [["label", "Dados.valor"], ["M2", "R$ 9,00"]]))
    assert "Regrade the job first" in words(member.press("/jobs/1/steps/2", "Use this answer as the reference"))
    assert "R$ 9,00" in exported(member)[1][2]["Dados"]


def test_input_that_has_documents_cannot_become_a_text(engine, member):
    confirm(member, upload_documents(member, engine, with_sheet(1)))
    page = member.get("/interpreters/1")
    refused = member.press(page, words(page.select_one("[value=save].primary")), **{field_named(page, "Kind"): "text"})
    assert 'have documents for "mandado", so it cannot be a text' in errors(refused)[""]
