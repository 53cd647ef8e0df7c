"""What `number` and `date` share: a value is read under a stated locale, and none is ever guessed."""

from abc import abstractmethod
from typing import ClassVar, Generic, TypeVar

from graders import Flag, Grade, Grader, Option, Submission, strict_json
from graders.phrases import phrase
from graders.text import normalise
from graders.unwrapping import drop_fence, unwrap

LOCALES = ("en", "en_GB", "pt_BR")
LOCALE = Option(
    "locale",
    str,
    phrase("How the values are written. Unset, an ambiguous one is left ungraded."),
    choices=LOCALES,
    title=phrase("Locale"),
)
LONGEST_VALUE = 200
Value = TypeVar("Value")


class LocalGrader(Grader, Generic[Value]):
    noun: ClassVar[str]
    reference_is_an_answer, reads_the_case = True, False

    @abstractmethod
    def read(self, text: str, locale: str) -> Value | None:
        """None unless the whole text, which is in small letters, is one value."""

    @abstractmethod
    def compare(self, wanted: Value, found: Value) -> Grade: ...

    def grade(self, submission: Submission) -> Grade:
        locale, answer = self.settings["locale"], drop_fence(submission.answer)
        kind = phrase("%(kind)s as %(locale)s writes one", kind=self.noun, locale=locale) if locale else self.noun
        wanted, found = self.readings(unwrap(submission.reference), locale), self.readings(answer, locale)
        if not wanted:
            return Grade(None, phrase("The reference is not %(kind)s.", kind=kind))
        grades = [self.compare(reference, each) for reference in wanted for each in found]
        if len({grade.correct for grade in grades}) > 1 and bare(answer) != bare(submission.reference):
            return Grade(None, phrase('The verdict depends on how the values are read. Set the option "locale".'))
        if grades and any(grade.correct for grade in grades):
            return next(grade for grade in grades if grade.correct)
        if locale and any(self.compare(wanted[0], each).correct for each in self.readings(answer, None)):
            reason = phrase("Near miss: it is the right value only outside %(locale)s.", locale=locale)
            return Grade(False, reason, Flag.NEAR_MISS)
        return grades[0] if grades else Grade(False, phrase("The answer is not just %(kind)s.", kind=kind))

    def readings(self, text: str, locale: str | None) -> list[Value]:
        found = (self.read(bare(text), each) for each in ([locale] if locale else LOCALES))
        return list(dict.fromkeys(value for value in found if value is not None))


def bare(text: str) -> str:
    """Without quotes, Markdown emphasis or a full stop."""
    if len(text) > LONGEST_VALUE:
        return ""
    return normalise(strict_json.quoted_string(text) or text).replace("**", "").rstrip(".").strip("*`_").rstrip(".")
