"""Checks what must hold of a job, whatever was done to it. Each `check_` function yields the problems that it finds."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import func, select

from benchmarks.chaos.job import RequestKey
from benchmarks.support.rig import Rig
from curator_flask.db.tables import Call, Case, Job, JobCase, Lane, LaneStep, Outcome, Purpose, StepResult

CALL_USD = 0.001  # At the benchmark provider's usage and the suite's price.
# The keys of a model's result, and of a step's details, that no fault may change.
SAME_IN_A_RESULT = (
    "state",
    "standing",
    "accuracy",
    "correct",
    "graded",
    "errors",
    "skipped",
    "perfect_rate",
    "accuracy_interval",
)
SAME_IN_A_STEP = ("case", "step", "model", "status", "obtained", "tool_calls", "final_verdict", "reason")
# Two calls of a job that agree in these columns made the same request, in one lane or in siblings.
REQUEST = (func.coalesce(Lane.base_name, Lane.name), Call.case_position, Call.step_position, Call.request_hash)
WAS_SENT = Call.reused_from_id.is_(None)


@dataclass(frozen=True)
class Snapshot:
    """What the database held at one moment."""

    last_call: int
    answers: set[tuple[Any, ...]]
    requests: set[tuple[Any, ...]]


class JobSummary(NamedTuple):
    """The parts of a job's result that must be the same with faults as without."""

    state: str
    models: dict[str, list[Any]]
    steps: list[list[Any]]


def take_snapshot(rig: Rig, job_id: int) -> Snapshot:
    lane_ids = select(Lane.id).filter_by(job_id=job_id)
    steps = select(StepResult.id, StepResult.call_id, StepResult.raw_answer).where(StepResult.lane_id.in_(lane_ids))
    answered_calls = (
        select(*REQUEST).join_from(Call, Lane).where(Lane.job_id == job_id, Call.outcome == Outcome.ANSWERED)
    )
    with rig.engine.connect() as connection:
        answers = {tuple(row) for row in connection.execute(steps)}
        requests = {tuple(row) for row in connection.execute(answered_calls)}
    # Read afterwards, so that it covers every call which was being entered at that moment.
    [[last_call]] = rig.rows(select(func.max(Call.id)))
    return Snapshot(last_call or 0, answers, requests)


def summarise_job(rig: Rig, job_id: int) -> JobSummary:
    result = json.loads(rig.curator("job", "show", job_id, "--json"))
    models = {model["name"]: [model[key] for key in SAME_IN_A_RESULT] for model in result["models"]}
    steps = [[row[key] for key in SAME_IN_A_STEP] for row in rig.details(job_id)]
    return JobSummary(result["state"], models, steps)


def check_answers(rig: Rig, job_id: int, snapshots: list[Snapshot]) -> Iterator[str]:
    """Check that no answer in any of the snapshots was later lost, replaced or bought again."""
    final = take_snapshot(rig, job_id)
    job_calls = rig.rows(select(Call.id, *REQUEST).join_from(Call, Lane).where(Lane.job_id == job_id, WAS_SENT))
    for snapshot in snapshots:
        if lost := snapshot.answers - final.answers:
            yield f"saved answers were lost or replaced: {lost}"
        later_calls = [call for call in job_calls if call.id > snapshot.last_call]
        if repeated := [call for call in later_calls if tuple(call[1:]) in snapshot.requests]:
            yield f"saved answers were bought again: {repeated}"


def check_ledger(rig: Rig, job_id: int, suite_number: int, received: Counter[RequestKey]) -> Iterator[str]:
    """Check the ledger against the requests that the provider received.

    A row may lack its request only where its lane died or stalled between entering and sending it.
    """
    columns = (LaneStep.model, Case.position, Call.step_position, Call.turn, Call.purpose, Call.outcome)
    is_calls_step = (LaneStep.lane_id == Call.lane_id) & (LaneStep.position == Call.step_position)
    entered: Counter[RequestKey] = Counter()
    maybe_unsent: Counter[RequestKey] = Counter()
    query = (
        select(*columns)
        .select_from(Call)
        .join(LaneStep, is_calls_step)
        .join(Lane, Lane.id == Call.lane_id)
        # The provider knows a case by its place in the batch, which a screened job shuffles.
        .join(JobCase, (JobCase.job_id == job_id) & (JobCase.position == Call.case_position))
        .join(Case, Case.id == JobCase.case_id)
        .where(Lane.job_id == job_id, WAS_SENT)
    )
    for model, case, step, turn, purpose, outcome in rig.rows(query):
        request = RequestKey(f"judge/{suite_number}" if purpose == Purpose.JUDGE else model, case, step, turn)
        entered[request] += 1
        if outcome not in (Outcome.ANSWERED, Outcome.IN_FLIGHT):
            maybe_unsent[request] += 1
        if outcome == Outcome.IN_FLIGHT:
            yield f"a call is still in flight: {request}"
    received_for_job = Counter(
        {request: count for request, count in received.items() if request.model.endswith(f"/{suite_number}")}
    )
    if hidden := received_for_job - entered:
        yield f"the provider received calls that the ledger lacks: {hidden}"
    if invented := entered - maybe_unsent - received_for_job:
        yield f"the ledger has answers that the provider never gave: {invented}"


def check_cost(rig: Rig, job_id: int) -> Iterator[str]:
    """Check the lost calls and the cost that the job reports against the ledger."""
    result = json.loads(rig.curator("job", "show", job_id, "--json"))
    lost = select(Call.id).join(Lane).where(Lane.job_id == job_id, Call.outcome == Outcome.LOST)
    lost_answers = rig.rows(lost.where(Call.purpose == Purpose.ANSWER))
    if sum(model["lost_calls"] for model in result["models"]) != len(lost_answers):
        yield "it reports another number of lost calls than the ledger has"
    reported = result["paid_usd"]
    paid = count_calls(rig, job_id, Outcome.ANSWERED) * CALL_USD
    if abs(reported - paid) > CALL_USD / 2:
        yield f"it reports ${reported:.3f} for answers of ${paid:.3f}"


def find_call_ids(rig: Rig, *outcomes: Outcome) -> set[int]:
    """Return the calls that have one of these outcomes. The monitor's are left out, as it has kills of its own."""
    calls = select(Call.id).join(Lane).join(Job).where(Call.outcome.in_(outcomes), Job.monitor_id.is_(None))
    return {call for (call,) in rig.rows(calls)}


def describe_calls(rig: Rig, call_ids: set[int]) -> Iterator[str]:
    """Say when each call started, and what the log says of its lane, since the rig is about to be removed."""
    log_lines = rig.log.read_text().splitlines()
    for call in rig.rows(select(Call.id, Call.lane_id, Call.started_at).where(Call.id.in_(call_ids))):
        about_lane = [line for line in log_lines if f"Model run {call.lane_id} " in line]
        yield f"Call {call.id} started at {call.started_at}. The log says: {about_lane}"


def count_calls(rig: Rig, job_id: int, outcome: Outcome) -> int:
    return int(
        rig.rows(
            select(func.count(Call.id)).join(Lane).where(Lane.job_id == job_id, Call.outcome == outcome, WAS_SENT)
        )[0][0]
    )
