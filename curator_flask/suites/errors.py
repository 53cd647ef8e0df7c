"""Puts what is wrong with a suite's keys into one sentence."""

from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError

from curator_flask.errors import quote_names
from curator_flask.suites.schema import (
    Conditions,
    Entry,
    GateEntry,
    ModelEntry,
    Price,
    RuleEntry,
    StepEntry,
    SuiteFile,
    ToolEntry,
)

TABLES: dict[str | int, type[Entry]] = {
    "steps": StepEntry,
    "models": ModelEntry,
    "price": Price,
    "gates": GateEntry,
    "tools": ToolEntry,
    "judges": ModelEntry,
    "rule": RuleEntry,
    "tags": Conditions,
}
NEEDS = {
    "string_type": "must be text in quotes",
    "int_type": "must be a whole number",
    "float_type": "must be a number",
    "finite_number": "must be a number",
    "bool_type": "must be true or false",
    "list_type": "must be a list, in [brackets]",
    "dict_type": "must be a table, in {{braces}}",
    "model_type": "must be a table, in {{braces}}",
    "greater_than": "must be above {gt:g}",
    "greater_than_equal": "must be at least {ge:g}",
    "less_than_equal": "must be at most {le:,.0f}",
    "string_too_long": "must be at most {max_length} characters long",
    "value_error": "{error}",
}


def explain(problem: ValidationError, suite: dict[str, Any]) -> str:
    # A misspelt key is both unknown and missing, and its spelling is the more useful half.
    error = min(problem.errors(), key=lambda error: error["type"] != "extra_forbidden")
    *parents, key = error["loc"]
    place = _place(parents, suite)
    if error["type"] == "extra_forbidden":
        return f"Unknown key {quote_names([str(key)])} in {place}. {_advice(str(key), parents)}"
    if error["type"] == "missing":
        return f'Add the key "{key}" to {place}.'
    need = NEEDS[error["type"]].format(**error.get("ctx", {})) if error["type"] in NEEDS else error["msg"]
    if error["type"] == "list_type" and key in ("steps", "models", "judges"):
        need = f"must be written as [[{key}]], with double brackets"
    subject = _place([*parents, key], suite) if isinstance(key, int) else f'"{key}" in {place}'
    return f"{subject[0].upper()}{subject[1:]} {need}."


def _place(path: list[str | int], suite: dict[str, Any]) -> str:
    if path[:1] == ["rule"]:
        return f"the rule for the tag {quote_names([str(path[2])])}" if len(path) > 2 else "the rule"
    if len(path) < 2:
        return "the suite"
    section, index = str(path[0]), int(path[1])
    entry = suite[section][index]
    name = entry.get("name") if isinstance(entry, dict) else None
    place = (
        f"the {section[:-1]} {quote_names([name])}" if isinstance(name, str) else f'entry {index + 1} of "{section}"'
    )
    return f"the {path[2]} of {place}" if len(path) > 2 else place


def _advice(key: str, parents: list[str | int]) -> str:
    table = next((TABLES[part] for part in reversed(parents) if part in TABLES), SuiteFile)
    if table is not SuiteFile and key in SuiteFile.model_fields:
        return "Move it above the first [[steps]], [[models]] or [rule], where it belongs to the whole suite."
    if close := get_close_matches(key.lower(), table.model_fields, n=1, cutoff=0.7):
        return f'Did you mean "{close[0]}"?'
    return f"The keys there are {', '.join(sorted(table.model_fields))}."
