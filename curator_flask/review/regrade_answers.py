"""Grades stored answers a few cases at a time. A judge is asked only what it has not usefully answered before."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import fields
from functools import partial
from typing import Any, NamedTuple, Self

from sqlalchemy import Engine, func, select
from sqlalchemy.orm import Session

from curator_flask.db.records.graders import FrozenGrader
from curator_flask.db.tables import Job, StepResult, StepStatus
from curator_flask.grading import judges, step_contexts, submissions
from curator_flask.grading.judge_loop import grade_with_judge
from curator_flask.grading.judges import CallTarget
from curator_flask.grading.step_grader import AutomaticGrade, create_grader
from curator_flask.grading.submissions import StepPlace
from curator_flask.grading.time_limit import grade_with_timeout, grading_timeout_s
from curator_flask.interpreters import tools, versions, wordings
from curator_flask.jobs.job_cases import FrozenCase
from curator_flask.lanes import direct_calls
from curator_flask.providers.types import ErrorKind, Failure, Request
from graders import Submission

HEARTBEAT_S = 1.0
_GRADE_COLUMNS = [getattr(StepResult, field.name) for field in fields(AutomaticGrade)]


class StoredAnswer(NamedTuple):
    """A saved answer, with the reference that it is to be graded against in its `submission`."""

    id: int
    lane_id: int
    place: StepPlace
    submission: Submission
    ending: str | None
    old_grade: AutomaticGrade


class Regrader(ExitStack):
    """A context manager that works out new grades for a job's answers. It saves the judges' calls, but no grade.

    Leaving it waits for the calls in flight to be saved, and starts no more.
    """

    def __init__(
        self,
        engine: Engine,
        session: Session,
        job: Job,
        graders: Mapping[str, FrozenGrader],
        references_by_case: Iterable[Sequence[str]] = (),
    ) -> None:
        """Set up the graders, given by step key, with the references that the cases are about to be graded against."""
        super().__init__()
        self._engine = engine
        self._session = session
        self._job = job
        self._job_id = job.id  # For the judges' threads, which must not touch the session's objects.
        self._definition = versions.load_definition(job.version)
        self._lane_definitions = {lane.id: wordings.load_lane_definition(job, lane) for lane in job.lanes}
        contexts = step_contexts.collect(self._definition, references_by_case)
        by_position = {position: graders[step.key] for position, step in enumerate(self._definition.steps, 1)}
        self._graders = {
            position: create_grader(frozen.choice, contexts[position - 1]) for position, frozen in by_position.items()
        }
        self._judges = {
            position: judges.load_call_target(session, frozen.judge)
            for position, frozen in by_position.items()
            if frozen.judge
        }
        self._stop = threading.Event()

    def __enter__(self) -> Self:
        self._pools = {position: ThreadPoolExecutor(judge.concurrency) for position, judge in self._judges.items()}
        for pool in self._pools.values():
            self.callback(pool.shutdown, cancel_futures=True)
        self.callback(self._stop.set)  # Callbacks run in reverse, so this comes before the wait for the pools.
        return self

    def grade_cases(
        self, cases: Mapping[int, FrozenCase], references: Mapping[int, Sequence[str]], heartbeat: Callable[[], object]
    ) -> Iterator[tuple[StoredAnswer, AutomaticGrade]]:
        """Yield each answer to these cases with its new grade. Those that need a judge come last.

        `cases` and `references` are by case position. `heartbeat` is called while the work is slow.
        """
        grade_cache: dict[tuple[Any, ...], AutomaticGrade] = {}
        judged: list[tuple[StoredAnswer, Future[AutomaticGrade]]] = []
        for answer in self._load_answers(references):
            place = answer.place
            grader = self._graders[place.step_position]
            if place.step_position in self._judges:
                judged.append((answer, self._start_judging(answer, cases[place.case_position])))
            elif grader.grader.reads_the_case:
                submission = self._add_case(answer, cases[place.case_position])
                yield answer, grade_with_timeout(grader, submission, grading_timeout_s())
                heartbeat()
            else:
                key = _cache_key(answer)
                if key not in grade_cache:
                    grade_cache[key] = grade_with_timeout(grader, answer.submission, grading_timeout_s())
                    heartbeat()
                yield answer, grade_cache[key]
        for answer, future in judged:
            while not wait([future], HEARTBEAT_S).done:
                heartbeat()
            heartbeat()
            yield answer, future.result()

    def _load_answers(self, references: Mapping[int, Sequence[str]]) -> Iterator[StoredAnswer]:
        """Yield every lane's answers to the cases that `references` has."""
        answers = select(
            StepResult.id,
            StepResult.lane_id,
            func.coalesce(StepResult.raw_answer, StepResult.answer),
            StepResult.turns,
            StepResult.ending,
            StepResult.case_position,
            StepResult.trial,
            StepResult.step_position,
            *_GRADE_COLUMNS,
        ).where(
            StepResult.lane_id.in_(self._job.lane_ids),
            StepResult.case_position.in_(references),
            StepResult.status == StepStatus.ANSWERED,
        )
        for row in self._session.connection().execute(answers).all():
            answer_id, lane_id, raw_answer, turns, ending, case_position, trial, step_position, *old_grade = row
            reference = references[case_position][step_position - 1]
            yield StoredAnswer(
                id=answer_id,
                lane_id=lane_id,
                place=StepPlace(case_position, trial, step_position),
                submission=tools.build_submission(reference, raw_answer, turns, ending),
                ending=ending,
                old_grade=AutomaticGrade(*old_grade),
            )

    def _add_case(self, answer: StoredAnswer, case: FrozenCase) -> Submission:
        return submissions.add_case(
            self._session.connection(),
            answer.submission,
            definition=self._lane_definitions[answer.lane_id],
            sent_extras=self._job.sent_extras,
            inputs=case.content.inputs,
            lane_id=answer.lane_id,
            place=answer.place,
            send_documents=judges.documents_form_for(self._judges.get(answer.place.step_position)),
        )

    def _start_judging(self, answer: StoredAnswer, case: FrozenCase) -> Future[AutomaticGrade]:
        """Read what the judge needs from the session, and hand the grading to one of that judge's threads."""
        position = answer.place.step_position
        judge = self._judges[position]
        submission = self._add_case(answer, case)
        saved_replies = judges.load_saved_replies(self._session.connection(), judge, answer.lane_id, answer.place)
        return self._pools[position].submit(
            grade_with_judge,
            self._graders[position],
            judge,
            submission,
            saved_replies=saved_replies,
            send=partial(self._ask_judge, judge, answer),
            timeout_s=grading_timeout_s(),
        )

    def _ask_judge(self, judge: CallTarget, answer: StoredAnswer, request: Request) -> str | Failure:
        """Send one request, in a judge's thread. An exception here stops the other threads from sending more."""
        if self._stop.is_set():
            return Failure(ErrorKind.REJECTED)  # The call that set it raises the reason, and no grade is saved.
        try:
            return direct_calls.ask_judge(
                self._engine, self._job_id, answer.lane_id, answer.place, judge, request, self._stop
            )
        except BaseException:
            self._stop.set()
            raise


def _cache_key(answer: StoredAnswer) -> tuple[Any, ...]:
    """Return a key that identical answers to one case and step share, so that they are graded only once."""
    submission = answer.submission
    return (
        answer.place.case_position,
        answer.place.step_position,
        submission.raw_answer,
        answer.ending,
        submission.tool_calls,
        submission.commentary,
    )
