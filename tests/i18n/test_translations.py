"""Every message has a translation that can be filled in, and coded messages keep their values in any language."""

import ast
import json
import re
from importlib import import_module

import pytest
from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_dir

from curator_flask import messages
from curator_flask.config import PACKAGE
from curator_flask.grading import gate_names, judges
from curator_flask.grading.step_grader import grader_failed
from curator_flask.i18n import catalogues, translate
from curator_flask.providers.text import one_line
from curator_flask.providers.types import ErrorKind, Failure
from curator_flask.system.timeouts import run_with_timeout
from graders import Submission, ToolCall, registry

KEYWORDS = {
    "messages": DEFAULT_KEYWORDS | {"_l": None, "lazy_pgettext": ((1, "c"), 2)},
    "coded": {"coded": ((1, "c"), 2)},
}
SOURCES = [("curator_flask", "python"), ("graders", "python"), ("runner", "python"), ("templates", "jinja2")]
MIGRATION = import_module("migrations.versions.0005_store_messages_with_codes")
TRANSLATED = sorted(translate.LANGUAGE_NAMES.keys() - {translate.ENGLISH})


def in_the_source(domain):
    for folder, method in SOURCES:
        files, options = "**.py" if method == "python" else "**.html", {"trimmed": "true", "silent": "false"}
        found = extract_from_dir(PACKAGE.parent / folder, [(files, method)], {files: options}, KEYWORDS[domain])
        yield from ((context, message) for _file, _line, message, _comments, context in found)


def through_storage(text):
    return messages.from_json(json.loads(json.dumps(messages.to_json(text))))


def migrated(text):
    """The text as an earlier release stored it, after the upgrade."""
    message = messages.from_json(MIGRATION.recognise(text[:]))
    assert message == text
    return message


def forms(text):
    return (text,) if isinstance(text, str) else text


def placeholders(text):
    return set(re.findall(r"%\(\w+\)\w|%.?|\{\{\w*\}\}", text))


@pytest.fixture
def portuguese():
    translate.set_reader("pt_BR")
    yield
    translate.set_reader("en")


@pytest.mark.parametrize("domain", KEYWORDS)
@pytest.mark.parametrize("language_code", TRANSLATED)
def test_catalogue_translates_every_message_and_no_other(language_code, domain):
    translated = {
        (message.context, message.id): message.string
        for message in catalogues.read(language_code, domain)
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
        if isinstance(inner, ast.Call) and ast.unparse(inner.func).split(".")[-1] in {*KEYWORDS["messages"], "coded"}
    ]
    assert hidden == []


@pytest.mark.parametrize("name", sorted(set(registry.list_names()) - {"judge"}))
def test_graders_own_words_are_all_translated(name, portuguese):
    kind = registry.find(name)
    reasons = [kind(each.options).grade(each.submission()).reason for each in (kind.passing, kind.failing)]
    words = [kind.summary, *reasons, *(text for option in kind.all_options() for text in (option.label, option.help))]
    assert [text for text in words if translate.translate_message(text) == text] == []


@pytest.mark.parametrize(
    ("name", "options", "submission", "told"),
    [
        ("number", {"locale": "pt_BR"}, ("1.234", "1,235"), "A resposta foi lida como 1,235, e o gabarito como 1234."),
        (
            "date",
            {"locale": "en"},
            ("2026-01-02", "soon"),
            "A resposta deveria ser apenas uma data no formato americano.",
        ),
        ("tolerant", {}, ('{"a": 1}', '{"a": "1"}'), 'O campo "a" deveria ser um número, mas é um texto.'),
        ("one_of", {}, ("x | y", '{"100%s": "y"}'), 'Alternativa 2 de 2: O campo "100%s" é igual ao gabarito.'),
        (
            "outcome",
            {},
            ('{"a": 1, "b": 2, "calls": [{"name": "pay", "arguments": {"n": 7}}]}', "{}", (ToolCall("pay"),)),
            'O campo "a" está faltando. O campo "b" está faltando. '
            'O modelo chamou pay com valores errados. O campo "n" está faltando.',
        ),
    ],
)
def test_reason_made_of_several_phrases_keeps_its_values(name, options, submission, told, portuguese):
    reason = registry.create(name, options).grade(Submission(*submission)).reason
    assert translate.translate_message(through_storage(reason)) == told


@pytest.mark.parametrize(
    ("stored", "told"),
    [
        ("$.a differs from the reference.", "$.a difere do gabarito."),
        ("$.a should be a number, and is text.", "$.a deveria ser um número, mas é um texto."),
        (
            "The answer reads as 1.235, and the reference as 1234.",
            "A resposta foi lida como 1,235, e o gabarito como 1234.",
        ),
        ("The answer is not just a date as en writes one.", "A resposta deveria ser apenas uma data no formato en."),
        ("Alternative 2 of 2: $.100%s equals the reference.", "Alternativa 2 de 2: $.100%s é igual ao gabarito."),
        (
            "$.a is missing. It called pay, but $.n is missing.",
            "$.a está faltando. O modelo chamou pay com valores errados. $.n está faltando.",
        ),
    ],
)
def test_reason_that_an_earlier_release_stored_is_still_translated(stored, told, portuguese):
    assert translate.translate_message(migrated(stored)) == told


@pytest.mark.parametrize(
    "text", ["The deadline is missing.", "The reference says 15 days.", "The answer is empty. It says nothing.", ""]
)
def test_a_judges_own_words_stay_as_they_are(text, portuguese):
    assert translate.translate_message(text) == text
    assert translate.translate_message(migrated(text)) == text


def test_a_providers_words_stay_inside_a_translated_cause(portuguese):
    stored = "The grader failed. The judge gave no reply. The provider rejected the key. Incorrect key. 100%"
    told = "O corretor falhou. O juiz não respondeu. O provedor recusou a chave. Incorrect key. 100%"
    reply = Failure(ErrorKind.BAD_KEY, "Incorrect key. 100%")
    reason = grader_failed(judges.describe_no_reply(reply)).reason
    quoted = told.replace("Incorrect key. 100%", "Mensagem do provedor: “Incorrect key. 100%”")
    assert translate.translate_message(through_storage(reason)) == quoted
    assert translate.translate_message(migrated(stored)) == told


def test_stored_message_is_translated_by_its_code_whatever_its_english_was(portuguese):
    old = {"code": "path_missing", "params": {"path": "$.a"}, "text": "An earlier wording."}
    assert translate.translate_message(messages.from_json(old)) == "$.a está faltando."
    assert translate.translate_message(messages.from_json(old | {"code": "retired"})) == "An earlier wording."


def test_each_code_has_one_wording_and_keeps_the_parameters_that_old_rows_have():
    wordings = set(in_the_source("coded"))
    assert len(wordings) == len(dict(wordings))
    for code, english in wordings:
        assert placeholders(english) == placeholders(MIGRATION.WORDINGS.get(code, english)), code


def test_cut_message_is_short_in_every_language(portuguese):
    missing = [messages.coded("path_missing", "%(path)s is missing.", path=f"$.a{number}") for number in range(1000)]
    reason = through_storage(one_line(messages.join_sentences(missing), 25))
    assert (reason, translate.translate_message(reason)) == (
        "$.a0 is missing. $.a1 is…",
        "$.a0 está faltando. $.a1 está faltando.",
    )


def test_work_under_a_time_limit_keeps_the_readers_language(portuguese):
    assert run_with_timeout(lambda: gate_names.display_name("must not refund"), 60) == "proibido: refund"
