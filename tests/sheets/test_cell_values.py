import io
from datetime import date, datetime

import pytest
from openpyxl.utils.datetime import MAC_EPOCH

from curator_flask.batches import audit
from curator_flask.db import reference_values
from curator_flask.db.records.graders import GraderChoice
from curator_flask.grading import step_grader
from curator_flask.grading.step_grader import create_grader
from curator_flask.sheets.exports import case_files
from curator_flask.sheets.locales import REGIONS
from graders import Submission
from tests.support.letters import DEFINITION, HEADER
from tests.support.workbooks import xls, xlsx

DAY, DEFAULT_DATE = date(2026, 4, 2), "mm-dd-yy"
MONEY = '"R$"\\ #,##0.00'
EVERY_LOCALE = pytest.mark.parametrize("file_locale", REGIONS)


@pytest.fixture
def reference(find):
    def reference(cell, locale, adjust=None):
        return find(xlsx([HEADER[1:3], ["x", cell]], adjust), locale=locale).cases[0].references["Espécie"]

    return reference


def verdicts(reference, answers, name="tolerant", **options):
    grader = create_grader(GraderChoice(name, options))
    stored = reference_values.unpack(reference_values.pack(reference))
    return [step_grader.grade(grader, Submission(stored, answer)).correct for answer in answers]


@EVERY_LOCALE
@pytest.mark.parametrize("code", [DEFAULT_DATE, "dd/mm/yyyy", "mm/dd/yy", "d-mmm", "yyyy-mm-dd h:mm:ss"])
def test_date_is_its_day_under_any_locale_of_the_grader(reference, file_locale, code):
    day = reference((DAY, code), file_locale)
    answers = ["02/04/2026", "04/02/2026", "2026-04-02", "2026-02-04"]
    assert verdicts(day, answers, "date", locale="pt_BR") == [True, False, True, False]
    assert verdicts(day, answers, "date", locale="en") == [False, True, True, False]
    assert verdicts(day, answers[2:], "date") == [True, False]


@EVERY_LOCALE
@pytest.mark.parametrize(
    ("cell", "english", "brazilian", "wrong"),
    [
        (1.125, "1.125", "1,125", "1125"),
        ((1234, "#,##0"), "1,234", "1.234", "1"),
        ((1234.5, MONEY), "R$ 1,234.50", "R$ 1.234,50", "123450"),
        ((-1234.5, "#,##0.00;(#,##0.00)"), "-1234.5", "-1234,5", "1234"),
        ((0.01125, "0.000%"), "1.125%", "1,125%", "1125%"),
        ((2.125, "0.00"), "2.125", "2,13", "2"),
        ((0, '#,##0.00;-#,##0.00;"-"'), "0.00", "0,00", "1"),
    ],
)
def test_amount_is_its_value_under_any_locale_of_the_grader(reference, file_locale, cell, english, brazilian, wrong):
    amount = reference(cell, file_locale)
    assert verdicts(amount, [english, wrong], "number", locale="en") == [True, False]
    assert verdicts(amount, [brazilian, wrong], "number", locale="pt_BR") == [True, False]
    assert verdicts(amount, [wrong], "number") == [False]


@EVERY_LOCALE
@pytest.mark.parametrize("name", ["tolerant", "one_of", "contains"])
def test_forgiving_grader_accepts_the_value_however_a_locale_writes_it(reference, file_locale, name):
    day = reference((date(2026, 4, 25), DEFAULT_DATE), file_locale)
    answers = ["25/04/2026", "4/25/2026", "2026-04-25", "25 de abril de 2026", '{"answer": "25/04/2026"}']
    assert verdicts(day, [*answers, "26/04/2026"], name) == [True] * 5 + [False]
    amount = reference((1234.5, MONEY), file_locale)
    assert verdicts(amount, ["R$ 1.234,50", "R$ 1,234.50", "R$ 1.234,51"], name) == [True, True, False]
    assert verdicts(amount, ["1234.5", "1234.5 days"], name) == [name != "contains", False]
    assert verdicts(reference(True, file_locale), ["true", "Verdadeiro", "false"], name) == [True, True, False]


