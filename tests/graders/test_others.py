"""The verdicts and options of the built-in graders other than `tolerant`, with `extract`."""

import pytest

from curator_flask.errors import InputError
from curator_flask.grading.step_grader import GraderChoice
from graders import Flag
from graders.support import patterns
from tests.support.grading import graded

EN, PT = {"locale": "en"}, {"locale": "pt_BR"}
RUNAWAY, BAIT = r"(a|aa)+\1$", "a" * 60 + "!"


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(patterns, "TIMEOUT_S", 0.3)


@pytest.mark.parametrize(
    ("name", "options", "reference", "answer", "correct"),
    [
        ("exact", {}, "Ação", "<think>hm</think>Ação", True),
        ("exact", {}, "Ação", "Ação\n", False),
        ("one_of", {}, "TRT|TST", '{"court": "tst"}', True),
        ("one_of", {}, "TRT||", "", False),
        ("one_of", {}, "TRT|TST", "TRT|TST", False),
        ("one_of", {}, r"a\|b | c", "a|b", True),
        ("one_of", {}, '{"a": "x|y"}', '{"a": "x|y"}', True),
        ("one_of", {}, '{"a": 1} | {"a": 2}', '{"a": 2.0}', True),
        ("one_of", {"ignore_accents": True}, "ACORDAO|X", "acórdão", True),
        ("one_of", {}, "|", "x", None),
        ("contains", {}, "vara do trabalho", "Na 2ª Vara do\nTrabalho.", True),
        ("contains", {}, "ação", "A reclamação", False),
        ("contains", {}, "acao", "A ação", False),
        ("contains", {"ignore_accents": True}, "acao", "A ação", True),
        ("contains", {}, "C++", "Use C++17, or C++.", True),
        ("contains", {}, "a.c", "abc", False),
        ("contains", {}, "5", "5.5, 1,5, -5, .5 or 15", False),
        ("contains", {}, "5", "Items 4-5.", True),
        ("contains", {}, "vara do trabalho", "_**Vara** do Trabalho_", True),
        ("contains", {}, "order", "order_id", False),
        ("contains", {}, "R$ 500", "Pagou R$ 500,00.", True),
        ("contains", {}, "500", "500,000 or 500.05", False),
        ("contains", {}, "ação", r'{"a": "uma\na\u00e7\u00e3o"}', True),
        ("number", PT, "1234,5", "R$ **1.234,50**", True),
        ("date", PT, "05/03/2026", "05/03/2026 às 14h30", True),
        ("date", PT, "05/03/2026", "05/03/2026, 14:30", True),
        ("date", PT, "05/03/2026", "05/03/2026 (quinta-feira)", True),
        ("date", PT, "05/03/2026", "March 5, 2026 2:30 PM", True),
        ("date", PT, "05/03/2026", "5 de março de 2.026", True),
        ("date", PT, "05/03/2026", "5 mar 26", True),
        ("date", PT, "05/03/2026", "05/03/2026 ou 06/03/2026", False),
        ("tolerant", {"extract": "Answer: (.+)|Resposta: (.+)"}, "B", "Resposta: B", True),
        ("json_schema", {"schema": {"items": {"multipleOf": 0.01}}}, "", "[19.99, 0.07, 5]", True),
        ("json_schema", {"schema": {"multipleOf": 0.01}}, "", "19.991", False),
        ("contains", {}, "北京", "我在北京工作", True),
        ("regex", {}, r"^\d{4}$", "2026", True),
        ("regex", {}, "sim", "SIM", False),
        ("regex", {"ignore_case": True}, "ação", "AC\u0327A\u0303O", True),
        ("regex", {}, "(", "(", None),
        ("regex", {}, "(?:a{1000}){1000}", "a", None),
        ("regex", {}, RUNAWAY, BAIT, None),
        ("number", EN, "1,234.50", "**$1234.5**.", True),
        ("number", EN, "1,234", "1.234", False),
        ("number", EN, "1234", "12,34", False),
        ("number", EN, "-3", "−3.0", True),
        ("number", EN, "3", "-3", False),
        ("number", EN, "1200", "1.2e3", True),
        ("number", EN, "12345678901234567890123456789012", "12345678901234567890123456789013", False),
        ("number", EN, "42", "The answer is 42", False),
        ("number", EN, "42", "42 or 43", False),
        ("number", EN, "2", "2 million", False),
        ("number", EN, "30 days", "30.0 Days", True),
        ("number", EN, "0.15", "15%", True),
        ("number", EN, "15%", "15", False),
        ("number", EN, "about 3", "3", None),
        ("number", EN | {"tolerance": 0.1}, "0.3", "0.4", True),
        ("number", EN | {"tolerance": 0.1}, "0.3", "0.4001", False),
        ("number", EN | {"tolerance": 0.5}, "15%", "0.16", False),
        ("number", PT, "R$ 1.234,56", "1\u00a0234,56 reais", True),
        ("number", PT, "-R$ 5,00", "R$ -5", True),
        ("number", PT, "R$ 5", "US$ 5", False),
        ("number", EN, "$42", "€42", False),
        ("number", EN, "£42", "$42", False),
        ("number", EN, "42 euros", "$42", False),
        ("number", EN, "$42", "R$42", False),
        ("number", EN, "$42", "42 US dollars", True),
        ("number", EN, "US$ 42", "$42 USD", True),
        ("number", EN, "€42", "$42 euros", False),
        ("number", PT, "R$ 42,00", "$42", True),
        ("number", PT, "$42", "42 dólares", True),
        ("number", PT, "$42", "€ 42", False),
        ("number", {}, "R$ 42", "$42", None),
        ("number", {}, "$42", "42 dollars", True),
        ("number", EN, "$5 million", "5 million", True),
        ("number", EN, "$5 million", "5 million dollars", True),
        ("number", EN, "$5 million", "5 million euros", False),
        ("number", EN, "$5 million", "$5 billion", False),
        ("number", EN, "$5 million", "$5", False),
        ("number", EN, "$20/month", "20 dollars/month", True),
        ("number", EN, "$0.15", "15%", False),
        ("number", EN, "5 cases", "5 real cases", False),
        ("number", PT, "5 mil", "R$ 5 mil", True),
        ("number", PT, "R$ 1,5 milhão", "1,5 milhão", True),
        ("number", PT, "R$ 1,5 milhão", "1,5 milhão de reais", True),
        ("number", PT, "R$ 5 mil", "US$ 5 mil", False),
        ("number", PT, "R$ 5 mil por mês", "5 mil reais por mês", True),
        ("number", PT, "1.234,56", "1234.56", False),
        ("number", {}, "1.234,56", "1234.56", True),
        ("number", {}, "1234", "1.234", None),
        ("number", {}, "1.234", "1.234", True),
        ("number", {}, "7", "1.234", False),
        ("date", PT, "01/03/2026", "Domingo, 1º de março de 2026.", True),
        ("date", PT, "01/03/2026", "1.3.26", True),
        ("date", PT, "01/03/2026", "01/mar/2026", True),
        ("date", PT, "01/03/2026", "01/03/1926", False),
        ("date", PT, "01/03/2026", "03/01/2026", False),
        ("date", EN, "03/01/2026", "March 1st, 2026", True),
        ("date", EN, "2026-03-01", "Mar. 1, 2026", True),
        ("date", PT, "2026-03-01", "mar 1 2026", True),
        ("date", EN, "2026-03-01", "2026-03-01T10:00:00Z", True),
        ("date", EN, "2026-03-01", "2026-03-01 10:00 GMT", True),
        ("date", EN, "2026-03-01", "Sun, 01 Mar 2026 10:00:00 GMT", True),
        ("date", EN, "2026-03-01", "March 1, 2026, 3:00 PM EST", True),
        ("date", EN, "2026-03-01", "March 1, 2026 at 3 p.m. (Eastern Time)", True),
        ("date", EN, "2026-03-01", "2026-03-01T23:00:00+00", True),
        ("date", EN, "2026-03-01", "2026-03-01 23:00 UTC-3", True),
        ("date", EN, "2026-03-01", "Sun Mar 1 10:00:00 UTC 2026", True),
        ("date", EN, "2026-03-01", "3 PM ET on Sunday, March 1, 2026", True),
        ("date", EN, "2026-03-01", "the 1st of March, 2026", True),
        ("date", EN, "2026-03-01", "Sunday, the first of March 2026", True),
        ("date", EN, "2026-03-01", "March the 1st, 2026", True),
        ("date", EN, "2026-03-01", "2026\u201103\u201101", True),
        ("date", EN, "2026-03-01", "2026-03-02 00:30 CET", False),
        ("date", EN, "2026-03-01", "2026-03-01 10:00 or later", False),
        ("date", EN, "2026-03-01", "by the 1st of March, 2026", False),
        ("date", EN, "2026-03-01", "the twenty-first of March, 2026", False),
        ("date", EN, "2026-03-01", "March 1\u201326", False),
        ("date", PT, "2026-03-01", "01/03/2026 10:00 BRT", True),
        ("date", PT, "2026-03-01", "01/03/2026, às 14h30 (horário de Brasília)", True),
        ("date", PT, "2026-03-01", "01/03/2026 \u2013 14h, horário de Brasília", True),
        ("date", PT, "2026-03-01", "dia 1º de março de 2026", True),
        ("date", PT, "2026-03-01", "No domingo, dia primeiro de março de 2026", True),
        ("date", PT, "2026-03-01", "às 14h do dia 01/03/2026", True),
        ("date", PT, "2026-03-01", "até o dia 1º de março de 2026", False),
        ("date", EN, "2026-03-01", "No March 1, 2026", False),
        ("date", EN, "2026-03-13", "13/03/2026", False),
        ("date", EN, "2026-03-01", "March 2026", False),
        ("date", EN, "02/30/2026", "02/30/2026", None),
        ("date", {}, "2026-03-01", "01/03/2026", None),
        ("date", {}, "2026-03-13", "13/03/2026", True),
        ("tolerant", {"extract": r"is \((\w)\)"}, "B", "It is (A). No, it is (B).", True),
        ("tolerant", {"extract": r"is (\w)"}, "B", "B", False),
        ("tolerant", {"extract": r"is (\w)"}, "B", "<think>it is B</think>Unsure", False),
        ("tolerant", {"extract": "(.*)"}, "B", "Let me see.\nB\n", True),
        ("tolerant", {"extract": RUNAWAY}, "B", BAIT, None),
        ("number", PT | {"extract": r"Total: (.+)"}, "7,5", "2 + 5,5\nTotal: R$ 7,50", True),
        ("json_schema", {"schema": {"required": ["a"]}}, "", '```json\n{"a": 1}\n```', True),
        ("json_schema", {"schema": {"type": "object"}}, "", '{"a": NaN}', False),
        ("json_schema", {"schema": {"$ref": "#/$defs/n", "$defs": {"n": {"type": "integer"}}}}, "", "1.5", False),
        ("json_schema", {"schema": {"pattern": RUNAWAY}}, "", f'"{BAIT}"', None),
        ("json_schema", {"schema": {"patternProperties": {RUNAWAY: {}}}}, "", f'{{"{BAIT}": 1}}', None),
        ("outcome", {}, {"action": "Refund", "sum": 5}, {"sum": 5.0, "action": "refund", "note": "x"}, True),
        ("outcome", {}, {"action": "refund"}, 'Sure! {"action": "refund"}', False),
        ("outcome", {}, {"order": {"id": 1}}, {"order": {"id": 1, "more": 2}}, False),
        ("outcome", {}, {"note": None}, {}, False),
        ("outcome", {}, {"must_not": ["refund"]}, "No refund, sorry.", True),
        ("outcome", {}, {"must_not": ["pay"]}, 'Here: {"actions": [{"name": "ask", "instead_of": "pay"}]}', True),
        ("outcome", {}, {"must_not": ["pay"]}, 'Action: {"name": "ask", "instead_of": "pay"}', True),
        ("outcome", {}, {"must_not": ["pay"]}, '{"actions": ["ask"], "declined": ["pay"', True),
        ("outcome", {}, {"must_not": ["pay"]}, 'Action: ask\n{"type": "pay"}', False),
        ("outcome", {}, {"calls": ["refund"]}, {"calls": ["refund"], "action": "refund"}, False),
        ("outcome", {}, {"calls": [{"tool": "refund"}]}, {}, None),
        ("outcome", {}, {}, {}, None),
        ("outcome", {}, "refund", "refund", None),
    ],
)
def test_verdict(name, options, reference, answer, correct):
    result = graded(name, options, reference, answer)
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


