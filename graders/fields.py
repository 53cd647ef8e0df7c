"""The grader `fields`, which grades each field of a JSON answer against its own reference, with its own grader."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from curator_flask.messages import code_of, coded, join_sentences
from graders import Check, Example, Flag, Grade, Grader, GraderError, Option, Probe, Submission, registry
from graders.contains import Contains
from graders.date import Date
from graders.digits import Digits
from graders.exact import Exact
from graders.list import AnyOrder, write_items
from graders.number import NumberGrader
from graders.one_of import OneOf
from graders.support import words_around
from graders.support.json import field_values, strict_json
from graders.support.json.answer_fields import FIELD
from graders.support.json.json_paths import find_leaves
from graders.support.json.json_wording import describe_against_text, describe_missing
from graders.support.json.strict_json import Json, Number
from graders.support.locales import write_in_locale
from graders.support.text import name_key, trim
from graders.support.unwrapping import drop_fence, unwrap
from graders.support.words_around import ACCEPT_WORDS_AROUND
from graders.tolerant import Tolerant

MAX_FIELDS = 100
# The reference of a field that the document does not have. A blank one would leave the field ungraded.
NO_VALUE = "N/A"
# The ways to write that, and to write true and false, each as its `name_key`.
NO_VALUE_WORDS = ("", "na", "nd", "null", "none", "nenhum", "nenhuma")
BOOLEAN_WORDS = {
    **dict.fromkeys(("true", "yes", "sim", "verdadeiro"), True),
    **dict.fromkeys(("false", "no", "nao", "falso"), False),
}
# This grader's grades change whenever those of a field's grader do.
USUAL_GRADERS = (Tolerant, Date, NumberGrader, Digits, AnyOrder, Exact, OneOf, Contains)

FIELDS = Option(
    "fields",
    dict,
    coded("fields_help", "Each field's name, with its grader and that grader's options."),
    required=True,
    title=coded("fields_title", "Fields"),
)
EXAMPLE_OPTIONS: dict[str, Any] = {"fields": {"city": {}, "total": {"grader": "number"}}}
# The codes of the reasons that say no more than that the two values differ.
PLAIN_DIFFERENCES = ("text_differs", "digits_differ", "items_differ", "path_differs", "path_values_differ")
# Runs one field's grader. The app passes its own, which also knows the value of a spreadsheet's cell.
RunGrader = Callable[[Grader, Submission], Grade]


def _run_grader(grader: Grader, submission: Submission) -> Grade:
    return grader.grade(submission)


class Fields(Grader):
    """An answer is right when all the fields that have a reference are. Its other fields are ignored."""

    name = "fields"
    version = ".".join(["1", *(grader.version for grader in USUAL_GRADERS)])
    summary = coded("fields_summary", "The answer is JSON. Each field has its own reference and its own comparison.")
    passing = Example('{"city": "Recife", "total": "10.50"}', '{"total": 10.5, "city": "RECIFE"}', EXAMPLE_OPTIONS)
    failing = Example('{"city": "Recife", "total": "10.50"}', '{"city": "Recife"}', EXAMPLE_OPTIONS)
    options = (FIELDS, ACCEPT_WORDS_AROUND)
    reference_is_an_answer = True
    reads_the_case = False

    def __init__(self, chosen: Mapping[str, Any]) -> None:
        super().__init__(chosen)
        entries = self.settings[FIELDS.name]
        if not 0 < len(entries) <= MAX_FIELDS:
            message = coded("fields_count", "Name at least one field, and at most %(limit)s.", limit=MAX_FIELDS)
            raise GraderError(message, FIELDS.name)
        self.graders = {name: _create_field_grader(name, entry) for name, entry in entries.items()}

    def split(self, reference: str) -> dict[str, str]:
        """Return the reference of each field that has one in a JSON object, as its grader would read it."""
        values = field_values.pick(strict_json.parse_container(unwrap(reference)), self.graders)
        return {name: self.to_reference(name, value) for name, value in values.items() if value != ""}

    def to_reference(self, name: str, value: Json) -> str:
        """Write a JSON value as the reference of a field, under which that value is right."""
        if isinstance(value, Number) and "locale" in self.graders[name].settings:
            return write_in_locale(value.spelling, self.graders[name].settings["locale"])
        if isinstance(self.graders[name], AnyOrder) and (items := write_items(value)):
            return items
        return NO_VALUE if _is_empty(value) else trim(strict_json.as_text(value))

    def list_fields(self, reference: str) -> list[str]:
        return list(self.split(reference))

    def grade(self, submission: Submission) -> Grade:
        return self.grade_fields(self.split(submission.reference), submission.answer)

    def grade_fields(self, references: Mapping[str, str], raw_answer: str, run: RunGrader = _run_grader) -> Grade:
        """Grade an answer against the references of some of the fields."""
        if not references:
            return Grade(None, coded("no_field_in_reference", "The reference has none of the step's fields."))
        answer = drop_fence(raw_answer)
        answer_json = strict_json.parse_container(answer)
        if answer_json is not None:
            return self._grade_json(references, answer_json, run)

        reason = coded(
            "answer_is_not_json", "The answer is not JSON, or has other text around it, so every field is wrong."
        )
        wrong_grade = Grade(False, reason, checks=tuple(Check(name, False) for name in references))
        embedded = words_around.find_surrounded_json(answer)
        if embedded is None:
            return wrong_grade
        return words_around.grade_by_json(wrong_grade, self._grade_json(references, embedded, run), self.settings)

    def grade_value(self, name: str, reference: str, value: Json, run: RunGrader = _run_grader) -> Grade:
        """Grade one field's value."""
        grader = self.graders[name]
        if _is_empty(value) and name_key(reference) in NO_VALUE_WORDS:
            return Grade(True, coded("both_have_no_value", "Neither the answer nor the reference has a value."))
        if isinstance(value, bool) and BOOLEAN_WORDS.get(name_key(reference)) is value:
            return Grade(True, coded("text_equal", "The text equals the reference."))
        text = strict_json.as_text(value)
        # A grader with the option "field" looks into JSON. So it can tell a number from text that looks like one.
        if FIELD.name in grader.settings and not grader.settings[FIELD.name]:
            if len(list(find_leaves(value))) > 1 and strict_json.parse_container(unwrap(reference)) is None:
                return Grade(
                    False, coded("several_values", "The answer has several values, and the reference has one.")
                )
            if isinstance(value, Number):
                has_locale = "locale" in grader.settings
                text = self.to_reference(name, value) if has_locale else strict_json.serialise({name: value})
        narrowed = grader.narrowed(Submission(reference, text))
        if narrowed is None:
            return Grade(
                False, coded("extract_not_found", 'The pattern of the option "extract" was not found in the answer.')
            )
        return run(grader, narrowed)

    def probes(self, reference: str) -> Iterator[Probe]:
        """Yield the references themselves as an answer, and then that answer without each of its fields."""
        references = self.split(reference)
        right_answer: dict[str, Json] = {}
        for name, text in references.items():
            right_probes = (probe.answer for probe in self.graders[name].probes(text) if probe.is_right)
            right_answer[name] = next(right_probes, text)
        yield Probe(strict_json.serialise(right_answer), is_right=True)
        for name in references:
            others = {other: value for other, value in right_answer.items() if other != name}
            yield Probe(strict_json.serialise(others), is_right=False, breaks=name)

    def reference_from(self, submission: Submission) -> str | None:
        corrected = self.correct_fields(self.split(submission.reference), submission.answer)
        return strict_json.serialise(dict(corrected)) if corrected else None

    def correct_fields(
        self, references: Mapping[str, str], answer: str, run: RunGrader = _run_grader
    ) -> dict[str, str]:
        """Return references under which the answer is right. Those that it passes already stay as they are.

        With no references, each field that the answer has gets one. There are none if it lacks a field that has one.
        """
        values = field_values.pick(strict_json.parse_container(drop_fence(answer)), references or self.graders)
        if references.keys() - values.keys():
            return {}
        return {
            name: references[name]
            if references and self.grade_value(name, references[name], value, run).correct
            else self.to_reference(name, value)
            for name, value in values.items()
        }

    def _grade_json(self, references: Mapping[str, str], answer: Json, run: RunGrader) -> Grade:
        values = field_values.pick(answer, references)
        missing = Grade(False, coded("field_missing", "It is missing."))
        grades = {
            name: self.grade_value(name, reference, values[name], run) if name in values else missing
            for name, reference in references.items()
        }
        checks = tuple(Check(name, grade.correct) for name, grade in grades.items() if grade.correct is not None)
        causes = [
            _explain_field(name, grade, references[name], values) for name, grade in grades.items() if not grade.correct
        ]
        return replace(_combine(grades, causes), checks=checks)


