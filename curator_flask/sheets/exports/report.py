"""Writes a job's Excel report, with the sheets `Summary`, `Ranking` and `Details`, and then `Fields` if it has any."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

from openpyxl import Workbook

from curator_flask.grading import gate_names
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, local_time
from curator_flask.providers.prices import to_usd
from curator_flask.reports import (
    decision,
    field_text,
    five_answers,
    lead_text,
    missing_step_text,
    rollout,
    rule_text,
    scorecard_tables,
    screening_text,
    summaries,
    verdict,
)
from curator_flask.reports.notices import job_notices
from curator_flask.reports.step_rows import StepRow
from curator_flask.results.job_result import JobResult
from curator_flask.review import failure_labels
from curator_flask.sheets.excel.writing import GENERAL_FORMAT, Heading, Value, add_facts, add_table
from curator_flask.sheets.exports import fields_sheet, ranking_sheet
from curator_flask.sheets.exports.ranking_sheet import SECONDS


class Fact(NamedTuple):
    """One row of the `Summary` sheet."""

    label: str
    value: Value
    number_format: str | None = None


def write(file: BinaryIO, result: JobResult, details: Iterable[StepRow]) -> None:
    """Write the report. `details` has a row for each step of each trial, and is read once."""
    book = Workbook(write_only=True)
    add_facts(book, _("Summary"), _summarise(result), _("Model comparison: %(name)s", name=result.name))
    headings, rows = ranking_sheet.build_table(result)
    add_table(book, _("Ranking"), headings, rows, frozen_columns=2)
    extras = [Heading(_("Extra: %(name)s", name=name), 24) for name in result.extra_names]
    add_table(
        book, _("Details"), [*_build_detail_headings(), *extras], _iter_detail_rows(details, result), frozen_columns=3
    )
    if result.by_field.fields:
        add_table(book, _("Fields"), *fields_sheet.build_table(result), frozen_columns=2)
    book.save(file)


def _summarise(result: JobResult) -> Iterator[Fact]:
    yield from _describe_decision(result)
    yield from _describe_reasons(result)
    if result.has_uneven_work:
        yield Fact(_("Shared steps"), missing_step_text.describe_same_work(result))
    yield from _describe_job(result)
    for model in result.models:
        if received := field_text.describe_documents(result, model):
            yield Fact(_("Documents that %(name)s received", name=model.name), received)
    yield from _describe_costs(result)
    for notice in job_notices.list_notices(result):
        yield Fact(_("Note"), f"{notice.model}: {notice.text}" if notice.model else notice.text)
    yield from _describe_comparisons(result)


def _describe_decision(result: JobResult) -> Iterator[Fact]:
    for label, text in decision.list_facts(result):
        yield Fact(label, text)
    for _key, question, answer in five_answers.write_answers(result):
        yield Fact(question, answer.opening)
        if table := answer.table:
            yield from (Fact(f"– {row.model.name}", table.describe_row(row)) for row in table.rows)


def _describe_reasons(result: JobResult) -> Iterator[Fact]:
    if result.evidence.rule:
        yield Fact(_("Decision rule"), rule_text.describe_rule(result.evidence.rule, result.repeats))
    for lane_id, reason in verdict.explain_others(result).items():
        yield Fact(_("Why not %(name)s?", name=result.model(lane_id).name), reason)
    for drop in screening_text.describe_drops(result):
        yield Fact(drop.model.name, drop.text)
    for number, item in enumerate(rollout.write_checklist(result), 1):
        yield Fact(_("Putting it to use, step %(number)s", number=number), item)
    for loss in result.evidence.slices.notable_losses:
        yield Fact(_("Where the leader loses"), lead_text.describe_slice_loss(result, loss))


def _describe_job(result: JobResult) -> Iterator[Fact]:
    yield Fact(_("Job"), result.id)
    yield Fact(_("Batch"), _("%(name)s, version %(number)s", name=result.name, number=result.batch_version))
    interpreter = _("%(name)s, version %(number)s", name=result.interpreter, number=result.interpreter_version)
    yield Fact(_("Interpreter"), interpreter)
    started, zone = local_time(result.created_at)
    # NOTE: An Excel format code, in its English letters.
    yield Fact(_("Started (%(zone)s)", zone=zone), started, _("yyyy-mm-dd hh:mm"))
    yield Fact(_("State"), summaries.state_name(result.state))
    yield Fact(_("Size"), summaries.describe_size(result))


def _describe_costs(result: JobResult) -> Iterator[Fact]:
    known_costs = [model.cost_nano for model in result.models if model.cost_nano is not None]
    are_all_known = len(known_costs) == len(result.models)
    known_usd = to_usd(sum(known_costs))
    yield _state_cost(_("Estimated cost of this job (US$)"), known_usd if are_all_known else None)
    if not are_all_known and any(known_costs):
        yield _state_cost(_("Of the models with a known cost"), known_usd)
    if result.judge_cost_usd != 0:  # None is an unknown cost.
        yield _state_cost(_("Judges' estimated cost (US$)"), result.judge_cost_usd)
    if result.reused_steps:
        yield _state_cost(_("Paid by this job, without the reused answers (US$)"), result.paid_usd)


def _state_cost(label: str, usd: float | None) -> Fact:
    if usd is None:
        return Fact(label, _("unknown"))
    return Fact(label, usd, f"#,##0.{'0' * figures.count_money_places(usd)}")


def _describe_comparisons(result: JobResult) -> Iterator[Fact]:
    for pair in result.evidence.whole.pairs:
        label = _("%(first)s against %(second)s", first=result.model(pair.a).name, second=result.model(pair.b).name)
        yield Fact(
            label, f"{scorecard_tables.describe_conclusion(result, pair)}. {lead_text.describe_statistics(pair.test)}"
        )


def _build_detail_headings() -> list[Heading]:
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


def _iter_detail_rows(rows: Iterable[StepRow], result: JobResult) -> Iterator[list[Value]]:
    """Yield the values of each row of the `Details` sheet, in the order of its headings."""
    grade_names = {True: _("Correct"), False: _("Incorrect"), None: None}
    status_names = {
        "normal": _("Answered"),
        "cut_off": _("Cut off"),
        "refused": _("Refused"),
        "failed": _("Model failure"),
        "out_of_turns": _("Limit of turns reached"),
        "error": _("Error"),
        "skipped": _("Skipped"),
    }
    model_names = {model.name: summaries.model_name(model) for model in result.models}
    for row in rows:
        tokens = row["tokens"]
        failure_label = row["failure_label"]
        yield [
            row["case"],
            row["step"],
            model_names[row["model"]],
            row["trial"],
            row["reference"],
            row["obtained"],
            "\n".join(f"{call['name']}({call['arguments']})" for call in row["tool_calls"]) or None,
            grade_names[row["automatic_grade"]],
            grade_names[row["manual_grade"]],
            grade_names[row["final_verdict"]],
            row["reason"],
            ", ".join(map(gate_names.display_name, row["broken_gates"])) or None,
            failure_labels.label_name(failure_label) if failure_label else failure_label,
            row["mark_reason"],
            row["marked_by"] or (_("Finish review") if row["closed_as"] else None),
            status_names[row["ending"] or row["status"]],
            row["error"],
            ", ".join(row["tags"]) or None,
            sum(tokens.values()) - tokens["output"] if tokens else None,
            tokens["output"] if tokens else None,
            row["all_calls_cost_usd"],
            row["time_s"],
            *map(row["extra_inputs"].get, result.extra_names),
        ]
