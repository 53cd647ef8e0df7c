import io

import openpyxl
import pytest

from curator_flask.errors import InputError
from curator_flask.sheets.column_mapping.columns import KnownHeaders
from curator_flask.sheets.exports import case_files
from curator_flask.sheets.reading import CaseFile
from curator_flask.sheets.tables import ReadOptions
from tests.support.letters import DEFINITION, HEADER, ROWS, WANTED
from tests.support.workbooks import with_sheets

CASES = [HEADER, *ROWS]
UNKNOWN = [["Número", "Teor", "Classe"], ["1", "Cumpra-se", "X"]]
NOT_CASES = {
    "cover": [["Lote de março"], ["Preencha a próxima aba."], ["Obrigado."]],
    "facts": [["Nome", "Ana"], ["Setor", "Jurídico"]],
    "glossary": [["Coluna", "Significado"], ["ofício", "O texto"], ["Espécie", "A classe"]],
    "classes": [["Espécie", "Descrição"], ["X", "Uma classe"]],
    "unfilled": [HEADER],
    "hidden": CASES,
}


@pytest.mark.parametrize("name", NOT_CASES)
def test_sheet_without_cases_is_passed_over_wherever_it_is(find, name):
    other = {name: NOT_CASES[name]}
    assert find(with_sheets(**other, Dados=CASES)).cases == WANTED
    assert find(with_sheets(Dados=CASES, **other)).cases == WANTED


@pytest.mark.parametrize("first", ["Jan", "cases"])
@pytest.mark.parametrize("second", [CASES, [["Lote"], [], ["texto"], ["Cite-se"]]])
def test_several_sheets_with_cases_are_refused_until_one_is_chosen(find, first, second):
    data = with_sheets(**{first: CASES}, Notas=NOT_CASES["cover"], Feb=second)
    with pytest.raises(InputError, match=f'"{first}", "Feb".*"sheet"'):
        find(data)
    assert find(data, sheet=first).cases == WANTED


def test_sheets_under_unknown_headers_are_told_apart_by_their_shape(tmp_path):
    def read(**sheets):
        (tmp_path / "a.xlsx").write_bytes(with_sheets(**sheets))
        return CaseFile(tmp_path / "a.xlsx", "a.xlsx").table(KnownHeaders(DEFINITION), ReadOptions())

    assert read(Capa=NOT_CASES["cover"], Dados=UNKNOWN).sheet == "Dados"
    assert read(Dados=UNKNOWN, Lista=NOT_CASES["classes"]).notes == [
        'Only the sheet "Dados" is imported, and not "Lista".'
    ]
    with pytest.raises(InputError, match='"Jan", "Feb"'):
        read(Jan=UNKNOWN, Feb=UNKNOWN)


def test_filled_template_needs_no_choice_even_when_its_sheet_is_renamed(find):
    case_files.write_template(template := io.BytesIO(), DEFINITION, "en")
    book = openpyxl.load_workbook(template)
    book["cases"].delete_rows(2, 2)
    for row in ROWS:
        book["cases"].append(row)
    book["cases"].title = "Março"
    book.save(filled := io.BytesIO())
    found = find(filled.getvalue())
    assert (found.cases, found.notes) == (WANTED, [])


JANUARY = [HEADER[1:3], *([f"Ofício {number}", "XY"[number % 2]] for number in range(12))]
NEW_ANSWERS = [[f"Carta {number}", f"Resposta {number}"] for number in range(6)]


@pytest.mark.parametrize(
    "second",
    [
        [["Documento", "Tipo"], *NEW_ANSWERS],
        [["Documento", "Tipo"], ["Carta", "X"]],
        [["Nº", "Documento", "Tipo"], *([str(number), *row] for number, row in enumerate(NEW_ANSWERS))],
        NEW_ANSWERS,
        [["Carta", "X"], ["Aviso", "Y"]],
    ],
)
def test_sheet_that_is_shaped_like_the_cases_needs_a_choice_whatever_its_headers(find, second):
    with pytest.raises(InputError, match='"Jan", "Feb"'):
        find(with_sheets(Jan=JANUARY, Feb=second))


@pytest.mark.parametrize(
    "other",
    [
        *(NOT_CASES[name] for name in ("cover", "facts", "glossary", "classes")),
        [[f"Nota {number}."] for number in range(9)],
        [[f"Campo {number}:", "valor"] for number in range(9)],
        [["Espécie", "Descrição"], *([name, f"A classe {name}"] for name in "STUVWXYZ")],
        [["Versão", "Data"], ["1", "março"], ["2", "abril"], ["3", "maio"]],
    ],
)
def test_cover_notes_or_list_as_wide_as_the_cases_needs_no_choice(find, other):
    assert len(find(with_sheets(Outra=other, Jan=JANUARY)).cases) == 12
