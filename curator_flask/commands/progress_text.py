"""Puts each lane's progress into the few values that a command's progress bar shows."""

import math
from typing import NamedTuple

from curator_flask.jobs.progress import JobProgress, LaneProgress
from curator_flask.reports import summaries


class Bar(NamedTuple):
    name: str
    finished_steps: int
    planned_steps: int
    description: str


def list_bars(job: JobProgress) -> list[Bar]:
    return [Bar(lane.name, lane.finished_steps, lane.planned_steps, describe_state(lane)) for lane in job.lanes]


def describe_state(lane: LaneProgress) -> str:
    if lane.drop:
        return "dropped"
    if lane.wait_s:
        return f"waiting {math.ceil(lane.wait_s)} s, as the provider asked"
    return summaries.state_name(lane.state).lower()
