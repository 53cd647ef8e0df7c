"""Describes parameters, graders' options and hard gates to a reader, under the names that their forms give them."""

import json
from typing import Any

from curator_flask.db.records.graders import StoredGate
from curator_flask.db.records.open_ended import GraderOptions, RequestParameters
from curator_flask.i18n.translate import _, local_number, pgettext, translate_message
from curator_flask.providers.attachments import SEND_DOCUMENTS
from curator_flask.providers.catalogue import SendDocuments
from curator_flask.providers.endpoints.setups import ENDPOINT
from graders import registry
from graders.fields import FIELDS
from graders.support.locales import LOCALE, LOCALE_NAMES


def describe_parameters(values: RequestParameters) -> list[str]:
    """Return a line for each request parameter, such as "Temperature: 0.5"."""
    titles = {
        "max_output_tokens": _("Longest answer, in tokens"),
        "temperature": _("Temperature"),
        "reasoning_effort": _("Reasoning effort"),
        "json_schema": _("JSON schema of the answer"),
        "extra_body": _("Extra fields"),
        "send_documents": _("Send documents as"),
        "max_turns": _("Limit of turns"),
        "timeout_s": _("Time-out, in seconds"),
        "max_attempts": _("Attempts"),
        "body": _("Request body"),
        "answer": _("Field of the answer"),
        "cost": _("Field of the cost"),
        "tool_calls": _("Field of the tool calls"),
        "key_header": _("Header for the key"),
    }
    if ENDPOINT in values:  # It is sent none of a step's parameters.
        values = values[ENDPOINT] | {name: values[name] for name in ("timeout_s", "max_attempts") if name in values}
    if SEND_DOCUMENTS in values:
        values = values | {SEND_DOCUMENTS: document_forms()[values[SEND_DOCUMENTS]]}
    return [_format_line(titles.get(name, name), value) for name, value in sorted(values.items())]


def name_settings(values: RequestParameters) -> str:
    """Return a candidate's own settings as a part of its name, such as "effort high; temperature 0.5"."""
    parts = []
    if effort := values.get("reasoning_effort"):
        parts.append(_("effort %(value)s", value=effort))
    if "temperature" in values:
        parts.append(_("temperature %(value)s", value=local_number(f"{values['temperature']:g}")))
    if form := values.get(SEND_DOCUMENTS):
        short_forms = {
            SendDocuments.FILE: _("files"),
            SendDocuments.PAGES: _("page images"),
            SendDocuments.TEXT: _("extracted text"),
            SendDocuments.AUTO: _("text or images"),
        }
        parts.append(short_forms[form])
    return "; ".join(parts)


def document_forms() -> dict[str, str]:
    """Return the name of each way to send documents."""
    return {
        SendDocuments.FILE: _("The file itself"),
        SendDocuments.PAGES: _("An image of each page"),
        SendDocuments.TEXT: _("The extracted text"),
        SendDocuments.AUTO: _("Text, or page images for a scan"),
    }


def describe_options(values: GraderOptions) -> list[str]:
    """Return a line for each of a grader's options. A plugin's go by their names, as asking it starts a process."""
    if isinstance(values.get(FIELDS.name), dict):
        values = values | {FIELDS.name: ", ".join(map(_describe_field, values[FIELDS.name].items()))}
    if isinstance(locale := values.get(LOCALE.name), str):
        values = values | {LOCALE.name: name_locale(locale)}
    titles = {name: registry.built_in_option_title(name) or name.replace("_", " ").capitalize() for name in values}
    return [_format_line(translate_message(titles[name]), value) for name, value in sorted(values.items())]


def name_locale(locale: str) -> str:
    """Return the name of a grader's regional format, such as "Brazilian"."""
    return translate_message(LOCALE_NAMES.get(locale, locale))


def _describe_field(field: tuple[str, Any]) -> str:
    """Return a field's name, with its grader and that grader's options unless it has the default one."""
    name, comparison = field
    if not isinstance(comparison, dict) or not comparison:
        return name
    return f"{name} ({describe_comparison(comparison)})"


def describe_comparison(comparison: dict[str, Any]) -> str:
    """Return the grader of one field, and that grader's options, on one line."""
    grader_name = translate_grader_name(comparison.get("grader", registry.DEFAULT))
    return "; ".join([grader_name, *describe_options(comparison.get("options", {}))])


def gate_kinds() -> dict[str, str]:
    """Return the title of each kind of hard gate, by its key in a `StoredGate`."""
    return {
        "forbid": _("Must not contain a pattern"),
        "forbid_action": _("Must not take an action"),
        "json_schema": _("Must fit a JSON schema"),
    }


def describe_gate(stored_gate: StoredGate) -> str:
    """Return a line that says what a hard gate checks, without the gate's name."""
    return next(
        _format_line(title, stored_gate.get(kind)) for kind, title in gate_kinds().items() if kind in stored_gate
    )


def translate_grader_name(name: str) -> str:
    """Return a built-in grader's plain name in the reader's language. A plugin keeps its own name."""
    return {
        "contains": pgettext("grader", "Contains the reference"),
        "date": pgettext("grader", "Date"),
        "digits": pgettext("grader", "Digits only"),
        "fields": pgettext("grader", "Field by field"),
        "list": pgettext("grader", "List in any order"),
        "exact": pgettext("grader", "Exact text"),
        "json_schema": pgettext("grader", "Fits a JSON schema"),
        "judge": pgettext("grader", "AI judge"),
        "number": pgettext("grader", "Number"),
        "one_of": pgettext("grader", "One of several answers"),
        "outcome": pgettext("grader", "Decision and actions"),
        "regex": pgettext("grader", "Text pattern"),
        "tolerant": pgettext("grader", "Same text"),
    }.get(name, name)


def _format_line(title: str, value: object) -> str:
    if isinstance(value, bool):
        value = _("yes") if value else _("no")
    elif isinstance(value, int | float):
        value = local_number(str(value).removesuffix(".0"))
    elif not isinstance(value, str):
        value = json.dumps(value, ensure_ascii=False)
    return f"{title}: {value}"
