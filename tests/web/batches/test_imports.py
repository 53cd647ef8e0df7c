import pytest

from curator_flask.batches import batches
from curator_flask.db import database
from curator_flask.db.tables import Batch
from curator_flask.interpreters import versions
from tests.support.letters import HEADER, table
from tests.support.web.analyst import confirm, empty_batch, exported, upload
from tests.support.web.visitor import errors, field_named, words
from tests.support.workbooks import with_sheets, xlsx

TWO = [HEADER, ["A", "one", "X", "P", "old"], ["B", "two", "Y", "", ""]]
STORED = [
    ("A", {"ofício": "one"}, {"Espécie": "X", "Órgão": "P"}, ["old"]),
    ("B", {"ofício": "two"}, {"Espécie": "Y"}, []),
]


@pytest.fixture
def member(visit, engine):
    empty_batch(engine)
    return visit("member")


def figures(report):
    return [int(each.text) for each in report.select(".headline-figures dd")]


def test_wizard_keeps_its_answers_and_makes_the_batch_only_at_the_end(member, bench):
    assert (
        "already has a batch with this name" in errors(member.press("/batches/new", "Continue", name="MARCH"))["name"]
    )
    page = member.press(member.press("/batches/new", "Continue", name="April"), "Continue", grading_mode="manual")
    last = member.press(page, "Continue", instructions="frozen")
    back = member.follow(member.follow(member.get(last.address), "Back"), "Back")
    assert back.select_one("[checked]")["value"] == "manual"
    assert member.follow(back, "Back").select_one("#name")["value"] == "April"
    mapping = upload(member, TWO, page=last)
    assert bench.sql("SELECT count(*) FROM batches") == [(1,)]
    for _ in range(2):
        assert figures(confirm(member, mapping)) == [2, 2, 0, 1]
    assert bench.sql("SELECT name, version, grading_mode, pinned_version_id FROM batches")[1] == (
        "April",
        1,
        "manual",
        1,
    )
    assert exported(member, 2) == STORED
    assert member.press(last, "Skip, and add cases later").address == "/batches/2"
    assert list((bench.home / "uploads").iterdir()) == []


def test_columns_are_suggested_previewed_and_corrected(member, bench):
    page = upload(
        member,
        [
            ["Nº", "Documento", "Especies", "Tribunal", "Vara", "Obs", "Ano"],
            ["7", "a long letter", "X", "TRT", "2ª", "X", "2026"],
        ],
    )
    assert [words(cell) for cell in page.select("#preview tbody tr > *")][:4] == ["Case 1", "a long letter", "X", "—"]
    chosen = {"label": "0", field_named(page, "Órgão"): "3", "use-4": "tag", "use-5": "ignore", "send-6": "y"}
    page = member.get(member.press(page, "Update the preview", **chosen).address)
    assert [words(cell) for cell in page.select("#preview tbody tr > *")] == [
        "7",
        "a long letter",
        "X",
        "TRT",
        "2ª",
        "2026",
    ]
    confirm(member, page)
    assert exported(member) == [
        ("7", {"ofício": "a long letter", "Ano": "2026"}, {"Espécie": "X", "Órgão": "TRT"}, ["2ª"])
    ]
    assert bench.sql("SELECT sent_extras FROM batches") == [('["Ano"]',)]


def test_one_input_must_be_mapped_and_a_missing_required_one_is_asked_about(member):
    editor = member.press("/interpreters/1", "Add an input")
    member.press(editor, "Save", **{"inputs-1-title": "anexo"})
    page = upload(member, TWO)
    assert "at least one input" in errors(confirm(member, page, **{"input-0": ""}))["input-0"]
    question = confirm(member, page)
    assert "anexo" in words(question.select_one("[role=alert]"))
    assert exported(member) == []
    assert figures(member.press(question, "Import anyway")) == [2, 2, 2, 1]


