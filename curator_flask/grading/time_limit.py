"""Gives up on a grader that hangs, where there is no lane to keep the time."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue
from typing import Any, Self, TypeVar

from curator_flask.config import settings
from curator_flask.grading import step_grader
from curator_flask.grading.step_grader import AutomaticGrade, StepGrader
from curator_flask.messages import coded, figure
from graders import Submission

Result = TypeVar("Result")
Orders = SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]


class Timekeeper:
    """Work runs in a thread that the process never waits for. One that is overdue is left behind."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._orders: Orders | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_details: object) -> None:
        if self._orders:
            self._orders.put(None)
        self._orders = None

    def run(self, work: Callable[[], Result]) -> Result:
        """Raises TimeoutError."""
        if self._orders is None:
            self._orders = SimpleQueue()
            threading.Thread(target=_serve, args=(self._orders,), daemon=True).start()
        future: Future[Result] = Future()
        self._orders.put((partial(copy_context().run, work), future))  # The context holds the reader's language.
        try:
            return future.result(self.seconds)
        except TimeoutError:
            self.__exit__()
            raise

    def grade(self, step: StepGrader, submission: Submission) -> AutomaticGrade:
        try:
            return self.run(lambda: step_grader.grade(step, submission))
        except TimeoutError:
            return timed_out_grade(self.seconds)


def grading_timeout_s() -> float:
    """A little past the limit at which a plugin's process is ended, so that this is reported with the gates found."""
    return settings().max_grading_s + 3


def timed_out_grade(seconds: float) -> AutomaticGrade:
    return step_grader.grader_failed(
        coded("grader_timed_out", "It took more than %(count)s seconds.", count=figure(seconds))
    )


def _serve(orders: Orders) -> None:
    for work, future in iter(orders.get, None):
        try:
            future.set_result(work())
        except BaseException as problem:
            future.set_exception(problem)
