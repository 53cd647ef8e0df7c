"""Grades stored answers a few cases at a time. A judge is asked only what it has not usefully answered before."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from typing import Any, Self

from sqlalchemy import Engine, func, select
from sqlalchemy.orm import Session

from curator_flask.db.records.graders import FrozenGrader
from curator_flask.db.tables import Job, StepResult, StepStatus
from curator_flask.grading import judges, step_contexts, submissions
from curator_flask.grading.judge_loop import grade_with_judge
from curator_flask.grading.judges import CallTarget, Replies
from curator_flask.grading.step_grader import AutomaticGrade, create_grader
from curator_flask.grading.submissions import StepPlace
from curator_flask.grading.time_limit import grade_with_timeout, grading_timeout_s
from curator_flask.interpreters import tools, versions
from curator_flask.jobs.job_cases import FrozenCase
from curator_flask.lanes import direct_calls
from curator_flask.providers.types import ErrorKind, Failure, Request
from graders import Submission

BEAT_S = 1.0
_GRADE = [getattr(StepResult, name) for name in vars(AutomaticGrade(None, ""))]
_PLACE = [getattr(StepResult, name) for name in StepPlace._fields]


class Regrader(ExitStack):
    """Leaving it waits for the judges' calls in flight to be saved, and starts no more."""

    def __init__(
        self,
        engine: Engine,
        session: Session,
        job: Job,
        frozen: Mapping[str, FrozenGrader],
        references_by_case: Iterable[Sequence[str]] = (),
    ) -> None:
        """`references_by_case` has the references that each of the job's cases is about to be graded against."""
        super().__init__()
        self._engine, self._session, self._job, self._job_id = engine, session, job, job.id
        self._definition = versions.definition_of(job.version)
        in_order = dict(enumerate((frozen[step.key] for step in self._definition.steps), 1))
        contexts = step_contexts.collect(self._definition, references_by_case)
        self._graders = {at: create_grader(each.choice, contexts[at - 1]) for at, each in in_order.items()}
        self._judges = {at: judges.call_target(session, each.judge) for at, each in in_order.items() if each.judge}
        self._stop = threading.Event()

    def __enter__(self) -> Self:
        self._pools = {at: ThreadPoolExecutor(judge.concurrency) for at, judge in self._judges.items()}
        for pool in self._pools.values():
            self.callback(pool.shutdown, cancel_futures=True)
        self.callback(self._stop.set)
        return self

    def grades(
        self, cases: Mapping[int, FrozenCase], references: Mapping[int, Sequence[str]], beat: Callable[[], object]
    ) -> Iterator[tuple[int, StepPlace, AutomaticGrade, AutomaticGrade]]:
        """Each answer's id and place, with its old and its new grade. `beat` is called while work is slow."""
        connection, raw = self._session.connection(), func.coalesce(StepResult.raw_answer, StepResult.answer)
        answers = select(StepResult.id, StepResult.lane_id, raw, StepResult.turns, StepResult.ending, *_PLACE, *_GRADE)
        these = (StepResult.lane_id.in_(self._job.lane_ids), StepResult.case_position.in_(cases))
        known: dict[tuple[Any, ...], AutomaticGrade] = {}
        asked: list[tuple[int, StepPlace, AutomaticGrade, Future[AutomaticGrade]]] = []
        for step_id, lane_id, answer, turns, ending, *rest in connection.execute(
            answers.where(*these, StepResult.status == StepStatus.ANSWERED)
        ).all():
            place, was = StepPlace(*rest[:3]), AutomaticGrade(*rest[3:])
            case, at = place.case_position, place.step_position
            submission = tools.submission(references[case][at - 1], answer, turns, ending)
            grader = self._graders[at]
            if not grader.grader.reads_the_case and at not in self._judges:
                key = (case, at, answer, ending, submission.tool_calls, submission.commentary)
                if key not in known:
                    known[key] = grade_with_timeout(grader, submission, grading_timeout_s())
                    beat()
                yield step_id, place, was, known[key]
                continue
            inputs = cases[case].content.inputs
            submission = submissions.with_case(
                connection, submission, self._definition, self._job.sent_extras, inputs, lane_id, place
            )
            if at in self._judges:
                saved = judges.saved_replies(connection, self._judges[at], lane_id, place)
                future = self._pools[at].submit(self._judged, self._judges[at], lane_id, place, submission, saved)
                asked.append((step_id, place, was, future))
            else:
                yield step_id, place, was, grade_with_timeout(grader, submission, grading_timeout_s())
                beat()
        for step_id, place, was, future in asked:
            while not wait([future], BEAT_S).done:
                beat()
            beat()
            yield step_id, place, was, future.result()

    def _judged(
        self, judge: CallTarget, lane_id: int, place: StepPlace, submission: Submission, saved: Replies
    ) -> AutomaticGrade:
        def send(request: Request) -> str | Failure:
            if self._stop.is_set():
                return Failure(ErrorKind.REJECTED)  # The call that set it raises the reason, and no grade is saved.
            try:
                return direct_calls.ask_and_record(
                    self._engine, self._job_id, lane_id, place, judge, request, self._stop
                )
            except BaseException:
                self._stop.set()
                raise

        grader = self._graders[place.step_position]
        return grade_with_judge(
            grader, judge, submission, saved_replies=saved, send=send, timeout_s=grading_timeout_s()
        )