def test_input_that_repeats_a_reference_draws_a_warning_before_and_after(member):
    page = member.press(upload(member, TWO), "Update the preview", **{"input-0": "2"})
    assert all("the models can see the answer" in each.text for each in (page, confirm(member, page)))


def test_further_imports_append_update_or_replace(member, bench):
    confirm(member, upload(member, TWO))
    report = confirm(member, upload(member, [["oficio"], ["two"]]))
    assert "now repeats another's inputs" in report.text
    confirm(
        member,
        upload(member, [["label", "oficio", "Órgão"], ["B", "2", "Q"], ["A", "one", ""], ["", "new", ""]]),
        mode="update",
    )
    assert exported(member) == [
        ("A", {"ofício": "one"}, {"Espécie": "X"}, ["old"]),
        ("B", {"ofício": "2"}, {"Espécie": "Y", "Órgão": "Q"}, []),
        ("Case 3", {"ofício": "two"}, {}, []),
        ("Case 4", {"ofício": "new"}, {}, []),
    ]
    confirm(member, upload(member, TWO), mode="replace")
    assert exported(member) == STORED
    assert bench.sql("SELECT version FROM batches UNION ALL SELECT count(*) FROM case_revisions") == [(4,), (2,)]


@pytest.mark.parametrize("ending", ["xlsx", "jsonl"])
def test_exported_batch_imports_back_with_no_change(member, bench, ending):
    confirm(
        member, upload(member, [[*HEADER, "nota"], ["=A", "a\nb", "007", "", "z, y", "n"], ["B", "c", "", "", "", ""]])
    )
    before, file = exported(member), member.client.get(f"/batches/1/export.{ending}").data
    confirm(member, upload(member, file, f"a.{ending}"), mode="replace")
    assert (exported(member), bench.sql("SELECT version FROM batches")) == (before, [(1,)])


