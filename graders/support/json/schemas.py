"""Users' JSON schemas. None fetches a remote reference, and their patterns have a time limit."""

import copy
import json
import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cache
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from curator_flask.messages import coded
from graders.contract import GraderError
from graders.support.json import schema_formats, schema_patterns, strict_json
from graders.support.json.json_paths import spell_path
from graders.support.json.schema_patterns import subschemas
from graders.support.patterns import PatternError

LONGEST_MESSAGE = 200
MAX_FAULTS = 50


class Schema:
    def __init__(self, written: Mapping[str, Any]) -> None:
        """Raises GraderError for a schema that could not be applied."""
        try:
            kind: Any = validators.validator_for(written, Draft202012Validator)
            kind.check_schema(written, format_checker=None)
            resolver = Registry().resolver_with_root(DRAFT202012.create_resource(written))
            own = copy.deepcopy(dict(written))
            for part in subschemas(own):
                for keyword in ("$ref", "$dynamicRef"):
                    if isinstance(part.get(keyword), str):
                        resolver.lookup(part[keyword])
                schema_patterns.compile_all(part)
                # Wherever the library meets "$schema", it goes back to its own keywords, which have no time limit.
                part.pop("$schema", None)
            self._validator = _with_our_keywords(kind)(
                own, registry=Registry(), format_checker=schema_formats.checker()
            )
            self._validator.is_valid(None)
        except SchemaError as problem:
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
            schema = schema_patterns.match_names_beforehand(self._validator.schema, value)
            validator = type(self._validator)(schema, registry=Registry(), format_checker=schema_formats.checker())
            errors = list(islice(validator.iter_errors(value), MAX_FAULTS))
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


@cache
def _with_our_keywords(kind: Any) -> Any:
    keywords = {"multipleOf": _check_multiple_of, "pattern": schema_patterns.check_pattern}
    return validators.extend(kind, keywords)  # type: ignore[no-untyped-call]


def _check_multiple_of(validator: Any, step: float, value: Any, _schema: Any) -> Iterator[ValidationError]:
    """Check the keyword in exact arithmetic. In floats, 19.99 is no multiple of 0.01."""
    if validator.is_type(value, "number") and (abs(value) == math.inf or Fraction(str(value)) % Fraction(str(step))):
        yield ValidationError(f"{value!r} is not a multiple of {step}")
