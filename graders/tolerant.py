"""The default grader, `tolerant`, which forgives form (case, spacing, wrappers, field order) but never content."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property, partial
from typing import Any

from curator_flask.messages import coded
from graders import Check, Example, Flag, Grade, Grader, Option, Probe, Submission
from graders.contract import NONSENSE
from graders.support import text, words_around
from graders.support.json import strict_json
from graders.support.json.answer_fields import (
    FIELD,
    FIELD_MAY_BE_MISSING,
    Candidate,
    FieldChoice,
    find_candidates,
    grade_candidates,
)
from graders.support.json.json_comparison import JsonComparison, describe_differences, make_different
from graders.support.json.json_paths import JsonPath, value_at
from graders.support.json.json_wording import describe_against_text, describe_equal
from graders.support.json.rivals import DECIMAL, Rivals, are_both_numbers
from graders.support.json.strict_json import Container, Json, Number
from graders.support.unwrapping import drop_fence, unwrap
from graders.support.whole_words import searchable
from graders.support.words_around import ACCEPT_WORDS_AROUND, Mention, is_asserted

# Rewrites a text so that differences which do not count disappear. Two texts are equal when their forms are.
Form = Callable[[str], str]

# A wrong answer that is right in one of these forms is a near miss.
# Punctuation may stand for nothing (S.A. and SA) or for a space (TRT-2 and TRT 2).
NEAR_MISS_FORMS: tuple[Form, ...] = (
    lambda value: text.without_punctuation(text.without_accents(text.normalise(value)), ""),
    lambda value: text.without_punctuation(text.without_accents(text.normalise(value)), " "),
)
IGNORE_ACCENTS = Option(
    "ignore_accents",
    bool,
    coded("ignore_accents_help", "Treat á as a, ç as c, ª as a and º as o."),
    default=False,
    title=coded("ignore_accents_title", "Ignore accents"),
)


@dataclass(frozen=True)
class ParsedReference:
    """A reference as text and, if it is JSON, as a value. `accepted` is every text that would be right."""

    text: str
    json: "Container | None"
    accepted: tuple[str, ...]


class Tolerant(Grader):
    """Compares text with text, JSON with JSON, or a text reference with the field that holds a JSON answer."""

    name = "tolerant"
    version = "2"
    summary = coded(
        "tolerant_summary",
        "The answer says the same as the reference. Capital letters and spaces are ignored, and the answer can be "
        "inside JSON.",
    )
    reference_is_an_answer = True
    reads_the_case = False
    passing = Example("Vara do Trabalho", '```json\n{"authority": "VARA  DO TRABALHO"}\n```')
    failing = Example("deferido", "indeferido")
    options = (
        IGNORE_ACCENTS,
        Option(
            "ignore_punctuation",
            bool,
            coded("ignore_punctuation_help", "Ignore punctuation at the start and the end."),
            default=False,
            title=coded("ignore_punctuation_title", "Ignore punctuation"),
        ),
        ACCEPT_WORDS_AROUND,
        FIELD,
        FIELD_MAY_BE_MISSING,
        Option(
            "any_order",
            bool,
            coded("any_order_help", "Accept a JSON list's items in any order."),
            default=False,
            title=coded("any_order_title", "Accept lists in any order"),
        ),
        Option(
            "allow_extra_fields",
            bool,
            coded("allow_extra_fields_help", "Accept JSON fields that are not in the reference."),
            default=False,
            title=coded("allow_extra_fields_title", "Allow extra fields"),
        ),
    )

    def __init__(self, chosen: Mapping[str, Any]) -> None:
        super().__init__(chosen)
        self.field = FieldChoice.from_settings(self.settings)

    def grade(self, submission: Submission) -> Grade:
        return self.grade_against(submission.reference, submission.answer)

    def alternatives(self, reference: str) -> list[str]:
        """Return the answers that a reference accepts."""
        return [reference]

    def grade_against(self, raw_reference: str, raw_answer: str, also_accepted: Sequence[str] = ()) -> Grade:
        """Grade an answer against one reference. A text in `also_accepted` does not count as a competing answer."""
        reference_text = unwrap(raw_reference)
        if not reference_text:
            reason = coded("reference_blank", "The reference has nothing but a reasoning block or an empty code block.")
            return Grade(None, reason)
        reference = ParsedReference(
            text=reference_text,
            json=strict_json.parse_container(reference_text),
            accepted=(reference_text, *also_accepted),
        )
        answer = drop_fence(raw_answer)
        answer_json = strict_json.parse_container(answer)
        grade = self._compare(reference, answer, answer_json, self._to_form)
        if grade.correct is not False:
            return grade
        if any(self._compare(reference, answer, answer_json, form).correct for form in NEAR_MISS_FORMS):
            reason = coded(
                "near_miss_accents_or_punctuation",
                "Near miss: the answer differs only in accents, punctuation, or marks for bold or italics.",
            )
            grade = replace(grade, reason=reason, flag=Flag.NEAR_MISS)
            # Whoever accepts "It is X." also accepts "X.".
            if not self.settings[ACCEPT_WORDS_AROUND.name]:
                return grade
        if answer_json is not None:
            return grade
        return self._grade_with_words_around(reference, answer, grade)

    def list_fields(self, reference: str) -> list[str]:
        reference_json = strict_json.parse_container(unwrap(reference))
        return list(reference_json) if isinstance(reference_json, dict) and not self.field.paths else []

    def probes(self, reference: str) -> Iterator[Probe]:
        """Yield the right answer first, then nonsense, then a JSON reference with each of its fields changed."""
        reference_json = strict_json.parse_container(unwrap(reference))
        if self.field.paths:
            value: Json = unwrap(reference)
            if reference_json is not None:
                value = value_at(reference_json, self.field.path_in(reference_json))
            yield Probe(strict_json.serialise(self.field.wrap(value)), True)
        else:
            yield Probe(reference, True)
        yield Probe(NONSENSE, False)
        if isinstance(reference_json, dict) and not self.field.paths:
            for key, value in reference_json.items():
                yield Probe(strict_json.serialise(reference_json | {key: make_different(value)}), False, breaks=key)

    def reference_from(self, submission: Submission) -> str | None:
        """Return the answer as a reference. A text reference stays text, if a JSON answer gives only one value."""
        answer = drop_fence(submission.answer)
        answer_json = strict_json.parse_container(answer)
        if answer_json is None or strict_json.parse_container(unwrap(submission.reference)) is not None:
            return strict_json.parse_quoted_string(answer) or answer
        if self.field.grade_if_missing(answer_json):
            return None
        candidates = find_candidates(answer_json, self.field.path_in(answer_json), self.step.name)
        return strict_json.as_text(candidates[0].value) if len(candidates) == 1 else answer

    def _to_form(self, value: str) -> str:
        """Return the form in which texts are compared under the chosen options."""
        value = self._with_chosen_accents(text.normalise(value))
        return text.without_edge_punctuation(value) if self.settings["ignore_punctuation"] else value

    def _with_chosen_accents(self, value: str) -> str:
        return text.without_accents(value) if self.settings["ignore_accents"] else value

    @cached_property
    def _step_answers(self) -> list[str]:
        """Every answer that is right in some case of this step."""
        return [unwrap(answer) for reference in self.step.references for answer in self.alternatives(reference)]

    @cached_property
    def _rivals(self) -> Rivals:
        return Rivals(self._step_answers, self._to_form)

    @cached_property
    def _searchable_step_answers(self) -> frozenset[str]:
        return frozenset(self._with_chosen_accents(searchable(answer)) for answer in self._step_answers)

    def _compare(self, reference: ParsedReference, answer: str, answer_json: "Container | None", form: Form) -> Grade:
        """Compare the answer with the reference in one form, according to which of them are JSON."""
        if missing := self.field.grade_if_missing(answer_json):
            return missing
        if answer_json is None:
            return _grade_plain_text(reference, answer, form)
        path = self.field.path_in(answer_json)
        if reference.json is None:
            grade_value = partial(_grade_value, reference.text, form(reference.text), form)
            is_rival = partial(self._rivals.is_rival, reference.accepted)
            is_same_kind = partial(are_both_numbers, reference.text)
            return grade_candidates(answer_json, path, self.step.name, grade_value, is_rival, is_same_kind)
        # With a field, a JSON reference is either a whole answer or that field's value alone.
        expected = value_at(reference.json, self.field.path_in(reference.json)) if path else reference.json
        return self._compare_json(expected, value_at(answer_json, path), path, form)

    def _compare_json(self, expected: Json, actual: Json, path: JsonPath, form: Form) -> Grade:
        """Compare two JSON values. When whole objects are compared, each field of the reference is a check."""
        comparison = JsonComparison(form, self.settings["any_order"], self.settings["allow_extra_fields"])
        differences = describe_differences(comparison.differences(expected, actual, path))
        fields = expected if isinstance(expected, dict) and not path else {}
        checks = tuple(
            Check(key, isinstance(actual, dict) and key in actual and comparison.is_equal(value, actual[key]))
            for key, value in fields.items()
        )
        if differences:
            return Grade(False, differences, checks=checks)
        reason = describe_equal(path) if path else coded("json_equal", "The JSON equals the reference.")
        return Grade(True, reason, checks=checks)

    def _grade_with_words_around(self, reference: ParsedReference, answer: str, wrong_grade: Grade) -> Grade:
        """Grade a wrong text again, as one that may have words around the right answer."""
        embedded = words_around.find_surrounded_json(answer, list if isinstance(reference.json, list) else dict)
        if embedded is not None:
            json_grade = self._compare(reference, answer, embedded, self._to_form)
            return words_around.grade_by_json(wrong_grade, json_grade, self.settings)
        needs_json = reference.json is not None or self.field.grade_if_missing(None) is not None
        is_broken_json = answer.startswith(("{", '["', "[{"))
        if needs_json or is_broken_json:
            return wrong_grade
        accepted = [self._with_chosen_accents(searchable(words)) for words in reference.accepted]

        def find_mentions(statement: str) -> list[Mention]:
            return words_around.find_texts(
                self._with_chosen_accents(statement), accepted, self._searchable_step_answers
            )

        def find_assertions(statement: str) -> list[Mention]:
            mentions = find_mentions(statement)
            return [mention for mention in mentions if not mention.is_reference or is_asserted(statement, mention)]

        if not words_around.states_reference(answer, find_mentions):
            return wrong_grade
        if words_around.states_reference(answer, find_assertions):
            return words_around.grade_with_words_around(wrong_grade, self.settings)
        reason = coded(
            "near_miss_mentioned",
            "Near miss: the answer mentions the reference, but it is not clear that this is its final answer.",
        )
        return replace(wrong_grade, reason=reason, flag=Flag.NEAR_MISS)


def _grade_plain_text(reference: ParsedReference, answer: str, form: Form) -> Grade:
    """Grade an answer that is not a JSON object or array."""
    if reference.json is not None:
        # Broken JSON must not pass for the reference by having its brackets ignored as punctuation.
        is_equal = text.normalise(reference.text) == text.normalise(answer)
        checks = tuple(Check(key, is_equal) for key in reference.json) if isinstance(reference.json, dict) else ()
        if is_equal:
            return Grade(True, coded("text_equal", "The text equals the reference."), checks=checks)
        reason = coded("only_reference_is_json", "The reference is JSON, and the answer is not.")
        return Grade(False, reason, checks=checks)
    if form(reference.text) == form(answer):
        return Grade(True, coded("text_equal", "The text equals the reference."))
    quoted = strict_json.parse_quoted_string(answer)
    if quoted is not None and form(quoted) == form(reference.text):
        return Grade(True, coded("quoted_text_equal", "The quoted text equals the reference."))
    if not answer:
        return Grade(False, coded("answer_empty", "The answer is empty."))
    return Grade(False, coded("text_differs", "The text differs from the reference."))


def _grade_value(reference: str, reference_form: str, form: Form, candidate: Candidate) -> Grade:
    """Grade one value of a JSON answer against a text reference. `reference_form` is `form(reference)`."""
    value = candidate.value
    # JSON cannot keep the last zero of 1234.50, so a number is compared by its value too.
    is_same_number = isinstance(value, Number) and DECIMAL.fullmatch(reference) and value.value == Decimal(reference)
    if is_same_number or form(strict_json.as_text(value)) == reference_form:
        return Grade(True, describe_equal(candidate.path))
    return Grade(False, describe_against_text(candidate.path, reference, value))
