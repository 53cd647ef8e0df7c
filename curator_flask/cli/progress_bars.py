"""A live bar for each model on a terminal, and a line now and then anywhere else. Both go to standard error."""

import math
import sys
import time
from functools import cached_property
from typing import TYPE_CHECKING, Self

import click

from curator_flask.core.progress import JobProgress, LaneProgress

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

SECONDS_BETWEEN_LINES = 15


class ProgressBars:
    """rich is slow to load, so it is loaded only for a terminal, and only once the job has begun."""

    def __init__(self) -> None:
        self._tasks: dict[str, TaskID] = {}
        self._last_line = time.monotonic()
        self._started: Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._started:
            self._started.stop()

    @cached_property
    def _bars(self) -> "Progress | None":
        if not sys.stderr.isatty():
            return None
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

        bars = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(bar_width=30, complete_style="cyan"),
            MofNCompleteColumn(),
            TextColumn("{task.fields[state]}", markup=False),
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
        )
        if bars.console.is_interactive:
            self._started = bars
            bars.start()
        return self._started

    def show(self, job: JobProgress) -> None:
        if bars := self._bars:
            for lane in job.lanes:
                if lane.name not in self._tasks:
                    self._tasks[lane.name] = bars.add_task(lane.name, total=lane.planned_steps, state="")
                bars.update(self._tasks[lane.name], completed=lane.finished_steps, state=_state(lane))
            bars.refresh()
        elif time.monotonic() - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            lanes = (f"{lane.name} {lane.finished_steps}/{lane.planned_steps} {_state(lane)}" for lane in job.lanes)
            click.echo(f"Job {job.id}: {'; '.join(lanes)}", err=True)


def _state(lane: LaneProgress) -> str:
    from curator_flask.core import summaries

    if lane.wait_s:
        return f"waiting {math.ceil(lane.wait_s)} s, as the provider asked"
    return summaries.state_name(lane.state).lower()
