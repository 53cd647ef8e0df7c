"""What the `number` grader passes, fails and leaves ungraded."""

import pytest

from curator_flask.db.records.graders import GraderChoice
from curator_flask.errors import InputError
from curator_flask.grading.step_grader import create_grader
from tests.support.grading import graded

EN = {"locale": "en"}
PT = {"locale": "pt_BR"}


@pytest.mark.parametrize(
    ("options", "reference", "answer", "correct"),
    [
        (PT, "1234,5", "R$ **1.234,50**", True),
        (EN, "1,234.50", "**$1234.5**.", True),
        (EN, "1,234", "1.234", False),
        (EN, "1234", "12,34", False),
        (EN, "-3", "−3.0", True),
        (EN, "3", "-3", False),
        (EN, "1200", "1.2e3", True),
        (EN, "12345678901234567890123456789012", "12345678901234567890123456789013", False),
        (EN, "42", "The answer is 42", False),
        (EN, "42", "42 or 43", False),
        (EN, "2", "2 million", False),
        (EN, "30 days", "30.0 Days", True),
        (EN, "0.15", "15%", True),
        (EN, "15%", "15", False),
        (EN, "about 3", "3", None),
        (EN | {"tolerance": 0.1}, "0.3", "0.4", True),
        (EN | {"tolerance": 0.1}, "0.3", "0.4001", False),
        (EN | {"tolerance": 0.5}, "15%", "0.16", False),
        (PT, "R$ 1.234,56", "1\u00a0234,56 reais", True),
        (PT, "-R$ 5,00", "R$ -5", True),
        (PT, "R$ 5", "US$ 5", False),
        (EN, "$42", "€42", False),
        (EN, "£42", "$42", False),
        (EN, "42 euros", "$42", False),
        (EN, "$42", "R$42", False),
        (EN, "$42", "42 US dollars", True),
        (EN, "US$ 42", "$42 USD", True),
        (EN, "€42", "$42 euros", False),
        (PT, "R$ 42,00", "$42", True),
        (PT, "$42", "42 dólares", True),
        (PT, "$42", "€ 42", False),
        ({}, "R$ 42", "$42", None),
        ({}, "$42", "42 dollars", True),
        (EN, "$5 million", "5 million", True),
        (EN, "$5 million", "5 million dollars", True),
        (EN, "$5 million", "5 million euros", False),
        (EN, "$5 million", "$5 billion", False),
        (EN, "$5 million", "$5", False),
        (EN, "$20/month", "20 dollars/month", True),
        (EN, "$0.15", "15%", False),
        (EN, "5 cases", "5 real cases", False),
        (PT, "5 mil", "R$ 5 mil", True),
        (PT, "R$ 1,5 milhão", "1,5 milhão", True),
        (PT, "R$ 1,5 milhão", "1,5 milhão de reais", True),
        (PT, "R$ 5 mil", "US$ 5 mil", False),
        (PT, "R$ 5 mil por mês", "5 mil reais por mês", True),
        (PT, "1.234,56", "1234.56", False),
        ({}, "1.234,56", "1234.56", True),
        ({}, "1234", "1.234", None),
        ({}, "1.234", "1.234", True),
        ({}, "7", "1.234", False),
    ],
)
def test_grade(options, reference, answer, correct):
    result = graded("number", options, reference, answer)
    assert (result.correct, bool(result.reason)) == (correct, True), result.reason


@pytest.mark.parametrize(
    ("options", "field", "words"),
    [
        ({"locale": "fr"}, "locale", "one of en, en_GB, pt_BR"),
        ({"tolerance": -1}, "tolerance", "zero or more"),
        ({"tolerance": float("nan")}, "tolerance", "zero or more"),
    ],
)
def test_unusable_option_is_refused_at_its_field(options, field, words):
    with pytest.raises(InputError, match=words) as refusal:
        create_grader(GraderChoice("number", options))
    assert refusal.value.field == f"option-{field}"


def test_reason_names_the_currency_before_the_amount():
    reason = graded("number", EN, "$5 million", "6 million euros").reason
    assert reason == "The answer was read as EUR 6 million, and the reference as $5 million."
