"""Validates answers against users' JSON schemas. No remote reference is fetched, and patterns have a time limit."""

import json
import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import islice
from typing import Any

from jsonschema import (
    Draft3Validator,
    Draft4Validator,
    Draft6Validator,
    Draft7Validator,
    Draft201909Validator,
    Draft202012Validator,
    SchemaError,
    ValidationError,
    validators,
)
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from curator_flask.messages import coded, join_sentences
from graders.contract import GraderError
from graders.support.json import schema_formats, schema_patterns, strict_json
from graders.support.json.schema_faults import describe_errors
from graders.support.json.schema_patterns import subschemas
from graders.support.patterns import PatternError

MAX_FAULTS = 50
# The first applies to a schema that names none.
DRAFTS = (
    Draft202012Validator,
    Draft201909Validator,
    Draft7Validator,
    Draft6Validator,
    Draft4Validator,
    Draft3Validator,
)


class Schema:
    """A user's JSON schema, checked and ready to validate answers."""

    def __init__(self, definition: Mapping[str, Any]) -> None:
        """Check the schema, and raise GraderError if it could not be applied."""
        try:
            self._validator = _build_validator(definition)
        except SchemaError as problem:
            raise GraderError(
                coded(
                    "not_a_schema", "This is not a valid JSON schema. %(cause)s", cause=_describe_schema_error(problem)
                )
            ) from None
        except Unresolvable as problem:
            raise GraderError(
                coded(
                    "schema_reference_outside",
                    'The schema refers to "%(name)s", which is not inside it. Copy that part into the schema.',
                    name=problem.ref,
                )
            ) from None
        except PatternError as problem:
            raise GraderError(
                coded("schema_pattern_fault", "A pattern of the schema %(fault)s.", fault=problem)
            ) from None
        except RecursionError:
            raise GraderError(coded("schema_endless", "The schema refers to itself without end.")) from None
        except (TypeError, AttributeError, ValueError):
            message = coded(
                "schema_unreadable", 'This is not a valid JSON schema. Check its "$schema", "$id" and "$ref".'
            )
            raise GraderError(message) from None

    def refuse_if_vacuous(self) -> None:
        """Raise GraderError if the schema has no keyword that checks anything, since every answer would pass."""
        definition = self._validator.schema
        if definition.keys() & self._validator.VALIDATORS.keys():
            return
        for wrapper in ("schema", "json_schema", "parameters", "input_schema"):
            if isinstance(definition.get(wrapper), dict):
                message = coded(
                    "schema_wrapped", 'The schema itself is inside "%(name)s". Enter only that part.', name=wrapper
                )
                raise GraderError(message)
        raise GraderError(
            coded(
                "schema_checks_nothing", 'The schema checks nothing. It needs a keyword such as "type" or "required".'
            )
        )

    def find_fault(self, answer: str) -> str | None:
        """Name each place where the answer breaks the schema. Return None when it breaks none."""
        try:
            # Ours refuses what is not strict JSON. The library needs the plain numbers that Python's gives.
            strict_json.parse(answer)
            value = json.loads(answer)
        except ValueError:
            return coded("answer_not_json", "The answer is not JSON.")
        try:
            schema = schema_patterns.match_names_beforehand(self._validator.schema, value)
            validator = type(self._validator)(
                schema, registry=Registry(), format_checker=schema_formats.format_checker()
            )
            errors = list(islice(validator.iter_errors(value), MAX_FAULTS))
        except PatternError as problem:
            raise GraderError(
                coded("schema_pattern_fault", "A pattern of the schema %(fault)s.", fault=problem)
            ) from None
        if not errors:
            return None
        cause = join_sentences(describe_errors(errors))
        return coded("schema_broken", "The answer does not fit the schema. %(cause)s", cause=cause)


def _build_validator(definition: Mapping[str, Any]) -> Any:
    """Return a validator for the schema, after trying all its references and patterns so that faults show early."""
    validator_class: Any = validators.validator_for(definition, OUR_VALIDATORS[0])
    validator_class.check_schema(definition, format_checker=None)
    # An empty registry resolves nothing outside the schema, and fetches nothing.
    resolver = Registry().resolver_with_root(DRAFT202012.create_resource(definition))
    for subschema in subschemas(definition):
        for keyword in ("$ref", "$dynamicRef"):
            if isinstance(subschema.get(keyword), str):
                resolver.lookup(subschema[keyword])
        schema_patterns.compile_all(subschema)
    validator = validator_class(definition, registry=Registry(), format_checker=schema_formats.format_checker())
    validator.is_valid(None)  # This raises RecursionError for a schema such as {"$ref": "#"}.
    return validator


def _describe_schema_error(error: Any) -> str:
    """Say what is wrong in a schema itself. Where it could have several forms, the first is the usual one."""
    while error.context:
        error = error.context[0]
    return join_sentences(describe_errors([error]))


def _check_multiple_of(validator: Any, divisor: float, value: Any, _schema: Any) -> Iterator[ValidationError]:
    """Check the keyword in exact arithmetic. In floats, 19.99 is no multiple of 0.01."""
    if not validator.is_type(value, "number"):
        return
    if abs(value) == math.inf or Fraction(str(value)) % Fraction(str(divisor)) != 0:
        yield ValidationError(f"{value!r} is not a multiple of {divisor}")


def _with_our_keywords(draft: Any) -> Any:
    """Return a draft's validator class, changed to check `multipleOf` exactly and `pattern` with a time limit.

    Naming a version registers the class for that draft, so that the library also takes it for a nested "$schema".
    """
    keywords = {"multipleOf": _check_multiple_of, "pattern": schema_patterns.check_pattern}
    return validators.extend(draft, keywords, version=f"curator-{draft.__name__}")  # type: ignore[no-untyped-call]


OUR_VALIDATORS = [_with_our_keywords(draft) for draft in DRAFTS]
