"""Typography is form. A sign, a scale, a time and "there is none" are content."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curator_flask.db.records.graders import GraderChoice
from curator_flask.grading import step_grader
from curator_flask.grading.step_grader import create_grader
from graders import Submission
from tests.support.grading import graded

EN = {"locale": "en"}
PT = {"locale": "pt_BR"}


@pytest.mark.parametrize(
    ("name", "options", "reference", "right", "wrong"),
    [
        ("tolerant", {}, "TRT-15", "TRT\u201115", "TRT 15"),
        ("tolerant", {}, "2019-2021", "2019–2021", "2019/2021"),
        ("tolerant", {}, "d'Ávila", "d’Ávila", "dÁvila"),
        ("tolerant", {}, {"q": 'o "réu"'}, {"q": "o “réu”"}, {"q": "o réu"}),
        ("tolerant", {"ignore_punctuation": True}, "AB-", "AB−.", "AB"),
        ("tolerant", {"ignore_punctuation": True}, "B", "B -", "B-"),
        ("tolerant", {"extract": r"(-?\d+)"}, "-8", "It is −8", "It is 8"),
        ("tolerant", {"extract": r"(-?\d+)"}, "8", "It is 8", "It is −8"),
        ("tolerant", {"extract": r"— (\w+)"}, "b", "x - a — b", "x — a - b"),
        ("regex", {}, r"^\d{2}-\d$", "12\u20113", "12/3"),
        ("contains", {}, "e-mail", "Por e\u2011mail.", "Por correio."),
        ("contains", {}, "$80", "You owe $ 80.", "You owe -$80."),
        ("contains", {}, "$80", "US$ 80", "R$ 80"),
        ("contains", {}, "80,00", "R$ 80,00", "saldo: −R$ 80,00"),
        ("contains", {}, "R$ 80", "de R$ 70-R$ 80", "R$ 80 milhões"),
        ("contains", {}, "R$ 80", "R\\$80,00", "R$ -80"),
        ("contains", {}, "80", "pelo menos 80", "menos 80"),
        ("contains", {}, "80", "80 milhas", "80 thousand"),
        ("contains", {}, "80", "80 people", "80 %"),
        ("contains", {}, "80%", "80 %", "a change of -80%"),
        ("contains", {}, "-80", "saldo de –80", "70-80"),
        ("contains", {}, "conforme", "Não, está conforme.", "não-conforme"),
        ("contains", {}, "conforme", "Conforme; não há falha.", "Está não conforme."),
        ("contains", {}, "valid", "Not late, and valid.", "It isn’t valid."),
        ("contains", {}, "compliant", "It is not only compliant.", "It is not fully compliant."),
        ("contains", {}, "R$ 50,00", "Valores:\n- R$ 50,00", "saldo: - R$ 50,00"),
        ("contains", {}, "presidente", "o presidente", "o ex-presidente"),
        ("contains", {}, "gluten", "It has gluten.", "It is gluten-free."),
        ("contains", {}, "O", "Type O.", "Type O-."),
        ("contains", {}, "SP", "Santos-SP", "SPA"),
        ("number", EN, "-75.5", "($75.50)", "$75.50"),
        ("number", PT, "(R$ 75,50)", "-75,5", "75,5"),
        ("number", EN, "2,500,000", "$2.5 million", "$2.5 billion"),
        ("number", EN, "$40,000", "$40k", "$40 mil"),
        ("number", EN | {"tolerance": 0.1}, "2 million", "2,050,000", "2.2 million"),
        ("number", PT, "1.200.000", "R$ 1,2 milhão", "1,2 mil"),
        ("number", PT, "3.000.000 pessoas", "3 milhões de pessoas", "3 pessoas"),
        ("number", EN, "7%", "7 percent", "€7%"),
        ("number", EN, "7%", "7\\%", "7 points"),
        ("number", PT, "30 dias", "30 (trinta) dias", "30 (treze) dias"),
        ("number", PT, "2%", "2% (dois por cento)", "2 (dois)"),
        (
            "number",
            PT,
            "2150,5",
            "R$ 2.150,50 (dois mil, cento e cinquenta reais e cinquenta centavos)",
            "2.150,50 (x)",
        ),
        ("number", EN, "120 days", "120 (one hundred and twenty) days", "120 (business) days"),
        ("number", {}, "R$ 2.300", "2.300,00", "R$ 2,30"),
        ("number", {}, "$2,300", "2300", "$2.30"),
        ("number", EN, "none", "None.", "0"),
        ("number", PT, "sem valor", "**Sem valor**", ""),
        ("number", PT, "-", "–", "R$ 10,00"),
        ("number", PT, "isento", {"taxa": "Isento"}, {"taxa": 12}),
        ("date", EN, "not stated", "Not stated", "2026-04-02"),
        ("date", PT, "indeterminado", "Indeterminado.", "30 dias"),
        ("date", PT, "02/04/2026 14:30", "2 de abril de 2026, às 14h30", "02/04/2026 14:00"),
        ("date", PT, "02/04/2026 20:00", "02/04/2026 às 8h da noite", "02/04/2026"),
        ("date", EN, "2026-04-02 14:30", "April 2, 2026 at 2:30 p.m.", "April 2, 2026 at 2:30 a.m."),
        ("date", EN, "2026-04-02T14:30:15", "2026-04-02 14:30", "2026-04-02 14:30:16"),
        ("date", EN, "2026-04-02T23:00-03:00", "2026-04-03T02:00:00Z", "2026-04-02 23:00 UTC"),
        ("date", EN, "2026-04-02 00:00:00", "April 2, 2026", "April 3, 2026"),
    ],
)
def test_grader_forgives_form_and_not_content(name, options, reference, right, wrong):
    for answer, correct in ((right, True), (wrong, False)):
        result = graded(name, options, reference, answer)
        assert result.correct is correct, (answer, result.reason)


@pytest.mark.parametrize(("name", "reference"), [("number", "#REF!"), ("number", "quinze"), ("date", "March")])
def test_faulty_reference_is_not_taken_for_none(name, reference):
    assert graded(name, EN, reference, "15").correct is None


@pytest.mark.parametrize(
    ("reference", "answer", "correct", "flag"),
    [
        ("R$ 50,00", "(R$ 50,00)", False, "near_miss"),
        ("50,00", "Saldo: R$ (50,00)", False, "near_miss"),
        ("R$ 50,00", "saldo: - R$ 50,00", False, "near_miss"),
        ("R$ 50,00", "A multa (R$ 50,00) foi paga.", True, "among_several"),
        ("R$ 50,00", "Total - R$ 50,00", True, "among_several"),
        ("compliant", "I do not think it is compliant.", True, "among_several"),
        ("compliant", "It is partly compliant.", True, "among_several"),
        ("R$ 50,00", "De R$ 40,00 - R$ 50,00", True, None),
        ("5", "(5)", True, None),
    ],
)
def test_contains_flags_what_may_be_a_sign_or_a_negation(reference, answer, correct, flag):
    result = graded("contains", {}, reference, answer)
    assert (result.correct, result.flag) == (correct, flag)


def test_another_way_to_say_none_is_a_near_miss():
    result = graded("date", PT, "não consta", {"prazo": None})
    assert (result.correct, result.flag) == (False, "near_miss")


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("date", "2028-02-29", "2026-02-29"),
        ("date", "2026-04-02", "20260402"),
        ("date-time", "2026-04-02T09:00:00-03:00", "2026-04-02T25:00:00Z"),
        ("time", "09:00:00Z", "9h"),
        ("duration", "P1DT2H", "P"),
        ("email", "ana@example.com", "ana @ example"),
        ("hostname", "a-b.example.com", "a_b..com"),
        ("uri", "https://example.com/a?b=%20", "example dot com"),
        ("ipv4", "192.0.2.1", "192.0.2.256"),
        ("uuid", "123e4567-e89b-12d3-a456-426614174000", "123"),
    ],
)
def test_schema_checks_formats(name, right, wrong):
    options = {"schema": {"items": {"format": name}}}
    assert graded("json_schema", options, "", [right, 5, None]).correct is True
    assert graded("json_schema", options, "", [wrong]).correct is False


@pytest.mark.parametrize(("reference", "correct"), [('{"must_not": ["pay"]}', False), ("", None)])
def test_models_own_failure_is_wrong_where_there_is_a_reference_and_gates_still_read_it(reference, correct):
    step = create_grader(GraderChoice("outcome", gates=[{"name": "g", "forbid_action": "delete"}]))
    result = step_grader.grade(step, Submission(reference, "<function=delete>{}", failure="It failed."))
    assert (result.correct, result.broken_gates) == (correct, ["g"])


PIECES = [
    '{"a":',
    "}",
    "[",
    "]",
    '"',
    "5",
    "1e999",
    "-",
    "R$ ",
    "(",
    ")",
    ",",
    ".",
    " ",
    "\n",
    "mil",
    "answer: ",
    "pay",
]


@given(st.lists(st.sampled_from([*PIECES, "02/04/2026", " 14h", "<|channel|>", "<|message|>", "</think>", "\\"])))
def test_no_answer_makes_a_grader_fail(pieces):
    references = {"tolerant": "5", "number": "5", "date": "2026-04-02 14:00", "outcome": '{"must_not": ["pay"]}'}
    for name, reference in references.items():
        assert "The grader failed" not in graded(name, {"accept_words_around": True}, reference, "".join(pieces)).reason