@pytest.mark.parametrize(
    ("code", "file_locale", "wanted"),
    [
        (DEFAULT_DATE, "pt_BR", [True, False]),
        ("dd/mm/yy", "en", [True, False]),
        ("mm/dd/yy", "pt_BR", [False, True]),
        (DEFAULT_DATE, "en", [None, None]),
        (DEFAULT_DATE, "iso", [None, None]),
    ],
)
def test_default_grader_never_guesses_the_order_of_a_date(reference, code, file_locale, wanted):
    assert verdicts(reference((DAY, code), file_locale), ["02/04/2026", "04/02/2026"]) == wanted


def test_default_grader_never_guesses_a_decimal_mark(reference):
    answers = ["1.125", "1,125", "1125"]
    assert verdicts(reference(1.125, "en"), answers) == [True, None, False]
    assert verdicts(reference(1.125, "pt_BR"), answers) == [None, True, False]
    assert verdicts(reference((1125, "#,##0"), "en"), answers) == [None, True, True]
    assert verdicts(reference(1.125, "en"), answers, "number") == [True, None, False]


def test_truth_value_in_a_column_of_dates_stays_a_truth_value(reference):
    assert verdicts(reference((True, "dd/mm/yyyy"), "en"), ["true", "01/01/1900"]) == [True, False]


def test_time_of_day_counts_and_an_identifier_stays_text(reference):
    moment = reference((datetime.fromisoformat("2026-04-25 14:30"), "dd/mm/yyyy hh:mm"), "en")
    assert verdicts(moment, ["2026-04-25 14:30", "2026-04-25", "2026-04-25 14:31"]) == [True, False, False]
    assert verdicts(reference((7, "000"), "en"), ["007", "7"]) == [True, False]


def test_old_workbooks_the_1904_calendar_and_json_numbers_keep_their_values(find, reference):
    old = find(xls([HEADER[1:3], ["x", (DAY, "DD/MM/YYYY")]]), "a.xls").cases[0].references["Espécie"]
    mac = reference((DAY, "dd/mm/yyyy"), "en", lambda book: setattr(book, "epoch", MAC_EPOCH))
    for day in (old, mac):
        assert verdicts(day, ["4/2/2026"], "date", locale="en") == [True]
    amount = find('{"input": "x", "expected": 1.125}', "a.jsonl").cases[0].references["Órgão"]
    assert verdicts(amount, ["1,125", "1125"], "number", locale="pt_BR") == [True, False]


def test_audit_reads_a_cell_as_grading_does(find):
    cases = find(xlsx([HEADER[1:4], ["x", (date(2026, 4, 25), DEFAULT_DATE), 1234.5]]), locale="en").cases
    graders = [GraderChoice(name, {"locale": "pt_BR"}) for name in ("date", "number")]
    found = audit.audit_cases(DEFINITION, graders, cases)
    assert (found.tested, found.problems) == (2, [])


@EVERY_LOCALE
def test_exports_keep_the_values(find, file_locale):
    cells = [(DAY, DEFAULT_DATE), (DAY, "dd/mm/yyyy"), 1.125, (-1234.5, MONEY), True]
    cases = find(xlsx([HEADER[1:3], *(["x", cell] for cell in cells)]), locale=file_locale).cases
    case_files.write_json_lines(lines := io.BytesIO(), cases)
    case_files.write_workbook(book := io.BytesIO(), DEFINITION, [], cases)
    for again in (find(lines.getvalue(), "a.jsonl"), find(book.getvalue(), locale=file_locale)):
        assert [case.references["Espécie"].cell for case in again.cases] == [
            case.references["Espécie"].cell for case in cases
        ]


def test_reference_that_was_corrected_in_an_export_loses_the_old_value(find):
    case_files.write_json_lines(lines := io.BytesIO(), find(xlsx([HEADER[1:3], ["x", (DAY, "dd/mm/yyyy")]])).cases)
    [case] = find(lines.getvalue().replace(b"02/04", b"03/04"), "a.jsonl").cases
    assert verdicts(case.references["Espécie"], ["03/04/2026", "02/04/2026"], "date", locale="pt_BR") == [True, False]


@pytest.mark.parametrize(
    "text", ["plain", reference_values.PACKED_PREFIX, reference_values.PACKED_PREFIX + '["a", null]']
)
def test_any_text_is_stored_as_itself(text):
    assert reference_values.unpack(reference_values.pack(text)) == text
