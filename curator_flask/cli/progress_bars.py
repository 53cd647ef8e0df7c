"""Shows the progress of a job or an import on standard error: live bars on a terminal, or else a line now and then."""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import Self

import click
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, track

from curator_flask.commands.progress_text import Bar

SECONDS_BETWEEN_LINES = 15
DOCUMENTS_BETWEEN_LINES = 200


class ProgressBars:
    """Shows a job's progress for as long as its `with` block lasts."""

    def __init__(self) -> None:
        self._tasks: dict[str, TaskID] = {}
        self._last_line_at = time.monotonic()
        self._bars = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(bar_width=30, complete_style="cyan"),
            MofNCompleteColumn(),
            TextColumn("{task.fields[state]}", markup=False),
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
        )
        self._is_live = sys.stderr.isatty() and self._bars.console.is_interactive

    def __enter__(self) -> Self:
        if self._is_live:
            self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_live:
            self._bars.stop()

    def show(self, job_id: int, lanes: Sequence[Bar]) -> None:
        if self._is_live:
            for lane in lanes:
                if lane.name not in self._tasks:
                    self._tasks[lane.name] = self._bars.add_task(lane.name, total=lane.planned_steps, state="")
                self._bars.update(
                    self._tasks[lane.name],
                    completed=lane.finished_steps,
                    total=lane.planned_steps,
                    state=lane.description,
                )
            self._bars.refresh()
        elif time.monotonic() - self._last_line_at >= SECONDS_BETWEEN_LINES:
            self._last_line_at = time.monotonic()
            parts = (f"{lane.name} {lane.finished_steps}/{lane.planned_steps} {lane.description}" for lane in lanes)
            click.echo(f"Job {job_id}: {'; '.join(parts)}", err=True)


def track_documents(paths: Sequence[str]) -> Iterator[str]:
    """Yield the paths, and show how many have been read."""
    console = Console(stderr=True)
    if sys.stderr.isatty() and console.is_interactive:
        yield from track(paths, "Reading the documents", console=console, transient=True)
        return
    for count, path in enumerate(paths):
        if count and count % DOCUMENTS_BETWEEN_LINES == 0:
            click.echo(f"Read {count:,} of {len(paths):,} documents.", err=True)
        yield path
