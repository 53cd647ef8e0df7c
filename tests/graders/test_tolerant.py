"""`tolerant_examples.jsonl` was written for this project, and is model-labelled."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graders import Flag, GraderError, Submission, registry

EXAMPLES = [json.loads(line) for line in Path(__file__).with_name("tolerant_examples.jsonl").read_text().splitlines()]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=5), inner, max_size=4),
    max_leaves=12,
)


def grade(reference, answer, **options):
    return registry.create("tolerant", options).grade(Submission(reference, answer))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example["id"])
def test_listed_example(example):
    result = grade(example["reference"], example["answer"])
    assert result.correct is example["correct"], example["why"]
    assert result.reason


@pytest.mark.parametrize(
    ("reference", "answer", "correct"),
    [
        ("edital", "\ufeff<THINK>hm</THINK> edital", True),
        ("edital", "~~~text\nedital\n~~~", True),
        ("edital", '```json {"tipo": "edital"}```', True),
        ("edital", "```edital``` ```portaria```", False),
        ('"edital"', '"Edital"', True),
        ('{"a": "x</think>y"}', '```json\n{"a": "x</think>y"}\n```', True),
        ("1.50", '{"valor": 1.50}', True),
        ("1.5", '{"valor": 1.50}', True),
        ("tipo", '{"tipo": "edital"}', False),
        ("null", '{"prazo": null}', True),
        ("[1e99999999999999999999]", "[1e99999999999999999999]", True),
        ("[0.1]", "[0.10000000000000000000000000000000001]", False),
        ("x", "[" * 101 + '"x"' + "]" * 101, False),
        ("x", "[" * 100 + '"x"' + "]" * 100, True),
        ("x", "[" * 100_000, False),
        ("x", "x" + "\u0301\u0323" * 100_000, False),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_edge(reference, answer, correct):
    assert grade(reference, answer).correct is correct


@pytest.mark.parametrize(
    ("options", "reference", "right", "wrong"),
    [
        ({"ignore_accents": True}, "2a Regiao no 5", "2ª Região nº 5", "2ª Região nº 6"),
        ({"ignore_accents": True}, '{"c": "Maceio"}', '{"c": "Maceió"}', '{"ç": "Maceio"}'),
        ({"ignore_accents": True}, "é = 1", "e = 1", "e ≠ 1"),
        ({"ignore_punctuation": True}, "TRT-2", "**“TRT-2”**.", "TRT2"),
        ({"ignore_punctuation": True}, "5", "(5).", "-5"),
        ({"ignore_punctuation": True}, "-5", "(-5)", "5"),
        ({"ignore_punctuation": True}, "5", "- 5", ".5"),
        ({"ignore_punctuation": True}, "R$ 5", "R$ 5.", "-R$ 5"),
        ({"ignore_punctuation": True}, "a-5", "(a-5)", "\u20115"),
        ({"ignore_punctuation": True}, "5", "5!", "\u20115"),
        ({"field": "a"}, "X", '{"a": ["X"]}', '{"a": {"no": "X", "yes": "Y"}}'),
        ({"ignore_punctuation": True}, "35%", "35%.", "35"),
        ({"ignore_punctuation": True}, "C#", "`C#`", "C"),
        ({"ignore_punctuation": True}, '{"a": "x"}', '{"a": "x."}', '{"a": "x"'),
        ({"field": "tipo"}, "edital", '{"tipo": "Edital", "outro": 1}', '{"tipo": "x", "outro": "edital"}'),
        ({"field": "$.partes[1].nome"}, "Ana", '{"partes": [0, {"nome": "ana"}]}', '{"partes": [{"nome": "Ana"}]}'),
        ({"field": "a.0"}, "7", '{"a": [7, 8]}', "7"),
        ({"field": '["a.b"]'}, "x", '{"a.b": "x"}', '{"a": {"b": "x"}}'),
        ({"field": "uf"}, '{"uf": "BA", "ano": 1}', '{"uf": "ba", "ano": 2}', '{"uf": "SE", "ano": 1}'),
        ({"field": "itens"}, "[1, 2]", '{"itens": [1, 2], "n": 2}', '{"itens": [2, 1]}'),
        ({"any_order": True}, '{"a": [1, 1, [2, 3]]}', '{"a": [[3, 2], 1.0, 1]}', '{"a": [1, [2, 3], [2, 3]]}'),
        ({"any_order": True}, "[1, 0]", "[0, 1]", "[true, false]"),
        ({"allow_extra_fields": True}, '{"a": {"b": 1}}', '{"a": {"b": 1, "c": 2}, "d": 3}', '{"a": {"c": 2}}'),
        (
            {"any_order": True, "allow_extra_fields": True},
            '[{"a": 1}, {"a": 1, "b": 2}]',
            '[{"a": 1, "b": 2}, {"a": 1, "c": 3}]',
            '[{"a": 1, "b": 2}, {"a": 2, "b": 2}]',
        ),
    ],
)
def test_option_accepts_what_it_should_and_no_more(options, reference, right, wrong):
    assert grade(reference, right, **options).correct is True
    assert grade(reference, wrong, **options).correct is False


@pytest.mark.parametrize("answer", ["Acórdão", "ACORDAO.", "**ACORDAO**", '{"tipo": "acórdão"}'])
def test_near_miss_is_flagged_and_still_wrong(answer):
    result = grade("ACORDAO", answer)
    assert (result.correct, result.flag) == (False, Flag.NEAR_MISS)


@pytest.mark.parametrize("answer", ["DESPACHO", "Não é um ACORDAO", "", "."])
def test_plain_miss_is_not_flagged(answer):
    assert grade("ACORDAO", answer).flag is None


def test_pass_inside_json_names_its_path_and_flags_a_list_of_guesses():
    sure, hedged = grade("b", '{"x": [{"y": "b"}]}'), grade("b", '{"x": ["a", "b"]}')
    assert ('The field "y" of item 1 of "x"' in sure.reason, sure.flag) == (True, None)
    assert (hedged.correct, 'Item 2 of "x"' in hedged.reason, hedged.flag) == (True, True, Flag.AMONG_SEVERAL)


@pytest.mark.parametrize(("answer", "passed"), [('{"a": 1, "b": 9}', [True, False, False]), ("no", [False] * 3)])
def test_each_top_level_field_is_a_check(answer, passed):
    assert [check.passed for check in grade('{"a": 1, "b": 2, "c": 3}', answer).checks] == passed


@pytest.mark.parametrize(
    ("options", "words"),
    [({"ignore_acents": True}, "ignore_acents"), ({"any_order": "yes"}, "true or false"), ({"field": "a[b"}, "path")],
)
def test_unusable_option_is_refused(options, words):
    with pytest.raises(GraderError, match=words):
        registry.create("tolerant", options)


@given(st.lists(JSON, max_size=4))
def test_json_equals_itself_in_any_layout(value):
    assert grade(json.dumps(value), json.dumps(value, indent=2, sort_keys=True, ensure_ascii=False)).correct


@given(st.data(), st.lists(st.dictionaries(st.sampled_from("abc"), st.integers(0, 1)), min_size=1, max_size=7))
def test_shuffled_items_with_extra_fields_always_pair_off(data, items):
    padded = data.draw(st.permutations([{"a": 0, "b": 1, "c": 0} | item for item in items]))
    assert grade(json.dumps(items), json.dumps(padded), any_order=True, allow_extra_fields=True).correct


@given(st.lists(st.sampled_from(["<think>", "</think>", "```", "\n", "{", "}", "[", '"', "é", "1", "-", " "])))
def test_any_answer_gets_a_verdict(pieces):
    assert grade("zebra", "".join(pieces), ignore_punctuation=True, ignore_accents=True).correct is False
