"""The base class of the graders `number` and `date`, whose values are written differently in each locale.

A value is read under the chosen locale. Without one it is read under all of them, and none is ever guessed: if the
readings disagree about the grade, the answer is left ungraded.
"""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, ClassVar, Generic, TypeVar

from curator_flask.messages import coded, figure
from graders import Flag, Grade, Grader, Option, Probe, Submission
from graders.contract import NONSENSE
from graders.support import words_around
from graders.support.json import strict_json
from graders.support.json.answer_fields import (
    FIELD,
    FIELD_MAY_BE_MISSING,
    Candidate,
    FieldChoice,
    find_candidates,
    grade_candidates,
)
from graders.support.json.json_wording import name_place
from graders.support.json.strict_json import Container, Json, Number
from graders.support.text import name_key, normalise, without_accents, without_markdown_escapes
from graders.support.unwrapping import drop_fence, unwrap
from graders.support.whole_words import searchable
from graders.support.words_around import ACCEPT_WORDS_AROUND, Mention

# What messages call each locale's way of writing, as in "the Brazilian format".
LOCALE_NAMES = {
    "en": coded("locale_en", "US"),
    "en_GB": coded("locale_en_gb", "British"),
    "pt_BR": coded("locale_pt_br", "Brazilian"),
}
LOCALES = tuple(LOCALE_NAMES)
LOCALE = Option(
    "locale",
    str,
    coded(
        "locale_help",
        "How dates and numbers are written. If it is not set, a value with two possible meanings is not graded.",
    ),
    choices=LOCALES,
    title=coded("locale_title", "Regional format"),
)
SHARED_OPTIONS = (ACCEPT_WORDS_AROUND, FIELD, FIELD_MAY_BE_MISSING)
MAX_VALUE_CHARACTERS = 200
DECIMAL_POINT = re.compile(r"\.(?=\d)")
THREE_DECIMALS = re.compile(r"\d\.\d{3}(?!\d)")
# Ways to say that there is no value, each as its `name_key`.
NO_VALUE = re.compile(r"|na|nd|null|nil|none|nenhuma?|nada|unknown|(?:not|nao|sem)[a-z]*")
Value = TypeVar("Value")