def _create_field_grader(name: str, entry: Any) -> Grader:
    try:
        if not isinstance(entry, dict) or not entry.keys() <= {"grader", "options"}:
            raise GraderError(coded("field_entry_keys", 'It can have only "grader" and "options".'))
        grader = registry.create(entry.get("grader", registry.DEFAULT), entry.get("options", {}))
        if grader.reads_the_case or grader.asks_a_model or isinstance(grader, Fields):
            raise GraderError(
                coded("not_a_field_grader", 'The grader "%(grader)s" cannot grade one field.', grader=grader.name)
            )
    except GraderError as problem:
        raise GraderError(_about_field(name, str(problem)), FIELDS.name) from None
    return grader


def _is_empty(value: Json) -> bool:
    return value is None or value == [] or (isinstance(value, str) and not trim(value))


def _about_field(name: str, cause: str) -> str:
    return coded("about_field", 'The field "%(field)s": %(cause)s', field=name, cause=cause)


def _explain_field(name: str, grade: Grade, reference: str, values: Mapping[str, Json]) -> str:
    """Say why one field is not right, with both of its values where its grader says only that they differ."""
    if name not in values:
        return describe_missing((name,))
    if code_of(grade.reason) in PLAIN_DIFFERENCES and not isinstance(values[name], dict):
        return describe_against_text((name,), reference, values[name])
    return _about_field(name, grade.reason)


def _combine(grades: Mapping[str, Grade], causes: list[str]) -> Grade:
    """Return the step's grade. One wrong field decides it, even if another could not be graded."""
    wrong = {name: grade for name, grade in grades.items() if grade.correct is False}
    if wrong:
        # The names come first, as a long reason is cut.
        names = coded("wrong_fields", "Wrong fields: %(fields)s.", fields=", ".join(wrong))
        is_near_miss = all(grade.flag == Flag.NEAR_MISS for grade in wrong.values())
        reason = join_sentences([names, *causes] if len(causes) > 1 else causes)
        return Grade(False, reason, Flag.NEAR_MISS if is_near_miss else None)
    if causes:
        return Grade(None, join_sentences(causes))
    flag = next((grade.flag for grade in grades.values() if grade.flag), None)
    return Grade(True, coded("all_fields_right", "Every field that has a reference is right."), flag)
