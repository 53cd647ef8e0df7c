"""Does a command's work on a server, for `--server`. `local` has the same methods for this machine."""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any, BinaryIO

import click

from curator_flask.cli.console import print_warnings
from curator_flask.cli.progress_bars import ProgressBars
from curator_flask.cli.server import Server, UnreachableError
from curator_flask.cli.waiting import INTERRUPTED_STATUS
from curator_flask.commands.printouts import ComparisonRequest, Printout
from curator_flask.commands.progress_text import Bar
from curator_flask.commands.starting import Started, StartOptions
from curator_flask.commands.terminal import find_terminal
from curator_flask.db.tables import TaskState
from curator_flask.errors import InputError
from curator_flask.i18n.translate import ENGLISH
from curator_flask.lanes import tasks
from curator_flask.scoring.states import JobState
from curator_flask.sharing import html_file
from curator_flask.sheets.column_mapping.mapping import ParsedCases
from curator_flask.sheets.exports import job_export
from curator_flask.suites import bundles, remote_models
from curator_flask.suites.loading import Suite

POLL_S = 1.0
# A supervisor may be restarting.
SECONDS_BEFORE_WARNING = 10


class Remote:
    """A server that is reached through its API."""

    def __init__(self, url: str) -> None:
        self._server = Server(url)

    def start_suite(self, suite: Suite, parsed: ParsedCases | None, options: StartOptions, detach: bool) -> Started:
        remote_models.check(suite.file)
        self._server.get("/token")  # So that a refusal comes now, and not after a long upload.
        query = {"fresh": options.fresh, "reuse": options.reuse, "overwrite": options.overwrite}
        with tempfile.TemporaryFile() as file:
            bundles.pack(suite, parsed, file)
            return _read_started(self._server.post("/suite-runs", file, baseline=options.baseline_id, **query))

    def start_again(self, job_id: int, options: StartOptions, detach: bool) -> Started:
        body = {"fresh": options.fresh, "baseline": options.baseline_id}
        return _read_started(self._server.post(f"/jobs/{job_id}/again", body))

    def wait(self, job_id: int) -> None:
        advice = f"To wait for it again, run `curator job wait {job_id} --server {self._server.url}`."
        try:
            with ProgressBars() as bars:
                self._poll(job_id, bars)
        except KeyboardInterrupt:
            click.echo(f"Job {job_id} continues on the server. {advice}", err=True)
            sys.exit(INTERRUPTED_STATUS)
        except UnreachableError as problem:
            raise InputError(f"{problem} Job {job_id} keeps its answers. {advice}") from None

    def print_job(self, job_id: int, baseline_id: int | None = None, fails_if_worse: bool = False) -> Printout:
        return self._fetch_printout(job_id, "printout", fails_if_worse, baseline=baseline_id)

    def print_comparison(self, job_id: int, request: ComparisonRequest) -> Printout:
        query = {"earlier": request.earlier_id, "model": request.model, "against": request.against}
        return self._fetch_printout(job_id, "comparison/printout", request.fails_if_worse, **query)

    def export_job(self, job_id: int, path: Path, language: str = ENGLISH) -> None:
        with job_export.replacing(path) as file:
            if job_export.is_report(path):
                self._server.download(self._build_report(job_id, language), file)
            elif html_file.is_summary(path):
                self._server.download(f"/jobs/{job_id}/summary", file, language=language)
            else:
                job_export.write_details(file, self._server.iter_items(f"/jobs/{job_id}/steps", language=language))

    def pull(self, batch_name: str, file: BinaryIO) -> None:
        self._server.download("/suite", file, batch=batch_name)

    def _poll(self, job_id: int, bars: ProgressBars) -> None:
        """Show a job's progress until it is not running."""
        warn_at: float | None = time.monotonic() + SECONDS_BEFORE_WARNING
        while (progress := self._server.get(f"/jobs/{job_id}/progress"))["state"] == JobState.RUNNING:
            bars.show(job_id, [Bar(*(model[key] for key in Bar._fields)) for model in progress["models"]])
            if progress["unattended"] and warn_at and time.monotonic() > warn_at:
                print_warnings(["The server has no supervisor, so the job waits until its admin starts one."])
                warn_at = None
            time.sleep(POLL_S)

    def _fetch_printout(self, job_id: int, path: str, fails_if_worse: bool, **query: object) -> Printout:
        """Return a printout that the server has laid out for this terminal."""
        terminal = find_terminal()
        fail_on = "worse" if fails_if_worse else None
        query |= {"width": terminal.width, "colours": terminal.has_colours, "fail_on": fail_on}
        reply = self._server.get(f"/jobs/{job_id}/{path}", **query)
        markdown = f"{reply['markdown']}\n[Open job {job_id} on the server](<{self._server.url}/jobs/{job_id}>)\n"
        return Printout(reply["text"], reply["data"], markdown, reply["junit"], reply["exit_status"])

    def _build_report(self, job_id: int, language: str) -> str:
        """Have the server build a job's Excel report, and return the path from which to download it."""
        report = self._server.post(f"/jobs/{job_id}/reports", {"language": language})
        path = f"/jobs/{job_id}/reports/{report['id']}"
        while report["state"] in tasks.OPEN:
            if report["unattended"]:
                raise InputError("The server has no supervisor to build the report. Ask its admin to start one.")
            time.sleep(POLL_S)
            report = self._server.get(path)
        if report["state"] != TaskState.DONE:
            raise InputError(report["problem"] or "The server could not build the report. Run the command again.")
        return f"{path}/file"


def _read_started(reply: dict[str, Any]) -> Started:
    return Started(reply["job"], reply["is_new"], reply["announcement"], reply["warnings"])
