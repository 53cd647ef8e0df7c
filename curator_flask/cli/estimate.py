"""`curator run --estimate`, which prices a suite without running it."""

from sqlalchemy.orm import Session

from curator_flask.cli.console import print_json, print_warnings
from curator_flask.commands.terminal import print_table, say
from curator_flask.db import database
from curator_flask.db.migrate import open_database
from curator_flask.i18n import figures
from curator_flask.jobs.planning import job_preview
from curator_flask.jobs.planning.job_preview import JobPreview
from curator_flask.jobs.planning.lane_preview import Purchase
from curator_flask.reports import summaries
from curator_flask.sheets.column_mapping.mapping import ParsedCases
from curator_flask.sheets.documents import local_files
from curator_flask.suites import launching, ownership, recorded_models
from curator_flask.suites.loading import Suite


def print_estimate(suite: Suite, parsed: ParsedCases | None, as_json: bool) -> None:
    """Print what a new job of the suite would take. It is drafted as a real one is, in a transaction that is undone."""
    engine = open_database()
    launching.load_prices(engine, [*suite.file.models, *suite.file.judges])
    cases = parsed.cases if parsed else []
    with recorded_models.staged(engine, suite, cases) as answers, Session(database.for_writing(engine)) as session:
        if parsed:
            local_files.store_documents(session.connection(), parsed)
        draft, losses = launching.store(session, suite, cases, overwrite=True, answers=answers)
        preview = job_preview.preview_new_job(session, draft)
        session.rollback()
    print_warnings([*(parsed.notes if parsed else ()), *answers.warnings, *preview.warnings])
    if losses:
        print_warnings([f"A run would need --overwrite, as this suite would:\n{ownership.format_losses(losses)}"])
    if as_json:
        print_json(_to_json(preview))
    else:
        _print_preview(preview)


def describe_purchase(purchase: Purchase) -> str:
    """Return such as "320 calls, for about $0.64"."""
    calls = "1 call" if purchase.calls == 1 else f"{purchase.calls:,} calls"
    if purchase.cost_usd is None:
        return f"{calls}, at an unknown cost"
    return f"{calls}, for about {figures.rough_dollars(purchase.cost_usd)}"


def _to_json(preview: JobPreview) -> dict[str, object]:
    return {
        **preview.bought._asdict(),
        "screen": preview.is_screened,
        "reuse": preview.reuses,
        "shared": preview.shared._asdict(),
        "saved": preview.saved._asdict(),
        "models": [{"name": lane.name, **lane.bought._asdict()} for lane in preview.lanes],
        "judges": [{"name": judge.name, **judge.bought._asdict()} for judge in preview.judges],
    }


def _print_preview(preview: JobPreview) -> None:
    size = summaries.format_size(preview.cases, preview.steps, len(preview.lanes), preview.repeats)
    say(f"{size}: {'at most ' if preview.is_screened else ''}{describe_purchase(preview.bought)}.\n", "bold")
    rows = (
        [name, figures.count(calls), "unknown" if cost is None else figures.rough_dollars(cost)]
        for name, (calls, cost) in ((lane.name, lane.bought) for lane in (*preview.lanes, *preview.judges))
    )
    print_table(["Model", "Calls", "Estimated cost"], rows, left=("Model",))
    say()
    if preview.shared.calls:
        say(f"Steps that variants have in common run only once, which saves {describe_purchase(preview.shared)}.")
    if preview.saved.calls:
        subject = "Earlier jobs' answers save" if preview.reuses else "With --reuse, earlier jobs' answers would save"
        say(f"{subject} {describe_purchase(preview.saved)}.")
    if preview.is_screened:
        say("Screening stops the models that clearly cannot win, so the job may need far fewer calls.")
    elif preview.could_be_screened:
        say("With screen = true, the models that clearly cannot win would be stopped early.")
    if preview.has_tools:
        say("Each time a model uses tools, it needs one more call. The estimated cost includes that.")
    if not all(lane.is_from_history for lane in preview.lanes):
        say("We assume that answers are as long as their references. A model that reasons can cost many times more.")
    say("Nothing was stored or sent.")
