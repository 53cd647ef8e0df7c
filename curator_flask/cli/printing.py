"""Results and lists of jobs, on standard output. Names are `Text`, so that none is read as markup."""

import json
from collections.abc import Sequence

import click
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from curator_flask.core import figures, notices, summaries
from curator_flask.core.progress import JobProgress
from curator_flask.core.results import JobResult, ModelResult
from curator_flask.scoring.ranking import Standing

UNLIMITED_WIDTH = 1000
STANDING_STYLES = {Standing.MEASURED: "", Standing.PARTIAL: "yellow", Standing.FAILED: "red"}


def print_result(result: JobResult, as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(result.as_json(), ensure_ascii=False, indent=2))
        return
    console = _console()
    console.print(Text(f"Job {result.id}: {result.name}", style="bold"))
    console.print(f"{summaries.state_name(result.state)}. {summaries.size(result)}.\n")
    table = _table(
        ["#", "Model", "Accuracy", "Correct", "Graded", "Cost", "Duration", "State"], left=("Model", "State")
    )
    for rank, model in enumerate(result.models, 1):
        table.add_row(str(rank), *map(Text, _ranking_row(result, model)), style=STANDING_STYLES[model.standing])
    console.print(table)
    console.print(Text(f"\n{summaries.headline(result)}\n", style="bold"))
    for notice in notices.of_result(result):
        console.print(Text(f"{notice.model}: {notice.text}" if notice.model else notice.text))


def print_jobs(jobs: Sequence[JobProgress]) -> None:
    table = _table(["Job", "Name", "State", "Steps", "Models", "Started"], left=("Name", "State", "Started"))
    for job in jobs:
        steps = f"{figures.count(job.finished_steps)} of {figures.count(job.planned_steps)}"
        started = f"{job.created_at.astimezone():%Y-%m-%d %H:%M}"
        table.add_row(
            str(job.id), Text(job.name), summaries.state_name(job.state).lower(), steps, str(len(job.lanes)), started
        )
    _console().print(table)


def _ranking_row(result: JobResult, model: ModelResult) -> list[str]:
    return [
        summaries.model_name(model),
        summaries.accuracy(model),
        figures.count(model.correct),
        f"{figures.count(model.graded)} of {figures.count(model.gradable)}",
        figures.dollars(model.cost_usd, result.costs_usd),
        figures.duration(model.duration_s),
        summaries.model_state(model).lower(),
    ]


def _table(headers: list[str], left: tuple[str, ...]) -> Table:
    # On a narrow terminal cells fold: a figure cut short would be a wrong one.
    columns = [Column(name, justify="left" if name in left else "right", overflow="fold") for name in headers]
    return Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)


def _console() -> Console:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = UNLIMITED_WIDTH
    return console
