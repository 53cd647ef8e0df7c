"""Prints results, scorecards and lists of jobs."""

from collections.abc import Callable, Iterator, Sequence

from curator_flask.commands.terminal import print_table, say
from curator_flask.i18n import figures
from curator_flask.jobs.progress import JobProgress
from curator_flask.reports import (
    cost_text,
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
from curator_flask.results.costs import forecasts
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.results.scorecards import Scores
from curator_flask.scoring.ranking import Standing

STANDING_STYLES = {Standing.MEASURED: "", Standing.PARTIAL: "yellow", Standing.DROPPED: "dim", Standing.FAILED: "red"}
MAX_SCORE_COLUMNS = 4  # More than these go in another table, so that each fits a terminal.


def print_result(result: JobResult) -> None:
    """Print a job's verdict, ranking and notices."""
    say(f"Job {result.id}: {result.name}", "bold")
    say(f"{summaries.state_name(result.state)}. {summaries.describe_size(result)}.\n")
    _print_decision(result)
    if result.has_only_answers:
        say(f"`curator job references {result.id}` builds them from these answers, as does the job's page.\n")
        rows = ([model.name, *format_ranking_row(result, model)[-3:]] for model in _in_job_order(result))
        print_table(["Model", "Cost", "Duration", "State"], rows, left=("Model", "State"))
    else:
        _print_ranking(result)
    _print_fields(result)
    _print_by_model(result, "On people's references", field_text.format_on_peoples_references)
    _print_by_model(result, "Documents received", field_text.describe_documents)
    if result.has_adjusted_costs:
        _print_same_work(result)
    _print_rule(result)
    say()
    for drop in screening_text.describe_drops(result):
        say(f"{drop.model.name}: {drop.text}")
    for loss in result.evidence.slices.notable_losses:
        say(lead_text.describe_slice_loss(result, loss))
    for notice in job_notices.list_notices(result):
        say(f"{notice.model}: {notice.text}" if notice.model else notice.text)
    for hint in _suggest_commands(result):
        say(hint)


def _suggest_commands(result: JobResult) -> Iterator[str]:
    # Without --model, Retry would also run every dropped model to the end.
    retry = f"`curator job retry {result.id}{' --model NAME' if result.dropped else ''}`"
    if any(model.can_be_retried and not model.is_dropped for model in result.models):
        yield f"{retry} runs the missing steps. Saved answers are not paid for again."
    if result.dropped:
        yield f"{retry} runs a dropped model to the end."
    tests = result.evidence.whole.against(result.named.id).values() if result.named else ()
    if result.case_count < result.selection.available_cases and not all(test.lead for test in tests):
        yield f"`curator job extend {result.id} --cases N` grows the job to N cases. You pay only for the new ones."
    yield f"`curator job scorecard {result.id}` shows the statistics, and the accuracy by step and by tag."


def print_reference_cautions(result: JobResult) -> None:
    if cautions := " ".join(field_text.describe_references(result.by_field)):
        say(f"Job {result.id}: {cautions}")


def print_scores(result: JobResult, scores: Scores) -> None:
    """Print the scorecard's tables, and then the comparison of each pair of models."""
    for build_columns in (
        scorecard_tables.build_quality_columns,
        scorecard_tables.build_repeat_columns,
        scorecard_tables.build_cost_and_time_columns,
        scorecard_tables.build_gate_columns,
    ):
        columns = build_columns(result, scores)
        for start in range(0, len(columns), MAX_SCORE_COLUMNS):
            say()
            _print_score_table(result, columns[start : start + MAX_SCORE_COLUMNS])
    say()
    for pair in scores.pairs:
        names = f"{result.model(pair.a).name} against {result.model(pair.b).name}"
        say(
            f"{names}: {scorecard_tables.describe_conclusion(result, pair)}. {lead_text.describe_statistics(pair.test)}"
        )


def print_slices(result: JobResult) -> None:
    """Print each model's accuracy by step and by tag, and the slices in which the leader loses."""
    shares_by_slice = {f"Step {name}": result.step_shares(name) for name in result.step_names}
    for tag, tag_shares in result.evidence.slices.by_tag.items():
        shares_by_slice[f"Tag {tag}"] = [tag_shares.by_lane[model.id] for model in result.models]
    rows = []
    for name, shares in shares_by_slice.items():
        cells = [figures.percent_with_counts(*share) for share in shares]
        rows.append([name, *cells])
    say()
    print_table(["Accuracy", *(model.name for model in result.models)], rows, left=("Accuracy",))
    for loss in result.evidence.slices.losses:
        say(lead_text.describe_slice_loss(result, loss))


def print_jobs(jobs: Sequence[JobProgress]) -> None:
    rows = (
        [
            str(job.id),
            job.name,
            summaries.state_name(job.state).lower(),
            f"{figures.count(job.finished_steps)} of {figures.count(job.planned_steps)}",
            str(len(job.lanes)),
            f"{job.created_at.astimezone():%Y-%m-%d %H:%M}",
        ]
        for job in jobs
    )
    print_table(["Job", "Name", "State", "Steps", "Models", "Started"], rows, left=("Name", "State", "Started"))


def _print_decision(result: JobResult) -> None:
    for number, (label, text) in enumerate(decision.list_facts(result)):
        separator = "" if label.endswith("?") else ":"
        say(f"{label}{separator} {text}", "" if number else "bold")
    say()


def _print_ranking(result: JobResult) -> None:
    for _key, question, answer in five_answers.write_answers(result):
        say(f"{question} {answer.opening}")
        if table := answer.table:
            for row in table.rows:
                say(f"  {row.model.name} – {table.describe_row(row)}")
    say()
    print_table(
        ["#", *list_ranking_headings(result)],
        ([str(rank), *format_ranking_row(result, model)] for rank, model in enumerate(result.models, 1)),
        left=("Model", "State"),
        styles=[STANDING_STYLES[model.standing] for model in result.models],
    )


def _in_job_order(result: JobResult) -> list[ModelResult]:
    return sorted(result.models, key=lambda model: model.position)


def _print_fields(result: JobResult) -> None:
    if not result.by_field.fields or result.is_pending:
        return
    for start in range(0, len(result.models), MAX_SCORE_COLUMNS):
        models = result.models[start : start + MAX_SCORE_COLUMNS]
        rows = [
            [job_field.full_name, *(figures.percent_with_counts(*field.on_all.share(model.id)) for model in models)]
            for job_field, field in result.by_field.fields.items()
        ]
        say()
        print_table(["Field", *(model.name for model in models)], rows, left=("Field",))
    for sentence in field_text.describe_fields(result):
        say(sentence)


def _print_by_model(result: JobResult, title: str, describe: Callable[[JobResult, ModelResult], str | None]) -> None:
    """Print a table of one text for each model, if any model has one."""
    rows = [[model.name, text] for model in result.models if (text := describe(result, model))]
    if rows:
        say()
        print_table(["Model", title], rows, left=("Model", title))


def _print_score_table(result: JobResult, columns: Sequence[scorecard_tables.Column]) -> None:
    cells_by_model = zip(*(column.cells for column in columns), strict=True)
    rows = [
        [summaries.model_name(model), *map(_format_cell, cells)]
        for model, cells in zip(result.models, cells_by_model, strict=True)
    ]
    print_table(["Model", *(column.title for column in columns)], rows, left=("Model",))


def _print_same_work(result: JobResult) -> None:
    """Print accuracy and cost on the same work, which is fair when some models have missing steps."""
    say(f"\n{missing_step_text.describe_same_work(result)}" if result.has_uneven_work else "")
    rows = []
    for model in result.models:
        if same_work := result.same_work(model):
            accuracy = "pending" if result.is_pending else figures.percent_with_counts(*same_work.share)
            cost = summaries.same_work_cost(result, model) or figures.DASH
            rows.append([summaries.model_name(model), accuracy, cost])
    print_table(["On shared steps", "Accuracy", "Cost"], rows, left=("On shared steps",))


def _print_rule(result: JobResult) -> None:
    if result.evidence.rule:
        say(f"\nThe rule. {rule_text.describe_rule(result.evidence.rule, result.repeats)}.")
    for lane_id, reason in verdict.explain_others(result).items():
        say(f"Why not {result.model(lane_id).name}? {reason}")
    if items := rollout.write_checklist(result):
        say("\nTo put it to use:\n" + "\n".join(f"[ ] {item}" for item in items))


def list_ranking_headings(result: JobResult) -> list[str]:
    return ["Model", "Accuracy", cost_text.name_cost(result), "Correct", "Graded", "Job's cost", "Duration", "State"]


def format_ranking_row(result: JobResult, model: ModelResult) -> list[str]:
    return [
        summaries.model_name(model),
        summaries.format_accuracy(model),
        figures.forecast(forecasts.forecast_month(result, model).cost_usd),
        figures.count(model.correct),
        f"{figures.count(model.graded)} of {figures.count(model.gradable)}",
        figures.dollars(model.cost_usd, result.costs_usd),
        figures.duration(model.duration_s),
        summaries.model_state(model).lower(),
    ]


def _format_cell(cell: scorecard_tables.ScorecardCell) -> str:
    return f"{cell.text} ({cell.basis})" if cell.basis else cell.text
