"""Puts places in JSON, its values and its syntax errors into plain words, for people who do not read JSON paths."""

import json
from collections.abc import Iterator
from contextlib import suppress

from curator_flask.messages import Message, Parameter, code_of, coded, join_sentences
from graders.support.json import strict_json
from graders.support.json.json_paths import JsonPath
from graders.support.json.strict_json import Json, Number

MAX_VALUE_CHARACTERS = 80
TYPE_NAMES = {
    dict: coded("kind_object", "a JSON object"),
    list: coded("kind_list", "a list"),
    str: coded("kind_text", "text"),
    Number: coded("kind_number", "a number"),
    bool: coded("kind_boolean", "true or false"),
    type(None): coded("kind_null", "empty (null)"),
}
# What is wrong, by the opening of the message that Python's parser gives.
SYNTAX_FAULTS = {
    "Expecting value": coded("json_needs_value", "a value is missing, or a text lacks its double quotes"),
    "Expecting property name": coded(
        "json_needs_name", "a field's name in double quotes is missing, or there is an extra comma"
    ),
    "Expecting ':'": coded("json_needs_colon", "a colon (:) is missing"),
    "Expecting ','": coded("json_needs_comma", "a comma or a closing bracket is missing"),
    "Illegal trailing comma": coded("json_extra_comma", "there is an extra comma"),
    "Unterminated string": coded("json_open_text", "a text has no closing quote"),
    "Invalid control character": coded("json_break_in_text", "a text has a line break or a tab, or no closing quote"),
    "Invalid \\": coded("json_lone_backslash", "a backslash (\\) must be written twice"),
    "Extra data": coded("json_extra_text", "there is more text after the end of the JSON"),
}
OTHER_SYNTAX_FAULT = coded("json_stray_character", "there is a character that does not belong")


def name_place(path: JsonPath) -> str:
    """Name a place as the subject of a sentence: `The field "name" of item 1 of "parties"`. Items count from 1."""
    if not path:
        return coded("place_whole", "The JSON")
    *owners, last = path
    if isinstance(last, str):
        subject = coded("place_field", 'The field "%(name)s"', name=last)
    else:
        subject = coded("place_item", "Item %(number)s", number=last + 1)
    return join_sentences([subject, *map(_name_owner, reversed(owners))])


def _name_owner(part: str | int) -> str:
    if isinstance(part, str):
        return coded("place_of_field", 'of "%(name)s"', name=part)
    return coded("place_of_item", "of item %(number)s", number=part + 1)


def find_named_places(reason: Parameter) -> Iterator[str]:
    """Yield each place that a reason speaks of, as it is written there."""
    if isinstance(reason, list):
        for sentence in reason:
            yield from find_named_places(sentence)
    elif isinstance(reason, Message):
        for name, value in reason.params.items():
            if name == "path":
                yield str(value)
            else:
                yield from find_named_places(value)


def shorten(text: str) -> str:
    """Cut a value that is too long to quote in a sentence."""
    return text if len(text) <= MAX_VALUE_CHARACTERS else f"{text[:MAX_VALUE_CHARACTERS]}…"


def describe_missing(path: JsonPath) -> str:
    return coded("path_missing", "%(path)s is missing.", path=name_place(path))


def describe_equal(path: JsonPath) -> str:
    return coded("path_equal", "%(path)s equals the reference.", path=name_place(path))


def describe_unequal(path: JsonPath) -> str:
    return coded("path_differs", "%(path)s differs from the reference.", path=name_place(path))


def describe_both_values(path: JsonPath, expected: Json, actual: Json) -> str:
    """Say what the reference and the answer have at one place, unless they differ only past the part that fits."""
    wanted = shorten(strict_json.serialise(expected))
    found = shorten(strict_json.serialise(actual))
    if wanted == found:
        return describe_unequal(path)
    return coded(
        "path_values_differ",
        "%(path)s differs: the reference has %(wanted)s, and the answer has %(found)s.",
        path=name_place(path),
        wanted=wanted,
        found=found,
    )


def describe_against_text(path: JsonPath, reference: str, actual: Json) -> str:
    """Say both values, where the reference is kept as text. Beside a number or a list, it is not put in quotes."""
    expected: Json = reference
    if not isinstance(actual, str):
        with suppress(ValueError):
            expected = strict_json.parse(reference)
    return describe_both_values(path, expected, actual)


def describe_syntax_error(problem: ValueError) -> str:
    """Say why a text is not JSON, as the end of a sentence."""
    if isinstance(problem, json.JSONDecodeError):
        faults = (fault for opening, fault in SYNTAX_FAULTS.items() if problem.msg.startswith(opening))
        return coded(
            "json_fault_at",
            "at line %(line)s, column %(column)s, %(fault)s",
            line=problem.lineno,
            column=problem.colno,
            fault=next(faults, OTHER_SYNTAX_FAULT),
        )
    if code_of(str(problem)):
        return str(problem)
    # Python raises no other error but for a number that its own types cannot hold.
    return coded("json_number_too_large", "a number in it is too large")
