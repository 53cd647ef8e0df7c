"""What the `date` grader passes, fails and leaves ungraded."""

import pytest

from tests.support.grading import graded

EN = {"locale": "en"}
PT = {"locale": "pt_BR"}


@pytest.mark.parametrize(
    ("options", "reference", "answer", "correct"),
    [
        (PT, "05/03/2026", "05/03/2026 às 14h30", True),
        (PT, "05/03/2026", "05/03/2026, 14:30", True),
        (PT, "05/03/2026", "05/03/2026 (quinta-feira)", True),
        (PT, "05/03/2026", "March 5, 2026 2:30 PM", True),
        (PT, "05/03/2026", "5 de março de 2.026", True),
        (PT, "05/03/2026", "5 mar 26", True),
        (PT, "05/03/2026", "05/03/2026 ou 06/03/2026", False),
        (PT, "01/03/2026", "Domingo, 1º de março de 2026.", True),
        (PT, "01/03/2026", "1.3.26", True),
        (PT, "01/03/2026", "01/mar/2026", True),
        (PT, "01/03/2026", "01/03/1926", False),
        (PT, "01/03/2026", "03/01/2026", False),
        (EN, "03/01/2026", "March 1st, 2026", True),
        (EN, "2026-03-01", "Mar. 1, 2026", True),
        (PT, "2026-03-01", "mar 1 2026", True),
        (EN, "2026-03-01", "2026-03-01T10:00:00Z", True),
        (EN, "2026-03-01", "2026-03-01 10:00 GMT", True),
        (EN, "2026-03-01", "Sun, 01 Mar 2026 10:00:00 GMT", True),
        (EN, "2026-03-01", "March 1, 2026, 3:00 PM EST", True),
        (EN, "2026-03-01", "March 1, 2026 at 3 p.m. (Eastern Time)", True),
        (EN, "2026-03-01", "2026-03-01T23:00:00+00", True),
        (EN, "2026-03-01", "2026-03-01 23:00 UTC-3", True),
        (EN, "2026-03-01", "Sun Mar 1 10:00:00 UTC 2026", True),
        (EN, "2026-03-01", "3 PM ET on Sunday, March 1, 2026", True),
        (EN, "2026-03-01", "the 1st of March, 2026", True),
        (EN, "2026-03-01", "Sunday, the first of March 2026", True),
        (EN, "2026-03-01", "March the 1st, 2026", True),
        (EN, "2026-03-01", "2026\u201103\u201101", True),
        (EN, "2026-03-01", "2026-03-02 00:30 CET", False),
        (EN, "2026-03-01", "2026-03-01 10:00 or later", False),
        (EN, "2026-03-01", "by the 1st of March, 2026", False),
        (EN, "2026-03-01", "the twenty-first of March, 2026", False),
        (EN, "2026-03-01", "March 1\u201326", False),
        (PT, "2026-03-01", "01/03/2026 10:00 BRT", True),
        (PT, "2026-03-01", "01/03/2026, às 14h30 (horário de Brasília)", True),
        (PT, "2026-03-01", "01/03/2026 \u2013 14h, horário de Brasília", True),
        (PT, "2026-03-01", "dia 1º de março de 2026", True),
        (PT, "2026-03-01", "No domingo, dia primeiro de março de 2026", True),
        (PT, "2026-03-01", "às 14h do dia 01/03/2026", True),
        (PT, "2026-03-01", "até o dia 1º de março de 2026", False),
        (EN, "2026-03-01", "No March 1, 2026", False),
        (EN, "2026-03-01 10:00 EST", "2026-03-01 10:00 CST", False),
        (EN, "2026-03-01 10:00 EST", "2026-03-01 10:00 JST", False),
        (EN, "2026-03-01 10:00 EST", "2026-03-01 10:00 Pacific Time", False),
        (EN, "2026-03-01 10:00 EST", "2026-03-01 10:00 America/Sao_Paulo", False),
        (EN, "2026-03-01 10:00 EST", "2026-03-01 12:00 America/Sao_Paulo", True),
        (EN, "2026-03-01 10:00 EST", "2026-03-01 9:00 CST", True),
        (EN, "2026-03-01 10:00 EST", "2026-03-01 10:00 ET", True),
        (EN, "2026-03-01 10:00 EST", "2026-03-01 10:00 local time", True),
        (EN, "2026-07-01 10:00 EDT", "2026-07-01 10:00 Eastern Time", True),
        (EN, "2026-07-01 10:00 UTC", "2026-07-01 12:00 Central European Time", True),
        (EN, "2026-03-13", "13/03/2026", False),
        (EN, "2026-03-01", "March 2026", False),
        (EN, "02/30/2026", "02/30/2026", None),
        ({}, "2026-03-01", "01/03/2026", None),
        ({}, "2026-03-13", "13/03/2026", True),
    ],
)
def test_grade(options, reference, answer, correct):
    result = graded("date", options, reference, answer)
    assert (result.correct, bool(result.reason)) == (correct, True), result.reason
