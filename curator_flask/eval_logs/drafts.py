"""A run as its log has it, with the scores of every scorer. It is a draft until one scorer has been chosen."""

from dataclasses import dataclass, field, replace
from typing import Any

from curator_flask.errors import InputError
from curator_flask.eval_logs import limits
from curator_flask.eval_logs.texts import is_blank
from curator_flask.eval_logs.types import LoggedAnswer, LoggedCase
from curator_flask.i18n.translate import _

# A case's id and a trial's number.
AnswerKey = tuple[str, int]


@dataclass(frozen=True, slots=True)
class Score:
    """What one scorer gave one answer."""

    # 1 is full marks. None stands for a score that is no number, such as the pair of texts that BLEU keeps.
    value: float | None
    reason: str = ""
    # The answer, where that depends on the scorer: `acc` and `acc_norm` may pick different options.
    text: str | None = None


@dataclass
class Scorer:
    """One way in which a tool scored a run."""

    # Other names by which a user may ask for it. Several scorers may share one.
    aliases: tuple[str, ...] = ()
    # Whether it may be taken when the user names no scorer.
    is_default: bool = False
    is_lower_better: bool = False
    reported_accuracy: float | None = None
    scores: dict[AnswerKey, Score] = field(default_factory=dict)


@dataclass
class Draft:
    """One model's answers to one task, with no verdicts yet."""

    tool: str
    # The file that names the model. Drafts with the same file and model belong in one lane.
    file_name: str
    task: str
    model: str
    repeats: int = 1
    # How many answers the run set out to get, if the log says.
    planned_answers: int = 0
    cases: dict[str, LoggedCase] = field(default_factory=dict)
    answers: dict[AnswerKey, LoggedAnswer] = field(default_factory=dict)
    # By name, in the tool's order.
    scorers: dict[str, Scorer] = field(default_factory=dict)
    cautions: list[str] = field(default_factory=list)

    def add(self, case: LoggedCase, answer: LoggedAnswer, samples_name: str | None = None) -> None:
        """Add an answer with its case. Refuse one that passes a limit, or contradicts an earlier one.

        `samples_name` is the file that a refusal names, if the samples have a file of their own.
        """
        file_name = samples_name or self.file_name
        if is_blank(case.input):
            case = replace(case, input=f"[{case.id}]")
        known_case = self.cases.setdefault(case.id, case)
        known_answer = self.answers.setdefault((case.id, answer.trial), answer)
        if known_case.fingerprint != case.fingerprint or known_answer != answer:
            raise InputError(
                _('%(file)s has two different records of the case "%(case)s".', file=file_name, case=case.id)
            )
        self.repeats = max(self.repeats, answer.trial)
        limits.check_lengths(file_name, case, answer)
        limits.check_counts(file_name, len(self.cases), len(self.answers), self.repeats)

    def add_caution(self, caution: str) -> None:
        if caution not in self.cautions:
            self.cautions.append(caution)


def as_fraction(figure: Any) -> float | None:
    """Return a figure that a tool reported, if it is a number from 0 to 1. Tools also write NaN and "N/A" there."""
    if isinstance(figure, int | float) and 0 <= figure <= 1:
        return float(figure)
    return None
