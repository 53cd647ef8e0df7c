"""Holds a lane's questions for its judges, retries them, and notices a judge that cannot work."""

import time
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from curator_flask.connections import causes
from curator_flask.connections.causes import Cause
from curator_flask.grading import judges
from curator_flask.grading.judge_loop import JudgeReplies
from curator_flask.grading.judges import CallTarget
from curator_flask.grading.step_grader import GRADER_FAILED, AutomaticGrade
from curator_flask.grading.submissions import StepPlace
from curator_flask.lanes import reuse_keys
from curator_flask.lanes.grading_queue import UngradedAnswer
from curator_flask.lanes.plans import Plan
from curator_flask.providers import retry_policy
from curator_flask.providers.text import one_line
from curator_flask.providers.types import RETRYABLE, Answer, ErrorKind, Failure, Request
from runner.lane.health import LaneError, find_fatal_error

MAX_ANSWERS_WITHOUT_A_VERDICT = 5
MAX_QUOTED_CHARACTERS = 200


@dataclass(eq=False)
class JudgeQuestion:
    """One request about one answer, for the judge that is its `target`."""

    answer: UngradedAnswer
    target: CallTarget
    request: Request
    attempts: int = 0
    is_calling: bool = False

    @property
    def place(self) -> StepPlace:
        return self.answer.place

    @cached_property
    def reuse_key(self) -> str | None:
        return reuse_keys.for_judge(self.target.endpoint, self.request, self.place.trial)


class JudgeQueue:
    """Holds each question until it has a reply or has failed for good."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._questions: list[JudgeQuestion] = []
        # When each judge may be called again, by its `CallTarget.identity`.
        self._next_call_at = {judge: time.monotonic() + wait_s for judge, wait_s in plan.judge_waits_s.items()}
        self._failures_in_a_row: Counter[int] = Counter()  # By step position.
        # The answers that are to be graded again, once their judges' replies are saved.
        self.ready_to_grade: list[UngradedAnswer] = []
        # The seconds that each judge has asked to be left alone for, until they are saved.
        self.unsaved_waits_s: dict[str, float] = {}
        # Set once a judge cannot work. No judge is asked again, and the lane ends.
        self.breakdown: LaneError | None = None

    @property
    def places(self) -> set[StepPlace]:
        return {question.place for question in self._questions} | {answer.place for answer in self.ready_to_grade}

    @property
    def wake_times(self) -> list[float]:
        return list(self._next_call_at.values())

    def add(self, answer: UngradedAnswer, request: Request) -> None:
        judge = self._plan.step_at(answer.place).judge
        assert judge, "Only a grader that has a judge makes requests."
        self._questions.append(JudgeQuestion(answer, judge, request))

    def due(self) -> list[JudgeQuestion]:
        """Return the questions that may be sent now, within each judge's concurrency and waits."""
        if self.breakdown:
            return []
        due = []
        in_flight = Counter(question.target.identity for question in self._questions if question.is_calling)
        for question in self._questions:
            judge = question.target
            must_wait = self._next_call_at.get(judge.identity, 0) > time.monotonic()
            if not question.is_calling and not must_wait and in_flight[judge.identity] < judge.concurrency:
                in_flight[judge.identity] += 1
                due.append(question)
        return due

    def take_reply(self, question: JudgeQuestion, reply: Answer | Failure) -> None:
        question.is_calling = False
        if isinstance(reply, Failure):
            self._retry_or_give_up(question, reply)
        else:
            self._close(question, judges.read_reply(reply))

    def forget_saved(self) -> None:
        """Forget what the last transaction has saved, once the loop has started the graders again."""
        self.ready_to_grade = []
        self.unsaved_waits_s = {}

    def deserves_a_fresh_reply(self, answer: UngradedAnswer, grade: AutomaticGrade) -> bool:
        """Return whether someone pressed Retry, and the replies that were saved before that give no verdict."""
        return self._plan.round > 1 and answer.replies.are_all_old and grade.flag == GRADER_FAILED

    def ask_afresh(self, answer: UngradedAnswer) -> None:
        self.ready_to_grade.append(answer._replace(replies=JudgeReplies()))

    def note_grade(self, answer: UngradedAnswer, grade: AutomaticGrade) -> None:
        """Give up on a judge that leaves several answers in a row without a verdict."""
        if not answer.replies.new_count:
            return
        step_position = answer.place.step_position
        if grade.flag != GRADER_FAILED:
            self._failures_in_a_row[step_position] = 0
            return
        replies = list(answer.replies.by_request_hash.values())
        failure = next((reply for reply in replies if isinstance(reply, Failure)), None)
        if failure and failure.error_kind == ErrorKind.REJECTED and answer.place.trial > 1:
            return  # A case that is too long is rejected at every repeat, which says nothing more about the judge.
        self._failures_in_a_row[step_position] += 1
        if self._failures_in_a_row[step_position] < self._max_failures_in_a_row(step_position, failure):
            return
        if failure:
            self._break_down(failure.error_kind, failure.detail)
        else:
            self._break_down(Cause.NO_VERDICT, one_line(str(replies[-1]), MAX_QUOTED_CHARACTERS))

    def _max_failures_in_a_row(self, step_position: int, failure: Failure | None) -> int:
        """Return how many failures end the lane. Each Retry gets further, in case the fault lies with the cases."""
        if self._plan.round == 1 or (failure and failure.error_kind in RETRYABLE):
            return MAX_ANSWERS_WITHOUT_A_VERDICT * self._plan.round
        # A Retry starts with the very answers that the judge failed on, however far apart they were.
        return MAX_ANSWERS_WITHOUT_A_VERDICT + self._plan.awaiting_judge.get(step_position, 0)

    def _retry_or_give_up(self, question: JudgeQuestion, failure: Failure) -> None:
        """Make the judge wait before its next call. The question stays in the queue if it has attempts left."""
        if fatal_error := find_fatal_error(failure):
            self._break_down(*fatal_error)
            return
        judge = question.target.identity
        if failure.wait_s:
            self.unsaved_waits_s[judge] = max(self.unsaved_waits_s.get(judge, 0), failure.wait_s)
        backoff_s = retry_policy.backoff(failure, question.attempts, question.target.max_attempts)
        wait_ends = time.monotonic() + (backoff_s or failure.wait_s or 0)
        self._next_call_at[judge] = max(self._next_call_at.get(judge, 0), wait_ends)
        if backoff_s is None:
            self._close(question, failure)

    def _break_down(self, cause: str, detail: str) -> None:
        self.breakdown = self.breakdown or LaneError(causes.JUDGE_PREFIX + cause, detail)

    def _close(self, question: JudgeQuestion, reply: str | Failure) -> None:
        self._questions.remove(question)
        replies = question.answer.replies.with_reply(question.request, reply)
        self.ready_to_grade.append(question.answer._replace(replies=replies))
