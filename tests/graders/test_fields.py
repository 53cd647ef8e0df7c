"""The grader `fields`, and the two comparisons that are mostly used for a field: `digits` and `list`."""

import json

import pytest

from curator_flask.db.records.graders import GraderChoice
from curator_flask.db.reference_values import AgreedText, FieldTexts, is_agreed, pack
from curator_flask.grading import cell_grading, step_fields
from curator_flask.grading.comparison_choice import Value, suggest_all
from curator_flask.i18n.translate import translate_message
from graders import Flag, GraderError, Submission, registry
from tests.support.grading import graded

PT_BR = {"locale": "pt_BR"}
FIELDS = {
    "vara": {},
    "data": {"grader": "date", "options": PT_BR},
    "valor": {"grader": "number", "options": PT_BR},
    "autor.cpf": {"grader": "digits"},
}
REFERENCE = {"vara": "2ª Vara", "data": "03/04/2026", "valor": "R$ 1.500,00", "autor.cpf": "012.345.678-90"}
ANSWER = {"vara": "2ª VARA", "data": "2026-04-03", "valor": 1500, "autor": {"cpf": "01234567890"}, "nota": "?"}


def wrong_fields(reference, answer):
    grade = graded("fields", {"fields": FIELDS}, reference, answer)
    wrong = [name for name, is_right in grade.field_grades.items() if not is_right]
    assert grade.correct == (not wrong)
    return wrong


@pytest.mark.parametrize(
    ("reference", "answer", "wrong"),
    [
        ({}, {}, []),
        ({}, {"data": "2026-03-04", "valor": "R$ 1,50"}, ["data", "valor"]),
        ({}, {"valor": 1.5}, ["valor"]),
        ({"valor": "1,125"}, {"valor": 1.125}, []),
        ({"valor": "1.125"}, {"valor": 1.125}, ["valor"]),
        ({}, {"valor": [1500, 20]}, ["valor"]),
        ({}, {"autor": {}}, ["autor.cpf"]),
        ({}, {"vara": None}, ["vara"]),
        ({"vara": ""}, {"vara": "qualquer"}, []),
        ({"valor": "N/A"}, {"valor": None}, []),
        ({"valor": "N/A"}, {"valor": 0}, ["valor"]),
        ({"vara": "Sim"}, {"vara": True}, []),
        ({"vara": "Sim"}, {"vara": False}, ["vara"]),
    ],
)
def test_each_field_is_compared_in_its_own_way(reference, answer, wrong):
    assert wrong_fields(REFERENCE | reference, ANSWER | answer) == wrong


def test_reason_names_every_wrong_field():
    reason = translate_message(graded("fields", {"fields": FIELDS}, REFERENCE, {"vara": "2ª Vara", "valor": 1}).reason)
    assert reason.startswith("Wrong fields: data, valor, autor.cpf.")
    assert reason.endswith('The field "autor.cpf" is missing.')


def test_reason_for_one_wrong_field_gives_both_values():
    reason = graded("fields", {"fields": {"city": {}}}, {"city": "Recife"}, {"city": "Natal"}).reason
    assert reason == 'The field "city" differs: the reference has "Recife", and the answer has "Natal".'


def test_answer_that_is_not_json_has_every_field_wrong():
    assert wrong_fields(REFERENCE, "2ª Vara, 03/04/2026") == list(FIELDS)


def test_key_may_be_spelt_otherwise_than_its_column():
    options = {"fields": {"Número do processo": {}}}
    assert graded("fields", options, {"Número do processo": "1"}, {"numero_do_processo": "1"}).correct


@pytest.mark.parametrize("entry", [{"grader": "judge"}, {"grader": "none"}, {"locale": "pt_BR"}, "date"])
def test_unusable_comparison_is_refused_by_its_field(entry):
    with pytest.raises(GraderError, match="prazo"):
        registry.create("fields", {"fields": {"prazo": entry}})


