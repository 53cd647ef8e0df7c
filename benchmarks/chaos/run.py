"""One undisturbed job, then as many more as the faults take."""

import random
import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import psutil
from sqlalchemy import select

from benchmarks.chaos import audit
from benchmarks.chaos.faults import MAY_LOSE_CALLS, Installation
from benchmarks.chaos.job import Scripted
from benchmarks.support.postgres import Postgres
from benchmarks.support.rig import Rig
from curator_flask.db.tables import Lane, Outcome
from curator_flask.scoring.states import ACTIVE, LaneState

LONGEST_JOB_S = 600
CRASH = re.compile(r"Lane \d+ crashed|Exception on|runner/supervisor\.py")


@dataclass
class Findings:
    faults: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    jobs: int = 0
    calls: int = 0
    lost_calls: int = 0


def run(rig: Rig, faults: int, seed: int, postgres: Postgres | None = None) -> Findings:
    """The seed fixes the order of the faults. Where in a job each lands depends on the machine."""
    chance, scripted, found = random.Random(seed), Scripted(), Findings()
    rig.curator("run", scripted.suite(rig, 0))
    undisturbed = audit.outcome(rig, 1)
    installation = Installation(rig, scripted, chance, postgres)
    kinds = list(installation.faults())
    planned = [kind for _ in range(faults) for kind in chance.sample(kinds, len(kinds))][:faults][::-1]
    moments: dict[int, list[audit.Saved]] = {}
    endangered: set[int] = set()
    while planned:
        # The suite has a number of its own, since PostgreSQL skips ids after a crash.
        job = int(rig.curator("run", scripted.suite(rig, len(moments) + 1), "--detach"))
        moments[job] = []
        if len(moments) > faults:
            raise RuntimeError(f"This fault finds nothing to hit: {planned[-1]}")
        for is_steady in _while_running(rig, job, installation):
            if planned and is_steady:
                moments[job].append(audit.saved(rig, job))
                kind, lost_before = planned[-1], audit.calls(rig, Outcome.LOST)
                with suppress(IndexError, psutil.NoSuchProcess):  # There was no such process just then.
                    if installation.faults()[kind]():
                        found.faults[planned.pop()] += 1
                if kind in MAY_LOSE_CALLS:
                    endangered |= audit.calls(rig, Outcome.IN_FLIGHT, Outcome.LOST) - lost_before
            time.sleep(chance.uniform(0.05, 0.6))
    installation.shut_down()

    for number, (job, its_moments) in enumerate(moments.items(), 1):
        problems = [*audit.of_answers(rig, job, its_moments), *audit.of_ledger(rig, job, number, scripted.received)]
        if (outcome := audit.outcome(rig, job)) != undisturbed:
            problems.append(f"its result is {outcome[:2]}, and not {undisturbed[:2]}")
        found.problems += [f"Job {job}: {problem}" for problem in problems or audit.of_cost(rig, job)]
        found.lost_calls += audit.count(rig, job, Outcome.LOST)
    if dropped := audit.calls(rig, Outcome.LOST) - endangered:
        found.problems.append(f"Calls were lost although no lane was killed or frozen: {sorted(dropped)}")
    if crash := CRASH.search(log := rig.log.read_text()):
        found.problems.append(f"The log tells of a crash: {log[max(0, crash.start() - 500) :][:5000]}")
    found.jobs, found.calls = len(moments), len(scripted.provider.calls)
    return found


def _while_running(rig: Rig, job: int, installation: Installation) -> Iterator[bool]:
    """Yields whether a fault may come now. Three deaths without progress rightly fail a lane, so none has had one."""
    deadline = time.monotonic() + LONGEST_JOB_S
    while lanes := rig.rows(select(Lane.state, Lane.crashes).where(Lane.job_id == job, Lane.state.in_(ACTIVE))):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Job {job} does not end. The log ends with: {rig.log.read_text()[-3000:]}")
        installation.tend()
        yield any(lane.state == LaneState.RUNNING for lane in lanes) and not any(lane.crashes for lane in lanes)
