"""The Excel report: `Summary`, `Ranking` and `Details`."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO

from openpyxl import Workbook

from curator_flask.grading import gate_names
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, local_time
from curator_flask.jobs import preferences
from curator_flask.providers.prices import to_usd
from curator_flask.reports import (
    five_answers,
    lead_text,
    missing_step_text,
    rollout,
    rule_text,
    scorecard_tables,
    summaries,
    verdict,
)
from curator_flask.reports.notices import job_notices
from curator_flask.reports.step_rows import StepRow
from curator_flask.results.job_result import JobResult
from curator_flask.sheets.excel.writing import GENERAL_FORMAT, Heading, Value, add_facts, add_table
from curator_flask.sheets.exports import ranking_sheet
from curator_flask.sheets.exports.ranking_sheet import SECONDS

DOLLARS = "#,##0.00#######"


def write(file: BinaryIO, result: JobResult, details: Iterable[StepRow]) -> None:
    book = Workbook(write_only=True)
    add_facts(book, _("Summary"), _summary(result), _("Model comparison: %(name)s", name=result.name))
    add_table(book, _("Ranking"), *ranking_sheet.table(result), frozen_columns=2)
    extras = [Heading(_("Extra: %(name)s", name=name), 24) for name in result.extra_names]
    add_table(book, _("Details"), [*_detail_headings(), *extras], _details(details, result), frozen_columns=3)
    book.save(file)


def _summary(result: JobResult) -> Iterator[tuple[str, Value, str | None]]:
    costs = [model.cost_nano for model in result.models]
    total = _("unknown") if None in costs else to_usd(sum(filter(None, costs)))
    yield _("Best model"), summaries.model_name(result.best) if result.best else figures.DASH, None
    if result.evidence.rule:
        yield (
            _("Recommended model"),
            summaries.model_name(result.recommended) if result.recommended else figures.DASH,
            None,
        )
    yield _("Verdict"), verdict.write_verdict(result).text, None
    yield from ((answer.question, answer.text, None) for answer in five_answers.write_answers(result))
    yield from ((label, text, None) for label, text in _decision(result))
    if result.has_uneven_work:
        yield _("Same work"), missing_step_text.same_work(result), None
    yield _("Job"), result.id, None
    yield _("Batch"), _("%(name)s, version %(number)s", name=result.name, number=result.batch_version), None
    version = {"name": result.interpreter, "number": result.interpreter_version}
    yield _("Interpreter"), _("%(name)s, version %(number)s", **version), None
    started, zone = local_time(result.created_at)
    # NOTE: An Excel format code, in its English letters.
    yield _("Started (%(zone)s)", zone=zone), started, _("yyyy-mm-dd hh:mm")
    yield _("State"), summaries.state_name(result.state), None
    yield _("Size"), summaries.size(result), None
    yield _("Total estimated cost (US$)"), total, DOLLARS
    if None in costs and any(costs):
        yield _("Of the models with a known cost"), to_usd(sum(filter(None, costs))), DOLLARS
    if result.judge_cost_usd != 0:
        yield _("Judges' estimated cost (US$)"), result.judge_cost_usd or _("unknown"), DOLLARS
    for notice in job_notices.list_notices(result):
        yield _("Note"), f"{notice.model}: {notice.text}" if notice.model else notice.text, None
    yield from ((label, text, None) for label, text in _comparisons(result))


def _decision(result: JobResult) -> Iterator[tuple[str, str]]:
    if result.evidence.rule:
        yield _("Decision rule"), rule_text.describe_rule(result.evidence.rule, result.repeats)
    for lane_id, why in verdict.explain_others(result).items():
        yield _("Why not %(name)s?", name=result.model(lane_id).name), why
    for number, item in enumerate(rollout.checklist(result), 1):
        yield _("Rollout, %(number)s", number=number), item
    for upset in result.evidence.slices.notable_upsets:
        yield _("Where the leader loses"), lead_text.describe_slice_loss(result, upset)


def _comparisons(result: JobResult) -> Iterator[tuple[str, str]]:
    for pair in result.evidence.whole.pairs:
        names = {"first": result.model(pair.a).name, "second": result.model(pair.b).name}
        yield (
            _("%(first)s against %(second)s", **names),
            f"{scorecard_tables.conclusion(result, pair)}. {lead_text.in_figures(pair.test)}",
        )


def _detail_headings() -> list[Heading]:
    return [
        Heading(_("Case"), 18),
        Heading(_("Step"), 18),
        Heading(_("Model"), 22),
        Heading(_("Trial"), 10, GENERAL_FORMAT),
        Heading(_("Reference"), 30),
        Heading(_("Obtained"), 30),
        Heading(_("Tool calls"), 24),
        Heading(_("Automatic grade"), 19),
        Heading(_("Manual grade"), 17),
        Heading(_("Final verdict"), 16),
        Heading(_("Reason"), 40),
        Heading(_("Hard gates broken"), 22),
        Heading(_("Failure label"), 20),
        Heading(_("Reviewer's reason"), 30),
        Heading(_("Marked by"), 24),
        Heading(_("Status"), 12),
        Heading(_("Error"), 30),
        Heading(_("Tags"), 18),
        Heading(_("Input tokens"), 16, GENERAL_FORMAT),
        Heading(_("Output tokens"), 17, GENERAL_FORMAT),
        Heading(_("Estimated cost (US$)"), 24, "0.000000###_W"),
        Heading(_("Time (s)"), 12, SECONDS),
    ]


def _details(rows: Iterable[StepRow], result: JobResult) -> Iterator[list[Value]]:
    verdicts = {True: _("Correct"), False: _("Incorrect"), None: None}
    statuses = {
        "normal": _("Answered"),
        "cut_off": _("Cut off"),
        "refused": _("Refused"),
        "failed": _("Model failure"),
        "out_of_turns": _("Out of turns"),
        "error": _("Error"),
        "skipped": _("Skipped"),
    }
    names = {model.name: summaries.model_name(model) for model in result.models}
    for row in rows:
        tokens = row["tokens"]
        yield [
            *(row["case"], row["step"], names[row["model"]], row["trial"], row["reference"], row["obtained"]),
            "\n".join(f"{call['name']}({call['arguments']})" for call in row["tool_calls"]) or None,
            verdicts[row["automatic_grade"]],
            verdicts[row["manual_grade"]],
            verdicts[row["final_verdict"]],
            row["reason"],
            ", ".join(map(gate_names.display_name, row["broken_gates"])) or None,
            row["failure_label"] and preferences.label_name(row["failure_label"]),
            row["mark_reason"],
            row["marked_by"] or (_("Finish review") if row["closed_as"] else None),
            statuses[row["ending"] or row["status"]],
            row["error"],
            ", ".join(row["tags"]) or None,
            sum(tokens.values()) - tokens["output"] if tokens else None,
            tokens["output"] if tokens else None,
            row["all_calls_cost_usd"],
            row["time_s"],
            *map(row["extra_inputs"].get, result.extra_names),
        ]
