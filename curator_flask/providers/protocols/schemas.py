"""Fits an answer's JSON schema to what a provider accepts.

Only the request is changed. A grader or a hard gate that has the schema still checks all of it.
"""

import json
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any

from curator_flask.providers.catalogue import SchemaRules
from curator_flask.providers.json_fields import items_at, text_at

Schema = dict[str, Any]

# The keywords whose value is a schema for each of several names, a list of schemas, or one schema.
NAMED_SCHEMAS = ("properties", "$defs", "definitions")
LISTED_SCHEMAS = ("anyOf", "oneOf", "allOf")
NESTED_SCHEMA = "items"
# OpenAI's strict mode turns these down.
NOT_STRICT = {"oneOf", "allOf", "not", "if", "then", "else", "dependentRequired", "dependentSchemas", "uniqueItems"}
# Anthropic enforces these. Like its SDK, we move any other keyword into the description, where the model reads it.
ANTHROPIC_KEYWORDS = {"type", "enum", "const", "required", "title", "description", "$ref"}
ANTHROPIC_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid")
# These say nothing about the answer.
ANNOTATIONS = {"$schema", "$id", "$comment"}


def can_be_strict(schema: Schema, rules: SchemaRules) -> bool:
    """Return whether a provider would take the schema in strict mode, in which it holds the answer to it."""
    return rules != SchemaRules.STRICT or all(map(_is_strict, _walk(schema)))


def _is_strict(schema: Schema) -> bool:
    if NOT_STRICT & schema.keys():
        return False
    if not _is_object(schema):
        return True
    requires_all = all(name in items_at(schema, "required") for name in _get_named(schema, "properties"))
    return requires_all and schema.get("additionalProperties") is False


def adapt_for_anthropic(schema: Any) -> Any:
    """Return the schema with every object closed, `oneOf` as `anyOf`, and what cannot be enforced as a description."""
    if not isinstance(schema, dict):
        return schema
    adapted: Schema = {}
    described = _find_unenforced(schema)
    for keyword, value in schema.items():
        if keyword in described or keyword in ANNOTATIONS:
            continue
        if keyword in NAMED_SCHEMAS:
            adapted[keyword] = {name: adapt_for_anthropic(part) for name, part in _get_named(schema, keyword).items()}
        elif keyword in LISTED_SCHEMAS:
            adapted["anyOf" if keyword == "oneOf" else keyword] = list(map(adapt_for_anthropic, items_at(value)))
        elif keyword == NESTED_SCHEMA:
            adapted[keyword] = adapt_for_anthropic(value)
        else:
            adapted[keyword] = value
    if _only_combines_others(schema):
        adapted.pop("type", None)  # Closed, it would allow none of the keys that those others have.
    elif _is_object(schema):
        adapted["additionalProperties"] = False
    if described:
        paragraphs = [text_at(schema, "description"), json.dumps(described, ensure_ascii=False)]
        adapted["description"] = "\n\n".join(filter(None, paragraphs))
    return adapted


def list_unenforced_by_anthropic(schema: Schema) -> list[str]:
    """List the keywords that `adapt_for_anthropic` moves into a description."""
    return sorted({keyword for part in _walk(schema) for keyword in _find_unenforced(part)})


def _find_unenforced(schema: Schema) -> Schema:
    return {keyword: value for keyword, value in schema.items() if not _is_kept_for_anthropic(keyword, schema)}


def _is_kept_for_anthropic(keyword: str, schema: Schema) -> bool:
    value = schema[keyword]
    if keyword == "format":
        return value in ANTHROPIC_FORMATS
    if keyword == "minItems":
        return value in (0, 1)
    if keyword == "oneOf":
        return "anyOf" not in schema
    if keyword == NESTED_SCHEMA:
        return isinstance(value, dict)
    return keyword in {*ANTHROPIC_KEYWORDS, *NAMED_SCHEMAS, *LISTED_SCHEMAS, *ANNOTATIONS, "additionalProperties"}


def has_free_keys(schema: Schema) -> bool:
    """Return whether an object in the schema leaves its keys to the model, so that closing it would lose them."""
    for part in filter(_is_object, _walk(schema)):
        others = part.get("additionalProperties")
        has_no_named_keys = not part.get("properties") and not _only_combines_others(part)
        if isinstance(others, dict) or "patternProperties" in part or (has_no_named_keys and others is not False):
            return True
    return False


def has_split_object(schema: Schema) -> bool:
    """Return whether one object's keys are spread over several schemas, so that closing each would allow none."""
    for part in _walk(schema):
        has_branches = any(keyword in part for keyword in LISTED_SCHEMAS)
        merged_objects = [branch for branch in items_at(part, "allOf") if _may_be_object(branch)]
        if (part.get("properties") and has_branches) or len(merged_objects) > 1:
            return True
    return False


def _may_be_object(schema: Any) -> bool:
    return isinstance(schema, dict) and (_is_object(schema) or "$ref" in schema)


def _only_combines_others(schema: Schema) -> bool:
    return _is_object(schema) and not schema.get("properties") and any(keyword in schema for keyword in LISTED_SCHEMAS)


def is_recursive(schema: Schema) -> bool:
    """Return whether following the schema's `$ref`s can lead back to where it started."""
    definitions = {"#": schema}
    for keyword in ("$defs", "definitions"):
        definitions |= {f"#/{keyword}/{name}": part for name, part in _get_named(schema, keyword).items()}
    references = {
        name: {str(part["$ref"]) for part in _walk(definition, with_definitions=False) if "$ref" in part}
        for name, definition in definitions.items()
    }
    try:
        TopologicalSorter(references).prepare()
    except CycleError:
        return True
    return False


def _is_object(schema: Schema) -> bool:
    return "properties" in schema or "object" in (schema.get("type"), *items_at(schema, "type"))


def _get_named(schema: Schema, keyword: str) -> Schema:
    """Return the schemas under a keyword such as "properties". A user's schema may have anything there."""
    named = schema.get(keyword)
    return named if isinstance(named, dict) else {}


def _walk(schema: Any, with_definitions: bool = True) -> Iterator[Schema]:
    """Yield a schema and all those inside it."""
    if not isinstance(schema, dict):
        return
    yield schema
    parts = [schema.get(NESTED_SCHEMA)]
    for keyword in NAMED_SCHEMAS if with_definitions else ("properties",):
        parts += _get_named(schema, keyword).values()
    for keyword in LISTED_SCHEMAS:
        parts += items_at(schema, keyword)
    for part in parts:
        yield from _walk(part, with_definitions)
