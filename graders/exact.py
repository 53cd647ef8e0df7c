"""The grader `exact`, which passes only an answer that is identical to the reference."""

from functools import cached_property

from curator_flask.messages import coded
from graders import Example, Flag, Grade, Grader, Submission
from graders.support import text, whole_words, words_around


class Exact(Grader):
    """Forgives nothing, but flags an answer that differs only in form as a near miss."""

    name = "exact"
    version = "2"
    summary = coded("exact_summary", "The answer is identical to the reference, including capital letters and spaces.")
    passing = Example("AB-12", "AB-12")
    failing = Example("AB-12", "ab-12")
    reference_is_an_answer = True
    reads_the_case = False

    def grade(self, submission: Submission) -> Grade:
        if submission.answer == submission.reference:
            return Grade(True, coded("text_identical", "The text is identical to the reference."))
        if text.plain_typography(submission.answer) == text.plain_typography(submission.reference):
            reason = coded(
                "near_miss_typography",
                "Near miss: the answer differs only in the style of its quotes, dashes or spaces.",
            )
            return Grade(False, reason, Flag.NEAR_MISS)
        if text.normalise(submission.answer) == text.normalise(submission.reference):
            reason = coded(
                "near_miss_case_or_spacing", "Near miss: the answer differs only in capital letters or spaces."
            )
            return Grade(False, reason, Flag.NEAR_MISS)
        accepted = [whole_words.searchable(submission.reference)]
        if words_around.states_reference(
            submission.answer,
            lambda statement: words_around.find_texts(statement, accepted, self._searchable_references),
        ):
            return Grade(False, words_around.WORDS_AROUND_REASON, Flag.NEAR_MISS)
        return Grade(False, coded("text_differs", "The text differs from the reference."))

    @cached_property
    def _searchable_references(self) -> frozenset[str]:
        return frozenset(map(whole_words.searchable, self.step.references))
