"""`contains`: the reference occurs in the answer as whole words."""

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
    name, version = "contains", "3"
    summary = coded("contains_summary", "The reference occurs as whole words. An answer that lists every label fails.")
    passing = Example("Vara do Trabalho", "Foi a 2ª VARA DO TRABALHO de Santos.")
    failing = Example("deferido", "O pedido foi indeferido.")
    options = (IGNORE_ACCENTS,)
    reference_is_an_answer, reads_the_case = True, False

    def grade(self, submission: Submission) -> Grade:
        is_json = strict_json.container(drop_fence(submission.answer)) is not None
        answer = text.unescaped(submission.answer) if is_json else drop_later_reasoning(submission.answer)
        texts = [searchable(submission.reference), searchable(answer)]
        ignores_accents = self.settings["ignore_accents"]
        fit = best_fit(*map(self._form, texts))
        if fit >= Fit.QUALIFIED and self._lists_every_label(texts[0], answer):
            reason = coded(
                "near_miss_contains_every_reference",
                "Near miss: the answer contains the reference, but also that of every other case.",
            )
            return Grade(False, reason, Flag.NEAR_MISS)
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
            return Grade(
                False,
                coded(
                    "contained_only_negated", 'The answer has the reference only with a word such as "not" or "non".'
                ),
            )
        if fit is Fit.DASHED and "(" not in answer:
            reason = coded(
                "near_miss_dash", "Near miss: the dash before the reference may be a minus sign or mark a list item."
            )
        elif fit is Fit.DASHED:
            reason = coded(
                "near_miss_negative_amount", "Near miss: a dash or parentheses may make the amount negative."
            )
        elif fit is Fit.INSIDE:
            reason = coded(
                "near_miss_inside_a_number",
                "Near miss: the reference occurs only inside a date, a time or a longer number.",
            )
        elif not ignores_accents and best_fit(*map(text.without_accents, texts)) >= Fit.DOUBTFUL:
            reason = coded(
                "near_miss_contains_but_for_accents", "Near miss: the answer contains the reference but for accents."
            )
        else:
            return Grade(False, coded("not_contained", "The answer does not contain the reference as whole words."))
        return Grade(False, reason, Flag.NEAR_MISS)

    def _lists_every_label(self, reference: str, answer: str) -> bool:
        """Whether the answer would pass in every case of the step, without choosing this reference."""
        label = self._form(reference)
        others = self._labels - {label} if len(self._labels) <= MAX_LABELS else frozenset()
        said = self._form(searchable(answer))
        # "Granted" is inside "partly granted", and is no other answer there.
        rivals = [other for other in others if other not in label]
        if not rivals or not all(best_fit(other, said) >= Fit.QUALIFIED for other in rivals):
            return False
        return not words_around.states_reference(
            answer, lambda statement: words_around.find_texts(self._form(statement), [label], rivals)
        )

    @cached_property
    def _labels(self) -> frozenset[str]:
        return frozenset(self._form(searchable(reference)) for reference in self.step.references)

    def _form(self, words: str) -> str:
        return text.without_accents(words) if self.settings["ignore_accents"] else words
