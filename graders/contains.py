"""The grader `contains`, which passes an answer that has the reference in it as whole words."""

from functools import cached_property

from curator_flask.messages import coded
from graders import Example, Flag, Grade, Grader, Submission
from graders.support import text, words_around
from graders.support.json import strict_json
from graders.support.unwrapping import drop_fence, drop_later_reasoning
from graders.support.whole_words import Fit, best_fit, searchable
from graders.tolerant import IGNORE_ACCENTS

# A step with more different references than this does not choose among labels.
MAX_LABELS = 200


class Contains(Grader):
    """Searches the answer for the reference, and flags an occurrence that may mean something else."""

    name = "contains"
    version = "3"
    summary = coded(
        "contains_summary",
        "The answer contains the reference as whole words. An answer that lists every possible option is wrong.",
    )
    passing = Example("Vara do Trabalho", "Foi a 2ª VARA DO TRABALHO de Santos.")
    failing = Example("deferido", "O pedido foi indeferido.")
    options = (IGNORE_ACCENTS,)
    reference_is_an_answer = True
    reads_the_case = False

    def grade(self, submission: Submission) -> Grade:
        is_json = strict_json.parse_container(drop_fence(submission.answer)) is not None
        answer = text.decode_json_escapes(submission.answer) if is_json else drop_later_reasoning(submission.answer)
        reference_words = searchable(submission.reference)
        answer_words = searchable(answer)
        fit = best_fit(self._with_chosen_accents(reference_words), self._with_chosen_accents(answer_words))
        if fit >= Fit.QUALIFIED and self._lists_every_label(reference_words, answer):
            reason = coded(
                "near_miss_contains_every_reference",
                "Near miss: the answer contains the reference, but also the references of all the other cases.",
            )
            return Grade(False, reason, Flag.NEAR_MISS)
        if fit is not Fit.NONE:
            return _grade_occurrence(fit, answer)
        if not self.settings["ignore_accents"]:
            fit_without_accents = best_fit(text.without_accents(reference_words), text.without_accents(answer_words))
            if fit_without_accents >= Fit.DOUBTFUL:
                reason = coded(
                    "near_miss_contains_but_for_accents",
                    "Near miss: the answer contains the reference, but with different accents.",
                )
                return Grade(False, reason, Flag.NEAR_MISS)
        return Grade(False, coded("not_contained", "The answer does not contain the reference as whole words."))

    def _lists_every_label(self, reference: str, answer: str) -> bool:
        """Whether the answer would pass in every case of the step, without choosing this reference."""
        label = self._with_chosen_accents(reference)
        other_labels = self._labels - {label} if len(self._labels) <= MAX_LABELS else frozenset()
        answer_words = self._with_chosen_accents(searchable(answer))
        # "Granted" is inside "partly granted", and is no other answer there.
        rivals = [other_label for other_label in other_labels if other_label not in label]
        if not rivals or not all(best_fit(rival, answer_words) >= Fit.QUALIFIED for rival in rivals):
            return False
        return not words_around.states_reference(
            answer, lambda statement: words_around.find_texts(self._with_chosen_accents(statement), [label], rivals)
        )

    @cached_property
    def _labels(self) -> frozenset[str]:
        """The references of all the step's cases, in the form in which they are searched for."""
        return frozenset(self._with_chosen_accents(searchable(reference)) for reference in self.step.references)

    def _with_chosen_accents(self, words: str) -> str:
        return text.without_accents(words) if self.settings["ignore_accents"] else words


def _grade_occurrence(fit: Fit, answer: str) -> Grade:
    """Grade an answer in which the reference occurs, by how well it fits there. The fit is not NONE."""
    if fit is Fit.WHOLE:
        return Grade(True, coded("contained", "The answer contains the reference."))
    if fit is Fit.QUALIFIED:
        reason = coded(
            "contained_perhaps_negated",
            "The answer contains the reference, but perhaps with a minus sign or a negation.",
        )
        return Grade(True, reason, Flag.AMONG_SEVERAL)
    if fit is Fit.DOUBTFUL:
        reason = coded(
            "contained_perhaps_in_a_number",
            "The answer contains the reference, but perhaps as part of a date or of another number.",
        )
        return Grade(True, reason, Flag.AMONG_SEVERAL)
    if fit is Fit.NEGATED:
        reason = coded(
            "contained_only_negated", 'The answer has the reference only with a word such as "not" or "non".'
        )
        return Grade(False, reason)
    if fit is Fit.INSIDE:
        reason = coded(
            "near_miss_inside_a_number",
            "Near miss: the reference occurs only inside a date, a time or a longer number.",
        )
        return Grade(False, reason, Flag.NEAR_MISS)
    # Only Fit.DASHED is left.
    if "(" in answer:
        reason = coded("near_miss_negative_amount", "Near miss: a dash or parentheses may make the amount negative.")
    else:
        reason = coded(
            "near_miss_dash", "Near miss: the dash before the reference may be a minus sign or mark a list item."
        )
    return Grade(False, reason, Flag.NEAR_MISS)
