"""Grades saved answers in threads, so that a slow or broken grader can neither hold up nor lose a paid answer."""

import threading
import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace

from curator_flask.core import grading, judges, timekeeping
from curator_flask.core.errors import InputError
from curator_flask.core.grading import AutomaticGrade, ReplyNeeded, StepGrader
from curator_flask.core.plans import Plan
from curator_flask.core.settings import settings
from curator_flask.core.submissions import Place
from curator_flask.core.ungraded import Ungraded
from curator_flask.providers.contract import Request
from runner.calls import MAX_THREADS

# A request is what the grader needs its judge's reply to.
Progress = AutomaticGrade | Request


class Grades:
    def __init__(self, plan: Plan, wake: threading.Event) -> None:
        self._plan, self._wake = plan, wake
        self._threads = ThreadPoolExecutor(MAX_THREADS)
        self._graders: dict[int, StepGrader] = {}
        self._pending: dict[Future[Progress], tuple[Ungraded, float]] = {}

    def __len__(self) -> int:
        return len(self._pending)

    @property
    def places(self) -> set[Place]:
        return {answer.place for answer, _deadline in self._pending.values()}

    def start(self, answer: Ungraded) -> None:
        future = self._threads.submit(self._grade, answer)
        self._pending[future] = answer, time.monotonic() + timekeeping.patience_s()
        if self._plan.step_at(answer.place).reads_the_case:  # Others are saved with whatever comes next.
            future.add_done_callback(lambda _: self._wake.set())

    def wait(self, seconds: float) -> None:
        wait(self._pending, seconds, FIRST_COMPLETED)

    def ended(self) -> list[tuple[Ungraded, Progress]]:
        """Those that are ready or overdue."""
        ended: list[tuple[Ungraded, Progress]] = []
        for future, (answer, deadline) in list(self._pending.items()):
            if future.done():
                ended.append((answer, future.result()))
            elif time.monotonic() > deadline:
                ended.append((answer, timekeeping.overdue(settings().max_grading_s)))
            else:
                continue
            del self._pending[future]
        return ended

    def _grade(self, answer: Ungraded) -> Progress:
        step, submission = self._plan.step_at(answer.place), answer.submission
        try:
            if step.position not in self._graders:
                self._graders[step.position] = step.grader.create()
            if step.judge:
                submission = replace(submission, ask=judges.asker(step.judge, answer.replies))
            return grading.grade(self._graders[step.position], submission)
        except InputError as problem:
            return grading.grader_failed(str(problem))
        except ReplyNeeded as needed:
            return needed.request if answer.questions < judges.MOST_QUESTIONS else judges.TOO_MANY_QUESTIONS
