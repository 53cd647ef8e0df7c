"""The default grader: forgives form (case, spacing, wrappers, field order), never content."""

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
from graders.support.json.json_comparison import JsonComparison, altered, describe
from graders.support.json.json_paths import JsonPath, spell_path, value_at
from graders.support.json.rivals import DECIMAL, Rivals, are_both_numbers
from graders.support.json.strict_json import Container, Json, Number
from graders.support.unwrapping import drop_fence, unwrap
from graders.support.whole_words import searchable
from graders.support.words_around import ACCEPT_WORDS_AROUND, Mention, is_asserted

Form = Callable[[str], str]

# Punctuation may stand for nothing (S.A. and SA) or for a space (TRT-2 and TRT 2).
NEAR_MISS_FORMS: tuple[Form, ...] = (
    lambda value: text.without_punctuation(text.without_accents(text.normalise(value)), ""),
    lambda value: text.without_punctuation(text.without_accents(text.normalise(value)), " "),
)
IGNORE_ACCENTS = Option(
    "ignore_accents",
    bool,
    coded("ignore_accents_help", "Treat á as a, ç as c, ª as a and º as o."),
    False,
    title=coded("ignore_accents_title", "Ignore accents"),
)


@dataclass(frozen=True)
class Wanted:
    """A reference as text and, if it is JSON, as that. `accepted` is every text that would be right."""

    text: str
    json: "Container | None"
    accepted: tuple[str, ...]


