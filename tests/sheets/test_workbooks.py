import io
import subprocess
import zipfile
from contextlib import suppress
from datetime import date, datetime, time, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH
from xlwt import Formula

from curator_flask.errors import InputError
from curator_flask.sheets.excel import shown_values
from curator_flask.sheets.excel.display_text import CellFormatter
from tests.support.letters import HEADER, ROWS, WANTED, table
from tests.support.programs import program
from tests.support.workbooks import rewritten, xls, xlsx

DAY, MOMENT = date(2026, 3, 5), datetime.fromisoformat("2026-03-05 14:07:09")
SHOWN = [
    (7, "000", "007"),
    (1024.0, "General", "1024"),
    (0.1 + 0.2, "General", "0.3"),
    (12345678000195, "General", "12345678000195"),
    (0.15, "0%", "15%"),
    (0.12345, "0.00%", "12.35%"),
    (2.675, "0.00", "2.68"),
    (0.5, "#.##", ".5"),
    (-1234567.891, "#,##0.00", "-1,234,567.89"),
    (-5, "0.00;(0.00)", "(5.00)"),
    (0, '0;-0;"zero"', "zero"),
    (1234.5, '"R$"\\ #,##0.00', "R$ 1,234.50"),
    (1234.5, "[$R$-416]\\ #,##0.00", "R$ 1,234.50"),
    (-1234.5, '_-"R$"\\ * #,##0.00_-;\\-"R$"\\ * #,##0.00_-;_-"R$"\\ * "-"??_-;_-@_-', "-R$ 1,234.50"),
    (1234567890, "000\\.000\\.000\\-00", "012.345.678-90"),
    (1310100, "00000\\-000", "01310-100"),
    (1133334444, "[<=99999999]####\\-####;\\(##\\)\\ ####\\-####", "(11) 3333-4444"),
    (15, '0" dias"', "15 dias"),
    (1234567, '0.0,,"M"', "1.2M"),
    (12345.678, "0.00E+00", "1.23E+04"),
    (0.00009996, "0.00E+00", "1.00E-04"),
    (6.02e23, "0.00E+00", "6.02E+23"),
    (1.5, "# ?/?", "1 1/2"),
    (True, "General", "TRUE"),
    ("A-1", '"Proc. "@', "Proc. A-1"),
    (DAY, "dd/mm/yyyy", "05/03/2026"),
    (DAY, "yyyy\\-mm\\-dd", "2026-03-05"),
    (DAY, "d\\-mmm\\-yy", "5-Mar-26"),
    (DAY, '[$-416]d" de "mmmm" de "yyyy', "5 de março de 2026"),
    (MOMENT, "dd/mm/yyyy hh:mm:ss", "05/03/2026 14:07:09"),
    (time(14, 7), "h:mm AM/PM", "2:07 PM"),
    (1.5, "[h]:mm", "36:00"),
    (timedelta(seconds=65.25) / timedelta(days=1), "mm:ss.00", "01:05.25"),
]
TYPED = [HEADER[:3], *([code, "x", (value, code)] for value, code, _ in SHOWN)]
BOTH = pytest.mark.parametrize(("write", "name"), [(xlsx, "a.xlsx"), (xls, "a.xls")])


def references(found):
    return [case.references.get("Espécie") for case in found.cases]


@BOTH
def test_cell_is_the_text_that_its_user_sees(find, write, name):
    assert references(find(write(TYPED), name)) == [text for *_, text in SHOWN]


@BOTH
def test_title_empty_rows_and_column_order_make_no_difference(find, write, name):
    rows = [["Lote de março"], [], *([None, *row[::-1], ("", "0.00")] for row in (HEADER, ROWS[0], [" "], ROWS[1]))]
    assert find(write(rows), name).cases == WANTED


@pytest.fixture
def saved_again(find, tmp_path):
    office = [
        program("These tests", "soffice"),
        f"-env:UserInstallation={(tmp_path / 'office').as_uri()}",
        "--headless",
    ]

    def saved_again(data, kind):
        (tmp_path / "source.xlsx").write_bytes(data)
        convert = [*office, "--convert-to", kind, "--outdir", tmp_path / "saved", tmp_path / "source.xlsx"]
        subprocess.run(convert, check=True, capture_output=True, timeout=300)
        saved = tmp_path / "saved" / f"source.{kind.partition(':')[0]}"
        return find(saved.read_bytes(), saved.name).cases

    return saved_again


