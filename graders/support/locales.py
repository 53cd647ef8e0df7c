"""What `number` and `date` share: a value is read under a stated locale, and none is ever guessed."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, ClassVar, Generic, TypeVar

from curator_flask.messages import coded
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
from graders.support.json.json_paths import spell_path
from graders.support.json.strict_json import Container, Json, Number
from graders.support.text import name_key, normalise, without_accents, without_markdown_escapes
from graders.support.unwrapping import drop_fence, unwrap
from graders.support.whole_words import searchable
from graders.support.words_around import ACCEPT_WORDS_AROUND, Mention

LOCALES = ("en", "en_GB", "pt_BR")
LOCALE = Option(
    "locale",
    str,
    coded("locale_help", "How the values are written. Unset, an ambiguous one is left ungraded."),
    choices=LOCALES,
    title=coded("locale_title", "Locale"),
)
SHARED_OPTIONS = (ACCEPT_WORDS_AROUND, FIELD, FIELD_MAY_BE_MISSING)
LONGEST_VALUE = 200
DECIMAL_POINT = re.compile(r"\.(?=\d)")
THREE_DECIMALS = re.compile(r"\d\.\d{3}(?!\d)")
# Ways to say that there is no value, each as its `name_key`.
NONE = re.compile(r"|na|nd|null|nil|none|nenhuma?|nada|unknown|(?:not|nao|sem)[a-z]*")
Value = TypeVar("Value")


class LocalGrader(Grader, Generic[Value]):
    noun: ClassVar[str]
    reference_is_an_answer, reads_the_case = True, False

    def __init__(self, chosen: Mapping[str, Any]) -> None:
        super().__init__(chosen)
        self.field = FieldChoice.from_settings(self.settings)

    @abstractmethod
    def read(self, text: str, locale: str) -> Value | None:
        """None unless the whole text, which is in small letters, is one value."""

    @abstractmethod
    def compare(self, wanted: Value, found: Value) -> Grade: ...

    @abstractmethod
    def identity(self, value: Value) -> object:
        """Return what two values share when they are the same answer."""

    @abstractmethod
    def altered(self, value: Value) -> str:
        """Write a value that differs from this one."""

    @abstractmethod
    def opens_a_value(self, word: str) -> bool:
        """Whether a text that begins with this word tries to give a value, although it has no digits."""

    @abstractmethod
    def find_values(self, text: str, wanted: Value | None) -> Iterable[tuple[int, int]]:
        """Yield the start and end of each value in a longer text that could be an answer to the same question."""

    @abstractmethod
    def could_be_confused(self, wanted: Value, other: Value) -> bool:
        """Whether this other value in a JSON answer could as well be the answer, whatever the other cases expect."""

    def grade(self, submission: Submission) -> Grade:
        reference = unwrap(submission.reference)
        if not self.readings(reference, self.settings["locale"]) and not self._says_there_is_none(reference):
            return Grade(None, coded("reference_not_of_kind", "The reference is not %(kind)s.", kind=self._kind))
        answer = drop_fence(submission.answer)
        found = strict_json.container(answer)
        if found is not None:
            return self._grade_json(reference, found)
        missing = self.field.grade_if_missing(None)
        grade = missing or self._grade_text(reference, answer)
        if grade.correct is not False:
            return grade
        inner = words_around.json_within(answer)
        if inner is not None:
            return words_around.grade_by_json(grade, self._grade_json(reference, inner), self.settings)
        if (
            not missing
            and not answer.startswith("{")
            and words_around.states_reference(answer, partial(self._find_mentions, reference))
        ):
            return words_around.grade_as_found(grade, self.settings)
        return grade

    def readings(self, text: str, locale: str | None) -> list[Value]:
        found = (self.read(bare(text), each) for each in ([locale] if locale else LOCALES))
        return list(dict.fromkeys(value for value in found if value is not None))

    def probes(self, reference: str) -> Iterator[Probe]:
        wrong = [self.altered(value) for value in self.readings(reference, self.settings["locale"])[:1]] or [NONSENSE]
        for answer, is_right in ((reference, True), (wrong[0], False)):
            yield Probe(strict_json.spell(self.field.wrap(answer)) if self.field.paths else answer, is_right)

    def reference_from(self, submission: Submission) -> str | None:
        """Propose only a value, or one of the step's ways to say that there is none."""
        answer = drop_fence(submission.answer)
        found = strict_json.container(answer)
        if found is not None:
            candidates = find_candidates(found, self.field.path_in(found), self.step.name)
            if len(candidates) != 1:
                return None
            answer = self._as_text(candidates[0].value)
        is_known = bare(answer) in self._step_texts or (answer and NONE.fullmatch(name_key(answer)))
        return answer if is_known or self.readings(answer, self.settings["locale"]) else None

    @property
    def _kind(self) -> str:
        locale = self.settings["locale"]
        return (
            coded("kind_in_locale", "%(kind)s as %(locale)s writes one", kind=self.noun, locale=locale)
            if locale
            else self.noun
        )

    def _says_there_is_none(self, reference: str) -> bool:
        """Whether the reference is words, such as `N/A`, and not a value that was mistyped or a formula's error."""
        words = without_accents(bare(reference))
        if not words or re.search(r"\d|^#(?!n/[ad])", words):
            return False
        return not self.opens_a_value(re.split(r"\W", words)[0])

    def _grade_text(self, reference: str, answer: str) -> Grade:
        locale = self.settings["locale"]
        wanted = self.readings(reference, locale)
        if not wanted:
            return _compare_words(reference, answer)
        grades = [self.compare(value, each) for value in wanted for each in self.readings(answer, locale)]
        if len({grade.correct for grade in grades}) > 1 and bare(answer) != bare(reference):
            return Grade(
                None, coded("locale_needed", 'The verdict depends on how the values are read. Set the option "locale".')
            )
        if any(grade.correct for grade in grades):
            return next(grade for grade in grades if grade.correct)
        if locale and any(self.compare(wanted[0], each).correct for each in self.readings(answer, None)):
            reason = coded(
                "near_miss_other_locale", "Near miss: it is the right value only outside %(locale)s.", locale=locale
            )
            return Grade(False, reason, Flag.NEAR_MISS)
        return (
            grades[0]
            if grades
            else Grade(False, coded("answer_not_of_kind", "The answer is not just %(kind)s.", kind=self._kind))
        )

    def _grade_json(self, reference: str, found: Container) -> Grade:
        def grade_value(candidate: Candidate) -> Grade:
            grade = self._grade_text(reference, self._as_text(candidate.value))
            return replace(
                grade,
                reason=coded("at_path", "At %(path)s: %(cause)s", path=spell_path(candidate.path), cause=grade.reason),
            )

        is_rival = partial(self._is_rival, reference)
        return self.field.grade_if_missing(found) or grade_candidates(
            found, self.field.path_in(found), self.step.name, grade_value, is_rival, self._is_a_value
        )

    def _is_a_value(self, value: Json) -> bool:
        return bool(self.readings(self._as_text(value), self.settings["locale"]))

    def _as_text(self, value: Json) -> str:
        """Write a JSON value for this grader. A JSON number has a decimal point whatever the locale."""
        if isinstance(value, Number):
            return write_in_locale(value.spelling, self.settings["locale"])
        return strict_json.as_text(value)

    def _is_rival(self, reference: str, value: Json) -> bool:
        """Whether a value other than the reference could as well be the answer."""
        text = self._as_text(value)
        readings = self.readings(text, self.settings["locale"])
        if not readings:
            return bare(text) in self._step_texts
        wanted = self.readings(reference, self.settings["locale"])
        if not wanted or any(self.could_be_confused(each, other) for each in wanted for other in readings):
            return True
        return any(self.identity(each) in self._step_identities for each in readings)

    @cached_property
    def _step_texts(self) -> frozenset[str]:
        return frozenset(filter(None, map(bare, self.step.references)))

    @cached_property
    def _step_identities(self) -> frozenset[object]:
        locale = self.settings["locale"]
        return frozenset(self.identity(value) for each in self.step.references for value in self.readings(each, locale))

    def _find_mentions(self, reference: str, text: str) -> Iterator[Mention]:
        wanted = next(iter(self.readings(reference, self.settings["locale"])), None)
        text = text.replace("\0", " ")
        for start, end in self.find_values(text, wanted):
            yield Mention(start, end, bool(self._grade_text(reference, text[start:end]).correct))
        if wanted is None:
            yield from words_around.find_texts(text, [searchable(reference)], ())


