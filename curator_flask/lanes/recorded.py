"""Reads a recording's answers for a lane, a few cases at a time."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, bindparam, select
from sqlalchemy.orm import Session

from curator_flask.db.tables import Job, RecordedAnswer, Recording, Step
from curator_flask.db.tables.recordings import ANY_INPUTS, hash_label

_ANSWERS = select(RecordedAnswer.__table__).where(
    RecordedAnswer.recording_id == bindparam("recording"),
    RecordedAnswer.label_hash.in_(bindparam("labels")),
    RecordedAnswer.trial <= bindparam("repeats"),
)


class PlannedRecording(NamedTuple):
    """The recording that a lane takes its answers from."""

    id: int
    step_positions: dict[str, int]  # By the name that its answers give the step.
    keeps_verdicts: bool  # Its answers come with another tool's verdicts, which stand in for the job's grader.
    positions_needing_calls: set[int]


class CaseIdentity(NamedTuple):
    label: str
    inputs_digest: str


class CaseAnswers(NamedTuple):
    """What is recorded for one case."""

    by_trial_and_step: dict[tuple[int, int], Row[Any]]
    # The case's label has answers, but they were given to other inputs.
    has_other_inputs: bool


def plan_recording(session: Session, job: Job, recording_id: int) -> PlannedRecording:
    positions_by_key = {step.key: step.position for step in job.version.steps}
    step_keys = session.get_one(Recording, recording_id).step_keys
    positions = {name: positions_by_key[key] for name, key in step_keys.items() if key in positions_by_key}
    return PlannedRecording(
        recording_id,
        positions,
        keeps_verdicts=job.logged_verdicts is not None,
        positions_needing_calls={step.position for step in list_steps_needing_calls(job)},
    )


def list_steps_needing_calls(job: Job) -> list[Step]:
    """Return the steps that cannot be graded without knowing which tools were called."""
    return [step for step in job.version.steps if step.tools and job.graders[step.key].may_read_tool_calls]


def load_answers(
    connection: Connection, recording: PlannedRecording, cases: Mapping[int, CaseIdentity], repeats: int
) -> dict[int, CaseAnswers]:
    """Return what is recorded for each of these cases. Both mappings are by case position."""
    rows_by_label: dict[str, list[Row[Any]]] = {hash_label(case.label): [] for case in cases.values()}
    values = {"recording": recording.id, "labels": list(rows_by_label), "repeats": repeats}
    for row in connection.execute(_ANSWERS, values):
        if row.step_name in recording.step_positions:
            rows_by_label[row.label_hash].append(row)
    answers = {}
    for position, case in cases.items():
        rows = rows_by_label[hash_label(case.label)]
        by_trial_and_step = {
            (row.trial, recording.step_positions[row.step_name]): row
            for row in rows
            if row.inputs_digest in (ANY_INPUTS, case.inputs_digest)
        }
        answers[position] = CaseAnswers(by_trial_and_step, has_other_inputs=bool(rows) and not by_trial_and_step)
    return answers