def test_files_saved_again_by_libreoffice_give_the_same_cases(find, saved_again):
    rows = [HEADER, *ROWS, *([f"#{n}", "_x0041_", (value, code)] for n, (value, code, _) in enumerate(SHOWN))]
    typed, calculated = (rewritten(xlsx([*rows, ["sum", last]]), b"_x0041_", b"_x005F_x0041_") for last in (15, "=3*5"))
    wanted = find(typed).cases
    assert (wanted[:2], wanted[2].inputs) == (WANTED, {"ofício": "_x0041_"})
    for kind in ("xlsx", "xls", "ods", "csv:Text - txt - csv (StarCalc):59,34,76,1,,1033"):
        assert saved_again(calculated, kind) == wanted, kind


def test_libreoffices_own_format_keeps_values_merges_and_errors(saved_again):
    def adjust(book):
        book.active.merge_cells("B5:C6")
        book.create_sheet("old", 0).append(["ofício", "Espécie"])
        book["old"].append(["x", "y"])
        book["old"].sheet_state = "hidden"
        book.active = 1

    rows = [
        HEADER[1:4],
        ["a  b\tc", (DAY, "dd/mm/yy"), (-1234.5, '"R$" #,##0.00;[Red]"R$" #,##0.00')],
        ["d", "X"],
        ["d", "X"],
        ["e", "Z"],
        ["f"],
    ]
    first, *others = saved_again(xlsx(rows, adjust), "ods")
    assert (first.inputs, first.references) == ({"ofício": "a  b\tc"}, {"Espécie": "05/03/26", "Órgão": "-R$ 1,234.50"})
    assert [text.cell.values for text in first.references.values()] == [("2026-03-05",), ("-R$ 1234.50",)]
    assert [list(case.references.values()) for case in others] == [["X"], ["X"], ["Z", "Z"], ["Z", "Z"]]
    with pytest.raises(InputError, match="Row 2, column B shows the error #DIV/0!"):
        saved_again(xlsx([HEADER[1:3], ["a", "=1/0"]]), "ods")


def test_formulas_text_is_read_where_the_file_holds_it_and_never_as_zero(find, saved_again):
    data = xlsx([HEADER[1:], ['="a"&"b"', '=""', "=1-1"]])
    assert [(case.inputs, case.references) for case in saved_again(data, "xlsx")] == [
        ({"ofício": "ab"}, {"Órgão": "0"})
    ]
    with pytest.raises(InputError, match=r"Row 2, column . has a formula"):
        saved_again(data, "xls")
    with pytest.raises(InputError, match="Row 2, column A has a formula"):
        find(xls([["oficio"], [Formula("1+1")]]), "a.xls")


@pytest.mark.parametrize(
    ("locale", "texts"),
    [
        ("en", ["3/5/2026", "1,234.50", "FALSE", "Thursday, March 5, 2026"]),
        ("iso", ["2026-03-05", "1,234.50", "FALSE", "Thursday, March 5, 2026"]),
        ("pt_BR", ["05/03/2026", "1.234,50", "FALSO", "quinta-feira, 5 de março de 2026"]),
    ],
)
def test_locale_decides_what_excel_leaves_to_the_viewer_and_that_is_said(find, locale, texts):
    cells = [(DAY, "mm-dd-yy"), (1234.5, "#,##0.00"), False, (DAY, "[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy")]
    found = find(xlsx([HEADER[1:3], *(["x", cell] for cell in cells)]), locale=locale)
    assert references(found) == texts
    assert f'row 2 has "{texts[0]}"' in found.notes[0]
    assert find(xlsx([HEADER[1:3], ["x", (DAY, "dd/mm/yyyy")], ["y", 7]]), locale=locale).notes == []


def test_brazilian_built_in_formats_and_codes_that_lack_their_quotes(find):
    cells = [
        (DAY, "mmm-yy"),
        (time(9, 5), "h:mm"),
        (2345678000195, "00\\.000\\.000/0000\\-00"),
        (1234.5, "US$ #,##0.00"),
    ]
    found = find(xlsx([HEADER[1:3], *(["x", cell] for cell in cells)]), locale="pt_BR")
    assert references(found) == ["mar/26", "09:05", "02.345.678/0001-95", "US$ 1.234,50"]


