"""References that may be wrong, because most models agree on another answer."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from curator_flask.batches import revisions
from curator_flask.batches.cases import CaseContent
from curator_flask.config import settings
from curator_flask.db.tables import Job, StepResult
from curator_flask.errors import InputError
from curator_flask.grading import step_contexts
from curator_flask.grading.step_grader import create_grader
from curator_flask.interpreters import tools, versions
from curator_flask.jobs import job_cases
from curator_flask.providers.text import make_storable
from curator_flask.providers.types import Ending
from curator_flask.system.timeouts import run_with_timeout
from graders import Grader, Submission
from graders.support.text import normalise

CANDIDATES, SECONDS_FOR_ONE = 3, 5
# A person who marks such an answer incorrect has confirmed the reference.
_DISAGREES = StepResult.correct.is_(False) & StepResult.marked.is_not(False) & (StepResult.ending == Ending.NORMAL)


@dataclass(frozen=True)
class Suspect:
    """`agreeing` of `models` would be right under `proposed`. `step_id` is one of their answers."""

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


def find_suspects(session: Session, job: Job, after: int = 0, last: int | None = None) -> Iterator[Suspect]:
    """In the order of the cases, from the one after that position."""
    definition, place = versions.definition_of(job.version), (StepResult.case_position, StepResult.step_position)
    graders: dict[int, Grader] = {}
    for at, step in enumerate(definition.steps, 1):
        if not job.graders[step.key].judge:
            context = step_contexts.load_for_job(session, job, step.key)
            with suppress(InputError):  # A grader that can no longer be made has no opinion on the references.
                graders[at] = create_grader(job.graders[step.key].choice, context).grader
    # A mix, or the same model under two names, adds no second opinion.
    models = {(lane.id, step.position): step.model for lane in job.lanes for step in lane.steps}
    these = (
        StepResult.lane_id.in_(job.lane_ids),
        StepResult.step_position.in_(graders),
        StepResult.correct.is_not(None),
    )
    doubted = (
        select(*place)
        .where(*these, StepResult.case_position.between(after + 1, last or job.case_count))
        .group_by(*place)
        .order_by(*place)
    )
    places = session.execute(doubted.having(func.count(StepResult.lane_id.distinct()).filter(_DISAGREES) >= 2)).all()
    raw = func.coalesce(StepResult.raw_answer, StepResult.answer).label("raw")
    answers = select(StepResult.id, StepResult.lane_id, *place, raw, StepResult.turns, _DISAGREES.label("disagrees"))
    for chunk in revisions.chunks(places):
        cases = job_cases.load_many(session, job, {case for case, _step in chunk})
        rows: defaultdict[tuple[int, int], defaultdict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
        for row in session.execute(answers.where(*these, StepResult.case_position.in_(cases)).order_by(StepResult.id)):
            rows[row.case_position, row.step_position][models[row.lane_id, row.step_position]].append(row)
        for case_position, at in chunk:
            case, address, by_model = (
                cases[case_position].content,
                definition.step_names[at - 1],
                rows[case_position, at],
            )
            bare = Submission(case.references.get(address, ""), "", inputs=case.inputs)
            found = None
            with suppress(Exception):  # A plugin that fails here has no opinion on the reference.
                found = run_with_timeout(
                    partial(_consensus, graders[at], bare, list(by_model.values())), SECONDS_FOR_ONE
                )
            if found:
                yield Suspect(case_position, at, case, address, found[0], found[1], len(by_model), found[2])


def _consensus(grader: Grader, bare: Submission, by_model: Sequence[Sequence[Any]]) -> tuple[str, int, int] | None:
    """The reference that would make most models right in most of their trials, their number, and an answer's id."""
    submissions = {
        row.id: narrowed
        for rows in by_model
        for row in rows
        if row.disagrees
        and (narrowed := grader.narrowed(replace(bare, raw_answer=row.raw, tool_calls=tools.calls_in(row.turns))))
    }
    proposals = {
        at: make_storable(text)
        for at, each in submissions.items()
        if (text := grader.reference_from(each)) and len(text) <= settings().max_cell_characters
    }
    forms = {at: normalise(text) for at, text in proposals.items()}
    for form, _count in Counter(forms.values()).most_common(CANDIDATES):
        step_id = next(at for at in forms if forms[at] == form)
        right = {
            at for at, each in submissions.items() if grader.grade(replace(each, reference=proposals[step_id])).correct
        }
        agreeing = sum(2 * sum(row.id in right for row in rows) > len(rows) for rows in by_model)
        if agreeing >= 2 and 2 * agreeing > len(by_model):
            return proposals[step_id], agreeing, step_id
    return None
