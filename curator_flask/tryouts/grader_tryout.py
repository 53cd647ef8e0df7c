"""Grades one answer outside any job, for someone who is trying a grader or a chain."""

from typing import NamedTuple

from sqlalchemy import Engine

from curator_flask.grading import judges
from curator_flask.grading.judge_loop import grade_with_judge
from curator_flask.grading.judges import CallTarget
from curator_flask.grading.step_grader import AutomaticGrade, StepGrader
from curator_flask.grading.time_limit import grade_with_timeout
from curator_flask.lanes.ledger import EndedCall
from curator_flask.providers.types import Failure, Request
from curator_flask.scoring import costs
from curator_flask.tryouts import try_ledger
from graders import Submission


class TriedGrade(NamedTuple):
    """A grade, and the calls to its judge that it took."""

    grade: AutomaticGrade
    judge_calls: list[EndedCall]

    @property
    def judge_cost_nano(self) -> int | None:
        return costs.total([call.cost_nano for call in self.judge_calls])


def grade(
    grader: StepGrader, judge: CallTarget | None, submission: Submission, timeout_s: float, engine: Engine
) -> TriedGrade:
    """Grade one answer. Any calls to its judge go into the ledger of tries."""
    if judge is None:
        return TriedGrade(grade_with_timeout(grader, submission, timeout_s), judge_calls=[])
    calls: list[EndedCall] = []

    def send(request: Request) -> str | Failure:
        call = try_ledger.send(engine, judge, request, min(timeout_s, judge.timeout_s))
        calls.append(call)
        return judges.read_reply(call.reply)

    result = grade_with_judge(grader, judge, submission, saved_replies={}, send=send, timeout_s=timeout_s)
    return TriedGrade(result, judge_calls=calls)
