"""The questions that a lane's graders have for their judges, and whether those judges can work at all."""

import time
from collections import Counter
from dataclasses import dataclass

from curator_flask.config import settings
from curator_flask.connections import causes
from curator_flask.connections.causes import Cause
from curator_flask.grading import judges
from curator_flask.grading.judges import CallTarget
from curator_flask.grading.step_grader import GRADER_FAILED, AutomaticGrade
from curator_flask.grading.submissions import StepPlace
from curator_flask.lanes.grading_queue import UngradedAnswer
from curator_flask.lanes.ledger import EndedCall
from curator_flask.lanes.plans import Plan
from curator_flask.providers import retry
from curator_flask.providers.text import one_line
from curator_flask.providers.types import FATAL, RETRYABLE, ErrorKind, Failure, Request

MAX_ANSWERS_WITHOUT_A_VERDICT = 5


@dataclass(eq=False)
class Question:
    answer: UngradedAnswer
    judge: CallTarget
    request: Request
    attempts: int = 0
    is_calling: bool = False

    @property
    def place(self) -> StepPlace:
        return self.answer.place


class Judging:
    """Holds each question until it has a reply or has failed for good. Judges are told apart by `Target.identity`."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._open: list[Question] = []
        now = time.monotonic()
        self._quiet_until = {judge: now + wait_s for judge, wait_s in plan.judge_waits_s.items()}
        self._failures_in_a_row: Counter[int] = Counter()  # By step position.
        # The answers that are to be graded again, once their judges' replies are saved.
        self.answered: list[UngradedAnswer] = []
        # The seconds that each judge has asked to be left alone for, until they are saved.
        self.unsaved_waits_s: dict[str, float] = {}
        # The cause and its detail, once a judge cannot work. No judge is asked again, and the lane ends.
        self.breakdown: tuple[str, str] | None = None

    @property
    def places(self) -> set[StepPlace]:
        return {each.answer.place for each in self._open} | {answer.place for answer in self.answered}

    @property
    def wake_times(self) -> list[float]:
        return list(self._quiet_until.values())

    def add(self, question: Question) -> None:
        self._open.append(question)

    def due(self) -> list[Question]:
        """Return the questions that may be sent now, within each judge's concurrency and waits."""
        if self.breakdown:
            return []
        due = []
        busy = Counter(question.judge.identity for question in self._open if question.is_calling)
        for question in self._open:
            judge = question.judge
            is_quiet = self._quiet_until.get(judge.identity, 0) > time.monotonic()
            if not question.is_calling and not is_quiet and busy[judge.identity] < judge.concurrency:
                busy[judge.identity] += 1
                due.append(question)
        return due

    def absorb(self, question: Question, call: EndedCall) -> EndedCall:
        """Take in a call that has ended. Return it with what must be saved of its reply."""
        question.is_calling = False
        if isinstance(call.reply, Failure):
            self._absorb_failure(question, call.reply)
        else:
            self._settle(question, judges.read_reply(call.reply))
        return call.with_judges_reply()

    def asks_again(self, answer: UngradedAnswer, grade: AutomaticGrade) -> bool:
        """After a Retry, put an answer to its judge afresh if the replies saved for it give no verdict."""
        rests_on_old_replies = bool(answer.replies) and not answer.questions
        if self._plan.round > 1 and rests_on_old_replies and grade.flag == GRADER_FAILED:
            self.answered.append(answer._replace(replies={}))
            return True
        return False

    def note_grade(self, answer: UngradedAnswer, grade: AutomaticGrade) -> None:
        """Give up on a judge that leaves several answers in a row without a verdict."""
        if not answer.questions:
            return
        step = answer.place.step_position
        if grade.flag != GRADER_FAILED:
            self._failures_in_a_row[step] = 0
            return
        failure = next((reply for reply in answer.replies.values() if isinstance(reply, Failure)), None)
        if failure and failure.error_kind == ErrorKind.REJECTED and answer.place.trial > 1:
            return  # A case that is too long is rejected at every repeat, which says nothing more about the judge.
        self._failures_in_a_row[step] += 1
        if self._failures_in_a_row[step] < self._patience(step, failure):
            return
        if failure:
            self._break_down(failure.error_kind, failure.detail)
        else:
            last_reply = str(list(answer.replies.values())[-1])
            self._break_down(Cause.NO_VERDICT, one_line(last_reply, 200))

    def _patience(self, step: int, failure: Failure | None) -> int:
        """How many failures in a row end the lane. Each Retry gets further, in case the fault lies with the cases."""
        if self._plan.round == 1 or (failure and failure.error_kind in RETRYABLE):
            return MAX_ANSWERS_WITHOUT_A_VERDICT * self._plan.round
        # A Retry starts with the very answers that the judge failed on, however far apart they were.
        return MAX_ANSWERS_WITHOUT_A_VERDICT + self._plan.awaiting_judge.get(step, 0)

    def _absorb_failure(self, question: Question, failure: Failure) -> None:
        if failure.error_kind in FATAL:
            self._break_down(failure.error_kind, failure.detail)
            return
        if (failure.wait_s or 0) > settings().max_wait_s:
            self._break_down(Cause.LONG_WAIT, failure.detail)
            return
        judge = question.judge.identity
        if failure.wait_s:
            self.unsaved_waits_s[judge] = max(self.unsaved_waits_s.get(judge, 0), failure.wait_s)
        backoff_s = retry.backoff(failure, question.attempts, question.judge.max_attempts)
        quiet_until = time.monotonic() + (backoff_s or failure.wait_s or 0)
        self._quiet_until[judge] = max(self._quiet_until.get(judge, 0), quiet_until)
        if backoff_s is None:
            self._settle(question, failure)

    def _break_down(self, cause: str, detail: str) -> None:
        self.breakdown = self.breakdown or (causes.OF_JUDGE + cause, detail)

    def _settle(self, question: Question, reply: str | Failure) -> None:
        self._open.remove(question)
        answer = question.answer
        replies = {**answer.replies, question.request.digest(): reply}
        self.answered.append(answer._replace(replies=replies, questions=answer.questions + 1))
