"""Finds where all of a job's models give the same answer."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache, cached
from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.db.chunks import chunks
from curator_flask.db.tables import Job, Lane, StepResult
from curator_flask.lanes import plans
from curator_flask.providers.types import Ending
from curator_flask.references.steps import ReferenceStep
from curator_flask.results import job_counts
from curator_flask.scoring.states import ACTIVE


class Item(NamedTuple):
    """One thing that needs a reference: a step of a case, or one field of that. Cases and steps go by position."""

    case: int
    step: int
    field: str


def _list_undropped(job: Job) -> list[Lane]:
    return [lane for lane in job.lanes if not lane.dropped]


def _list_voters(session: Session, job: Job) -> list[Lane]:
    """Return the lanes that must all agree. One that ended without any answer takes no side."""
    return [
        lane
        for lane in _list_undropped(job)
        if lane.state in ACTIVE or plans.has_answers(session.connection(), lane.id)
    ]


def _has_second_opinion(voters: Sequence[Lane], step: ReferenceStep) -> bool:
    """Return whether two different models answer a step. One model under two names agrees with itself.

    Recorded answers may have come from any of the others, so they must agree too, but are no second opinion.
    """
    return len({lane.steps[step.position - 1].model for lane in voters if not lane.is_recorded}) > 1


def can_agree(session: Session, job: Job, steps: Sequence[ReferenceStep]) -> bool:
    voters = _list_voters(session, job)
    return any(_has_second_opinion(voters, step) for step in steps)


def load_answers(session: Session, job: Job, cases: Collection[int]) -> defaultdict[tuple[int, int], list[str]]:
    """Return every model's whole answers to these cases, by case and step."""
    query = select(StepResult.case_position, StepResult.step_position, StepResult.answer).where(
        StepResult.lane_id.in_([lane.id for lane in _list_undropped(job)]),
        StepResult.case_position.in_(cases),
        StepResult.ending == Ending.NORMAL,
    )
    answers = defaultdict(list)
    for case, step, answer in session.execute(query.order_by(StepResult.lane_id, StepResult.trial)):
        answers[case, step].append(answer or "")
    return answers


def _make_cache_key(session: Session, job: Job, steps: Sequence[ReferenceStep]) -> tuple[str, str]:
    return job_counts.fingerprint(session, job), repr(steps)


@cached(LRUCache(maxsize=4), key=_make_cache_key, lock=Lock())
def find_agreed(session: Session, job: Job, steps: Sequence[ReferenceStep]) -> dict[Item, str]:
    """Return the reference for each item on which every trial of every model has answered, and has said the same."""
    voters = _list_voters(session, job)
    steps = [step for step in steps if _has_second_opinion(voters, step)]
    agreed: dict[Item, str] = {}
    for cases in chunks(range(1, job.case_count + 1)):
        answers = load_answers(session, job, cases)
        for case in cases:
            for step in steps:
                if len(answers[case, step.position]) == len(voters) * job.repeats:
                    by_field = step.list_candidates(answers[case, step.position])
                    agreed |= {
                        Item(case, step.position, field): candidates.texts[0]
                        for field, candidates in by_field.items()
                        if candidates.is_unanimous
                    }
    return agreed
