"""Says in plain sentences how a value breaks a JSON schema. The library's own messages are English and technical."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

from curator_flask.messages import coded
from graders.support.json.json_paths import JsonPath
from graders.support.json.json_wording import TYPE_NAMES, describe_missing, name_place, shorten
from graders.support.json.strict_json import Number

MAX_CHOICES = 10
SCHEMA_TYPE_NAMES = {
    "object": TYPE_NAMES[dict],
    "array": TYPE_NAMES[list],
    "string": TYPE_NAMES[str],
    "number": TYPE_NAMES[Number],
    "integer": coded("kind_whole_number", "a whole number"),
    "boolean": TYPE_NAMES[bool],
    "null": TYPE_NAMES[type(None)],
}
FORMAT_EXAMPLES = {
    "date": "2026-12-31",
    "time": "14:30:00Z",
    "date-time": "2026-12-31T14:30:00Z",
    "duration": "P3DT4H",
    "email": "ana@example.org",
    "hostname": "example.org",
    "uri": "https://example.org",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "uuid": "123e4567-e89b-12d3-a456-426614174000",
}
# For each keyword that is about one value, what that value should be. Each function takes the keyword's own value.
DEMANDS: dict[str, Callable[[Any], str]] = {
    "const": lambda value: _quote(value),
    "enum": lambda values: coded("demand_one_of", "one of %(choices)s", choices=_quote_all(values)),
    "minimum": lambda limit: coded("demand_at_least", "at least %(limit)s", limit=limit),
    "maximum": lambda limit: coded("demand_at_most", "at most %(limit)s", limit=limit),
    "exclusiveMinimum": lambda limit: coded("demand_more_than", "more than %(limit)s", limit=limit),
    "exclusiveMaximum": lambda limit: coded("demand_less_than", "less than %(limit)s", limit=limit),
    "multipleOf": lambda step: coded("demand_multiple", "a multiple of %(number)s", number=step),
    "pattern": lambda pattern: coded("demand_pattern", "text that fits the pattern %(text)s", text=shorten(pattern)),
    "format": lambda name: coded("demand_format", "written like %(text)s", text=FORMAT_EXAMPLES.get(name, name)),
}
# For each keyword that limits a size, what there are too few or too many of.
SIZE_FAULTS = {
    "minLength": coded("size_few_characters", "too few characters"),
    "maxLength": coded("size_many_characters", "too many characters"),
    "minItems": coded("size_few_items", "too few items"),
    "maxItems": coded("size_many_items", "too many items"),
    "minProperties": coded("size_few_fields", "too few fields"),
    "maxProperties": coded("size_many_fields", "too many fields"),
}


def describe_errors(errors: Iterable[Any]) -> list[str]:
    """Return a sentence for each distinct fault among the jsonschema library's errors."""
    return list(dict.fromkeys(sentence for error in errors for sentence in _describe(error)))


def _describe(error: Any) -> list[str]:
    path = tuple(error.absolute_path)
    if "propertyNames" in list(error.absolute_schema_path)[-2:-1] and isinstance(error.instance, str):
        return [_describe_unwanted((*path, error.instance))]
    if error.validator == "required":
        if not isinstance(error.validator_value, list):  # Draft 3 says it in the field's own schema.
            return [describe_missing(path)]
        return [describe_missing((*path, name)) for name in error.validator_value if name not in error.instance]
    if error.validator == "additionalProperties":
        return [_describe_unwanted((*path, name)) for name in _find_extra_fields(error.instance, error.schema)]
    return [_describe_value(error, name_place(path))]


def _describe_value(error: Any, place: str) -> str:
    if demand := _find_demand(error):
        return coded(
            "schema_value_wrong",
            "%(path)s should be %(wanted)s, but it is %(found)s.",
            path=place,
            wanted=demand,
            found=_describe_found(error),
        )
    if error.validator in SIZE_FAULTS:
        return coded(
            "schema_size_wrong",
            "%(path)s has %(fault)s: %(found)s, and the limit is %(limit)s.",
            path=place,
            fault=SIZE_FAULTS[error.validator],
            found=len(error.instance),
            limit=error.validator_value,
        )
    if error.validator == "uniqueItems":
        return coded("schema_item_repeated", "%(path)s has the same item more than once.", path=place)
    if error.validator in ("anyOf", "oneOf") and error.context:
        return coded("schema_fits_no_form", "%(path)s has none of the forms that the schema allows.", path=place)
    if error.validator is None:  # The schema of this place is `false`.
        return coded("schema_value_forbidden", "%(path)s has a value that the schema does not allow.", path=place)
    return coded(
        "schema_rule_broken", '%(path)s breaks the schema\'s rule "%(name)s".', path=place, name=error.validator
    )


def _find_demand(error: Any) -> str | None:
    """Return what the value should be, if that takes only a few words."""
    if types := _find_wanted_types(error):
        wanted = SCHEMA_TYPE_NAMES[types[-1]]
        for name in reversed(types[:-1]):
            wanted = coded("either_kind", "%(first)s or %(second)s", first=SCHEMA_TYPE_NAMES[name], second=wanted)
        return wanted
    keyword = error.validator
    # Draft 4 excludes the limit itself with a second keyword, which is true or false.
    if keyword in ("minimum", "maximum") and error.schema.get(f"exclusive{keyword.title()}") is True:
        keyword = f"exclusive{keyword.title()}"
    return DEMANDS[keyword](error.validator_value) if keyword in DEMANDS else None


def _find_wanted_types(error: Any) -> list[str]:
    """Return the types that would do, if the value's type is the whole fault, and otherwise an empty list."""
    has_alternatives = error.validator in ("anyOf", "oneOf")
    names = []
    for cause in error.context if has_alternatives else [error]:
        if cause.validator != "type" or cause.absolute_path != error.absolute_path:
            return []
        names += cause.validator_value if isinstance(cause.validator_value, list) else [cause.validator_value]
    are_known = all(isinstance(name, str) and name in SCHEMA_TYPE_NAMES for name in names)
    return list(dict.fromkeys(names)) if are_known else []


def _describe_found(error: Any) -> str:
    """Quote the value. Where its type is wrong, say that a text is one, since "12" looks like a number."""
    if isinstance(error.instance, str) and _find_wanted_types(error):
        return coded("the_text", "the text %(text)s", text=_quote(error.instance))
    return _quote(error.instance)


def _describe_unwanted(path: JsonPath) -> str:
    return coded("schema_field_forbidden", "%(path)s is not allowed.", path=name_place(path))


def _find_extra_fields(value: dict[str, Any], schema: dict[str, Any]) -> list[str]:
    """Return the names that the schema does not list. Its patterns are harmless here: see `schema_patterns`."""
    patterns = schema.get("patternProperties", {})
    unlisted = [name for name in value if name not in schema.get("properties", {})]
    return [name for name in unlisted if not any(re.search(pattern, name) for pattern in patterns)]


def _quote(value: Any) -> str:
    return shorten(json.dumps(value, ensure_ascii=False, default=str))


def _quote_all(values: list[Any]) -> str:
    shown = ", ".join(map(_quote, values[:MAX_CHOICES]))
    return shown if len(values) <= MAX_CHOICES else f"{shown}, …"
