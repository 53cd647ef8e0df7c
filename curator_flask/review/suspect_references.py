"""Finds the references that may be wrong, because most models agree on another answer."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import NamedTuple

from sqlalchemy import ColumnElement, and_, func, select
from sqlalchemy.orm import Session

from curator_flask.batches.cases import CaseContent
from curator_flask.config import settings
from curator_flask.db.chunks import chunks
from curator_flask.db.records.turns import TranscriptEntry
from curator_flask.db.reference_values import FieldTexts
from curator_flask.db.tables import Job, StepResult
from curator_flask.documents import store
from curator_flask.errors import InputError
from curator_flask.grading import cell_grading, step_contexts
from curator_flask.grading.step_grader import create_grader
from curator_flask.interpreters import tools, versions
from curator_flask.interpreters.definitions import Definition
from curator_flask.jobs import job_cases
from curator_flask.providers.types import Ending
from curator_flask.system.timeouts import run_with_timeout
from graders import Grader, Submission
from graders.support.text import normalise

MIN_AGREEING_MODELS = 2
# For one reference: how many of the commonest answers are tried in its place, and how long that may take.
MAX_PROPOSALS = 3
TIMEOUT_S = 5
# A person who marks such an answer incorrect has confirmed the reference.
_DISAGREES = StepResult.correct.is_(False) & StepResult.marked.is_not(False) & (StepResult.ending == Ending.NORMAL)


@dataclass(frozen=True)
class Suspect:
    """A reference that may be wrong: `agreeing` of the `models` would be right if it were `proposed`.

    `step` is the step's name, and `step_id` is the id of one of the agreeing answers.
    """

    case_position: int
    step_position: int
    case: CaseContent
    step: str
    proposed: str
    agreeing: int
    models: int
    step_id: int

    @property
    def reference(self) -> str:
        return self.case.references.get(self.step, "")

    @property
    def changed_fields(self) -> dict[str, tuple[str, str]]:
        """The present and the proposed reference of each field that would change, if the step has fields."""
        if not isinstance(self.reference, FieldTexts) or not isinstance(self.proposed, FieldTexts):
            return {}
        pairs = {name: (self.reference.by_field.get(name, ""), new) for name, new in self.proposed.by_field.items()}
        return {name: (old, new) for name, (old, new) in pairs.items() if old != new}


class _Answer(NamedTuple):
    """A graded answer. One that `disagrees` is a normal answer that the reference makes wrong."""

    id: int
    raw_answer: str
    turns: list[TranscriptEntry] | None
    disagrees: bool


class _Consensus(NamedTuple):
    """A reference that would make most models right, how many those are, and the answer that it was made from."""

    reference: str
    agreeing: int
    answer_id: int


# The answers to one step of one case, by the provider's id for the model that gave them.
_AnswersByModel = dict[str, list[_Answer]]


def find_suspects(session: Session, job: Job, after: int = 0, last: int | None = None) -> Iterator[Suspect]:
    """Yield the suspect references in the order of the cases, from the case that follows `after` up to `last`."""
    definition = versions.load_definition(job.version)
    graders = _create_graders(session, job, definition)
    is_graded = and_(
        StepResult.lane_id.in_(job.lane_ids), StepResult.step_position.in_(graders), StepResult.correct.is_not(None)
    )
    disputed = (
        select(StepResult.case_position, StepResult.step_position)
        .where(is_graded, StepResult.case_position.between(after + 1, last or job.case_count))
        .group_by(StepResult.case_position, StepResult.step_position)
        .having(func.count(StepResult.lane_id.distinct()).filter(_DISAGREES) >= MIN_AGREEING_MODELS)
        .order_by(StepResult.case_position, StepResult.step_position)
    )
    for chunk in chunks(session.execute(disputed).all()):
        cases = job_cases.load_many(session, job, {row.case_position for row in chunk})
        answers = _load_answers(session, job, is_graded, cases.keys())
        for case_position, step_position in chunk:
            case = cases[case_position].content
            step_name = definition.step_names[step_position - 1]
            by_model = list(answers[case_position, step_position].values())
            inputs = store.extract_texts(store.load_inputs(session.connection(), case.inputs))
            blank = Submission(case.references.get(step_name, ""), "", inputs=inputs)
            consensus = None
            with suppress(Exception):  # A plugin that fails here has no opinion on the reference.
                consensus = run_with_timeout(
                    partial(_find_consensus, graders[step_position], blank, by_model), TIMEOUT_S
                )
            if consensus:
                yield Suspect(
                    case_position=case_position,
                    step_position=step_position,
                    case=case,
                    step=step_name,
                    proposed=consensus.reference,
                    agreeing=consensus.agreeing,
                    models=len(by_model),
                    step_id=consensus.answer_id,
                )


def _create_graders(session: Session, job: Job, definition: Definition) -> dict[int, Grader]:
    """Return the graders that ask no judge, and so cost nothing to run, by step position."""
    graders = {}
    for position, step in enumerate(definition.steps, 1):
        if not job.graders[step.key].judge:
            context = step_contexts.load_for_job(session, job, step.key)
            with suppress(InputError):  # A grader that can no longer be made has no opinion on the references.
                graders[position] = create_grader(job.graders[step.key].choice, context).grader
    return graders


def _load_answers(
    session: Session, job: Job, is_graded: ColumnElement[bool], case_positions: Collection[int]
) -> dict[tuple[int, int], _AnswersByModel]:
    """Return the graded answers to these cases, by case position and step position."""
    # They are grouped by model and not by lane, since a mix, or one model under two names, adds no second opinion.
    models = {(lane.id, step.position): step.model for lane in job.lanes for step in lane.steps}
    rows = session.execute(
        select(
            StepResult.id,
            StepResult.lane_id,
            StepResult.case_position,
            StepResult.step_position,
            func.coalesce(StepResult.raw_answer, StepResult.answer).label("raw"),
            StepResult.turns,
            _DISAGREES.label("disagrees"),
        )
        .where(is_graded, StepResult.case_position.in_(case_positions))
        .order_by(StepResult.id)
    )
    answers: defaultdict[tuple[int, int], _AnswersByModel] = defaultdict(dict)
    for row in rows:
        by_model = answers[row.case_position, row.step_position]
        model = models[row.lane_id, row.step_position]
        by_model.setdefault(model, []).append(_Answer(row.id, row.raw, row.turns, row.disagrees))
    return answers


def _find_consensus(grader: Grader, blank: Submission, by_model: Sequence[Sequence[_Answer]]) -> _Consensus | None:
    """Return a reference that would make most models right in most of their trials, if there is one.

    `blank` has the case's inputs and its present reference, and no answer.
    """
    submissions = _narrow_disagreeing_answers(grader, blank, by_model)
    proposals = {}
    for answer_id, submission in submissions.items():
        text = cell_grading.reference_from(grader, submission)
        if text and len(text) <= settings().max_cell_characters:
            proposals[answer_id] = text

    forms = {answer_id: normalise(text) for answer_id, text in proposals.items()}
    for form, _count in Counter(forms.values()).most_common(MAX_PROPOSALS):
        first_id = next(answer_id for answer_id in forms if forms[answer_id] == form)
        reference = proposals[first_id]
        right_ids = {
            answer_id
            for answer_id, submission in submissions.items()
            if cell_grading.grade(grader, replace(submission, reference=reference)).correct
        }
        agreeing = len([answers for answers in by_model if _is_mostly_right(answers, right_ids)])
        if agreeing >= MIN_AGREEING_MODELS and 2 * agreeing > len(by_model):
            return _Consensus(reference, agreeing, first_id)
    return None


def _narrow_disagreeing_answers(
    grader: Grader, blank: Submission, by_model: Sequence[Sequence[_Answer]]
) -> dict[int, Submission]:
    """Return each answer that disagrees with the reference, as its grader reads it, by id."""
    submissions = {}
    for answer in chain.from_iterable(by_model):
        if answer.disagrees:
            submission = replace(blank, raw_answer=answer.raw_answer, tool_calls=tools.list_tool_calls(answer.turns))
            if narrowed := grader.narrowed(submission):
                submissions[answer.id] = narrowed
    return submissions


def _is_mostly_right(answers: Sequence[_Answer], right_ids: set[int]) -> bool:
    right_answers = [answer for answer in answers if answer.id in right_ids]
    return 2 * len(right_answers) > len(answers)
