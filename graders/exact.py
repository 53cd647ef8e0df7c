"""`exact`: nothing is forgiven."""

from graders import Example, Flag, Grade, Grader, Submission, text
from graders.phrases import phrase


class Exact(Grader):
    name, version = "exact", "1"
    summary = phrase("The texts are identical, letter case and spaces included.")
    passing, failing = Example("AB-12", "AB-12"), Example("AB-12", "ab-12")
    reference_is_an_answer, reads_the_case = True, False

    def grade(self, submission: Submission) -> Grade:
        if submission.answer == submission.reference:
            return Grade(True, phrase("The text is identical to the reference."))
        if text.normalise(submission.answer) == text.normalise(submission.reference):
            return Grade(False, phrase("Near miss: the answer differs only in letter case or spacing."), Flag.NEAR_MISS)
        return Grade(False, phrase("The text differs from the reference."))
