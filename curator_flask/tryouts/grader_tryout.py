"""Grades one answer outside any job, for someone who is trying a grader or a chain."""

from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Engine

from curator_flask.grading import judges
from curator_flask.grading.judges import CallTarget
from curator_flask.grading.step_grader import AutomaticGrade, ReplyNeeded, StepGrader
from curator_flask.grading.time_limit import Timekeeper
from curator_flask.lanes.ledger import EndedCall
from curator_flask.providers.types import Failure
from curator_flask.scoring import costs
from curator_flask.tryouts import try_ledger
from graders import Submission


class TriedGrade(NamedTuple):
    grade: AutomaticGrade
    judge_calls: list[EndedCall]

    @property
    def judge_cost_nano(self) -> int | None:
        return costs.total([call.cost_nano for call in self.judge_calls])


def grade(
    step: StepGrader, judge: CallTarget | None, submission: Submission, seconds: float, engine: Engine
) -> TriedGrade:
    """Grade one answer. Any calls to its judge go into the ledger of tries."""
    replies: dict[str, str | Failure] = {}
    calls: list[EndedCall] = []
    with Timekeeper(seconds) as clock:
        while len(calls) <= judges.MAX_QUESTIONS:
            try:
                return TriedGrade(
                    clock.grade(step, replace(submission, ask=judges.asker(judge, replies) if judge else None)), calls
                )
            except ReplyNeeded as needed:
                assert judge  # Only its asker raises that.
                calls.append(try_ledger.call(engine, judge, needed.request, min(seconds, judge.timeout_s)))
                replies[needed.request.digest()] = judges.read_reply(calls[-1].reply)
    return TriedGrade(judges.TOO_MANY_QUESTIONS, calls)
