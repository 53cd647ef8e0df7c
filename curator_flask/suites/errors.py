"""Puts what is wrong with a suite's keys into one sentence."""

from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError

from curator_flask.errors import quote_names
from curator_flask.suites.entries import Entry, MissingKeyError
from curator_flask.suites.model_entries import ModelEntry, PriceEntry
from curator_flask.suites.schema import (
    Conditions,
    FieldConditions,
    FieldEntry,
    GateEntry,
    RuleEntry,
    StepEntry,
    SuiteFile,
    ToolEntry,
    VariantEntry,
    VariantStepEntry,
)

# What each key holds, where that is a table or a list of tables.
ENTRY_TYPES: dict[str | int, type[Entry]] = {
    "steps": StepEntry,
    "models": ModelEntry,
    "price": PriceEntry,
    "gates": GateEntry,
    "tools": ToolEntry,
    "judges": ModelEntry,
    "rule": RuleEntry,
    "tags": Conditions,
    "fields": FieldEntry,
    "variants": VariantEntry,
}
# Our wording for each of pydantic's types of error. The braces are filled from the error's context.
REQUIREMENTS = {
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
    """Return a message about one of the errors. `suite` is the file's TOML, which has the names of its entries."""
    # A misspelt key is both unknown and missing, and its spelling is the more useful half.
    error = min(problem.errors(), key=lambda error: error["type"] != "extra_forbidden")
    *parents, key = error["loc"]
    place = _describe_place(parents, suite)
    if error["type"] == "extra_forbidden":
        return f"Unknown key {quote_names([str(key)])} in {place}. {_advise_on_unknown_key(str(key), parents)}"
    if error["type"] == "missing" or isinstance(error.get("ctx", {}).get("error"), MissingKeyError):
        return f'Add the key "{key}" to {place}.'
    requirement = (
        REQUIREMENTS[error["type"]].format(**error.get("ctx", {})) if error["type"] in REQUIREMENTS else error["msg"]
    )
    if error["type"] == "list_type" and not parents and key in ("steps", "models", "judges", "variants"):
        requirement = f"must be written as [[{key}]], with double brackets"
    if error["type"] == "dict_type" and key == "steps":
        requirement = "must be a table by the steps' names, as in { Kind = { instruction = … } }"
    subject = _describe_place([*parents, key], suite) if isinstance(key, int) else f'"{key}" in {place}'
    return f"{subject[0].upper()}{subject[1:]} {requirement}."


def _describe_place(path: list[str | int], suite: dict[str, Any]) -> str:
    """Put a path into words: ["steps", 0, "gates"] gives 'the gates of the step "Kind"'."""
    if path[:1] == ["rule"]:
        return f"the rule for the {str(path[1])[:-1]} {quote_names([str(path[2])])}" if len(path) > 2 else "the rule"
    if len(path) < 2:
        return "the suite"
    section = str(path[0])
    index = int(path[1])
    entry = suite[section][index]
    name = entry.get("name") if isinstance(entry, dict) else None
    if isinstance(name, str):
        singular = section[:-1]
        place = f"the {singular} {quote_names([name])}"
    else:
        place = f'entry {index + 1} of "{section}"'
    if path[2:3] in (["fields"], ["steps"]) and len(path) > 3:
        return f"the {str(path[2])[:-1]} {quote_names([str(path[3])])} of {place}"
    return f"the {path[2]} of {place}" if len(path) > 2 else place


def _advise_on_unknown_key(key: str, parents: list[str | int]) -> str:
    table = next((ENTRY_TYPES[part] for part in reversed(parents) if part in ENTRY_TYPES), SuiteFile)
    if parents[:2] == ["rule", "fields"]:
        table = FieldConditions
    if parents[:1] == ["variants"] and table is StepEntry:
        table = VariantStepEntry
    if table is VariantStepEntry and key in StepEntry.model_fields:
        return "A variant changes only what a step asks. The steps' names, order, models and grading are the suite's."
    if table is VariantEntry and key in ("inputs", "optional_inputs"):
        return "A variant has the suite's own inputs. For another chain, write another suite."
    if table is not SuiteFile and key in SuiteFile.model_fields:
        return "Move it above the first [[steps]], [[models]] or [rule], where it belongs to the whole suite."
    if close_matches := get_close_matches(key.lower(), table.model_fields, n=1, cutoff=0.7):
        return f'Did you mean "{close_matches[0]}"?'
    return f"The keys there are {', '.join(sorted(table.model_fields))}."
