"""Builds all that a command gives back about a job, or about two: its text, its JSON, its files and its exit status."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy.orm import Session

from curator_flask.commands import checks, comparison_text, junit, markdown, result_text
from curator_flask.commands.checks import Check
from curator_flask.commands.terminal import Terminal, capture, say
from curator_flask.comparisons import job_comparison, trends
from curator_flask.comparisons.job_comparison import JobComparison
from curator_flask.db.tables import Job
from curator_flask.errors import InputError
from curator_flask.jobs.lookup import find_job
from curator_flask.reports import result_json
from curator_flask.results import job_result
from curator_flask.results.job_result import JobResult


@dataclass(frozen=True)
class Printout:
    """What a command prints, as text and as JSON, with its Markdown and JUnit files and its exit status."""

    text: str
    data: dict[str, Any]
    markdown: str
    junit: str
    exit_status: int


@dataclass(frozen=True, kw_only=True)
class ComparisonRequest:
    """The options of `job compare`."""

    earlier_id: int | None = None
    model: str | None = None
    against: str | None = None
    fails_if_worse: bool = False


def for_job(
    session: Session, job: Job, terminal: Terminal, baseline: Job | None = None, fails_if_worse: bool = False
) -> Printout:
    """Return a job's result, and after it the comparison with any baseline."""
    result = job_result.load_result(session, job)
    comparison = job_comparison.load(session, baseline, job) if baseline else None
    data = result_json.result_to_json(result)
    job_checks = checks.check_result(result)
    gate = checks.check_comparison(comparison) if comparison and fails_if_worse else []
    if comparison:
        data["comparison"] = comparison.to_json()

    def print_text() -> None:
        result_text.print_result(result)
        if comparison:
            say()
            comparison_text.print_comparison(comparison)
        _print_gate(gate)

    return _build(result, comparison, [*job_checks, *gate], data, print_text, terminal)


def load_comparison(session: Session, job: Job, request: ComparisonRequest) -> JobComparison:
    """Compare a job with the earlier one that is asked for, or else with the nearest of its batch."""
    if request.earlier_id is not None:
        return job_comparison.load(session, find_job(session, request.earlier_id), job, request.model, request.against)
    nearest = trends.find_nearest_job(session, job)
    if nearest is None:
        raise InputError(f"Job {job.id} is its batch's only job, so there is nothing to compare it with.")
    earlier, later = (nearest, job) if nearest.id < job.id else (job, nearest)
    return job_comparison.load(session, earlier, later, request.model, request.against)


def for_comparison(session: Session, job: Job, request: ComparisonRequest, terminal: Terminal) -> Printout:
    """Return a comparison. Its files say whether a model got worse, even where that does not set the exit status."""
    comparison = load_comparison(session, job, request)
    gate = checks.check_comparison(comparison)

    def print_text() -> None:
        comparison_text.print_comparison(comparison)
        _print_gate(gate if request.fails_if_worse else [])

    result = job_result.load_result(session, find_job(session, comparison.later_id))
    printout = _build(result, comparison, gate, comparison.to_json(), print_text, terminal)
    return printout if request.fails_if_worse else replace(printout, exit_status=0)


def _print_gate(gate: Sequence[Check]) -> None:
    if gate:
        say()
    for check in gate:
        if check.failure:
            say(f"Failed. {check.failure}", "bold red")
        else:
            say(f"Passed: {check.name}.", "bold")


def _build(
    result: JobResult,
    comparison: JobComparison | None,
    all_checks: Sequence[Check],
    data: dict[str, Any],
    print_text: Callable[[], None],
    terminal: Terminal,
) -> Printout:
    return Printout(
        text=capture(terminal, print_text),
        data=data,
        markdown=markdown.format_comment(all_checks, result, comparison),
        junit=junit.format_report(result.name, all_checks, output=capture(Terminal(), print_text)),
        exit_status=1 if any(check.failure for check in all_checks) else 0,
    )
