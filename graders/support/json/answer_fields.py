"""Finds the field of a JSON answer that holds the answer, and grades it against a text reference."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from curator_flask.messages import coded, join_sentences
from graders.contract import Flag, Grade, GraderError, Option
from graders.support.json.json_paths import JsonPath, Leaf, find_leaves, parse_path, value_at
from graders.support.json.json_wording import describe_equal, describe_missing, name_place
from graders.support.json.strict_json import Json
from graders.support.text import name_key

FIELD = Option(
    "field",
    str,
    coded(
        "field_help",
        "If the answer is JSON, compare only this field, such as total. For the name of the first of several "
        "parties, write parties[0].name.",
    ),
    title=coded("field_title", "Field to compare"),
)
FIELD_MAY_BE_MISSING = Option(
    "field_may_be_missing",
    bool,
    coded(
        "field_may_be_missing_help",
        "If the answer does not have that field, grade the whole answer.",
    ),
    default=False,
    title=coded("field_may_be_missing_title", "Field may be missing"),
)
# Separates several paths in the option `field`. The first that an answer has is compared.
PATH_SEPARATOR = " | "
# Keys that say that their field is the answer. They are in order of precedence, each as its `name_key`.
ANSWER_KEYS = ("finalanswer", "respostafinal", "answer", "resposta", "result")
# A result finds grades by the codes of these two reasons, and offers to set the option `field`.
FIELD_UNCLEAR = "field_unclear"
IN_ANOTHER_FIELD = "in_another_field"
TRUTH_VALUES = {
    **dict.fromkeys(("yes", "y", "true", "sim", "s", "verdadeiro"), True),
    **dict.fromkeys(("no", "n", "false", "não", "nao", "falso"), False),
}
# A path with a huge index must not make `FieldChoice.wrap` build a huge list.
MAX_PADDING_ITEMS = 1000
# "-12", "1,5" or "1.2e3"
PLAIN_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?(?:e[-+]?\d+)?")


# A value that may be the answer.
Candidate = Leaf


@dataclass(frozen=True)
class FieldChoice:
    """Where the user said that the answer is: the options `field` and `field_may_be_missing`, parsed."""

    paths: tuple[JsonPath, ...]
    may_be_missing: bool

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> "FieldChoice":
        option_value = settings[FIELD.name]
        try:
            paths = tuple(map(parse_path, option_value.split(PATH_SEPARATOR))) if option_value else ()
        except ValueError:
            message = coded(
                "field_not_a_path",
                'The option "field" must be a field\'s name or a path such as parties[0].name, not "%(name)s".',
                name=option_value,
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
        path = self.paths[0]
        if answer is None:
            reason = coded(
                "answer_not_json_for_path",
                "%(path)s is missing, because the answer is not JSON.",
                path=name_place(path),
            )
            return Grade(False, reason)
        return Grade(False, describe_missing(path))

    def wrap(self, value: Json) -> Json:
        """Return an answer that has this value in the first chosen field."""
        for part in reversed(self.paths[0]):
            if isinstance(part, str):
                value = {part: value}
            else:
                padding = [None] * min(part, MAX_PADDING_ITEMS)
                value = [*padding, value]
        return value


def find_candidates(answer: Json, chosen_path: JsonPath, step_name: str) -> list[Candidate]:
    """Return the values that may be the answer: those of the chosen field, of one named for it, or else all."""
    if chosen_path:
        return list(find_leaves(value_at(answer, chosen_path), chosen_path))
    path = _find_named_field(answer, name_key(step_name))
    return list(_answer_values(value_at(answer, path), path, among_several=False))


def grade_candidates(
    answer: Json,
    chosen_path: JsonPath,
    step_name: str,
    grade_value: Callable[[Candidate], Grade],
    is_rival: Callable[[Json], bool],
    is_same_kind: Callable[[Json], bool],
) -> Grade:
    """Grade a JSON answer against a text reference.

    A rival is a value that differs from the reference, and could as well be the answer. A value of the same kind,
    such as any number for a number, is an answer only in a field that is named for it.
    """
    candidates = find_candidates(answer, chosen_path, step_name)
    if chosen_path and _holds_an_object(chosen_path, candidates):
        reason = coded(
            "path_holds_an_object",
            "%(path)s has other fields inside it, but the reference is text.",
            path=name_place(chosen_path),
        )
        return Grade(False, reason)
    graded = [(candidate, grade_value(candidate)) for candidate in candidates]
    matches = [candidate for candidate, grade in graded if grade.correct]
    if not matches:
        grade = _grade_without_match([grade for _candidate, grade in graded])
        if chosen_path or grade.correct is None:
            return grade
        other_field_grade = _grade_other_fields(answer, candidates, grade_value)
        if other_field_grade is None:
            return grade
        gives_an_answer = any(is_rival(candidate.value) or is_same_kind(candidate.value) for candidate in candidates)
        return grade if gives_an_answer else other_field_grade

    # Prefer a match that is not one of several items in a list.
    match = min(matches, key=lambda candidate: candidate.among_several)
    path = name_place(match.path)
    rival = next((candidate for candidate, grade in graded if not grade.correct and is_rival(candidate.value)), None)
    if rival and _is_one_named_list(candidates, chosen_path, step_name):
        reason = coded(
            "path_equal_in_a_list_of_answers",
            "%(path)s equals the reference, but its list gives other answers too.",
            path=path,
        )
        return Grade(False, reason)
    if rival:
        return _grade_as_unclear(match, rival)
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


def _holds_an_object(chosen_path: JsonPath, candidates: list[Candidate]) -> bool:
    """Whether the path of some candidate has a key, and not only list indexes, below the chosen field."""
    depth = len(chosen_path)
    return any(isinstance(part, str) for candidate in candidates for part in candidate.path[depth:])


def _grade_as_unclear(match: Candidate, rival: Candidate) -> Grade:
    """Leave an answer ungraded, because one field equals the reference and another gives a different answer."""
    sentences = (
        describe_equal(match.path),
        coded("path_could_be_the_answer", "%(path)s could be the answer too.", path=name_place(rival.path)),
    )
    reason = coded(
        "field_unclear", "It is unclear which field holds the answer. %(cause)s", cause=join_sentences(sentences)
    )
    return Grade(None, reason)


def _grade_without_match(grades: list[Grade]) -> Grade:
    """Return the most telling grade when no candidate is right: an undecided one, a flagged one, or the only one."""
    for grade in grades:
        if grade.correct is None:
            return grade
    for grade in grades:
        if grade.flag:
            return grade
    if len(grades) == 1:
        return grades[0]
    return Grade(False, coded("no_json_value_equal", "No value in the JSON equals the reference."))


def _grade_other_fields(
    answer: Json, candidates: list[Candidate], grade_value: Callable[[Candidate], Grade]
) -> Grade | None:
    """Return a near miss if the reference is in a field that was passed over for one with a name such as `answer`."""
    compared_paths = {candidate.path for candidate in candidates}
    for leaf in find_leaves(answer):
        if leaf.path not in compared_paths and not leaf.among_several and grade_value(leaf).correct:
            sentences = [describe_equal(leaf.path)]
            if candidates:
                compared_path = name_place(candidates[0].path)
                sentences.append(
                    coded(
                        "path_compared_by_name",
                        "%(path)s was compared instead, because of its name.",
                        path=compared_path,
                    )
                )
            reason = coded(
                "in_another_field", "The answer may be in another field. %(cause)s", cause=join_sentences(sentences)
            )
            return Grade(False, reason, Flag.NEAR_MISS)
    return None


def _find_named_field(answer: Json, key_to_find: str) -> JsonPath:
    """Return the shallowest field of that name, outside any list of several items. Empty when there is none."""
    level: list[tuple[JsonPath, Json]] = [((), answer)] if key_to_find else []
    while level:
        children: list[tuple[JsonPath, Json]] = []
        for path, value in level:
            if isinstance(value, dict):
                children += [((*path, key), item) for key, item in value.items()]
            elif isinstance(value, list) and len(value) == 1:
                children.append(((*path, 0), value[0]))
        paths = [path for path, _value in children if isinstance(path[-1], str) and name_key(path[-1]) == key_to_find]
        if paths:
            # Several objects that each have the field do not say which of them is meant.
            return paths[0] if len(paths) == 1 else ()
        level = children
    return ()


def _answer_values(value: Json, path: JsonPath, among_several: bool) -> Iterator[Candidate]:
    """Yield each scalar. An object that has a field such as `answer` offers only that field."""
    if isinstance(value, dict):
        keys = {name_key(key): key for key in value}
        answer_keys = [keys[key] for key in ANSWER_KEYS if key in keys]
        offered_keys = [answer_keys[0]] if answer_keys else list(value)
        for key in offered_keys:
            yield from _answer_values(value[key], (*path, key), among_several)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _answer_values(item, (*path, index), among_several or len(value) > 1)
    else:
        yield Candidate(path, value, among_several)


def _is_one_named_list(candidates: list[Candidate], chosen_path: JsonPath, step_name: str) -> bool:
    """Whether the answer's field is known and is a list of these values, so that asking for it would not help."""
    if chosen_path:
        return True
    parents = {candidate.path[:-1] for candidate in candidates}
    if len(parents) > 1 or not isinstance(candidates[0].path[-1], int):
        return False
    list_path = parents.pop()
    return bool(list_path) and name_key(str(list_path[-1])) in (*ANSWER_KEYS, name_key(step_name))
