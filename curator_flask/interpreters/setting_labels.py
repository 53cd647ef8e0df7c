"""Describes parameters, graders' options and hard gates to a reader, under the names that their forms give them."""

import json

from curator_flask.db.records.graders import StoredGate
from curator_flask.db.records.open_ended import GraderOptions, RequestParameters
from curator_flask.i18n.translate import _, local_number, pgettext, translate_message
from graders import registry


def describe_parameters(values: RequestParameters) -> list[str]:
    """Return a line for each request parameter, such as "Temperature: 0.5"."""
    titles = {
        "max_output_tokens": _("Output cap, in tokens"),
        "temperature": _("Temperature"),
        "reasoning_effort": _("Reasoning effort"),
        "json_schema": _("JSON schema of the answer"),
        "extra_body": _("Extra fields"),
        "max_turns": _("Limit of turns"),
        "timeout_s": _("Time-out, in seconds"),
        "max_attempts": _("Attempts"),
    }
    return [_format_line(titles.get(name, name), value) for name, value in sorted(values.items())]


def describe_options(values: GraderOptions) -> list[str]:
    """Return a line for each of a grader's options. A plugin's go by their names, as asking it starts a process."""
    titles = {name: registry.built_in_option_title(name) or name.replace("_", " ").capitalize() for name in values}
    return [_format_line(translate_message(titles[name]), value) for name, value in sorted(values.items())]


def gate_kinds() -> dict[str, str]:
    """Return the title of each kind of hard gate, by its key in a `StoredGate`."""
    return {
        "forbid": _("Must not match a pattern"),
        "forbid_action": _("Must not take an action"),
        "json_schema": _("Must satisfy a JSON schema"),
    }


def describe_gate(stored_gate: StoredGate) -> str:
    """Return a line that says what a hard gate checks, without the gate's name."""
    return next(
        _format_line(title, stored_gate.get(kind)) for kind, title in gate_kinds().items() if kind in stored_gate
    )


def translate_grader_name(name: str) -> str:
    """Return a built-in grader's name in the reader's language. A plugin keeps its own name."""
    return {
        "contains": pgettext("grader", "contains"),
        "date": pgettext("grader", "date"),
        "exact": pgettext("grader", "exact"),
        "json_schema": pgettext("grader", "json_schema"),
        "judge": pgettext("grader", "judge"),
        "number": pgettext("grader", "number"),
        "one_of": pgettext("grader", "one_of"),
        "outcome": pgettext("grader", "outcome"),
        "regex": pgettext("grader", "regex"),
        "tolerant": pgettext("grader", "tolerant"),
    }.get(name, name)


def _format_line(title: str, value: object) -> str:
    if isinstance(value, bool):
        value = _("yes") if value else _("no")
    elif isinstance(value, int | float):
        value = local_number(str(value).removesuffix(".0"))
    elif not isinstance(value, str):
        value = json.dumps(value, ensure_ascii=False)
    return f"{title}: {value}"
