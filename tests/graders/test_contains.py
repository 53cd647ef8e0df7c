"""What the `contains` grader passes and fails."""

import pytest

from graders import Flag
from tests.support.grading import graded


@pytest.mark.parametrize(
    ("options", "reference", "answer", "correct"),
    [
        ({}, "vara do trabalho", "Na 2ª Vara do\nTrabalho.", True),
        ({}, "ação", "A reclamação", False),
        ({}, "acao", "A ação", False),
        ({"ignore_accents": True}, "acao", "A ação", True),
        ({}, "C++", "Use C++17, or C++.", True),
        ({}, "a.c", "abc", False),
        ({}, "5", "5.5, 1,5, -5, .5 or 15", False),
        ({}, "5", "Items 4-5.", True),
        ({}, "vara do trabalho", "_**Vara** do Trabalho_", True),
        ({}, "order", "order_id", False),
        ({}, "R$ 500", "Pagou R$ 500,00.", True),
        ({}, "500", "500,000 or 500.05", False),
        ({}, "ação", r'{"a": "uma\na\u00e7\u00e3o"}', True),
        ({}, "北京", "我在北京工作", True),
    ],
)
def test_grade(options, reference, answer, correct):
    result = graded("contains", options, reference, answer)
    assert (result.correct, bool(result.reason)) == (correct, True), result.reason


@pytest.mark.parametrize(
    ("reference", "answer", "correct", "flag"),
    [
        ("15", "Prazo de 10 dias, a contar de 15/03/2026", False, Flag.NEAR_MISS),
        ("15", "2026-03-15 or 15-Mar-26", False, Flag.NEAR_MISS),
        ("10", "10:30", False, Flag.NEAR_MISS),
        ("30 horas", "às 10:30 horas", False, Flag.NEAR_MISS),
        ("500", "1 500", True, Flag.AMONG_SEVERAL),
        ("500 mg", "Vitamin B12 500 mg", True, None),
        ("iPhone 15", "iPhone 15 256GB", True, None),
        ("500", "1\u00a0500 or 2\u202f500\u202f000", False, None),
        ("R$ 1", "R$ 1\u00a0500,00", False, None),
        ("15 dias", "Prazos:\n-15 dias\n-30 dias", False, Flag.NEAR_MISS),
        ("15 dias", "-15 dias", False, Flag.NEAR_MISS),
        ("15 dias", "Saldo de -15 dias", False, None),
        ("15 dias", "-115 dias", False, None),
        ("ação", "A acao", False, Flag.NEAR_MISS),
        ("2026", "Lei 123/2026", True, Flag.AMONG_SEVERAL),
        ("15", "10 dias, a contar de 15 de março de 2026", True, Flag.AMONG_SEVERAL),
        ("15", "10 days from March 15, 2026", True, Flag.AMONG_SEVERAL),
        ("10:30", "10:30:00", True, Flag.AMONG_SEVERAL),
        ("15", "Em 15/03/2026, prazo: 15", True, None),
        ("15", "prazo:15", True, None),
        ("15", "15 marcas", True, None),
        ("15 dias", "Prazos:\n- 15 dias", True, None),
        ("15/03/2026", "Em 15/03/2026 10:30", True, None),
        ("15 de março", "15 de março de 2026", True, None),
        ("Lei 123", "Lei 123/2026", True, None),
        ("1 500", "São 1\u202f500.", True, None),
        ("500", "1\n500", True, None),
        ("500", "Em 2026 500 pessoas", True, None),
    ],
)
def test_contains_flags_what_it_cannot_tell(reference, answer, correct, flag):
    result = graded("contains", {}, reference, answer)
    assert (result.correct, result.flag) == (correct, flag), result.reason
