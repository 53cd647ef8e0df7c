"""What `number` and `date` share: a value is read under a stated locale, and none is ever guessed."""

from abc import abstractmethod
from typing import ClassVar, Generic, TypeVar

from graders import Flag, Grade, Grader, Option, Submission, strict_json
from graders.text import normalise
from graders.unwrapping import drop_fence, unwrap

LOCALES = ("en", "en_GB", "pt_BR")
LOCALE = Option("locale", str, "How the values are written. Unset, an ambiguous one is left ungraded.", choices=LOCALES)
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
        under = f" as {locale} writes one" if locale else ""
        wanted, found = self.readings(unwrap(submission.reference), locale), self.readings(answer, locale)
        if not wanted:
            return Grade(None, f"The reference is not a {self.noun}{under}.")
        grades = [self.compare(reference, each) for reference in wanted for each in found]
        if len({grade.correct for grade in grades}) > 1 and bare(answer) != bare(submission.reference):
            return Grade(None, f'The verdict depends on how the {self.noun}s are read. Set the option "locale".')
        if grades and any(grade.correct for grade in grades):
            return next(grade for grade in grades if grade.correct)
        if locale and any(self.compare(wanted[0], each).correct for each in self.readings(answer, None)):
            return Grade(False, f"Near miss: it is the right {self.noun} only outside {locale}.", Flag.NEAR_MISS)
        return grades[0] if grades else Grade(False, f"The answer is not just a {self.noun}{under}.")

    def readings(self, text: str, locale: str | None) -> list[Value]:
        found = (self.read(bare(text), each) for each in ([locale] if locale else LOCALES))
        return list(dict.fromkeys(value for value in found if value is not None))


def bare(text: str) -> str:
    """Without quotes, Markdown emphasis or a full stop."""
    if len(text) > LONGEST_VALUE:
        return ""
    return normalise(strict_json.quoted_string(text) or text).replace("**", "").rstrip(".").strip("*`_").rstrip(".")
