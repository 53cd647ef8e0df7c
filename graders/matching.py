"""`regex`: the reference is a pattern."""

from graders import Example, Grade, Grader, Option, Probe, Submission
from graders.contract import NONSENSE
from graders.patterns import Pattern, PatternError


class Regex(Grader):
    name, version = "regex", "1"
    summary = "The reference is a regular expression, and is found in the answer."
    passing, failing = Example(r"\b15 dias\b", "Prazo de 15 dias."), Example(r"\b15 dias\b", "Prazo de 115 dias.")
    options = (Option("ignore_case", bool, "Treat capital and small letters alike.", default=False),)
    reads_the_case = False

    def grade(self, submission: Submission) -> Grade:
        try:
            is_found = Pattern(submission.reference, self.settings["ignore_case"]).is_found_in(submission.answer)
        except PatternError as problem:
            return Grade(None, f"The reference {problem}.")
        return Grade(is_found, "The pattern is found." if is_found else "The pattern is not found.")

    def probes(self, reference: str) -> list[Probe]:
        return [Probe(NONSENSE, False), Probe("", False)]
