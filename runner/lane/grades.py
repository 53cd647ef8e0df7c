"""A lane's grading. A grader that could hang gets saved answers in threads, so it can neither delay nor lose one."""

import time
from dataclasses import replace
from functools import partial

from curator_flask.config import settings
from curator_flask.db.records.graders import GraderChoice
from curator_flask.errors import InputError
from curator_flask.grading import judges, step_grader, time_limit
from curator_flask.grading.step_grader import AutomaticGrade, ReplyNeeded, StepGrader, create_grader
from curator_flask.grading.submissions import StepPlace
from curator_flask.lanes.grading_queue import UngradedAnswer
from curator_flask.lanes.plans import Plan
from curator_flask.providers.types import Request
from graders import Submission
from runner.lane.workers import Errand, Workers

DEFAULT_GRADER, SHORT_CHARACTERS = GraderChoice(), 2000
# A request is what the grader needs its judge's reply to.
Progress = AutomaticGrade | Request


class Grades:
    def __init__(self, plan: Plan, workers: Workers) -> None:
        self._plan, self._workers = plan, workers
        self._graders: dict[int, StepGrader] = {}
        self._pending: dict[Errand[Progress], tuple[UngradedAnswer, float]] = {}

    def __len__(self) -> int:
        return len(self._pending)

    @property
    def places(self) -> set[StepPlace]:
        return {answer.place for answer, _deadline in self._pending.values()}

    @property
    def quick(self) -> int:
        """How many need neither the case nor a judge."""
        return sum(not self._plan.step_at(place).reads_the_case for place in self.places)

    @property
    def has_news(self) -> bool:
        return any(errand.rings and errand.is_done for errand in self._pending)

    def at_once(self, place: StepPlace, submission: Submission) -> AutomaticGrade | None:
        """The default grader, left as it is, cannot hang on a short text. Its grade is then saved with the answer."""
        is_short = len(submission.reference) + len(submission.raw_answer) <= SHORT_CHARACTERS
        if not is_short or self._plan.step_at(place).grader != DEFAULT_GRADER:
            return None
        grade = self._grade(UngradedAnswer(place, submission))
        return grade if isinstance(grade, AutomaticGrade) else None

    def start(self, answer: UngradedAnswer) -> None:
        # A quick grade wakes nobody: it is saved with whatever comes next.
        errand = self._workers.start(partial(self._grade, answer), self._plan.step_at(answer.place).reads_the_case)
        self._pending[errand] = answer, time.monotonic() + time_limit.grading_timeout_s()

    def ring_for_all(self) -> None:
        """For a loop with nothing else to wait for."""
        for errand in self._pending:
            errand.rings = True

    def ended(self) -> list[tuple[UngradedAnswer, Progress]]:
        """Those that are ready or overdue."""
        ended: list[tuple[UngradedAnswer, Progress]] = []
        for errand, (answer, deadline) in list(self._pending.items()):
            if errand.is_done:
                ended.append((answer, errand.result()))
            elif time.monotonic() > deadline:
                ended.append((answer, time_limit.timed_out_grade(settings().max_grading_s)))
            else:
                continue
            del self._pending[errand]
        return ended

    def _grade(self, answer: UngradedAnswer) -> Progress:
        step, submission = self._plan.step_at(answer.place), answer.submission
        try:
            if step.position not in self._graders:
                self._graders[step.position] = create_grader(step.grader, step.context)
            if step.judge:
                submission = replace(submission, ask=judges.asker(step.judge, answer.replies))
            return step_grader.grade(self._graders[step.position], submission)
        except InputError as problem:
            return step_grader.grader_failed(str(problem))
        except ReplyNeeded as needed:
            return needed.request if answer.questions < judges.MAX_QUESTIONS else judges.TOO_MANY_QUESTIONS