@pytest.mark.parametrize(
    ("grader", "reference", "answer", "correct", "flag"),
    [
        ("digits", "123.456.789-09", "CPF nº 12345678909", True, None),
        ("digits", "123.456.789-09", "123.456.789-09 ou 123.456.789-10", False, None),
        ("digits", "123.456.789-09", '["123", "456.789-09"]', False, None),
        ("digits", "1234567890", "012.345.678-90", True, None),
        ("digits", "012.345.678-90", "1234567890", False, Flag.NEAR_MISS),
        ("digits", "12.ABC.345/01DE-35", "12ABC34501DE35", True, None),
        ("digits", "12.ABC.345/01DE-35", "12XYZ34501DE35", False, None),
        ("digits", "não consta", "sigiloso", False, None),
        ("list", "Ana; Rui", '["rui", "Ana"]', True, None),
        ("list", "Ana, Rui", "- Rui\n- Ana", True, None),
        ("list", "Silva, Ana", '["Silva, Ana"]', True, None),
        ("list", "Ana; Rui", '["Ana", "Rui", "Rui"]', False, None),
        ("list", "1,50", '["1", "50"]', False, None),
        ("list", "João; Rui", "Rui; Joao", False, Flag.NEAR_MISS),
    ],
)
def test_identifiers_and_lists(grader, reference, answer, correct, flag):
    grade = graded(grader, {}, reference, answer)
    assert (grade.correct, grade.flag) == (correct, flag)


def cells(*texts):
    return [Value(text, is_typed=False) for text in texts]


@pytest.mark.parametrize(
    ("values", "other_column", "comparison"),
    [
        (["03/04/2026", "25/04/2026", "N/A"], [], {"grader": "date", "options": PT_BR}),
        (["03/04/2026", "04/25/2026"], ["R$ 1"], {"grader": "date", "options": {"locale": "en"}}),
        (["03/04/2026"], ["1.235,50"], {"grader": "date", "options": PT_BR}),
        (cells("4/25/2026"), cells("R$ 1,235.50"), {"grader": "date", "options": PT_BR}),
        (["2026-04-03"], [], {"grader": "date"}),
        (cells("R$ 1,235.50", "R$ 1,500"), [], {"grader": "number"}),
        (["R$ 1.500,00", "R$ 20,00"], [], {"grader": "number"}),
        (["1.500", "20,00"], [], {"grader": "number", "options": PT_BR}),
        (["123.456.789-09", "0001234-56.2026.5.02.0001"], [], {"grader": "digits"}),
        (["Ana; Rui", "Ana"], [], {"grader": "list"}),
        (["1ª Vara", "2ª Vara"], [], {}),
    ],
)
def test_comparison_is_suggested_from_the_sheets_values_to_a_reader_of_english(values, other_column, comparison):
    columns = [[Value(value) if isinstance(value, str) else value for value in each] for each in (values, other_column)]
    assert suggest_all(dict(enumerate(columns)), "en")[0] == comparison


def test_references_by_field_are_left_ungraded_by_a_grader_of_whole_answers():
    grade = graded("tolerant", {}, FieldTexts({"valor": "1.000,50"}), {"valor": 1000.5})
    assert (grade.correct, 'Choose the grader "Field by field"' in grade.reason) == (None, True)


def test_order_of_the_columns_changes_no_reference():
    assert pack(FieldTexts({"a": "1", "b": "2"})) == pack(FieldTexts({"b": "2", "a": "1"}))


def test_answer_made_a_reference_replaces_only_its_wrong_fields():
    grader = registry.create("fields", {"fields": FIELDS | {"partes": {"grader": "list"}}})
    reference = FieldTexts({"vara": AgreedText("2ª Vara"), "valor": "R$ 1.500,00", "partes": "Ana"})

    def made_from(**answer):
        return cell_grading.reference_from(grader, Submission(reference, json.dumps(answer)))

    made = made_from(vara="2ª VARA", valor=1500, partes=["Rui", "Ana"], data="2026-01-01")
    assert made.by_field == {"vara": "2ª Vara", "valor": "R$ 1.500,00", "partes": "Rui; Ana"}
    assert is_agreed(made, "vara")
    assert made_from(vara="2ª Vara", partes=["Rui"]) == ""


def test_setting_one_field_of_a_json_reference_keeps_its_other_keys():
    split = step_fields.make_splitter(GraderChoice("fields", {"fields": FIELDS}))
    reference = '{"Vara": "1ª", "valor": 1.125, "autor": {"cpf": "01"}, "nota": "urgente"}'
    changed = step_fields.lay_over(reference, {"vara": "2ª"}, split)
    assert split(changed) == {"vara": "2ª", "valor": "1,125", "autor.cpf": "01"}
    assert changed.by_field["nota"] == "urgente"
