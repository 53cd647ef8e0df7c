"""Matches lines of recorded answers to cases and steps, and turns them into rows to store."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from sqlalchemy.orm import Session

from curator_flask.batches import case_matching
from curator_flask.config import settings
from curator_flask.db.records.turns import TokenCounts, TranscriptCall
from curator_flask.db.tables import Batch
from curator_flask.db.tables.recordings import hash_label
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n.translate import _, ngettext
from curator_flask.interpreters import versions
from curator_flask.lanes.recorded import CaseIdentity
from curator_flask.names import fold
from curator_flask.providers.prices import to_nano
from curator_flask.providers.types import Ending
from curator_flask.recordings.answer_lines import AnswerLine, GivenAnswer, NumberedLine

MAX_LABELS_QUOTED = 5


@dataclass(frozen=True, kw_only=True)
class AnswerRow:
    """A recorded answer that is ready to store. Each field is the column of `RecordedAnswer` that has its name."""

    label_hash: str
    inputs_digest: str
    trial: int = 1
    step_name: str
    answer: str | None
    error: str | None = None
    cost_nano: int | None = None
    duration_s: float | None = None
    tool_calls: list[TranscriptCall] | None = None
    usage: TokenCounts | None = None
    served_model: str | None = None
    ending: Ending | None = None
    correct: bool | None = None
    reason: str | None = None


class Matcher:
    """Reads the lines of one recording. What it remembers grows with the cases, and not with the answers."""

    def __init__(self, cases: Iterable[CaseIdentity], stored_step_names: Mapping[str, str]) -> None:
        """`stored_step_names` has, by each step's name, what the rows are to call it."""
        self._cases_by_label: defaultdict[str, list[CaseIdentity]] = defaultdict(list)
        for case in cases:
            self._cases_by_label[fold(case.label)].append(case)
        self._stored_step_names = stored_step_names
        self._step_indexes = {fold(name): index for index, name in enumerate(stored_step_names)}
        # For each case, a bit for each trial of each step that has its answer.
        self._answered: defaultdict[str, int] = defaultdict(int)
        self.unknown_count = 0
        self.unknown_labels: list[str] = []  # The first few.

    @classmethod
    def for_batch(cls, session: Session, batch: Batch) -> Self:
        """Return a matcher for the batch's present cases. Its rows name steps by key, which survives renaming."""
        known = case_matching.load_known_cases(session, batch)
        cases = [CaseIdentity(case.label, case.inputs_digest) for case in known if case.position]
        return cls(cases, versions.load_batch_definition(session, batch).step_keys_by_name)

    def iter_rows(self, lines: Iterable[NumberedLine]) -> Iterator[AnswerRow]:
        """Yield the rows of these numbered lines. A line for an unknown case is counted, and left out."""
        for number, line, as_written in lines:
            try:
                yield from self._make_rows(line, line.list_answers(as_written))
            except InputError as problem:
                raise InputError(_("Line %(number)s: %(cause)s", number=number, cause=problem)) from None
        if not any(self._answered.values()):
            raise InputError(self.describe_unknown_cases() or _("It holds no answer."))

    def describe_unknown_cases(self) -> str | None:
        if not self.unknown_count:
            return None
        return ngettext(
            '%(num)s line has an "id" that is not the label of any case: %(labels)s.',
            '%(num)s lines have an "id" that is not the label of any case: %(labels)s.',
            self.unknown_count,
            labels=quote_names(self.unknown_labels, MAX_LABELS_QUOTED),
        )

    def _make_rows(self, line: AnswerLine, given: Sequence[GivenAnswer]) -> Iterator[AnswerRow]:
        if line.trial > settings().max_repeats:
            raise InputError(_('"trial" can be at most %(limit)s.', limit=settings().max_repeats))
        answers: list[tuple[int, GivenAnswer | None]] = [(self._find_step(each.step_name), each) for each in given]
        if not answers and line.cost_usd:  # A failure that was paid for counts in the cost.
            answers = [(min(map(self._find_step, line.answers), default=0), None)]
        case = self._find_case(str(line.id))
        if case is None:
            self.unknown_count += 1
            self.unknown_labels = [*self.unknown_labels, str(line.id)][: MAX_LABELS_QUOTED + 1]
            return
        stored_names = list(self._stored_step_names.values())
        # A cost and a time are those of the whole line, and each answer takes an equal share.
        for share, (step_index, answer) in enumerate(answers):
            self._check_answer(case, line.trial, step_index, answer.text if answer else "")
            yield AnswerRow(
                label_hash=hash_label(case.label),
                inputs_digest=case.inputs_digest,
                trial=line.trial,
                step_name=stored_names[step_index],
                answer=answer.text if answer else None,
                error=None if answer else "",
                tool_calls=answer.tool_calls if answer else None,
                cost_nano=None if line.cost_usd is None else (to_nano(line.cost_usd) + share) // len(answers),
                duration_s=None if line.time_s is None else line.time_s / len(answers),
            )

    def _find_step(self, name: str) -> int:
        if fold(name) not in self._step_indexes:
            steps = quote_names(self._stored_step_names)
            raise InputError(
                _("There is no step %(name)s. The steps are %(steps)s.", name=quote_names([name]), steps=steps)
            )
        return self._step_indexes[fold(name)]

    def _find_case(self, label: str) -> CaseIdentity | None:
        """Return the case that has this label, or else one whose label differs only in letter case or accents."""
        similar = self._cases_by_label.get(fold(label), [])
        cases = [case for case in similar if case.label == label] or similar
        if len(cases) > 1:
            raise InputError(
                _(
                    "Several cases have the label %(label)s. Give each case a different label.",
                    label=quote_names([label]),
                )
            )
        return cases[0] if cases else None

    def _check_answer(self, case: CaseIdentity, trial: int, step_index: int, text: str) -> None:
        if len(text) > (limit := settings().max_cell_characters):
            raise InputError(_("An answer is longer than the limit of %(limit)s characters.", limit=limit))
        bit = 1 << ((trial - 1) * len(self._step_indexes) + step_index)
        if self._answered[case.label] & bit:
            raise InputError(
                _(
                    'The case %(label)s has this answer twice. Remove one, or give the second "trial": %(trial)s.',
                    label=quote_names([case.label]),
                    trial=trial + 1,
                )
            )
        self._answered[case.label] |= bit
