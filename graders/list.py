"""The grader `list`, which passes the same items in any order."""

import re
from collections import Counter

from curator_flask.messages import coded
from graders import Example, Flag, Grade, Grader, Submission
from graders.support.json import strict_json
from graders.support.json.strict_json import Json
from graders.support.text import normalise, without_accents
from graders.support.unwrapping import unwrap

SEPARATOR = re.compile(r"[;\n]")
# A comma that is not inside a number, as that of "R$ 1,50" is.
COMMA = re.compile(r"(?<!\d),|,(?!\d)")
BULLET = re.compile(r"^[-*•] ")

Items = Counter[str]


class AnyOrder(Grader):
    """Compares the items without regard to letter case or spacing. A missing or an extra item is wrong."""

    name = "list"
    version = "1"
    summary = coded(
        "list_summary",
        "The answer has the same items, in any order. Separate items with semicolons, commas or new lines.",
    )
    passing = Example("Ana; Rui", '["Rui", "Ana"]')
    failing = Example("Ana; Rui", '["Ana"]')
    reference_is_an_answer = True
    reads_the_case = False

    def grade(self, submission: Submission) -> Grade:
        pairs = [
            (expected, actual)
            for expected in _list_readings(unwrap(submission.reference))
            for actual in _list_readings(unwrap(submission.answer))
        ]
        if any(expected == actual for expected, actual in pairs):
            return Grade(True, coded("items_equal", "The items are the same as in the reference."))
        if any(_without_accents(expected) == _without_accents(actual) for expected, actual in pairs):
            return Grade(
                False, coded("near_miss_item_accents", "Near miss: the items differ only in accents."), Flag.NEAR_MISS
            )
        return Grade(False, coded("items_differ", "The items differ from the reference."))


def write_items(value: Json) -> str | None:
    """Write a JSON array as people type a list. Return None if that would be read as other items."""
    if not isinstance(value, list):
        return None
    items = list(map(strict_json.as_text, value))
    text = "; ".join(items)
    return text if _list_readings(text)[0] == _count(items) else None


def _list_readings(text: str) -> list[Items]:
    """Return the lists that a text may be. With commas alone it is either one item, as in "Silva, Ana", or several."""
    container = strict_json.parse_container(text)
    if isinstance(container, list):
        return [_count(list(map(strict_json.as_text, container)))]
    if SEPARATOR.search(text):
        return [_count(SEPARATOR.split(text))]
    return [_count([text]), _count(COMMA.split(text))]


def _count(items: list[str]) -> Items:
    return Counter(filter(None, (BULLET.sub("", normalise(item)) for item in items)))


def _without_accents(items: Items) -> Items:
    return Counter(map(without_accents, items.elements()))
