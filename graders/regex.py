"""The grader `regex`, for a reference that is a regular expression."""

from curator_flask.messages import coded
from graders import Example, Grade, Grader, Option, Probe, Submission
from graders.contract import NONSENSE
from graders.support.patterns import Pattern, PatternError
from graders.support.unwrapping import drop_later_reasoning


class Regex(Grader):
    """Searches the answer for the reference's pattern. A faulty or runaway pattern leaves it ungraded."""

    name = "regex"
    version = "2"
    summary = coded(
        "regex_summary", "The reference is a text pattern (a regular expression) that must be found in the answer."
    )
    passing = Example(r"\b15 dias\b", "Prazo de 15 dias.")
    failing = Example(r"\b15 dias\b", "Prazo de 115 dias.")
    options = (
        Option(
            "ignore_case",
            bool,
            coded("ignore_case_help", "Treat capital and small letters alike."),
            default=False,
            title=coded("ignore_case_title", "Ignore capital letters"),
        ),
    )
    reads_the_case = False

    def grade(self, submission: Submission) -> Grade:
        try:
            pattern = Pattern(submission.reference, self.settings["ignore_case"])
            is_found = pattern.is_found_in_any_typography(drop_later_reasoning(submission.answer))
        except PatternError as problem:
            return Grade(None, coded("reference_pattern_fault", "The reference %(fault)s.", fault=problem))
        if is_found:
            return Grade(True, coded("pattern_found", "The pattern was found in the answer."))
        return Grade(False, coded("pattern_not_found", "The pattern was not found in the answer."))

    def probes(self, reference: str) -> list[Probe]:
        """Return only wrong answers, since a right one cannot be made from a pattern."""
        return [Probe(NONSENSE, False), Probe("", False)]