class Tolerant(Grader):
    name = "tolerant"
    version = "2"
    summary = coded("tolerant_summary", "It forgives letter case, spacing and JSON wrapping, never content.")
    reference_is_an_answer, reads_the_case = True, False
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
            title=coded("any_order_title", "Any order"),
        ),
        Option(
            "allow_extra_fields",
            bool,
            coded("allow_extra_fields_help", "Accept JSON fields that the reference lacks."),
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

    def grade_against(self, written: str, raw_answer: str, also_accepted: Sequence[str] = ()) -> Grade:
        """Grade an answer against one reference. What is `also_accepted` is no rival to it."""
        reference = unwrap(written)
        if not reference:
            return Grade(
                None,
                coded("reference_blank", "The reference is blank once its reasoning block or code fence is taken off."),
            )
        answer = drop_fence(raw_answer)
        wanted = Wanted(reference, strict_json.container(reference), (reference, *also_accepted))
        found = strict_json.container(answer)
        grade = self._compare(wanted, answer, found, self._form)
        if grade.correct is not False:
            return grade
        if any(self._compare(wanted, answer, found, form).correct for form in NEAR_MISS_FORMS):
            reason = coded(
                "near_miss_accents_or_punctuation",
                "Near miss: the answer differs only in accents, punctuation or emphasis.",
            )
            grade = replace(grade, reason=reason, flag=Flag.NEAR_MISS)
            # Whoever accepts "It is X." also accepts "X.".
            if not self.settings[ACCEPT_WORDS_AROUND.name]:
                return grade
        return grade if found is not None else self._look_inside(wanted, answer, grade)

    def probes(self, reference: str) -> Iterator[Probe]:
        wanted = strict_json.container(unwrap(reference))
        if self.field.paths:
            value = unwrap(reference) if wanted is None else value_at(wanted, self.field.path_in(wanted))
            yield Probe(strict_json.spell(self.field.wrap(value)), True)
        else:
            yield Probe(reference, True)
        yield Probe(NONSENSE, False)
        if isinstance(wanted, dict) and not self.field.paths:
            yield from (
                Probe(strict_json.spell(wanted | {key: altered(wanted[key])}), False, breaks=key) for key in wanted
            )

    def reference_from(self, submission: Submission) -> str | None:
        """A text reference stays text, where the answer has only one value to give."""
        answer = drop_fence(submission.answer)
        found = strict_json.container(answer)
        if found is None or strict_json.container(unwrap(submission.reference)) is not None:
            return strict_json.quoted_string(answer) or answer
        if self.field.grade_if_missing(found):
            return None
        candidates = find_candidates(found, self.field.path_in(found), self.step.name)
        return strict_json.as_text(candidates[0].value) if len(candidates) == 1 else answer

    def _form(self, value: str) -> str:
        value = self._with_chosen_accents(text.normalise(value))
        return text.without_edge_punctuation(value) if self.settings["ignore_punctuation"] else value

    def _with_chosen_accents(self, value: str) -> str:
        return text.without_accents(value) if self.settings["ignore_accents"] else value

    @cached_property
    def _step_answers(self) -> list[str]:
        """Every answer that is right in some case of this step."""
        return [unwrap(each) for reference in self.step.references for each in self.alternatives(reference)]

    @cached_property
    def _rivals(self) -> Rivals:
        return Rivals(self._step_answers, self._form)

    @cached_property
    def _searchable_step_answers(self) -> frozenset[str]:
        return frozenset(self._with_chosen_accents(searchable(each)) for each in self._step_answers)

    def _compare(self, wanted: Wanted, answer: str, found: "Container | None", form: Form) -> Grade:
        if missing := self.field.grade_if_missing(found):
            return missing
        if found is None:
            return _compare_texts(wanted.text, wanted.json, answer, form)
        path = self.field.path_in(found)
        if wanted.json is None:
            grade_value = partial(_grade_value, wanted.text, form(wanted.text), form)
            is_rival = partial(self._rivals.is_rival, wanted.accepted)
            is_same_kind = partial(are_both_numbers, wanted.text)
            return grade_candidates(found, path, self.step.name, grade_value, is_rival, is_same_kind)
        # With a field, a JSON reference is either a whole answer or that field's value alone.
        wanted_value = value_at(wanted.json, self.field.path_in(wanted.json)) if path else wanted.json
        return self._compare_json(wanted_value, value_at(found, path), path, form)

    def _compare_json(self, wanted: Json, found: Json, path: JsonPath, form: Form) -> Grade:
        comparison = JsonComparison(form, self.settings["any_order"], self.settings["allow_extra_fields"])
        differences = describe(comparison.differences(wanted, found, path))
        fields = wanted if isinstance(wanted, dict) and not path else {}
        checks = tuple(
            Check(key, isinstance(found, dict) and key in found and comparison.is_equal(value, found[key]))
            for key, value in fields.items()
        )
        agreement = _equals(path) if path else coded("json_equal", "The JSON equals the reference.")
        return Grade(not differences, differences or agreement, checks=checks)

    def _look_inside(self, wanted: Wanted, answer: str, wrong: Grade) -> Grade:
        """Grade a wrong text again, as one that may have words around the right answer."""
        inner = words_around.json_within(answer, list if isinstance(wanted.json, list) else dict)
        if inner is not None:
            return words_around.grade_by_json(wrong, self._compare(wanted, answer, inner, self._form), self.settings)
        if wanted.json is not None or self.field.grade_if_missing(None) or answer.startswith(("{", '["', "[{")):
            return wrong
        accepted = [self._with_chosen_accents(searchable(each)) for each in wanted.accepted]

        def find_mentions(said: str) -> list[Mention]:
            return words_around.find_texts(self._with_chosen_accents(said), accepted, self._searchable_step_answers)

        def find_assertions(said: str) -> list[Mention]:
            return [each for each in find_mentions(said) if not each.is_reference or is_asserted(said, each)]

        if not words_around.states_reference(answer, find_mentions):
            return wrong
        if words_around.states_reference(answer, find_assertions):
            return words_around.grade_as_found(wrong, self.settings)
        reason = coded(
            "near_miss_mentioned", "Near miss: the answer mentions the reference, but may not give it as its answer."
        )
        return replace(wrong, reason=reason, flag=Flag.NEAR_MISS)


def _equals(path: JsonPath) -> str:
    return coded("path_equal", "%(path)s equals the reference.", path=spell_path(path))


def _compare_texts(reference: str, wanted: "Container | None", answer: str, form: Form) -> Grade:
    if wanted is not None:
        # Broken JSON must not pass for the reference by having its brackets ignored as punctuation.
        same = text.normalise(reference) == text.normalise(answer)
        checks = tuple(Check(key, same) for key in wanted) if isinstance(wanted, dict) else ()
        reason = (
            coded("text_equal", "The text equals the reference.")
            if same
            else coded("only_reference_is_json", "The reference is JSON, and the answer is not.")
        )
        return Grade(same, reason, checks=checks)
    if form(reference) == form(answer):
        return Grade(True, coded("text_equal", "The text equals the reference."))
    quoted = strict_json.quoted_string(answer)
    if quoted is not None and form(quoted) == form(reference):
        return Grade(True, coded("quoted_text_equal", "The quoted text equals the reference."))
    return Grade(
        False,
        coded("text_differs", "The text differs from the reference.")
        if answer
        else coded("answer_empty", "The answer is empty."),
    )


def _grade_value(reference: str, reference_form: str, form: Form, candidate: Candidate) -> Grade:
    value = candidate.value
    # JSON cannot keep the last zero of 1234.50, so a number is compared by its value too.
    is_same_number = isinstance(value, Number) and DECIMAL.fullmatch(reference) and value.value == Decimal(reference)
    if is_same_number or form(strict_json.as_text(value)) == reference_form:
        return Grade(True, _equals(candidate.path))
    return Grade(False, coded("path_differs", "%(path)s differs from the reference.", path=spell_path(candidate.path)))