def test_workbook_that_counts_days_from_1904(find):
    data = xlsx([HEADER[1:3], ["x", (DAY, "dd/mm/yyyy")]], lambda book: setattr(book, "epoch", MAC_EPOCH))
    assert references(find(data)) == ["05/03/2026"]


def test_negative_number_that_only_its_colour_marks_keeps_its_sign(find):
    assert references(find(xlsx([HEADER[1:3], ["x", (-5, "0.00_);[Red]0.00")]]))) == ["-5.00"]


def test_wrong_stated_size_drops_no_row(find):
    assert find(rewritten(xlsx([HEADER, *ROWS]), b'<dimension ref="A1:E3"', b'<dimension ref="A1:A1"')).cases == WANTED


def test_merged_cell_counts_for_each_of_its_rows_and_hidden_rows_are_reported(find):
    rows = [HEADER[1:3], ["a", "X"], ["b"], ["c"]]

    def new(book):
        book.active.merge_cells("B2:B3")
        book.active.row_dimensions[4].hidden = True

    def old(sheet):
        sheet.merge(1, 2, 1, 1)
        sheet.row(3).hidden = True

    for found in (find(xlsx(rows, new)), find(xls(rows, old), "a.xls")):
        assert references(found) == ["X", "X", None]
        assert "imported too: 4." in found.notes[0]


def test_merged_cell_counts_for_each_of_its_columns_unless_it_is_a_title_or_a_heading(find):
    rows = [["Letters of March"], HEADER[1:4], ["First week"], ["a", "N/A"], ["b", "X", "P"]]

    def new(book):
        for area in ("A1:C1", "A3:C3", "B4:D4"):
            book.active.merge_cells(area)

    def old(sheet):
        for area in ((0, 0, 0, 2), (2, 2, 0, 2), (3, 3, 1, 3)):
            sheet.merge(*area)

    for found in (find(xlsx(rows, new)), find(xls(rows, old), "a.xls")):
        assert [list(case.references.values()) for case in found.cases] == [["N/A", "N/A"], ["X", "P"]]
        assert found.notes[0].startswith("Row 3: a merged cell alone")


def test_fault_in_the_styles_or_an_unusual_place_for_them_changes_no_cell(find):
    data = xlsx([HEADER[1:3], ["a", (7, "000")]])
    moved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(moved, "w") as target:
        for name in source.namelist():
            content = source.read(name).replace(b'Target="styles.xml"', b'Target="/looks.xml"')
            target.writestr(name.replace("xl/styles.xml", "looks.xml"), content)
    for content in (rewritten(data, b"</fills>", b"<fill/></fills>"), moved.getvalue()):
        assert references(find(content)) == ["007"]


def test_empty_rows_with_a_style_keep_the_numbers_of_the_others(find):
    empty_rows = "".join(f'<row r="{n}" ht="9"><c r="A{n}" s="0"/><c r="B{n}"></c></row>' for n in range(3, 50_000))
    last_row = '<row r="50000"/><row r="50001"><c r="A50001"><v>5</v></c></row>'
    data = rewritten(xlsx([HEADER[1:3], ["a", "X"]]), b"</sheetData>", f"{empty_rows}{last_row}</sheetData>".encode())
    assert find(data).row_numbers == [2, 50_001]


@pytest.mark.parametrize(
    ("text", "stored", "values"),
    [
        ("02/04/26", datetime.fromisoformat("2026-04-02"), ("2026-04-02",)),
        ("4/2/2026 9:05", datetime.fromisoformat("2026-04-02 09:05"), ("2026-04-02 09:05",)),
        ("R$ 1.234,50", 1234.5, ("R$ 1234.50",)),
        ("1.125", 1125, ("1125",)),
        ("1.125", 1.125, ("1.125",)),
        ("12,5%", 0.125, ("12.5%",)),
    ],
)
def test_value_that_libreoffice_shows_as_a_text_is_kept_with_it(text, stored, values):
    attach = shown_values.attach_date if isinstance(stored, datetime) else shown_values.attach_amount
    reference = attach(text, stored).as_reference()
    assert (reference, reference.cell.values) == (text, values)


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("=1+1", "never calculated"),
        ("#N/A", "the error #N/A"),
        (12345678901234567890, "more than 15 digits"),
        ((1.2345678901234e19, "0.00E+00"), "more than 15 digits"),
        ((-3, "dd/mm/yyyy"), "is not one"),
        ((1e10, "dd/mm/yyyy"), "is not one"),
    ],
)
def test_cell_that_cannot_be_read_is_refused_unless_its_column_is_ignored(find, cell, words):
    data = xlsx([["Title"], ["oficio", "notes"], ["a", "b"], ["c", cell]])
    with pytest.raises(InputError, match=f"Row 4, column B .*{words}"):
        find(data)
    assert len(find(data, ignored=["notes"]).cases) == 2


