"""Chooses the grader for a batch that is made from logs: the one whose verdicts are most like the tool's own."""

from collections.abc import Iterable
from itertools import islice

from curator_flask.db.records.graders import GraderChoice
from curator_flask.grading import step_grader
from graders import Submission
from graders.contains import Contains
from graders.tolerant import Tolerant

# The strictest comes first, and wins a tie.
CANDIDATES = (GraderChoice(), GraderChoice(Tolerant.name, {"accept_words_around": True}), GraderChoice(Contains.name))
MAX_SAMPLES = 200
MAX_ANSWER_CHARACTERS = 20_000


def choose(verdicts: Iterable[tuple[Submission, bool]]) -> GraderChoice:
    """Return the candidate that agrees with the most of the first verdicts."""
    quick_to_grade = (pair for pair in verdicts if len(pair[0].answer) <= MAX_ANSWER_CHARACTERS)
    samples = list(islice(quick_to_grade, MAX_SAMPLES))

    def count_agreements(choice: GraderChoice) -> int:
        grader = step_grader.create_grader(choice)
        return sum(step_grader.grade(grader, submission).correct == correct for submission, correct in samples)

    return max(CANDIDATES, key=count_agreements)