class LocaleGrader(Grader, Generic[Value]):
    """A grader that parses the reference and the answer into values, and compares those.

    A subclass says how to read and compare one value. This class finds the value in JSON or among words, and deals
    with references such as `N/A`, which say that there is no value.
    """

    # What messages call a value, such as "a date".
    noun: ClassVar[str]
    reference_is_an_answer = True
    reads_the_case = False

    def __init__(self, chosen: Mapping[str, Any]) -> None:
        super().__init__(chosen)
        self.field = FieldChoice.from_settings(self.settings)

    @abstractmethod
    def read(self, text: str, locale: str) -> Value | None:
        """Return the value that the whole text is under this locale, or None. The text is in small letters."""

    @abstractmethod
    def compare(self, expected: Value, actual: Value) -> Grade:
        """Grade the answer's value against the reference's."""

    @abstractmethod
    def identity(self, value: Value) -> object:
        """Return what two values share when they are the same answer."""

    @abstractmethod
    def write_other_value(self, value: Value) -> str:
        """Write a value that differs from this one."""

    @abstractmethod
    def opens_a_value(self, word: str) -> bool:
        """Whether a text that begins with this word tries to give a value, although it has no digits."""

    @abstractmethod
    def find_values(self, text: str, expected: Value | None) -> Iterable[tuple[int, int]]:
        """Yield the start and end of each value in a longer text that could be an answer to the same question."""

    @abstractmethod
    def could_be_confused(self, expected: Value, other: Value) -> bool:
        """Whether this other value in a JSON answer could as well be the answer, whatever the other cases expect."""

    def grade(self, submission: Submission) -> Grade:
        reference = unwrap(submission.reference)
        if not self.read_all(reference, self.settings["locale"]) and not self._says_there_is_none(reference):
            return Grade(None, coded("reference_not_of_kind", "The reference is not %(kind)s.", kind=self._kind_name))
        answer = drop_fence(submission.answer)
        answer_json = strict_json.parse_container(answer)
        if answer_json is not None:
            return self._grade_json(reference, answer_json)
        missing_field_grade = self.field.grade_if_missing(None)
        grade = missing_field_grade or self._grade_text(reference, answer)
        if grade.correct is not False:
            return grade
        embedded = words_around.find_surrounded_json(answer)
        if embedded is not None:
            return words_around.grade_by_json(grade, self._grade_json(reference, embedded), self.settings)
        is_broken_json = answer.startswith("{")
        if missing_field_grade or is_broken_json:
            return grade
        if words_around.states_reference(answer, partial(self._find_mentions, reference)):
            return words_around.grade_with_words_around(grade, self.settings)
        return grade

    def read_all(self, text: str, locale: str | None) -> list[Value]:
        """Return the distinct values that the text may be: under this locale, or under every locale for None."""
        locales = (locale,) if locale else LOCALES
        bare_text = strip_decoration(text)
        values = [self.read(bare_text, locale_name) for locale_name in locales]
        return list(dict.fromkeys(value for value in values if value is not None))

    def probes(self, reference: str) -> Iterator[Probe]:
        values = self.read_all(reference, self.settings["locale"])
        wrong_answer = self.write_other_value(values[0]) if values else NONSENSE
        for answer, is_right in ((reference, True), (wrong_answer, False)):
            yield Probe(strict_json.serialise(self.field.wrap(answer)) if self.field.paths else answer, is_right)

    def reference_from(self, submission: Submission) -> str | None:
        """Propose only a value, or one of the step's ways to say that there is none."""
        answer = drop_fence(submission.answer)
        answer_json = strict_json.parse_container(answer)
        if answer_json is not None:
            candidates = find_candidates(answer_json, self.field.path_in(answer_json), self.step.name)
            if len(candidates) != 1:
                return None
            answer = self._as_text(candidates[0].value)
        is_known = strip_decoration(answer) in self._step_texts or (answer and NO_VALUE.fullmatch(name_key(answer)))
        return answer if is_known or self.read_all(answer, self.settings["locale"]) else None

    @property
    def _kind_name(self) -> str:
        """What a value must be, for messages: "a date", or "a date in the Brazilian format"."""
        locale = self.settings["locale"]
        if not locale:
            return self.noun
        return coded("kind_in_locale", "%(kind)s in the %(locale)s format", kind=self.noun, locale=LOCALE_NAMES[locale])

    def _says_there_is_none(self, reference: str) -> bool:
        """Whether the reference is words, such as `N/A`, and not a value that was mistyped or a formula's error."""
        words = without_accents(strip_decoration(reference))
        # A spreadsheet's errors begin with "#". Of those, only #N/A (#N/D in Portuguese) means that there is none.
        if not words or re.search(r"\d|^#(?!n/[ad])", words):
            return False
        return not self.opens_a_value(re.split(r"\W", words)[0])

    def _grade_text(self, reference: str, answer: str) -> Grade:
        """Grade a text that should be just one value, by comparing each reading of it with each of the reference."""
        locale = self.settings["locale"]
        expected_values = self.read_all(reference, locale)
        if not expected_values:
            return _compare_words(reference, answer)
        actual_values = self.read_all(answer, locale)
        grades = [self.compare(expected, actual) for expected in expected_values for actual in actual_values]
        readings_disagree = len({grade.correct for grade in grades}) > 1
        if readings_disagree and strip_decoration(answer) != strip_decoration(reference):
            reason = coded(
                "locale_needed",
                "This value can be read in two ways, so it was not graded. Set the regional format (the option "
                '"locale") of the grader or the field.',
            )
            return Grade(None, reason)
        for grade in grades:
            if grade.correct:
                return grade
        if locale and any(self.compare(expected_values[0], actual).correct for actual in self.read_all(answer, None)):
            reason = coded(
                "near_miss_other_locale",
                "Near miss: the value is right, but it is not written in the %(locale)s format.",
                locale=LOCALE_NAMES[locale],
            )
            return Grade(False, reason, Flag.NEAR_MISS)
        if grades:
            return grades[0]
        return Grade(False, coded("answer_not_of_kind", "The answer should be only %(kind)s.", kind=self._kind_name))

    def _grade_json(self, reference: str, answer: Container) -> Grade:
        """Grade a JSON answer by the field that holds its value."""
        if missing_field_grade := self.field.grade_if_missing(answer):
            return missing_field_grade

        def grade_value(candidate: Candidate) -> Grade:
            grade = self._grade_text(reference, self._as_text(candidate.value))
            reason = coded("at_path", "%(path)s: %(cause)s", path=name_place(candidate.path), cause=grade.reason)
            return replace(grade, reason=reason)

        is_rival = partial(self._is_rival, reference)
        path = self.field.path_in(answer)
        return grade_candidates(answer, path, self.step.name, grade_value, is_rival, is_same_kind=self._is_a_value)

    def _is_a_value(self, value: Json) -> bool:
        return bool(self.read_all(self._as_text(value), self.settings["locale"]))

    def _as_text(self, value: Json) -> str:
        """Write a JSON value for this grader. A JSON number has a decimal point whatever the locale."""
        if isinstance(value, Number):
            return write_in_locale(value.spelling, self.settings["locale"])
        return strict_json.as_text(value)

    def _is_rival(self, reference: str, value: Json) -> bool:
        """Whether a value other than the reference could as well be the answer."""
        text = self._as_text(value)
        readings = self.read_all(text, self.settings["locale"])
        if not readings:
            return strip_decoration(text) in self._step_texts
        expected_values = self.read_all(reference, self.settings["locale"])
        if not expected_values:
            return True
        if any(self.could_be_confused(expected, reading) for expected in expected_values for reading in readings):
            return True
        return any(self.identity(reading) in self._step_identities for reading in readings)

    @cached_property
    def _step_texts(self) -> frozenset[str]:
        return frozenset(filter(None, map(strip_decoration, self.step.references)))

    @cached_property
    def _step_identities(self) -> frozenset[object]:
        """The identity of every value that is the reference in some case of this step."""
        locale = self.settings["locale"]
        return frozenset(self.identity(value) for text in self.step.references for value in self.read_all(text, locale))

    def _find_mentions(self, reference: str, text: str) -> Iterator[Mention]:
        """Yield each place in a `searchable` text that gives a value, or repeats a reference such as `N/A`."""
        expected = next(iter(self.read_all(reference, self.settings["locale"])), None)
        text = text.replace("\0", " ")  # `searchable` writes a NUL for a space that binds thousands.
        for start, end in self.find_values(text, expected):
            yield Mention(start, end, is_reference=bool(self._grade_text(reference, text[start:end]).correct))
        if expected is None:
            yield from words_around.find_texts(text, [searchable(reference)], ())


