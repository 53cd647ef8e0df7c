"""Writes a batch as a suite with its cases and documents, in one ZIP. It holds no address and no key."""

from collections.abc import Iterable
from typing import Any, BinaryIO, cast
from zipfile import ZIP_DEFLATED, ZipFile

import tomli_w
from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.batches import batches
from curator_flask.db.records.graders import GraderChoice
from curator_flask.db.tables import Batch, Job, Model
from curator_flask.db.tables.grading_modes import GradingMode
from curator_flask.errors import InputError
from curator_flask.interpreters import versions
from curator_flask.interpreters.definitions import StepDefinition
from curator_flask.jobs.planning import model_choices
from curator_flask.providers.catalogue import DEMO
from curator_flask.providers.prices import to_usd
from curator_flask.sheets.exports.batch_export import DOCUMENTS_FOLDER, BatchExport
from curator_flask.suites import stored_batch
from curator_flask.suites.bundles import CASE_FILE, SUITE_FILE
from curator_flask.suites.snapshots import build_rule_table, format_toml

Table = dict[str, Any]


def write_zip(session: Session, batch: Batch, file: BinaryIO) -> None:
    export = BatchExport(session, batch)
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        archive.writestr(SUITE_FILE, _format_suite(session, batch))
        with archive.open(CASE_FILE, "w", force_zip64=True) as cases:
            export.writer_for(".jsonl")(cast(BinaryIO, cases))
        export.add_documents(archive)


def _format_suite(session: Session, batch: Batch) -> str:
    keys = _build_suite(session, batch)
    batch_name = format_toml(stored_batch.write_full_name(batch))
    advice = f'# To run the stored batch as it is on the day, replace "cases" with:\n# batch = {batch_name}\n'
    try:
        # Each list of tables is written entry by entry, or a short one would be put on one line.
        lists = {key: keys.pop(key, []) for key in ("steps", "models", "judges")}
        entries = [_format_entry(key, entry) for key, entries in lists.items() for entry in entries]
        return "\n".join([advice + tomli_w.dumps(keys, multiline_strings=True), *entries])
    except TypeError:
        raise InputError("A schema or an option of this batch holds null, which a suite file cannot.") from None


def _format_entry(key: str, entry: Table) -> str:
    """Write one entry of a list of tables, such as `[[steps]]`. That is the same as a table, but for its header."""
    return tomli_w.dumps({key: entry}, multiline_strings=True).replace(f"[{key}]", f"[[{key}]]", 1)


def _build_suite(session: Session, batch: Batch) -> Table:
    definition = versions.load_batch_definition(session, batch)
    graders = [batches.get_grader(batch, step.key) for step in definition.steps]
    names = model_choices.names_by_id(session)
    model_ids = [*_list_last_model_ids(session, batch), *(step.model_id for step in definition.steps)]
    required_inputs = [variable.name for variable in definition.inputs if variable.required]
    optional_keys = _without_blanks(
        optional_inputs=[variable.name for variable in definition.inputs if not variable.required],
        documents=definition.document_names,
        documents_folder=DOCUMENTS_FOLDER if definition.document_names else None,
        send_columns=batch.sent_extras,
        grading=None if batch.grading_mode == GradingMode.AUTOMATIC else batch.grading_mode.value,
        monthly_volume=batch.monthly_volume,
        fix_cost_usd=to_usd(batch.fix_cost_nano),
        rule=build_rule_table(batch),
        steps=[
            _build_step(name, step, grader, names)
            for name, step, grader in zip(definition.step_names, definition.steps, graders, strict=True)
        ],
        models=_build_models(session, model_ids, names, is_judge=False),
        judges=_build_models(session, [grader.judge_id for grader in graders], names, is_judge=True),
    )
    return {"name": batch.name, "cases": CASE_FILE, "inputs": required_inputs} | optional_keys


def _build_step(name: str, step: StepDefinition, grader: GraderChoice, model_names: dict[int, str]) -> Table:
    judge = {"model": model_names[grader.judge_id]} if grader.judge_id in model_names else {}
    return _without_blanks(
        name=name,
        instruction=step.instruction,
        system=step.system,
        placed_only=step.placed_only or None,
        model=model_names.get(step.model_id or 0),
        **step.parameters,
        grader=None if grader.name == GraderChoice().name else grader.name,
        options=grader.options | judge,
        gates=grader.gates,
        tools=[_without_blanks(**tool.to_json()) for tool in step.tools],
        max_turns=step.max_turns if step.tools else None,
    )


def _list_last_model_ids(session: Session, batch: Batch) -> list[int | None]:
    """Return the models that the batch's latest job ran. The API's jobs count only if it has no other."""
    jobs = select(Job).filter_by(batch_id=batch.id).order_by(Job.api_token_id.is_not(None), Job.id.desc())
    job = session.scalar(jobs.limit(1))
    return [step.model_id for lane in job.lanes for step in lane.steps] if job else []


def _build_models(session: Session, ids: Iterable[int | None], names: dict[int, str], is_judge: bool) -> list[Table]:
    """Name each model by its connection. A demo model is written out, so that it runs on any machine."""
    entries = []
    for model in (session.get_one(Model, model_id) for model_id in dict.fromkeys(ids) if model_id in names):
        entry: Table = {"name": names[model.id]}
        if model.connection.provider == DEMO and not is_judge:
            price = {bucket: float(rate) for bucket, rate in (model.rates or {}).items()}
            entry |= _without_blanks(provider=DEMO, model=model.model, price=price)
        else:
            entry |= {"connection": model.connection.name, "model": model.name}
        entries.append({key: value for key, value in entry.items() if (key, value) != ("model", entry["name"])})
    return entries


def _without_blanks(**keys: Any) -> Table:
    return {key: value for key, value in keys.items() if value not in (None, [], {})}
