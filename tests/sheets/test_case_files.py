import io

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from curator_flask.batches.cases import CaseContent, split_tags
from curator_flask.errors import InputError
from curator_flask.interpreters.definitions import Definition, Input, StepDefinition
from curator_flask.sheets.exports import case_files
from graders.support.text import trim
from tests.support.letters import DEFINITION

AWKWARD = [
    "=1+1",
    "#N/A",
    "007",
    "_x000D_",
    "_x005F_",
    "x005F_",
    "_x0041",
    "\r\n",
    "\x07",
    "\uffff",
    "😀",
    "\t",
    ";",
    "<a>",
]
TEXTS = st.lists(
    st.sampled_from(AWKWARD) | st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=4), max_size=4
)
VALUES = TEXTS.map(lambda parts: trim("".join(parts)))
CASES = st.builds(
    CaseContent,
    VALUES.filter(bool),
    st.dictionaries(st.sampled_from(["ofício", "nota", "texto"]), VALUES.filter(bool)).map(
        lambda some: {"ofício": "x"} | some
    ),
    st.dictionaries(st.sampled_from(DEFINITION.step_names), VALUES.filter(bool)),
    st.lists(VALUES, max_size=2).map(split_tags),
)


def written(write, *arguments):
    write(file := io.BytesIO(), *arguments)
    return file.getvalue()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=80)
@given(st.lists(CASES, min_size=1, max_size=4))
def test_export_then_import_gives_the_same_cases(find, cases):
    for name, data in (
        ("a.xlsx", written(case_files.write_workbook, DEFINITION, ["nota", "texto"], cases)),
        ("a.jsonl", written(case_files.write_json_lines, cases)),
    ):
        assert [
            CaseContent(
                case.label, {key: text for key, text in case.inputs.items() if text}, case.references, case.tags
            )
            for case in find(data, name).cases
        ] == cases


@pytest.mark.parametrize(
    ("extra", "text"), [("nota", "😀" * 20_000), ("etiquetas", "x"), ("label", "x")], ids=str.isascii
)
def test_what_a_workbook_would_change_is_sent_to_json_lines(find, extra, text):
    cases = [CaseContent("a", {"ofício": "b", extra: text}, {})]
    with pytest.raises(InputError, match="JSON Lines"):
        written(case_files.write_workbook, DEFINITION, [extra], cases)
    assert find(written(case_files.write_json_lines, cases), "a.jsonl").cases == cases


@pytest.mark.parametrize("language", ["en", "pt"])
def test_template_is_text_and_its_examples_are_not_imported(find, language):
    data = written(case_files.write_template, DEFINITION, language)
    book = openpyxl.load_workbook(io.BytesIO(data))
    sheet = book["cases"]
    assert (book.sheetnames, sheet.max_row) == (["cases", "help"], 3)
    assert [cell.value for cell in sheet[1]] == ["label", "ofício", "Espécie", "Órgão", "tags"]
    assert {cell.number_format for cell in (*sheet[2], *sheet[3], *sheet.column_dimensions.values())} == {"@"}
    assert {cell.value for cell in sheet[1]} < {cell.value for cell in book["help"]["A"]}
    untouched = find(data)
    assert (untouched.cases, untouched.notes[0][:14]) == ([], "2 example rows")

    sheet["A2"], sheet["B2"], sheet["C2"] = "mine", "Cumpra-se", "DESPACHO"
    found = find(written(book.save))
    assert found.cases == [CaseContent("mine", {"ofício": "Cumpra-se"}, {"Espécie": "DESPACHO"})]
    assert [note[:13] for note in found.notes] == ["1 example row", "Row 2 still h"]


def test_input_named_label_leaves_the_label_an_alias():
    definition = Definition((Input("Label"),), (StepDefinition("tags", "a"),))
    book = openpyxl.load_workbook(io.BytesIO(written(case_files.write_template, definition, "en")))
    assert [cell.value for cell in book["cases"][1]] == ["caso", "Label", "tags", "etiquetas"]
