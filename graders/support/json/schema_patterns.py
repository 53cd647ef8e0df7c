"""Puts a time limit on the regular expressions of a JSON schema.

The jsonschema library matches them with `re`, where a runaway pattern would freeze the whole lane. The keyword
`pattern` can simply be replaced. The patterns of `patternProperties` are also read by `additionalProperties` and
`unevaluatedProperties`, so we match those ourselves, and give the library harmless patterns that list the matches.
"""

import copy
import re
from collections.abc import Collection, Iterator
from typing import Any

from jsonschema import ValidationError

from graders.support.patterns import Pattern

# Their values are not schemas, even where they look like one.
KEYWORDS_HOLDING_DATA = ("const", "enum", "default", "examples")
# Of those, only these bear on an answer. A "$ref" may point to a schema that is merely named "default".
KEYWORDS_COMPARED = ("const", "enum")
# Their values map names to schemas, so a key such as "default" in them is no keyword.
KEYWORDS_HOLDING_NAMED_SCHEMAS = (
    "properties",
    "patternProperties",
    "dependentSchemas",
    "dependencies",
    "$defs",
    "definitions",
)
MATCHES_NOTHING = "(?!)"


def subschemas(schema: Any, skipped: Collection[str] = KEYWORDS_HOLDING_DATA) -> Iterator[dict[str, Any]]:
    """Yield a schema and every schema inside it, other than under the `skipped` keywords."""
    if isinstance(schema, list):
        for part in schema:
            yield from subschemas(part, skipped)
    elif isinstance(schema, dict):
        yield schema
        for keyword, value in schema.items():
            if keyword in KEYWORDS_HOLDING_NAMED_SCHEMAS and isinstance(value, dict):
                yield from subschemas(list(value.values()), skipped)
            elif keyword not in skipped:
                yield from subschemas(value, skipped)


def compile_all(subschema: dict[str, Any]) -> None:
    """Raise PatternError if one of this subschema's own patterns cannot be used."""
    if isinstance(subschema.get("pattern"), str):
        Pattern(subschema["pattern"])
    for pattern in _name_patterns(subschema):
        Pattern(pattern)


def check_pattern(validator: Any, pattern: str, value: Any, _schema: Any) -> Iterator[ValidationError]:
    """Check the keyword `pattern`, as the library does but with a time limit."""
    if validator.is_type(value, "string") and not Pattern(pattern).is_found_in(value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def match_names_beforehand(schema: dict[str, Any], answer: Any) -> dict[str, Any]:
    """Return the schema with each pattern of `patternProperties` replaced by a list of the answer's names that fit."""
    if not any(map(_name_patterns, subschemas(schema, KEYWORDS_COMPARED))):
        return schema
    schema = copy.deepcopy(schema)
    names = set(_names_in(answer))
    for part in subschemas(schema, KEYWORDS_COMPARED):
        if by_pattern := _name_patterns(part):
            part["patternProperties"] = _ByMatchedNames(by_pattern, names)
    return schema


class _MatchedNames(str):
    """A pattern that lists names. In the library's messages it reads as the pattern that the user wrote."""

    source: str

    def __repr__(self) -> str:
        return repr(self.source)


class _ByMatchedNames(dict[str, Any]):
    """The value of `patternProperties`, in which a `$ref` still finds a subschema by the pattern as it was written."""

    def __init__(self, by_pattern: dict[str, Any], names: set[str]) -> None:
        self._by_pattern = by_pattern
        sorted_sources = sorted(by_pattern)
        for source, subschema in by_pattern.items():
            pattern = Pattern(source)
            matches = "|".join(re.escape(name) + r"\Z" for name in names if pattern.is_found_in(name))
            # The comment keeps apart two patterns that match the same names, and sorts them as they were written.
            key = _MatchedNames(rf"(?#{sorted_sources.index(source):06})\A(?:{matches or MATCHES_NOTHING})")
            key.source = source
            self[key] = subschema

    def __missing__(self, source: str) -> Any:
        return self._by_pattern[source]


def _name_patterns(subschema: dict[str, Any]) -> dict[str, Any]:
    """Return the subschema's `patternProperties`, which is empty if it has none."""
    by_pattern = subschema.get("patternProperties")
    return by_pattern if isinstance(by_pattern, dict) else {}


def _names_in(value: Any) -> Iterator[str]:
    """Yield the name of every field of a JSON value, at any depth."""
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _names_in(item)