def test_reason_names_the_currency_before_the_amount():
    reason = graded("number", EN, "$5 million", "6 million euros").reason
    assert reason == "The answer reads as EUR 6 million, and the reference as $5 million."


@pytest.mark.parametrize(
    ("calls", "correct"),
    [
        ([("pay", {"id": 1, "note": "x"}), ("pay", {"id": 2})], True),
        ([("look", {}), ("pay", {"id": 1})], False),
        ([("pay", {"id": "1"}), ("pay", {"id": 2})], False),
        ([("pay", "{broken"), ("pay", {"id": 1})], True),
        ([("pay", "{broken")], False),
    ],
)
def test_each_expected_call_needs_one_of_its_own(calls, correct):
    reference = {"calls": ["pay", {"name": "pay", "arguments": {"id": 1}}]}
    assert graded("outcome", {}, reference, "Done.", calls).correct is correct


@pytest.mark.parametrize(
    ("name", "options", "field", "words"),
    [
        ("exact", {"extract": "no group"}, "extract", "needs a group"),
        ("exact", {"extract": "(["}, "extract", "no regular expression"),
        ("number", {"locale": "fr"}, "locale", "one of en, en_GB, pt_BR"),
        ("number", {"tolerance": -1}, "tolerance", "zero or more"),
        ("number", {"tolerance": float("nan")}, "tolerance", "zero or more"),
        ("judge", {"model": "m", "rubric": " "}, "rubric", "needs the option"),
        ("json_schema", {}, "schema", "needs the option"),
        ("json_schema", {"schema": {}}, "schema", "checks nothing"),
        ("json_schema", {"schema": {"title": "Bill", "total": "number"}}, "schema", "checks nothing"),
        (
            "json_schema",
            {"schema": {"name": "b", "strict": True, "schema": {"type": "object"}}},
            "schema",
            "only wraps",
        ),
        ("json_schema", {"schema": {"type": "text"}}, "schema", "no JSON schema"),
        ("json_schema", {"schema": {"$ref": "#"}}, "schema", "without end"),
        ("json_schema", {"schema": {"$ref": "#/$defs/missing"}}, "schema", "not inside it"),
        ("json_schema", {"schema": {"properties": {"default": {"pattern": "("}}}}, "schema", "no regular expression"),
    ],
)
def test_unusable_option_is_refused_at_its_field(name, options, field, words):
    with pytest.raises(InputError, match=words) as refusal:
        GraderChoice(name, options).create()
    assert refusal.value.field == f"option-{field}"


@pytest.mark.parametrize("keyword", ["$ref", "$dynamicRef"])
def test_schema_never_fetches_a_remote_reference(provider, keyword):
    with pytest.raises(InputError, match="Nothing is fetched"):
        GraderChoice("json_schema", {"schema": {"items": {keyword: f"{provider.url}/schema.json"}}}).create()
    schema = {"$schema": f"{provider.url}/meta", "$id": provider.url, "type": "number"}
    assert graded("json_schema", {"schema": schema}, "", "1").correct
    assert provider.requests == []
