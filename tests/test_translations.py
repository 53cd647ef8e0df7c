"""Every message has a translation that can be filled in, and stored sentences are recognised."""

import ast
import re

import pytest
from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_dir

from curator_flask.core import catalogues, gate_names, language
from curator_flask.core.settings import PACKAGE
from curator_flask.core.timekeeping import Timekeeper
from graders import Submission, ToolCall, registry

KEYWORDS = {"messages": DEFAULT_KEYWORDS | {"_l": None, "lazy_pgettext": ((1, "c"), 2)}, "phrases": {"phrase": None}}
SOURCES = [("curator_flask", "python"), ("graders", "python"), ("runner", "python"), ("templates", "jinja2")]
TRANSLATED = sorted(language.NAMES.keys() - {language.ENGLISH})


def in_the_source(domain):
    for folder, method in SOURCES:
        files, options = "**.py" if method == "python" else "**.html", {"trimmed": "true", "silent": "false"}
        found = extract_from_dir(PACKAGE.parent / folder, [(files, method)], {files: options}, KEYWORDS[domain])
        yield from ((context, message) for _file, _line, message, _comments, context in found)


def forms(text):
    return (text,) if isinstance(text, str) else text


def placeholders(text):
    return set(re.findall(r"%\(\w+\)\w|%.?|\{\{\w*\}\}", text))


@pytest.fixture
def portuguese():
    language.use("pt_BR")
    yield
    language.use("en")


@pytest.mark.parametrize("domain", KEYWORDS)
@pytest.mark.parametrize("tongue", TRANSLATED)
def test_catalogue_translates_every_message_and_no_other(tongue, domain):
    translated = {
        (message.context, message.id): message.string
        for message in catalogues.read(tongue, domain)
        if message.id and all(forms(message.string)) and not message.fuzzy
    }
    wanted = set(in_the_source(domain))
    assert (wanted - translated.keys(), translated.keys() - wanted) == (set(), set())
    for (_context, english), translation in translated.items():
        assert len(forms(english)) == len(forms(translation)), english
        assert placeholders(forms(translation)[-1]) == placeholders(forms(english)[-1]), english
        assert placeholders(forms(translation)[0]) <= placeholders("".join(forms(english))) | {"%(num)s"}, english


def test_no_message_hides_in_an_f_string_where_babel_would_miss_it():
    hidden = [
        (path.name, inner.lineno)
        for folder, _method in SOURCES
        for path in (PACKAGE.parent / folder).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.JoinedStr)
        for inner in ast.walk(node)
        if isinstance(inner, ast.Call) and ast.unparse(inner.func).split(".")[-1] in {*KEYWORDS["messages"], "phrase"}
    ]
    assert hidden == []


@pytest.mark.parametrize("name", sorted(set(registry.names()) - {"judge"}))
def test_graders_own_words_are_all_retold(name, portuguese):
    kind = registry.find(name)
    reasons = [kind(each.options).grade(each.submission()).reason for each in (kind.passing, kind.failing)]
    words = [kind.summary, *reasons, *(text for option in kind.all_options() for text in (option.label, option.help))]
    assert [text for text in words if language.retold(text) == text] == []


@pytest.mark.parametrize(
    ("name", "options", "submission", "told"),
    [
        ("number", {"locale": "pt_BR"}, ("1.234", "1,235"), "A resposta foi lida como 1,235, e o gabarito como 1234."),
        ("date", {"locale": "en"}, ("2026-01-02", "soon"), "A resposta não é apenas uma data no formato en."),
        ("tolerant", {}, ('{"a": 1}', '{"a": "1"}'), "$.a deveria ser um número, mas é um texto."),
        ("one_of", {}, ("x | y", '{"100%s": "y"}'), "Alternativa 2 de 2: $.100%s é igual ao gabarito."),
        (
            "outcome",
            {},
            ('{"a": 1, "b": 2, "calls": [{"name": "pay", "arguments": {"n": 7}}]}', "{}", (ToolCall("pay"),)),
            "Falta $.a. Falta $.b. Chamou pay, mas com outros argumentos: Falta $.n.",
        ),
    ],
)
def test_reason_made_of_several_phrases_keeps_its_values(name, options, submission, told, portuguese):
    assert language.retold(registry.create(name, options).grade(Submission(*submission)).reason) == told


@pytest.mark.parametrize(
    "text", ["The deadline is missing.", "The reference says 15 days.", "The answer is empty. It says nothing.", ""]
)
def test_a_judges_own_words_stay_as_they_are(text, portuguese):
    assert language.retold(text) == text


def test_a_providers_words_stay_inside_a_retold_cause(portuguese):
    stored = "The grader failed. The judge gave no reply. The provider rejected the key. Incorrect key. 100%"
    told = "O corretor falhou. O juiz não respondeu. O provedor recusou a chave. Incorrect key. 100%"
    assert language.retold(stored) == told


def test_work_under_a_time_limit_keeps_the_readers_language(portuguese):
    with Timekeeper(60) as clock:
        assert clock.run(lambda: gate_names.shown("must not refund")) == "proibido: refund"
