"""Writes the five answers that follow the decision, for a reader who knows no statistics."""

from typing import NamedTuple

from curator_flask.i18n.translate import _
from curator_flask.reports import cost_text, error_pattern_text, evidence_text, failure_text, lead_text
from curator_flask.reports.answer_parts import Answer
from curator_flask.results.job_result import JobResult


class AnsweredQuestion(NamedTuple):
    """One of the five questions, with its answer. `key` names it in the result's JSON."""

    key: str
    question: str
    answer: Answer


def write_answers(result: JobResult) -> list[AnsweredQuestion]:
    """Answer the five questions about the model that the verdict names, or else about the first in the ranking."""
    model = result.named or result.models[0]
    return [
        AnsweredQuestion("basis", _("What accuracy can we expect?"), evidence_text.write_answer(result, model)),
        AnsweredQuestion("failed", _("Did any model fail to run?"), failure_text.write_answer(result)),
        AnsweredQuestion("lead", _("Is the lead clear?"), lead_text.write_answer(result, model)),
        AnsweredQuestion("cost", _("What would it cost?"), cost_text.write_answer(result, model)),
        AnsweredQuestion("errors", _("Where are the wrong answers?"), error_pattern_text.write_answer(result, model)),
    ]
