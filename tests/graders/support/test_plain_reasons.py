"""Reasons about JSON, schemas and patterns are in our own plain words, in each language."""

import json

import pytest

from curator_flask.i18n import translate
from curator_flask.messages import from_json, to_json
from graders.support.json import json_wording, strict_json
from graders.support.json.json_wording import describe_syntax_error, find_named_places, name_place
from graders.support.json.schemas import Schema
from graders.support.patterns import Pattern, PatternError
from tests.support.grading import graded

DRAFT_3 = "http://json-schema.org/draft-03/schema#"
DRAFT_4 = "http://json-schema.org/draft-04/schema#"


def in_portuguese(message):
    with translate.reading_in("pt_BR"):
        return translate.translate_message(from_json(json.loads(json.dumps(to_json(message)))))


@pytest.mark.parametrize(
    ("path", "english", "portuguese"),
    [
        ((), "The JSON", "O JSON"),
        (("data",), 'The field "data"', 'O campo "data"'),
        ((0,), "Item 1", "O item 1"),
        (("partes", 1, "nome"), 'The field "nome" of item 2 of "partes"', 'O campo "nome" do item 2 de "partes"'),
    ],
)
def test_place_is_named_in_words_and_counts_from_one(path, english, portuguese):
    assert (name_place(path), in_portuguese(name_place(path))) == (english, portuguese)


def test_difference_gives_both_values():
    reason = graded("tolerant", {}, {"data": "1/2", "n": [1]}, {"data": "3/4", "n": [1, 2]}).reason
    assert in_portuguese(reason) == (
        'O campo "data" está diferente: o gabarito tem "1/2", e a resposta tem "3/4". '
        'O campo "n" tem a quantidade errada de itens: o gabarito tem 1, e a resposta tem 2.'
    )
    assert list(find_named_places(reason)) == ['The field "data"', 'The field "n"']


def test_values_that_would_look_the_same_once_cut_are_left_out():
    reason = graded("tolerant", {}, {"text": "a" * 200 + "b"}, {"text": "a" * 200 + "c"}).reason
    assert reason == 'The field "text" differs from the reference.'


@pytest.mark.parametrize(
    ("schema", "answer", "told"),
    [
        ({"required": ["a", "b", "c"]}, {"b": 1}, 'The field "a" is missing. The field "c" is missing.'),
        ({"$schema": DRAFT_3, "properties": {"a": {"required": True}}}, {}, 'The field "a" is missing.'),
        ({"items": {"type": "number"}}, [1, "2"], 'Item 2 should be a number, but it is the text "2".'),
        ({"type": ["string", "null"]}, 1, "The JSON should be text or empty (null), but it is 1."),
        (
            {"anyOf": [{"type": "integer"}, {"type": "array"}]},
            1.5,
            "The JSON should be a whole number or a list, but it is 1.5.",
        ),
        ({"anyOf": [{"minimum": 2}, {"type": "array"}]}, 1, "The JSON has none of the forms that the schema allows."),
        ({"enum": ["sim", "não"]}, "talvez", 'The JSON should be one of "sim", "não", but it is "talvez".'),
        ({"const": 7}, 8, "The JSON should be 7, but it is 8."),
        (
            {"properties": {"a": {}}, "patternProperties": {"^x": {}}, "additionalProperties": False},
            {"a": 1, "x1": 2, "b": 3},
            'The field "b" is not allowed.',
        ),
        ({"propertyNames": {"maxLength": 1}}, {"ab": 1}, 'The field "ab" is not allowed.'),
        ({"pattern": "^[0-9]+$"}, "x", 'The JSON should be text that fits the pattern ^[0-9]+$, but it is "x".'),
        ({"format": "date"}, "1/2", 'The JSON should be written like 2026-12-31, but it is "1/2".'),
        ({"minimum": 1}, 0, "The JSON should be at least 1, but it is 0."),
        (
            {"$schema": DRAFT_4, "maximum": 1, "exclusiveMaximum": True},
            1,
            "The JSON should be less than 1, but it is 1.",
        ),
        ({"multipleOf": 0.01}, 0.001, "The JSON should be a multiple of 0.01, but it is 0.001."),
        ({"maxLength": 2}, "abc", "The JSON has too many characters: 3, and the limit is 2."),
        ({"minItems": 1}, [], "The JSON has too few items: 0, and the limit is 1."),
        ({"uniqueItems": True}, [1, 1], "The JSON has the same item more than once."),
        ({"allOf": [False]}, 1, "The JSON has a value that the schema does not allow."),
        ({"not": {"type": "number"}}, 1, 'The JSON breaks the schema\'s rule "not".'),
        ({"oneOf": [{"minimum": 0}, {"maximum": 5}]}, 1, 'The JSON breaks the schema\'s rule "oneOf".'),
    ],
)
def test_schema_fault_is_said_in_our_words(schema, answer, told):
    fault = Schema(schema).find_fault(json.dumps(answer))
    assert fault == f"The answer does not fit the schema. {told}"
    assert not {"The", "Item", "should", "is", "has"} & set(in_portuguese(fault).split())


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ('{"a": sim}', "na linha 1, coluna 7, falta um valor, ou um texto está sem aspas duplas"),
        ('{"a" 1}', "na linha 1, coluna 6, faltam os dois-pontos (:)"),
        ("[1\n2]", "na linha 2, coluna 1, falta uma vírgula, ou falta fechar uma chave ou um colchete"),
        ('["a', "na linha 1, coluna 2, falta fechar as aspas de um texto"),
        ("{} x", "na linha 1, coluna 4, há mais texto depois do fim do JSON"),
        ('{"a": 1, "a": 2}', 'a chave "a" aparece duas vezes'),
    ],
)
def test_bad_json_is_explained_in_the_readers_language(text, told):
    with pytest.raises(ValueError) as refusal:  # noqa: PT011
        strict_json.parse(text)
    assert in_portuguese(describe_syntax_error(refusal.value)) == told


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("(a", 'falta fechar um "(" com ")"'),
        ("a)", 'há um ")" sem "(" antes'),
        ("[a", 'falta fechar um "[" com "]"'),
        ("*a", 'um "*", "+" ou "?" não tem nada antes para repetir'),
        ("a**", 'há dois sinais como "*" ou "+" seguidos'),
        ("a\\", "depois de uma barra invertida (\\) não vem um código conhecido"),
        ("[z-a]", "um intervalo está invertido, como em [z-a]"),
        ("a{5,2}", "uma contagem está invertida, como em {5,2}"),
        ("ab\\2", "há um erro perto do caractere 4"),
    ],
)
def test_bad_pattern_is_explained_in_the_readers_language(source, told):
    with pytest.raises(PatternError) as refusal:
        Pattern(source)
    assert in_portuguese(str(refusal.value)) == f"não é uma expressão regular válida: {told}"


@pytest.mark.parametrize(
    ("reference", "value", "shown"),
    [("13", "12", "13"), ('["a", "b"]', '["a"]', '["a", "b"]'), ("13", '"12"', '"13"'), ("R$ 13", "12", '"R$ 13"')],
)
def test_reference_kept_as_text_is_written_as_the_answer_is(reference, value, shown):
    reason = json_wording.describe_against_text(("n",), reference, strict_json.parse(value))
    assert reason == f'The field "n" differs: the reference has {shown}, and the answer has {value}.'
