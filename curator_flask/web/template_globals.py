"""Gives templates their translations, filters and the modules that format text and figures."""

import json
from typing import Any

from flask import Flask
from jinja2 import pass_context

from curator_flask.comparisons import change_text
from curator_flask.connections import causes
from curator_flask.db.records.conversations import Conversation
from curator_flask.db.reference_values import FieldTexts, is_agreed
from curator_flask.grading import gate_names
from curator_flask.i18n import figures, lane_names, translate
from curator_flask.interpreters import setting_labels
from curator_flask.reports import (
    candidate_text,
    cost_text,
    field_text,
    five_answers,
    lead_text,
    missing_step_text,
    rollout,
    rule_text,
    scorecard_tables,
    screening_text,
    summaries,
    verdict,
)
from curator_flask.reports.notices import job_notices
from curator_flask.results.costs import forecasts
from curator_flask.review import failure_labels, word_diff
from curator_flask.web import locale

MAX_SHOWN_CHARACTERS = 1_100_000
# Templates call these by their own names, as in `figures.percent(1, 3)`.
TEMPLATE_MODULES = (
    candidate_text,
    causes,
    change_text,
    cost_text,
    field_text,
    figures,
    five_answers,
    forecasts,
    job_notices,
    lead_text,
    missing_step_text,
    rollout,
    rule_text,
    scorecard_tables,
    screening_text,
    setting_labels,
    summaries,
    word_diff,
)


def init_app(app: Flask) -> None:
    locale.init_app(app)
    _install_translations(app.jinja_env)
    for module in TEMPLATE_MODULES:
        app.jinja_env.globals[module.__name__.rpartition(".")[2]] = module
    app.add_template_global(translate.reader.get, "current_reader")
    for helper in (failure_labels.label_name, verdict.explain_others):
        app.add_template_global(helper)
    for function in (
        figures.moment,
        bounded,
        brief_reference,
        input_text,
        role_name,
        indented_json,
        zip,
        translate.translate_message,
    ):
        app.add_template_filter(function)
    app.add_template_test(is_agreed, "agreed")
    app.add_template_test(lambda value: isinstance(value, Conversation), "conversation")
    app.add_template_filter(lane_names.display_name, "lane_name")
    app.add_template_filter(gate_names.display_name, "gate_name")


def _install_translations(jinja: Any) -> None:
    jinja.add_extension("jinja2.ext.i18n")
    jinja.policies["ext.i18n.trimmed"] = True
    jinja.install_gettext_callables(
        gettext=lambda message: translate.reader.get().messages.gettext(message),
        ngettext=lambda singular, plural, count: translate.reader.get().messages.ngettext(singular, plural, count),
        pgettext=translate.pgettext,
        newstyle=True,
    )
    plain_ngettext = jinja.globals["ngettext"]

    @pass_context
    def ngettext(context: Any, singular: str, plural: str, count: int, /, **values: object) -> Any:
        """Translate as Jinja's own does, but give `num` the reader's thousands separator."""
        return plain_ngettext(context, singular, plural, count, num=figures.count(count), **values)

    jinja.globals["ngettext"] = ngettext


def bounded(text: str) -> str:
    """Cut a very long text, and say so. An answer can be 10 MB, which no browser shows well."""
    if len(text) <= MAX_SHOWN_CHARACTERS:
        return text
    return text[:MAX_SHOWN_CHARACTERS] + translate._(
        "… [The text is too long to show here. `curator job export` to a .jsonl file has all of it.]"
    )


def brief_reference(reference: str) -> str:
    """Return a reference for a line of a list. One with fields is not shown as JSON."""
    if isinstance(reference, FieldTexts):
        return " · ".join(f"{name}: {text}" for name, text in reference.by_field.items())
    return reference


def input_text(value: object) -> str:
    """Return an input for an excerpt: a text, a document's name, or a conversation with a line for each message."""
    if isinstance(value, Conversation):
        return "\n".join(f"{role_name(message['role'])}: {message['content']}" for message in value.messages)
    return str(value)


def role_name(role: str) -> str:
    """Return who speaks in a message of a conversation."""
    names = {
        "system": translate.pgettext("speaker", "System"),
        "user": translate.pgettext("speaker", "User"),
        "assistant": translate.pgettext("speaker", "Assistant"),
    }
    return names[role]


def indented_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)
