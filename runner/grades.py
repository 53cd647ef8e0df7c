"""Grades saved answers in threads, so that a slow or broken grader can neither hold up nor lose a paid answer."""

import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from curator_flask.core import grading
from curator_flask.core.errors import InputError
from curator_flask.core.grading import AutomaticGrade, StepGrader
from curator_flask.core.plans import Place, Plan, Ungraded
from curator_flask.core.settings import settings
from runner.calls import MAX_THREADS


class Grades:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._threads = ThreadPoolExecutor(MAX_THREADS)
        self._graders: dict[int, StepGrader] = {}
        self._pending: dict[Future[AutomaticGrade], tuple[Place, float]] = {}

    def __len__(self) -> int:
        return len(self._pending)

    def start(self, answer: Ungraded) -> None:
        deadline = time.monotonic() + settings().max_grading_s
        self._pending[self._threads.submit(self._grade, answer)] = answer.place, deadline

    def wait(self, seconds: float) -> None:
        wait(self._pending, seconds, FIRST_COMPLETED)

    def ended(self) -> dict[Place, AutomaticGrade]:
        """The grades that are ready or overdue."""
        ended = {}
        for future, (place, deadline) in list(self._pending.items()):
            if future.done():
                ended[place] = future.result()
            elif time.monotonic() > deadline:
                ended[place] = grading.grader_failed(f"It took more than {settings().max_grading_s} seconds.")
            else:
                continue
            del self._pending[future]
        return ended

    def _grade(self, answer: Ungraded) -> AutomaticGrade:
        position = answer.place.step_position
        try:
            if position not in self._graders:
                self._graders[position] = self._plan.steps[position - 1].grader.create()
        except InputError as problem:
            return grading.grader_failed(str(problem))
        return grading.grade(self._graders[position], answer.reference, answer.raw_answer)
