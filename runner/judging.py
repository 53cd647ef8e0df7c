"""The questions that a lane's graders have for their judges, until each has a reply or has failed for good."""

import time
from collections import Counter
from dataclasses import dataclass, replace

from curator_flask.core.judges import Target
from curator_flask.core.ledger import EndedCall
from curator_flask.core.settings import settings
from curator_flask.core.submissions import Place
from curator_flask.core.ungraded import Ungraded
from curator_flask.providers import retry
from curator_flask.providers.contract import FATAL, Answer, Endpoint, Failure, Request

# Steps that have the same judge share its concurrency and its waits.
Asked = tuple[Endpoint, str]


@dataclass(eq=False)
class Question:
    answer: Ungraded
    judge: Target
    request: Request
    attempts: int = 0
    is_calling: bool = False

    @property
    def place(self) -> Place:
        return self.answer.place

    @property
    def asked(self) -> Asked:
        return self.judge.endpoint, self.judge.model


class Judging:
    """`answered` are to be graded again, once their replies are saved."""

    def __init__(self) -> None:
        self._open: list[Question] = []
        self._quiet_until: dict[Asked, float] = {}
        self._hopeless: dict[Asked, Failure] = {}
        self.answered: list[Ungraded] = []

    @property
    def places(self) -> set[Place]:
        return {each.answer.place for each in self._open} | {answer.place for answer in self.answered}

    @property
    def wake_times(self) -> list[float]:
        return list(self._quiet_until.values())

    def add(self, question: Question) -> None:
        self._open.append(question)

    def due(self) -> list[Question]:
        """A judge with no key or credit is not asked again for each answer."""
        found, busy = [], Counter(each.asked for each in self._open if each.is_calling)
        for question in [each for each in self._open if not each.is_calling]:
            if question.asked in self._hopeless:
                self._settle(question, self._hopeless[question.asked])
            elif (
                busy[question.asked] < question.judge.concurrency
                and self._quiet_until.get(question.asked, 0) <= time.monotonic()
            ):
                busy[question.asked] += 1
                found.append(question)
        return found

    def absorb(self, question: Question, call: EndedCall) -> EndedCall:
        question.is_calling = False
        if isinstance(call.reply, Answer):
            self._settle(question, call.reply.text)
            return replace(call, saved={"text": call.reply.text})
        wait_s = retry.backoff(call.reply, question.attempts, question.judge.max_attempts)
        if call.reply.trouble in FATAL or (call.reply.wait_s or 0) > settings().max_wait_s:
            self._hopeless[question.asked], wait_s = call.reply, None
        if wait_s is None:
            self._settle(question, call.reply)
        else:
            self._quiet_until[question.asked] = max(self._quiet_until.get(question.asked, 0), time.monotonic() + wait_s)
        return call

    def _settle(self, question: Question, reply: str | Failure) -> None:
        self._open.remove(question)
        answer = question.answer
        self.answered.append(
            answer._replace(
                replies={**answer.replies, question.request.digest(): reply}, questions=answer.questions + 1
            )
        )
