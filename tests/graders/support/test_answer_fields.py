"""A text reference is compared with the field that holds the answer."""

import pytest

from curator_flask.messages import code_of
from graders.support.json.answer_fields import FIELD_UNCLEAR, IN_ANOTHER_FIELD
from graders.support.step_context import StepContext
from tests.support.grading import graded

EN = {"locale": "en"}
PT = {"locale": "pt_BR"}
STEP = StepContext("Tipo de peça", ("recurso", "petição", "laudo | perícia", "2500.00", "2026-05-04", "não há"))


@pytest.mark.parametrize(
    ("name", "options", "reference", "answer", "correct"),
    [
        # A field is named for the answer.
        ("tolerant", {}, "sim", {"resposta": "não", "assinado": "sim"}, False),
        ("tolerant", {}, "sim", {"Resposta": "Sim", "assinado": "não"}, True),
        ("tolerant", {}, "7", {"answer": 7, "finalAnswer": 9}, False),
        ("tolerant", {}, "7", {"result": "ok", "answer": 7}, True),
        ("tolerant", {}, "ata", {"tipo_de_peca": "ofício", "answer": "ata"}, False),
        ("tolerant", {}, "ata", {"result": "ok", "data": {"tipoDePeça": "ata"}}, True),
        ("tolerant", {}, "ata", {"output": {"answer": "ofício", "other": "ata"}, "id": 1}, False),
        ("tolerant", {}, "ata", [{"answer": "ofício", "other": "ata"}], False),
        ("tolerant", {}, "ata", {"answer": None, "guess": "ata"}, False),
        ("tolerant", {}, "ata", {"result": {"kind": "ata", "pages": 2}}, True),
        ("tolerant", {}, "ata", {"check": {"result": "ok"}, "kind": "ata"}, True),
        ("tolerant", {}, "yes", {"answer": ["yes", "no"]}, False),
        ("tolerant", {}, "recurso", {"answer": ["recurso", "petição"]}, False),
        ("tolerant", {"field": "b"}, "yes", {"answer": "no", "b": "yes"}, True),
        ("tolerant", {"field": "a | b"}, "yes", {"b": "yes", "c": "no"}, True),
        ("tolerant", {"field": "a"}, "yes", "yes", False),
        ("tolerant", {"field": "a", "field_may_be_missing": True}, "yes", "yes", True),
        ("tolerant", {"field": "a", "field_may_be_missing": True}, "yes", {"a": "no", "b": "yes"}, False),
        # None is, and another value could as well be the answer.
        ("tolerant", {}, "Não", {"urgente": "sim", "sigiloso": "não"}, None),
        ("tolerant", {}, "yes", {"approved": False, "signed": "yes"}, None),
        ("tolerant", {}, "3", {"stars": 5, "pages": 3}, None),
        ("tolerant", {}, "3", {"stars": "5", "pages": "3"}, None),
        ("tolerant", {}, "recurso", {"kind": "Petição", "cites": "recurso"}, None),
        ("tolerant", {}, "recurso", ["recurso", "petição"], None),
        ("tolerant", {}, "1800", {"net": 1800, "gross": 2500}, None),
        ("tolerant", {}, "recurso", {"kind": "PETICAO", "cites": "recurso"}, None),
        ("tolerant", {}, "recurso", {"kind": "**Petição** (inicial)", "cites": "recurso"}, None),
        ("tolerant", {}, "YES", {"decision": "No, it is late", "signed": "YES"}, None),
        ("tolerant", {}, "15", {"prazo": "10 dias", "artigo": 15}, None),
        ("number", EN, "1500", {"total": 1200, "subtotal": 1500}, None),
        ("date", EN, "2026-03-01", {"due": "2026-04-01", "issued": "2026-03-01"}, None),
        # None is, and no other value could.
        ("tolerant", {}, "YES", {"late": "YES", "why": "No stamp was found."}, True),
        ("tolerant", {}, "YES", {"late": "YES", "invoice": "No. 12"}, True),
        ("tolerant", {}, "petição", {"kind": "petição", "code": "PETICAO", "why": "Não é recurso."}, True),
        ("tolerant", {}, "15", {"prazo": 15, "texto": "15 dias úteis"}, True),
        ("number", EN, "1500", {"total": 1500, "pages": 3}, True),
        ("date", EN, "2026-03-01", {"due": "2026-03-01", "in_words": "March 1, 2026"}, True),
        ("tolerant", {}, "yes", {"approved": "yes", "signed": True}, True),
        ("tolerant", {}, "yes", {"approved": "no", "signed": "no"}, False),
        ("tolerant", {}, "3", {"stars": 3, "why": "Good."}, True),
        ("tolerant", {}, "recurso", {"kind": "recurso", "again": "RECURSO", "sure": True}, True),
        ("tolerant", {}, "1800", {"net": 1800, "days": 30}, True),
        ("tolerant", {}, "99.90", {"price": 99.9}, True),
        ("tolerant", {}, "2.500", {"price": 2.5}, False),
        ("one_of", {}, "recurso | apelação", {"a": "recurso", "b": "perícia"}, None),
        ("one_of", {}, "laudo | perícia", {"a": "laudo", "b": "perícia"}, True),
        ("one_of", {}, "yes | sim", {"answer": "no", "b": "sim"}, False),
        ("number", PT, "1.234,50", {"valor": 1234.5, "prazo": 10}, True),
        ("number", PT, "1.234,50", {"valor": "R$ 1.234,50"}, True),
        ("number", PT, "1.234", {"valor": 1.234}, False),
        ("number", {}, "1234", {"valor": 1.234}, False),
        ("number", EN, "8", {"answer": 9, "steps": 8}, False),
        ("number", EN, "8", {"total": 9, "steps": 8}, None),
        ("number", EN, "$1,800", {"net": 1800, "gross": "$2,500"}, None),
        ("number", EN | {"field": "total"}, "8", {"total": 8.0, "steps": 9}, True),
        ("number", EN | {"field": "total"}, "8", {"steps": 8}, False),
        ("number", PT, "não há", {"multa": 300, "obs": "não há"}, None),
        ("number", PT, "300", {"multa": "não há", "custas": 300}, None),
        ("date", PT, "02/04/2026", {"prazo": "2026-04-02", "motivo": "art. 5"}, True),
        ("date", PT, "02/04/2026", {"resposta": "03/04/2026", "emissão": "02/04/2026"}, False),
        ("date", PT, "02/04/2026", {"prazo": "04/05/2026", "emissão": "02/04/2026"}, None),
    ],
)
def test_verdict(name, options, reference, answer, correct):
    result = graded(name, options, reference, answer, step=STEP)
    assert result.correct is correct, result.reason
    assert (code_of(result.reason) == FIELD_UNCLEAR) is (correct is None)


