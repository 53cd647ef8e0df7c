"""Grades an answer whose grader asks a judge.

A grader never waits for its judge. It is run on the replies that are in, and stops at the first request that has no
reply. That request is sent, its reply is saved, and the grader is run again from the start. So a crash at any point
loses no reply that was paid for.

A lane calls `advance` and sends the requests itself, beside its other calls. A regrade and a try use
`grade_with_judge`, which waits for each reply.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

from curator_flask.grading import judges, step_grader
from curator_flask.grading.judges import CallTarget, Replies
from curator_flask.grading.step_grader import AutomaticGrade, ReplyNeeded, StepGrader
from curator_flask.grading.time_limit import timed_out_grade
from curator_flask.messages import coded
from curator_flask.providers.types import Failure, Request
from curator_flask.system.timeouts import run_with_timeout
from graders import Submission

# For one answer. A grader that never asks the same thing twice would otherwise spend without end.
MAX_QUESTIONS = 10
TOO_MANY_QUESTIONS = step_grader.grader_failed(
    coded("too_many_questions", "It asked its model more than %(count)s questions.", count=MAX_QUESTIONS)
)


@dataclass(frozen=True)
class JudgeReplies:
    """What a judge has replied about one answer. `new_count` leaves out the replies that were saved earlier."""

    by_request_hash: Replies = field(default_factory=dict)
    new_count: int = 0

    @property
    def are_all_old(self) -> bool:
        return bool(self.by_request_hash) and not self.new_count

    def with_reply(self, request: Request, reply: str | Failure) -> Self:
        by_request_hash = {**self.by_request_hash, request.digest(): reply}
        return replace(self, by_request_hash=by_request_hash, new_count=self.new_count + 1)


def advance(
    grader: StepGrader, judge: CallTarget | None, submission: Submission, replies: JudgeReplies
) -> AutomaticGrade | Request:
    """Run the grader on the replies so far. Return its grade, or the request that its judge must answer next."""
    if judge:
        submission = replace(submission, ask=judges.make_ask(judge, replies.by_request_hash, submission))
    try:
        return step_grader.grade(grader, submission)
    except ReplyNeeded as needed:
        return needed.request if replies.new_count < MAX_QUESTIONS else TOO_MANY_QUESTIONS


def grade_with_judge(
    grader: StepGrader,
    judge: CallTarget,
    submission: Submission,
    *,
    saved_replies: Replies,
    send: Callable[[Request], str | Failure],
    timeout_s: float,
) -> AutomaticGrade:
    """Grade one answer, calling `send` for each reply that is missing. `timeout_s` is for each run of the grader."""
    replies = JudgeReplies(saved_replies)
    while True:
        try:
            outcome = run_with_timeout(partial(advance, grader, judge, submission, replies), timeout_s)
        except TimeoutError:
            outcome = timed_out_grade(timeout_s)
        if isinstance(outcome, Request):
            replies = replies.with_reply(outcome, send(outcome))
        elif outcome.correct is None and replies.are_all_old:
            replies = JudgeReplies()  # What was saved gives no grade, so the judge is asked afresh.
        else:
            return outcome
