"""A trial whose answers were given elsewhere. It is over as soon as it is opened."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sqlalchemy import Row

from curator_flask.connections.causes import Cause
from curator_flask.db.records.turns import TranscriptEntry
from curator_flask.db.tables import StepStatus
from curator_flask.grading.step_grader import AutomaticGrade
from curator_flask.grading.submissions import StepPlace
from curator_flask.lanes.ledger import FinishedStep
from curator_flask.lanes.plans import Settled
from curator_flask.providers.types import Ending
from graders import Submission
from graders.support.unwrapping import drop_reasoning
from runner.lane.trial import Trial


class RecordedTrial(Trial):
    """Takes each step's answer from the lane's recording. A step that has none is an error, and skips no later one."""

    def start_from(self, settled: Settled) -> None:
        self.settled = settled
        self.unsaved_steps = []
        self._move_to_next_step()
        while not self.is_over:
            self._finish(self._read_step())

    def find_answer(self, place: StepPlace) -> Row[Any] | None:
        assert self.case.recorded, "Only a lane that has a recording makes such trials."
        return self.case.recorded.by_trial_and_step.get((place.trial, place.step_position))

    def grade_steps(self, grade_before_saving: Callable[[StepPlace, Submission], AutomaticGrade | None]) -> None:
        """Grade those of its answers that can be graded before they are saved."""
        for index, step in enumerate(self.unsaved_steps):
            if step.raw_answer is not None and step.grade is None:
                self.unsaved_steps[index] = replace(
                    step, grade=grade_before_saving(step.place, self.submission_for(step))
                )

    def _read_step(self) -> FinishedStep:
        recorded = self.find_answer(self.place)
        if recorded is None:
            has_other_inputs = self.case.recorded and self.case.recorded.has_other_inputs
            cause = Cause.RECORDED_FOR_OTHER_INPUTS if has_other_inputs else Cause.NOT_RECORDED
            return FinishedStep(self.place, StepStatus.ERROR, error=cause)
        if recorded.answer is None:
            return FinishedStep(self.place, StepStatus.ERROR, error=Cause.RECORDED_ERROR, error_detail=recorded.error)
        recording = self.plan.recording
        assert recording
        if recorded.tool_calls is None and self.place.step_position in recording.positions_needing_calls:
            return FinishedStep(self.place, StepStatus.ERROR, error=Cause.CALLS_NOT_RECORDED)
        turn = TranscriptEntry(text="", seconds=0, usage=None, calls=recorded.tool_calls)
        return FinishedStep(
            self.place,
            StepStatus.ANSWERED,
            answer=drop_reasoning(recorded.answer),
            raw_answer=recorded.answer,
            ending=recorded.ending or Ending.NORMAL,
            grade=AutomaticGrade(recorded.correct, recorded.reason or "") if recording.keeps_verdicts else None,
            turns=[turn] if recorded.tool_calls else None,
        )
