"""`exact`: nothing is forgiven."""

from functools import cached_property

from curator_flask.messages import coded
from graders import Example, Flag, Grade, Grader, Submission
from graders.support import text, whole_words, words_around


class Exact(Grader):
    name, version = "exact", "2"
    summary = coded("exact_summary", "The texts are identical, letter case and spaces included.")
    passing, failing = Example("AB-12", "AB-12"), Example("AB-12", "ab-12")
    reference_is_an_answer, reads_the_case = True, False

    def grade(self, submission: Submission) -> Grade:
        if submission.answer == submission.reference:
            return Grade(True, coded("text_identical", "The text is identical to the reference."))
        if text.plain_typography(submission.answer) == text.plain_typography(submission.reference):
            return Grade(
                False,
                coded("near_miss_typography", "Near miss: the answer differs only in typography."),
                Flag.NEAR_MISS,
            )
        if text.normalise(submission.answer) == text.normalise(submission.reference):
            return Grade(
                False,
                coded("near_miss_case_or_spacing", "Near miss: the answer differs only in letter case or spacing."),
                Flag.NEAR_MISS,
            )
        accepted = [whole_words.searchable(submission.reference)]
        if words_around.states_reference(
            submission.answer, lambda said: words_around.find_texts(said, accepted, self._searchable_references)
        ):
            return Grade(False, words_around.NEAR_MISS_REASON, Flag.NEAR_MISS)
        return Grade(False, coded("text_differs", "The text differs from the reference."))

    @cached_property
    def _searchable_references(self) -> frozenset[str]:
        return frozenset(map(whole_words.searchable, self.step.references))
