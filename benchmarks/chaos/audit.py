"""What must hold of a job, whatever was done to it. Each function yields what does not."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, select

from benchmarks.chaos.job import Asked
from benchmarks.support.rig import Rig
from curator_flask.db.tables import Call, Lane, LaneStep, Outcome, Purpose, StepResult

CALL_USD = 0.001
SAME_IN_A_RESULT = ("state", "accuracy", "correct", "graded", "errors", "skipped", "perfect_rate", "accuracy_interval")
SAME_IN_A_STEP = ("case", "step", "model", "status", "obtained", "tool_calls", "final_verdict", "reason")
REQUEST = (Call.lane_id, Call.case_position, Call.step_position, Call.request_hash)


@dataclass(frozen=True)
class Saved:
    """What the database held at one moment."""

    last_call: int
    answers: set[tuple[Any, ...]]
    requests: set[tuple[Any, ...]]


def saved(rig: Rig, job: int) -> Saved:
    its_lanes = select(Lane.id).filter_by(job_id=job)
    answers = select(StepResult.id, StepResult.call_id, StepResult.raw_answer).where(StepResult.lane_id.in_(its_lanes))
    answered = select(*REQUEST).where(Call.lane_id.in_(its_lanes), Call.outcome == Outcome.ANSWERED)
    with rig.engine.connect() as connection:
        found = [set(map(tuple, connection.execute(query))) for query in (answers, answered)]
    # Read afterwards, so that it covers every call which was being entered at that moment.
    return Saved(rig.rows(select(func.max(Call.id)))[0][0] or 0, *found)


def outcome(rig: Rig, job: int) -> tuple[Any, ...]:
    result = json.loads(rig.curator("job", "show", job, "--json"))
    models = {model["name"]: [model[key] for key in SAME_IN_A_RESULT] for model in result["models"]}
    return result["state"], models, [[row[key] for key in SAME_IN_A_STEP] for row in rig.details(job)]


def of_answers(rig: Rig, job: int, moments: list[Saved]) -> Iterator[str]:
    final, made = saved(rig, job), rig.rows(select(Call.id, *REQUEST).join(Lane).where(Lane.job_id == job))
    for moment in moments:
        if lost := moment.answers - final.answers:
            yield f"saved answers were lost or replaced: {lost}"
        if again := [call for call in made if call.id > moment.last_call and tuple(call[1:]) in moment.requests]:
            yield f"saved answers were bought again: {again}"


def of_ledger(rig: Rig, job: int, suite: int, received: Counter[Asked]) -> Iterator[str]:
    """A row may lack its request only where its lane died or stalled between entering and sending it."""
    columns = (LaneStep.model, Call.case_position, Call.step_position, Call.turn, Call.purpose, Call.outcome)
    its_step = (LaneStep.lane_id == Call.lane_id) & (LaneStep.position == Call.step_position)
    entered: Counter[Asked] = Counter()
    unsure: Counter[Asked] = Counter()
    for model, *place, purpose, ending in rig.rows(
        select(*columns).join(LaneStep, its_step).join(Lane, Lane.id == Call.lane_id).where(Lane.job_id == job)
    ):
        asked = Asked(f"judge/{suite}" if purpose == Purpose.JUDGE else model, *place)
        entered[asked] += 1
        unsure[asked] += ending not in (Outcome.ANSWERED, Outcome.IN_FLIGHT)
        if ending == Outcome.IN_FLIGHT:
            yield f"a call is still in flight: {asked}"
    its_own = Counter({asked: count for asked, count in received.items() if asked.model.endswith(f"/{suite}")})
    if hidden := its_own - entered:
        yield f"the provider received calls that the ledger lacks: {hidden}"
    if invented := entered - unsure - its_own:
        yield f"the ledger has answers that the provider never gave: {invented}"


def of_cost(rig: Rig, job: int) -> Iterator[str]:
    result = json.loads(rig.curator("job", "show", job, "--json"))
    lost = select(Call.id).join(Lane).where(Lane.job_id == job, Call.outcome == Outcome.LOST)
    if sum(model["lost_calls"] for model in result["models"]) != len(
        rig.rows(lost.where(Call.purpose == Purpose.ANSWER))
    ):
        yield "it reports another number of lost calls than the ledger has"
    reported = sum(model["cost_usd"] for model in result["models"]) + result["judge_cost_usd"]
    paid = count(rig, job, Outcome.ANSWERED) * CALL_USD
    if abs(reported - paid) > CALL_USD / 2:
        yield f"it reports ${reported:.3f} for answers of ${paid:.3f}"


def calls(rig: Rig, *endings: Outcome) -> set[int]:
    return {call for (call,) in rig.rows(select(Call.id).where(Call.outcome.in_(endings)))}


def count(rig: Rig, job: int, ending: Outcome) -> int:
    return int(rig.rows(select(func.count(Call.id)).join(Lane).where(Lane.job_id == job, Call.outcome == ending))[0][0])
