"""The Excel report: `Summary`, `Ranking` and `Details`."""

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from openpyxl import Workbook

from curator_flask.core import notices, summaries
from curator_flask.core.language import _
from curator_flask.core.results import JobResult
from curator_flask.providers.prices import to_usd
from curator_flask.sheets.excel.writing import Heading, Value, add_facts, add_table

COUNT, PERCENT, DOLLARS, SECONDS = "#,##0", "0.0%", "#,##0.00#######", "#,##0.00"


def write(file: BinaryIO, result: JobResult, details: Iterable[dict[str, Any]]) -> None:
    book = Workbook(write_only=True)
    add_facts(book, "Summary", _summary(result))
    add_table(book, "Ranking", _ranking_headings(), _ranking(result))
    add_table(book, "Details", _detail_headings(), map(_detail, details))
    book.save(file)


def _summary(result: JobResult) -> Iterator[tuple[str, Value, str | None]]:
    costs = [model.cost_nano for model in result.models]
    total = _("unknown") if None in costs else to_usd(sum(filter(None, costs)))
    yield _("Job"), result.id, None
    yield _("Batch"), _("%(name)s, version %(number)s", name=result.name, number=result.batch_version), None
    version = {"name": result.interpreter, "number": result.interpreter_version}
    yield _("Interpreter"), _("%(name)s, version %(number)s", **version), None
    yield _("Started (UTC)"), result.created_at.replace(tzinfo=None), "yyyy-mm-dd hh:mm"
    yield _("State"), summaries.state_name(result.state), None
    yield _("Size"), summaries.size(result), None
    yield _("Result"), summaries.headline(result), None
    yield _("Total estimated cost (US$)"), total, DOLLARS
    for notice in notices.of_result(result):
        yield notice.model or _("Note"), notice.text, None


def _ranking_headings() -> list[Heading]:
    return [
        Heading(_("Position"), 11),
        Heading(_("Model"), 32),
        Heading(_("Accuracy"), 13, PERCENT),
        Heading(_("Correct"), 12, COUNT),
        Heading(_("Graded"), 12, COUNT),
        Heading(_("Gradable"), 13, COUNT),
        Heading(_("Estimated cost (US$)"), 24, DOLLARS),
        Heading(_("Duration (s)"), 16, SECONDS),
        Heading(_("State"), 22),
    ]


def _ranking(result: JobResult) -> Iterator[list[Value]]:
    for rank, model in enumerate(result.models, 1):
        figures = [model.accuracy, model.correct, model.graded, model.gradable, model.cost_usd, model.duration_s]
        yield [rank, summaries.model_name(model), *figures, summaries.model_state(model)]


def _detail_headings() -> list[Heading]:
    return [
        Heading(_("Case"), 18),
        Heading(_("Step"), 18),
        Heading(_("Model"), 22),
        Heading(_("Trial"), 8),
        Heading(_("Reference"), 30),
        Heading(_("Obtained"), 30),
        Heading(_("Automatic grade"), 19),
        Heading(_("Manual grade"), 17),
        Heading(_("Final verdict"), 16),
        Heading(_("Reason"), 40),
        Heading(_("Status"), 12),
        Heading(_("Error"), 30),
        Heading(_("Tags"), 18),
        Heading(_("Extra inputs"), 24),
        Heading(_("Input tokens"), 16, COUNT),
        Heading(_("Output tokens"), 17, COUNT),
        Heading(_("Estimated cost (US$)"), 24, DOLLARS),
        Heading(_("Time (s)"), 12, SECONDS),
    ]


def _detail(row: dict[str, Any]) -> list[Value]:
    verdicts = {True: _("Correct"), False: _("Incorrect"), None: None}
    statuses = {
        "normal": _("Answered"),
        "cut_off": _("Cut off"),
        "refused": _("Refused"),
        "error": _("Error"),
        "skipped": _("Skipped"),
    }
    tokens = row["tokens"]
    return [
        *(row[key] for key in ("case", "step", "model", "trial", "reference", "obtained")),
        *(verdicts[row[key]] for key in ("automatic_grade", "manual_grade", "final_verdict")),
        row["reason"],
        statuses[row["ending"] or row["status"]],
        row["error"],
        ", ".join(row["tags"]) or None,
        "\n".join(f"{name}: {value}" for name, value in row["extra_inputs"].items()) or None,
        tokens and sum(tokens.values()) - tokens["output"],
        tokens and tokens["output"],
        row["cost_usd"],
        row["time_s"],
    ]
