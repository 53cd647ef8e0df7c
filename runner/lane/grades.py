"""A lane's grading. A grader that could hang gets saved answers in threads, so it can neither delay nor lose one."""

import time
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple

from curator_flask.config import settings
from curator_flask.db.records.graders import GraderChoice
from curator_flask.errors import InputError
from curator_flask.grading import judge_loop, step_grader, time_limit
from curator_flask.grading.step_grader import AutomaticGrade, StepGrader, create_grader
from curator_flask.grading.submissions import StepPlace
from curator_flask.lanes.grading_queue import UngradedAnswer
from curator_flask.lanes.plans import Plan
from curator_flask.providers.types import Request
from curator_flask.system.timeouts import start_in_thread
from graders import Submission

DEFAULT_GRADER = GraderChoice()
MAX_CHARACTERS_GRADED_BEFORE_SAVING = 2000

# A grade, or the request that the grader's judge must answer before there can be one.
GradingOutcome = AutomaticGrade | Request


class _Grading(NamedTuple):
    answer: UngradedAnswer
    deadline: float
    is_quick: bool  # Its grader needs neither the case nor a judge.


class GradesInProgress:
    """Starts graders on saved answers, and gives the outcomes back once they are ready."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._graders: dict[int, StepGrader] = {}  # By step position.
        self._in_progress: dict[Future[GradingOutcome], _Grading] = {}

    def __len__(self) -> int:
        return len(self._in_progress)

    @property
    def places(self) -> set[StepPlace]:
        return {grading.answer.place for grading in self._in_progress.values()}

    def count_quick(self) -> int:
        return len([grading for grading in self._in_progress.values() if grading.is_quick])

    def futures(self, with_quick: bool) -> list[Future[GradingOutcome]]:
        return [future for future, grading in self._in_progress.items() if with_quick or not grading.is_quick]

    def grade_before_saving(self, place: StepPlace, submission: Submission) -> AutomaticGrade | None:
        """Grade an answer before it is saved, or return None if its grader might hang.

        The default grader, with no options, cannot hang on a short text. Its grade is then saved with the answer.
        """
        is_short = len(submission.reference) + len(submission.raw_answer) <= MAX_CHARACTERS_GRADED_BEFORE_SAVING
        if not is_short or self._plan.step_at(place).grader != DEFAULT_GRADER:
            return None
        outcome = self._run_grader(UngradedAnswer(place, submission))
        return outcome if isinstance(outcome, AutomaticGrade) else None

    def start(self, answer: UngradedAnswer) -> None:
        future = start_in_thread(partial(self._run_grader, answer))
        deadline = time.monotonic() + time_limit.grading_timeout_s()
        is_quick = self._plan.step_at(answer.place).has_quick_grader
        self._in_progress[future] = _Grading(answer, deadline, is_quick)

    def take_ended(self) -> list[tuple[UngradedAnswer, GradingOutcome]]:
        """Return the answers whose graders have finished or run out of time, and forget them."""
        ended: list[tuple[UngradedAnswer, GradingOutcome]] = []
        for future, grading in list(self._in_progress.items()):
            if future.done():
                ended.append((grading.answer, future.result()))
                del self._in_progress[future]
            elif time.monotonic() > grading.deadline:
                ended.append((grading.answer, time_limit.timed_out_grade(settings().max_grading_s)))
                del self._in_progress[future]
        return ended

    def _run_grader(self, answer: UngradedAnswer) -> GradingOutcome:
        step = self._plan.step_at(answer.place)
        if step.position not in self._graders:
            try:
                self._graders[step.position] = create_grader(step.grader, step.context)
            except InputError as problem:
                return step_grader.grader_failed(str(problem))
        return judge_loop.advance(self._graders[step.position], step.judge, answer.submission, answer.replies)
