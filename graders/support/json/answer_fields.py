"""Which field of a JSON answer holds the answer, and the grade when a text reference is compared with it."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from curator_flask.messages import coded, joined
from graders.contract import Flag, Grade, GraderError, Option
from graders.support.json.json_paths import JsonPath, leaves, parse_path, spell_path, value_at
from graders.support.json.strict_json import Json
from graders.support.text import name_key

FIELD = Option(
    "field",
    str,
    coded("field_help", "Compare only this path of a JSON answer, such as parties[0].name."),
    title=coded("field_title", "Field"),
)
FIELD_MAY_BE_MISSING = Option(
    "field_may_be_missing",
    bool,
    coded(
        "field_may_be_missing_help",
        "Grade an answer that lacks that field, such as plain text, as if no field were set.",
    ),
    default=False,
    title=coded("field_may_be_missing_title", "Field may be missing"),
)
# Separates several paths in the option `field`. The first that an answer has is compared.
PATH_SEPARATOR = " | "
# In order of precedence, each as its `name_key`.
ANSWER_KEYS = ("finalanswer", "respostafinal", "answer", "resposta", "result")
# A result finds grades by the codes of these two reasons, and offers to set the option `field`.
FIELD_UNCLEAR = "field_unclear"
IN_ANOTHER_FIELD = "in_another_field"
TRUTH_VALUES = {
    **dict.fromkeys(("yes", "y", "true", "sim", "s", "verdadeiro"), True),
    **dict.fromkeys(("no", "n", "false", "não", "nao", "falso"), False),
}
PLAIN_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?(?:e[-+]?\d+)?")


class Candidate(NamedTuple):
    """A value that may be the answer. `among_several` is set inside a list of several items."""

    path: JsonPath
    value: Json
    among_several: bool


@dataclass(frozen=True)
class FieldChoice:
    """The options `field` and `field_may_be_missing`."""

    paths: tuple[JsonPath, ...]
    may_be_missing: bool

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> "FieldChoice":
        written = settings[FIELD.name]
        try:
            paths = tuple(map(parse_path, written.split(PATH_SEPARATOR))) if written else ()
        except ValueError:
            message = coded(
                "field_not_a_path",
                'The option "field" must be a path such as parties[0].name, not "%(name)s".',
                name=written,
            )
            raise GraderError(message, FIELD.name) from None
        return cls(paths, settings[FIELD_MAY_BE_MISSING.name])

    def path_in(self, answer: Json) -> JsonPath:
        """Return the first chosen path that the answer has, or an empty path."""
        for path in self.paths:
            try:
                value_at(answer, path)
            except LookupError:
                continue
            return path
        return ()

    def grade_if_missing(self, answer: Json) -> Grade | None:
        """Return a wrong grade if the answer must have the field and lacks it. `answer` is None for plain text."""
        if not self.paths or self.may_be_missing or self.path_in(answer):
            return None
        path = spell_path(self.paths[0])
        if answer is None:
            return Grade(
                False, coded("answer_not_json_for_path", "The answer is not JSON, so it has no %(path)s.", path=path)
            )
        return Grade(False, coded("path_missing", "%(path)s is missing.", path=path))

    def wrap(self, value: Json) -> Json:
        """Return an answer that has this value in the first chosen field."""
        for part in reversed(self.paths[0]):
            value = {part: value} if isinstance(part, str) else [*[None] * min(part, 1000), value]
        return value


def find_candidates(answer: Json, chosen: JsonPath, step_name: str) -> list[Candidate]:
    """Return the values that may be the answer: those of the chosen field, of one named for it, or else all."""
    if chosen:
        return [Candidate(*leaf) for leaf in leaves(value_at(answer, chosen), chosen)]
    path = _path_named(answer, name_key(step_name))
    return list(_answer_values(value_at(answer, path), path, False))


def grade_candidates(
    answer: Json,
    chosen: JsonPath,
    step_name: str,
    grade_value: Callable[[Candidate], Grade],
    is_rival: Callable[[Json], bool],
    is_same_kind: Callable[[Json], bool],
) -> Grade:
    """Grade a JSON answer against a text reference.

    A rival is a value that differs from the reference, and could as well be the answer. A value of the same kind,
    such as any number for a number, is an answer only in a field that is named for it.
    """
    candidates = find_candidates(answer, chosen, step_name)
    if chosen and any(isinstance(part, str) for each in candidates for part in each.path[len(chosen) :]):
        return Grade(
            False,
            coded(
                "path_holds_an_object", "%(path)s holds an object, and the reference is text.", path=spell_path(chosen)
            ),
        )
    graded = [(candidate, grade_value(candidate)) for candidate in candidates]
    matches = [candidate for candidate, grade in graded if grade.correct]
    if not matches:
        grade = _grade_without_match([grade for _candidate, grade in graded])
        if chosen or grade.correct is None:
            return grade
        elsewhere = _grade_other_fields(answer, candidates, grade_value)
        if elsewhere is None:
            return grade
        gives_an_answer = any(is_rival(each.value) or is_same_kind(each.value) for each in candidates)
        return grade if gives_an_answer else elsewhere

    match = min(matches, key=lambda candidate: candidate.among_several)
    path = spell_path(match.path)
    rival = next((candidate for candidate, grade in graded if not grade.correct and is_rival(candidate.value)), None)
    if rival and _is_one_named_list(candidates, chosen, step_name):
        return Grade(
            False,
            coded(
                "path_equal_in_a_list_of_answers",
                "%(path)s equals the reference, but its list gives other answers too.",
                path=path,
            ),
        )
    if rival:
        sentences = (
            coded("path_equal", "%(path)s equals the reference.", path=path),
            coded("path_could_be_the_answer", "%(path)s could be the answer too.", path=spell_path(rival.path)),
        )
        reason = coded(
            "field_unclear", "It is unclear which field holds the answer. %(cause)s", cause=joined(sentences)
        )
        return Grade(None, reason)
    if match.among_several:
        reason = coded(
            "path_equal_among_several",
            "%(path)s equals the reference, but is one of several values in a list.",
            path=path,
        )
        return Grade(True, reason, Flag.AMONG_SEVERAL)
    return next(grade for candidate, grade in graded if candidate is match)


def are_opposites(reference: str, value: str) -> bool:
    """Whether one of these normalised texts says yes or true, and the other no or false."""
    return {TRUTH_VALUES.get(text.strip(".!*")) for text in (reference, value)} == {True, False}


def is_small_whole(number: Decimal) -> bool:
    """Scores, counts and flags are such numbers, so another field may equal one by chance."""
    return abs(number) < 100 and number == int(number)


def _grade_without_match(grades: list[Grade]) -> Grade:
    undecided = [grade for grade in grades if grade.correct is None]
    flagged = [grade for grade in grades if grade.flag]
    if undecided or flagged or len(grades) == 1:
        return (undecided or flagged or grades)[0]
    return Grade(False, coded("no_json_value_equal", "No value in the JSON equals the reference."))


def _grade_other_fields(
    answer: Json, candidates: list[Candidate], grade_value: Callable[[Candidate], Grade]
) -> Grade | None:
    """Return a near miss if the reference is in a field that was passed over for one with a name such as `answer`."""
    compared = {candidate.path for candidate in candidates}
    for leaf in leaves(answer):
        other = Candidate(*leaf)
        if other.path not in compared and not other.among_several and grade_value(other).correct:
            sentences = [coded("path_equal", "%(path)s equals the reference.", path=spell_path(other.path))]
            if candidates:
                named = spell_path(candidates[0].path)
                sentences.append(
                    coded("path_compared_by_name", "%(path)s was compared instead, because of its name.", path=named)
                )
            reason = coded("in_another_field", "The answer may be in another field. %(cause)s", cause=joined(sentences))
            return Grade(False, reason, Flag.NEAR_MISS)
    return None


def _path_named(answer: Json, wanted_key: str) -> JsonPath:
    """Return the shallowest field of that name, outside any list of several items. Empty when there is none."""
    level: list[tuple[JsonPath, Json]] = [((), answer)] if wanted_key else []
    while level:
        children: list[tuple[JsonPath, Json]] = []
        for path, value in level:
            if isinstance(value, dict):
                children += [((*path, key), item) for key, item in value.items()]
            elif isinstance(value, list) and len(value) == 1:
                children.append(((*path, 0), value[0]))
        named = [path for path, _value in children if isinstance(path[-1], str) and name_key(path[-1]) == wanted_key]
        if named:
            # Several objects that each have the field do not say which of them is meant.
            return named[0] if len(named) == 1 else ()
        level = children
    return ()


def _answer_values(value: Json, path: JsonPath, among_several: bool) -> Iterator[Candidate]:
    """Yield each scalar. An object that has a field such as `answer` offers only that field."""
    if isinstance(value, dict):
        keys = {name_key(key): key for key in value}
        named = [keys[key] for key in ANSWER_KEYS if key in keys]
        for key in named[:1] or value:
            yield from _answer_values(value[key], (*path, key), among_several)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _answer_values(item, (*path, index), among_several or len(value) > 1)
    else:
        yield Candidate(path, value, among_several)


def _is_one_named_list(candidates: list[Candidate], chosen: JsonPath, step_name: str) -> bool:
    """Whether the answer's field is known and is a list of these values, so that asking for it would not help."""
    parents = {candidate.path[:-1] for candidate in candidates}
    if chosen:
        return True
    if len(parents) > 1 or not isinstance(candidates[0].path[-1], int):
        return False
    return any(name_key(str(key)) in (*ANSWER_KEYS, name_key(step_name)) for key in parents.pop()[-1:])
