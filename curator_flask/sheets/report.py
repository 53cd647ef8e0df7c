"""The Excel report: `Summary`, `Ranking` and `Details`."""

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from openpyxl import Workbook

from curator_flask.core import figures, notices, preferences, summaries
from curator_flask.core.language import _
from curator_flask.core.results import JobResult
from curator_flask.providers.prices import to_usd
from curator_flask.sheets.excel.writing import Heading, Value, add_facts, add_table

# Each "_W" leaves a letter's width, which keeps a figure off the text in the next column.
COUNT, PERCENT, DOLLARS, SECONDS = "#,##0_W", "0.0%_W", "#,##0.00#######", "#,##0.00_W"


def write(file: BinaryIO, result: JobResult, details: Iterable[dict[str, Any]]) -> None:
    book = Workbook(write_only=True)
    add_facts(book, "Summary", _summary(result), _("Model comparison: %(name)s", name=result.name))
    add_table(book, "Ranking", _ranking_headings(result), _ranking(result), frozen_columns=2)
    extras = [Heading(_("Extra: %(name)s", name=name), 24) for name in result.extra_names]
    add_table(
        book, "Details", [*_detail_headings(), *extras], (_detail(row, result) for row in details), frozen_columns=3
    )
    book.save(file)


def _summary(result: JobResult) -> Iterator[tuple[str, Value, str | None]]:
    costs = [model.cost_nano for model in result.models]
    total = _("unknown") if None in costs else to_usd(sum(filter(None, costs)))
    yield _("Best model"), summaries.model_name(result.best) if result.best else figures.DASH, None
    yield _("Verdict"), summaries.headline(result), None
    yield _("Job"), result.id, None
    yield _("Batch"), _("%(name)s, version %(number)s", name=result.name, number=result.batch_version), None
    version = {"name": result.interpreter, "number": result.interpreter_version}
    yield _("Interpreter"), _("%(name)s, version %(number)s", **version), None
    yield _("Started (UTC)"), result.created_at.replace(tzinfo=None), "yyyy-mm-dd hh:mm"
    yield _("State"), summaries.state_name(result.state), None
    yield _("Size"), summaries.size(result), None
    yield _("Total estimated cost (US$)"), total, DOLLARS
    if None in costs and any(costs):
        yield _("Of the models with a known cost"), to_usd(sum(filter(None, costs))), DOLLARS
    if result.judge_cost_usd != 0:
        yield _("Judges' estimated cost (US$)"), result.judge_cost_usd or _("unknown"), DOLLARS
    for notice in notices.of_result(result):
        yield _("Note"), f"{notice.model}: {notice.text}" if notice.model else notice.text, None


def _ranking_headings(result: JobResult) -> list[Heading]:
    places = len(figures.dollars(0, result.costs_usd)) - len(figures.dollars(0)) + 2
    return [
        Heading(_("Position"), 13, COUNT),
        Heading(_("Model"), 32),
        Heading(_("Accuracy"), 13, PERCENT),
        Heading(_("Correct"), 12, COUNT),
        Heading(_("Graded"), 12, COUNT),
        Heading(_("Gradable"), 13, COUNT),
        Heading(_("Estimated cost (US$)"), 24, f"#,##0.{'0' * places}_W"),
        Heading(_("Duration (s)"), 16, SECONDS),
        Heading(_("State"), 22),
        Heading(_("Errors"), 11, COUNT),
        Heading(_("Skipped"), 12, COUNT),
        *(
            Heading(title, 24, number_format)
            for name in result.step_names
            for title, number_format in (
                (_("Accuracy: %(step)s", step=name), PERCENT),
                (_("Graded: %(step)s", step=name), COUNT),
            )
        ),
    ]


def _ranking(result: JobResult) -> Iterator[list[Value]]:
    def share(correct: int, graded: int) -> Value:
        return _("pending") if result.is_pending else correct / graded if graded else figures.DASH

    for rank, model in enumerate(result.models, 1):
        yield [
            rank,
            summaries.model_name(model),
            share(model.correct, model.graded),
            *(model.correct, model.graded, model.gradable),
            *(figures.DASH if figure is None else figure for figure in (model.cost_usd, model.duration_s)),
            *(summaries.model_state(model), model.steps.errors, model.steps.skipped),
            *(cell for step in model.by_step.values() for cell in (share(step.correct, step.graded), step.graded)),
        ]


def _detail_headings() -> list[Heading]:
    return [
        Heading(_("Case"), 18),
        Heading(_("Step"), 18),
        Heading(_("Model"), 22),
        Heading(_("Trial"), 10, COUNT),
        Heading(_("Reference"), 30),
        Heading(_("Obtained"), 30),
        Heading(_("Automatic grade"), 19),
        Heading(_("Manual grade"), 17),
        Heading(_("Final verdict"), 16),
        Heading(_("Reason"), 40),
        Heading(_("Failure label"), 20),
        Heading(_("Reviewer's reason"), 30),
        Heading(_("Marked by"), 24),
        Heading(_("Status"), 12),
        Heading(_("Error"), 30),
        Heading(_("Tags"), 18),
        Heading(_("Input tokens"), 16, COUNT),
        Heading(_("Output tokens"), 17, COUNT),
        Heading(_("Estimated cost (US$)"), 24, "0.000000###_W"),
        Heading(_("Time (s)"), 12, SECONDS),
    ]


def _detail(row: dict[str, Any], result: JobResult) -> list[Value]:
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
        row["failure_label"] and preferences.label_name(row["failure_label"]),
        row["mark_reason"],
        row["marked_by"] or (_("Finish review") if row["closed_as"] else None),
        statuses[row["ending"] or row["status"]],
        row["error"],
        ", ".join(row["tags"]) or None,
        tokens and sum(tokens.values()) - tokens["output"],
        tokens and tokens["output"],
        row["all_calls_cost_usd"],
        row["time_s"],
        *map(row["extra_inputs"].get, result.extra_names),
    ]