def write_in_locale(value: str, locale: str | None) -> str:
    """Rewrite a value that has a decimal point, so that a grader with this locale reads it in only that way."""
    if locale == "pt_BR":
        return DECIMAL_POINT.sub(",", value)
    if locale is None:
        # 1.125 may be a thousand and more. 1.1250 cannot.
        return THREE_DECIMALS.sub(r"\g<0>0", value)
    return value


def bare(text: str) -> str:
    """Normalise a text, and drop its quotes, Markdown and full stop."""
    if len(text) > LONGEST_VALUE:
        return ""
    plain = without_markdown_escapes(normalise(strict_json.quoted_string(text) or text))
    return plain.replace("**", "").rstrip(".").strip('*`_"').rstrip(".")


def _compare_words(reference: str, answer: str) -> Grade:
    if bare(answer) == bare(reference):
        return Grade(True, coded("text_equal", "The text equals the reference."))
    keys = (name_key(bare(reference)), name_key(bare(answer)))
    if bare(answer) and (keys[0] == keys[1] or all(map(NONE.fullmatch, keys))):
        return Grade(
            False,
            coded("near_miss_says_none", "Near miss: the answer also says that there is none, in other words."),
            Flag.NEAR_MISS,
        )
    return Grade(False, coded("text_differs", "The text differs from the reference."))