@pytest.mark.parametrize(
    ("content", "name", "mode", "words"),
    [
        (b"", "a.csv", "", "is empty"),
        (b"x", "a.pages", "", "must end in"),
        (xlsx(TWO)[:700], "a.xlsx", "", "damaged or incomplete"),
        (b'oficio\n"open', "a.csv", "", "Row 2 opens a quote"),
        (xlsx([HEADER, ["C", "x"], ["D", "#REF!"]]), "a.xlsx", "replace", "Row 3, column B"),
        ([HEADER], "a.csv", "replace", "has no cases"),
        ([HEADER, ["A", "x"], ["A", "y"]], "a.csv", "update", 'These are repeated: "A"'),
        ([HEADER, ["C", "x"], ["D", "y"]], "a.csv", "append", "would have 4 cases. The limit is 3"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refused_import_leaves_the_batch_as_it_was(member, setting, content, name, mode, words):
    setting("max_cases", 3)
    confirm(member, upload(member, TWO))
    page = upload(member, content, name)
    assert words in (confirm(member, page, mode=mode) if mode else page).select_one(".error-summary").text
    assert exported(member) == STORED


def test_upload_past_the_limit_is_refused_by_name(member, setting):
    setting("max_file_mb", 1)
    setting("max_import_mb", 1)
    assert "limit of 1 MB" in errors(upload(member, b"oficio\n" + b"x" * 1_000_000))["file"]
    refused = member.client.post("/batches/1/import", data={"file": "x" * 3_000_000})
    assert (refused.status_code, "limit for a case file is 1 MB" in refused.text) == (413, True)


def test_reading_is_overridden_and_the_browsers_language_orders_dates(member):
    page = upload(member, table([HEADER, ["A", "ação"]], "|").encode("mac-roman"))
    page = member.press(page, "Read again", separator="|", encoding="mac-roman")
    assert words(page.select_one("#preview td")) == "ação"
    assert "whole number" in member.press(page, "Read again", header_row="x").text

    form = member.get("/batches/1/import")
    member.client.environ_base["HTTP_ACCEPT_LANGUAGE"] = "pt-BR,pt;q=0.9"
    book = xlsx([["oficio"], [(46086, "mm-dd-yy")]], lambda book: book.create_sheet("Outra"))
    page = upload(member, book, "a.xlsx", form)
    assert words(page.select_one("#preview td")) == "05/03/2026"
    assert words(member.press(page, "Ler de novo", locale="en").select_one("#preview td")) == "3/5/2026"
    assert "está vazia" in errors(member.press(page, "Ler de novo", sheet="Outra"))[""]


def test_user_chooses_among_sheets_that_hold_cases(member):
    page = upload(member, with_sheets(Jan=TWO[:2], Feb=[HEADER, TWO[2]]), "a.xlsx")
    assert '"Jan", "Feb"' in page.text
    assert not page.select("button[name=import]")
    confirm(member, member.press(page, "Continue", sheet="Feb"))
    assert exported(member) == STORED[1:]


def test_expected_column_of_a_longer_chain_is_offered_to_its_last_step(member):
    page = upload(member, [["oficio", "Expected"], ["Cumpra-se", "TRT"]])
    assert "We guessed" in page.select_one("#reference-1-hint").text
    confirm(member, page)
    assert exported(member) == [("Case 1", {"ofício": "Cumpra-se"}, {"Órgão": "TRT"}, [])]


def test_mapping_made_before_the_steps_moved_is_not_applied(member):
    page = upload(member, TWO)
    member.press(member.press("/interpreters/1", "Move down step 1"), "Save")
    again = confirm(member, page)
    assert "Check the columns again" in errors(again)[""]
    confirm(member, again)
    assert exported(member) == STORED


def test_references_alone_update_by_label_and_the_preview_shows_what_is_kept(member):
    confirm(member, upload(member, TWO))
    assert 'no case labelled "Z"' in errors(confirm(member, upload(member, [["Caso", "Órgão"], ["Z", "Q"]])))[""]
    page = upload(member, [["Caso", "Órgão", "Revisor"], ["B", "Q", "Maria"]])
    page = member.press(page, "Update the preview", mode="update", **{"input-0": ""})
    assert [words(cell) for cell in page.select("#preview td")] == ["two", "Y", "Q", "Maria"]
    confirm(member, page)
    confirm(member, upload(member, b'{"id": "A", "input": "1"}', "a.jsonl"), mode="update")
    confirm(member, upload(member, [["Caso", "REVISOR"], ["A", "Ana"]]))
    assert exported(member) == [
        ("A", {"ofício": "1", "Revisor": "Ana"}, *STORED[0][2:]),
        ("B", {"ofício": "two", "Revisor": "Maria"}, {"Espécie": "Y", "Órgão": "Q"}, []),
    ]


def test_next_months_file_with_the_same_labels_is_appended_and_an_update_says_what_it_overwrites(member):
    confirm(member, upload(member, [["Caso", "Teor", "Espécie"], ["1", "março", "X"]]))
    page = upload(member, [["Caso", "Teor", "Espécie"], ["1", "abril", "Y"]])
    assert "overwrites" not in page.text
    update = member.press(page, "Update the preview", mode="update").text
    assert all(f'overwrites {what} of 1 case in the batch: "1"' in update for what in ("an input", "a reference"))
    confirm(member, page)
    assert [case[1:3] for case in exported(member)] == [
        ({"ofício": "março"}, {"Espécie": "X"}),
        ({"ofício": "abril"}, {"Espécie": "Y"}),
    ]


def test_replacing_does_not_remove_cases_that_it_never_counted(member):
    confirm(member, upload(member, TWO))
    stale = upload(member, TWO)
    confirm(member, upload(member, [["oficio"], ["three"]]))
    again = confirm(member, stale, mode="replace")
    assert ("Remove the 3 cases" in again.text, len(exported(member))) == (True, 3)
    confirm(member, again)
    assert exported(member) == STORED


def test_guess_is_the_longest_text_and_says_so_and_unsent_columns_hide_no_duplicate(member):
    page = upload(member, [["Nº Ofício", "Texto do ofício"], ["1/26", "Cumpra-se"], ["2/26", "Cumpra-se"]])
    assert (words(page.select_one("#preview td")), "We guessed" in page.select_one("#input-0-hint").text) == (
        "Cumpra-se",
        True,
    )
    confirm(member, page)
    assert len(member.get("/batches/1?only=duplicates").select(".case-cards li")) == 2
    settings = member.get("/batches/1/settings")
    member.press(settings, "Save", **{field_named(settings, "Nº Ofício"): "y"})
    assert "counts twice" not in member.get("/batches/1").text


def test_corrected_file_keeps_the_columns_that_were_chosen(member):
    rows = [["Nº", "Teor", "Tipo"], ["A", "one", "X"], ["A", "", "Y"], ["A", "", "Z"]]
    page = upload(member, with_sheets(March=rows, April=rows), "cases.xlsx")
    page = member.press(page, "Continue", sheet="April")
    page = member.press(page, "Update the preview", label="0", **{"input-0": "1", "reference-0": "2"})
    assert 'Rows 3 and 4 lack the required input "ofício"' in words(page)
    assert 'Rows 2, 3 and 4 share the label "A"' in words(page)
    corrected = with_sheets(March=rows, April=[["April"], [], *rows[:2], ["B", "two", "Y"]])
    confirm(member, upload(member, corrected, "cases.xlsx", member.follow(page, "Choose another file")))
    assert [(label, references) for label, _inputs, references, _tags in exported(member)] == [
        ("A", {"Espécie": "X"}),
        ("B", {"Espécie": "Y"}),
    ]


@pytest.mark.parametrize("ending", [".xlsx", ".jsonl"])
def test_batchs_own_export_updates_it_and_other_cases_with_its_labels_are_appended(member, ending):
    confirm(member, upload(member, TWO))
    confirm(member, upload(member, member.client.get(f"/batches/1/export{ending}").data, f"March{ending}"))
    assert exported(member) == STORED
    page = upload(member, [HEADER[:2], ["A", "three"], ["C", "four"]])
    assert page.select_one("[name=mode][checked]")["value"] == "append"
    assert "Row 2 has a label that is already in the batch" in words(page)


@pytest.mark.parametrize(
    ("typed", "reference", "grader"),
    [({}, "X | Y", "one_of"), ({"lists-reference-1": "whole"}, '["X", "Y"]', "tolerant")],
)
def test_json_records_are_mapped_and_their_lists_are_alternatives_unless_said_otherwise(
    member, engine, typed, reference, grader
):
    page = upload(member, b'{"data": [{"question": "a long text", "answers": ["X", "Y"]}]}', "cases.json")
    confirm(member, member.press(page, "Update the preview", **{"reference-1": "1"}), **typed)
    assert exported(member) == [("Case 1", {"ofício": "a long text"}, {"Órgão": reference}, [])]
    with database.reading(engine) as session:
        batch = session.get(Batch, 1)
        assert batches.get_grader(batch, versions.load_batch_version(session, batch).steps[1].key).name == grader


def test_name_that_is_taken_during_the_wizard_is_numbered(member, engine):
    page = member.press("/batches/new", "Continue", name="April")
    mapping = upload(member, TWO, page=member.press(member.press(page, "Continue"), "Continue"))
    with database.writing(engine) as session:
        batches.create(session, 1, "april")
    assert '"April (2)"' in words(confirm(member, mapping).select_one("[role=status]"))
    assert exported(member, 3) == STORED


def test_update_is_preselected_once_the_labels_are_mapped_unless_the_user_chose_otherwise(member):
    def mode(page):
        return page.select_one("[name=mode][checked]")["value"]

    confirm(member, upload(member, TWO))
    page = upload(member, [["Nº", *HEADER[1:]], *TWO[1:]])
    mapped = member.press(page, "Update the preview", label="0")
    assert (mode(page), mode(mapped)) == ("append", "update")
    chosen = member.press(mapped, "Update the preview", mode="append")
    assert mode(member.press(chosen, "Update the preview")) == "append"