@pytest.mark.parametrize(
    ("name", "options", "reference", "answer", "asks"),
    [
        ("tolerant", {}, "billing", {"category": "billing", "answer": "Dear customer, we will refund."}, True),
        ("tolerant", {}, "spam", {"result": "success", "label": "spam"}, True),
        ("one_of", {}, "junk | spam", {"result": "success", "label": "spam"}, True),
        ("number", EN, "1500", {"result": "ok", "total": 1500}, True),
        ("tolerant", {}, "recurso", {"answer": "Petição", "cites": "recurso"}, False),
        ("tolerant", {}, "yes", {"answer": "No, it is late", "signed": "yes"}, False),
        ("tolerant", {}, "1500", {"answer": 9000, "subtotal": 1500}, False),
        ("number", EN, "1500", {"answer": "$9,000", "subtotal": 1500}, False),
        ("tolerant", {"field": "result"}, "spam", {"result": "success", "label": "spam"}, False),
    ],
)
def test_named_field_that_holds_no_answer_is_wrong_and_asks_for_the_field(name, options, reference, answer, asks):
    result = graded(name, options, reference, answer, step=STEP)
    assert (result.correct, result.flag) == (False, "near_miss" if asks else None)
    assert (code_of(result.reason) == IN_ANOTHER_FIELD) is asks


@pytest.mark.parametrize("name", ["tolerant", "outcome"])
def test_reason_names_every_wrong_field(name):
    reference = {"court": "TJ", "deadline": 15, "party": {"name": "Ana", "role": "autora"}, "kind": "ata"}
    answer = {"court": "TRF", "deadline": 5, "party": {"name": "Bia"}, "kind": "ata"}
    assert graded(name, {}, reference, answer).reason == (
        'The field "court" differs: the reference has "TJ", and the answer has "TRF". '
        'The field "deadline" differs: the reference has 15, and the answer has 5. '
        'The field "name" of "party" differs: the reference has "Ana", and the answer has "Bia". '
        'The field "role" of "party" is missing.'
    )


def test_long_list_of_differences_crowds_out_no_field():
    reason = graded("tolerant", {}, {"items": [1] * 500, "deadline": 15}, {"items": [2] * 500, "deadline": 5}).reason
    assert 'The field "deadline" differs' in reason
    assert "Other differences: 4" in reason


def test_schema_reason_names_every_wrong_field():
    schema = {"properties": {"a": {"type": "string"}, "b": {"type": "string"}}}
    reason = graded("json_schema", {"schema": schema}, "", {"a": 1, "b": 2}).reason
    assert 'The field "a"' in reason
    assert 'The field "b"' in reason
