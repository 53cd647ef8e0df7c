"""Users' JSON schemas. None fetches a remote reference, and their patterns have a time limit."""

import json
import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cache
from itertools import islice
from types import SimpleNamespace
from typing import Any

from curator_flask.messages import coded
from graders import schema_formats, strict_json
from graders.contract import GraderError
from graders.json_paths import spell_path
from graders.patterns import Pattern, PatternError

DATA_KEYWORDS = ("const", "enum", "default", "examples")
BY_NAME = ("properties", "patternProperties", "$defs", "definitions")
LONGEST_MESSAGE = 200
MAX_FAULTS = 50


class Schema:
    def __init__(self, written: Mapping[str, Any]) -> None:
        """Raises GraderError for a schema that could not be applied."""
        from referencing import Registry
        from referencing.exceptions import Unresolvable
        from referencing.jsonschema import DRAFT202012

        jsonschema = _library()
        try:
            kind = jsonschema.validators.validator_for(written, jsonschema.Draft202012Validator)
            kind.check_schema(written, format_checker=None)
            resolver = Registry().resolver_with_root(DRAFT202012.create_resource(written))
            for keyword, value in _keywords(written):
                if keyword in ("$ref", "$dynamicRef") and isinstance(value, str):
                    resolver.lookup(value)
                elif keyword == "pattern" and isinstance(value, str):
                    Pattern(value)
            # Left in, "$schema" would bring the library's own keywords back wherever the root is referred to.
            bare = {keyword: value for keyword, value in written.items() if keyword != "$schema"}
            self._validator = _exact(kind)(bare, registry=Registry(), format_checker=schema_formats.checker())
            self._validator.is_valid(None)
        except jsonschema.SchemaError as problem:
            raise GraderError(
                coded("not_a_schema", "This is no JSON schema: %(cause)s", cause=_described(problem))
            ) from None
        except Unresolvable as problem:
            raise GraderError(
                coded(
                    "schema_reference_outside",
                    'The schema refers to "%(name)s", which is not inside it. Nothing is fetched.',
                    name=problem.ref,
                )
            ) from None
        except PatternError as problem:
            raise GraderError(
                coded("schema_pattern_fault", "A pattern of the schema %(fault)s.", fault=problem)
            ) from None
        except RecursionError:
            raise GraderError(coded("schema_endless", "The schema refers to itself without end.")) from None
        except (TypeError, AttributeError, ValueError) as problem:
            raise GraderError(coded("not_a_schema", "This is no JSON schema: %(cause)s", cause=problem)) from None

    def refuse_if_vacuous(self) -> None:
        """Raise GraderError if the schema has no keyword that checks anything, since every answer would pass."""
        written = self._validator.schema
        if written.keys() & self._validator.VALIDATORS.keys():
            return
        for wrapper in ("schema", "json_schema", "parameters", "input_schema"):
            if isinstance(written.get(wrapper), dict):
                message = coded(
                    "schema_wrapped", 'This only wraps a schema. Give the part that is under "%(name)s".', name=wrapper
                )
                raise GraderError(message)
        raise GraderError(
            coded(
                "schema_checks_nothing", 'The schema checks nothing. It needs a keyword such as "type" or "required".'
            )
        )

    def fault(self, answer: str) -> str | None:
        """Name each place where the answer breaks the schema. Return None when it breaks none."""
        try:
            strict_json.parse(answer)
            value = json.loads(answer)
        except ValueError:
            return coded("answer_not_json", "The answer is not JSON.")
        try:
            errors = list(islice(self._validator.iter_errors(value), MAX_FAULTS))
        except PatternError as problem:
            raise GraderError(
                coded("schema_pattern_fault", "A pattern of the schema %(fault)s.", fault=problem)
            ) from None
        if not errors:
            return None
        return coded("schema_broken", "The schema is broken at %(cause)s", cause=" ".join(map(_described, errors)))


def _described(error: Any) -> str:
    message = error.message
    if len(message) > LONGEST_MESSAGE:  # It opens with the whole value, and ends with what is wrong.
        message = f"{message[: LONGEST_MESSAGE // 2]}…{message[-LONGEST_MESSAGE // 2 :]}"
    return f"{spell_path(tuple(error.absolute_path))}: {message}."


def _keywords(schema: Any) -> Iterator[tuple[str, Any]]:
    for part in schema if isinstance(schema, list) else ():
        yield from _keywords(part)
    for keyword, value in schema.items() if isinstance(schema, dict) else ():
        yield keyword, value
        if keyword == "patternProperties" and isinstance(value, dict):
            yield from (("pattern", name) for name in value)
        if keyword not in DATA_KEYWORDS:
            yield from _keywords(list(value.values()) if keyword in BY_NAME and isinstance(value, dict) else value)


@cache
def _exact(kind: Any) -> Any:
    """In floats, 19.99 is no multiple of 0.01."""

    def multiple_of(validator: Any, step: float, value: Any, _schema: Any) -> Iterator[Any]:
        if validator.is_type(value, "number") and (
            abs(value) == math.inf or Fraction(str(value)) % Fraction(str(step))
        ):
            yield _library().ValidationError(f"{value!r} is not a multiple of {step}")

    return _library().validators.extend(kind, {"multipleOf": multiple_of})


@cache
def _library() -> Any:
    """Slow to load. It has no hook for matching patterns, and a runaway one in `re` would freeze the whole lane."""
    import jsonschema
    from jsonschema import _keywords, _legacy_keywords, _utils

    timed = SimpleNamespace(search=lambda pattern, text: Pattern(pattern).is_found_in(text))
    for module in (_keywords, _legacy_keywords, _utils):
        vars(module)["re"] = timed
    return jsonschema