def grade_as_different(expected: object, actual: object) -> Grade:
    """Return a wrong grade that shows how both values were read."""
    reason = coded(
        "values_differ",
        "The answer was read as %(found)s, and the reference as %(wanted)s.",
        found=figure(actual),
        wanted=figure(expected),
    )
    return Grade(False, reason)


def write_in_locale(value: str, locale: str | None) -> str:
    """Rewrite a value that has a decimal point, so that a grader with this locale reads it in only that way."""
    if locale == "pt_BR":
        return DECIMAL_POINT.sub(",", value)
    if locale is None:
        # 1.125 may be a thousand and more. 1.1250 cannot.
        return THREE_DECIMALS.sub(r"\g<0>0", value)
    return value


def strip_decoration(text: str) -> str:
    """Normalise a text, and drop its quotes, Markdown and full stop. A text too long to be a value becomes blank."""
    if len(text) > MAX_VALUE_CHARACTERS:
        return ""
    plain = without_markdown_escapes(normalise(strict_json.parse_quoted_string(text) or text))
    return plain.replace("**", "").rstrip(".").strip('*`_"').rstrip(".")


def _compare_words(reference: str, answer: str) -> Grade:
    """Grade an answer against a reference such as `N/A`, which says that there is no value."""
    reference = strip_decoration(reference)
    answer = strip_decoration(answer)
    if answer == reference:
        return Grade(True, coded("text_equal", "The text equals the reference."))
    reference_key = name_key(reference)
    answer_key = name_key(answer)
    both_say_none = NO_VALUE.fullmatch(reference_key) and NO_VALUE.fullmatch(answer_key)
    if answer and (reference_key == answer_key or both_say_none):
        reason = coded(
            "near_miss_says_none", "Near miss: the answer also says that there is no value, but in different words."
        )
        return Grade(False, reason, Flag.NEAR_MISS)
    return Grade(False, coded("text_differs", "The text differs from the reference."))