def test_error_in_an_old_workbook_and_a_zero_that_stands_in_for_a_result_are_refused(find):
    with pytest.raises(InputError, match="Row 2, column A shows the error #DIV/0!"):
        find(xls([["oficio"]], lambda sheet: sheet.row(1).set_cell_error(0, "#DIV/0!")), "a.xls")
    with pytest.raises(InputError, match="never calculated"):
        find(rewritten(xlsx([["oficio"], ["=1+1"]]), b"<v></v>", b"<v>0</v>"))


GOOD = {"a.xlsx": xlsx([HEADER, *ROWS]), "a.xls": xls([HEADER, *ROWS]), "a.csv": table([HEADER, *ROWS]).encode()}
GOOD["a.jsonl"] = b'{"id": "a", "input": {"oficio": "b"}, "expected": {"Especie": [1, 2]}, "tags": ["c"]}\n' * 2


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.xlsx", b"", "is empty"),
        ("a.xlsx", xlsx([]), "is empty"),
        ("a.xlsx", GOOD["a.xlsx"][:900], "damaged or incomplete"),
        ("a.xls", GOOD["a.xls"][:900], "damaged or incomplete"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0" + bytes(600) + "EncryptedPackage".encode("utf-16-le"), "password"),
        # The record that follows the first one, turned into FILEPASS.
        ("a.xls", GOOD["a.xls"].replace(b"\xe1\x00\x02\x00\xb0\x04", b"\x2f\x00\x02\x00\xb0\x04"), "password"),
        ("a.csv", GOOD["a.xlsx"], "end in .xlsx"),
        ("a.xlsx", GOOD["a.xls"], r"end in \.xls\."),
        ("a.xlsx", GOOD["a.csv"], "end in .csv"),
        ("a.xls", b"<html><table>", "web page"),
        ("a.csv", b"%PDF-1.7", "PDF"),
        ("a.xlsx", xlsx([["oficio"], ["a", None, "b"]]), "Row 2 has a value in column C"),
        ("a.xlsx", xlsx([["oficio"]], lambda book: book.active.cell(9, 16384, "x")), "Row 9: .* limit is 200"),
    ],
    ids=lambda value: ascii(value)[:16] if isinstance(value, str) else "",
)
def test_unusable_file_is_refused_with_its_cause(find, name, content, words):
    with pytest.raises(InputError, match=words):
        find(content, name)


@BOTH
def test_file_that_is_small_only_while_packed_is_refused(find, setting, write, name):
    data = write([["oficio"], *[["x" * 30_000]] * 40])
    setting("max_unpacked_mb", 1)
    assert len(data) < 100_000
    with pytest.raises(InputError, match=r"When it is unpacked, .* 1 MB"):
        find(data, name)


REUSING_FIXTURES = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)


@pytest.mark.parametrize("name", GOOD)
@REUSING_FIXTURES
@given(st.randoms(use_true_random=True), st.booleans())
def test_damaged_file_is_refused_in_words_or_read(find, name, random, is_cut):
    data = bytearray(GOOD[name])
    for _ in range(0 if is_cut else random.randint(1, 4)):
        data[random.randrange(len(data))] = random.randrange(256)
    with suppress(InputError):
        found = find(bytes(data[: random.randrange(len(data))] if is_cut else data), name)
        # Only a zip has checksums, and only a workbook knows its own length.
        if name == "a.xlsx" or (name == "a.xls" and is_cut):
            assert found.cases == WANTED


@given(st.floats(allow_nan=False), st.text('0#?.,%/@E+-;"\\_*[]<=$ ymdhs1', max_size=14))
def test_any_number_in_any_format_gives_text(number, code):
    assert isinstance(CellFormatter("pt_BR", WINDOWS_EPOCH).format(number, code), str)
