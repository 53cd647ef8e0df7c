"""Adds to a batch the cases that a program sends as JSON. Sending the same cases again changes nothing."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy.orm import Session

from curator_flask.batches import batch_fields, batches, case_editing
from curator_flask.db.tables import Batch
from curator_flask.errors import InputError, quote_names
from curator_flask.interpreters import versions
from curator_flask.names import fold
from curator_flask.sheets import reading
from curator_flask.sheets.column_mapping.mapping import ParsedCases
from curator_flask.sheets.tables import ReadOptions
from graders.one_of import OneOf

CASES_KEY = "cases"
MAX_LABELS_QUOTED = 5


class OtherCasesError(InputError):
    """The batch has other cases under the same labels, and people may have corrected them."""


def check_step_names(session: Session, batch: Batch, names: Iterable[str]) -> None:
    """Refuse references for a step that the batch lacks. The importer would keep them as an extra column."""
    step_names = versions.load_batch_definition(session, batch).step_names
    if unknown := [name for name in dict.fromkeys(names) if fold(name) not in map(fold, step_names)]:
        raise InputError(f"There is no step {quote_names(unknown)}. The steps are {quote_names(step_names)}.")


def read_cases(session: Session, batch: Batch, body: bytes) -> ParsedCases:
    """Read a JSON object's list of cases as the importer reads a file, and check that each has its inputs."""
    definition = versions.load_batch_definition(session, batch)
    if definition.document_names:
        raise InputError("This batch's cases have documents, which are added in the pages.")
    graders = {name: batches.get_grader(batch, key) for name, key in definition.step_keys_by_name.items()}
    with TemporaryDirectory() as folder:
        path = Path(folder, "cases.json")
        path.write_bytes(body)
        parsed = reading.read_file(
            path,
            definition,
            options=ReadOptions(sheet=CASES_KEY, encoding="utf-8"),
            sent=batch.sent_extras,
            steps_with_alternatives=[name for name, grader in graders.items() if grader.name == OneOf.name],
            fields=batch_fields.list_declared(batch, definition),
            shown_as="The cases",
        )
    for case in parsed.cases:
        if missing := definition.missing_inputs(case.inputs):
            raise InputError(f"The case {quote_names([case.label])} lacks the input {quote_names(missing)}.")
    return parsed


def add_cases(session: Session, batch: Batch, parsed: ParsedCases) -> int:
    """Add the cases whose labels are new, and return how many those are. Refuse to change any that the batch has."""
    plan = case_editing.plan_update(session, batch, parsed.cases, clears=(), clears_tags=False)
    if plan.revised:
        labels = quote_names((revision.stored.label for revision in plan.revised), MAX_LABELS_QUOTED)
        raise OtherCasesError(
            f"The batch has other cases labelled {labels}. Edit those in the pages, or use new labels."
        )
    case_editing.apply_update(session, batch, plan)
    return len(plan.new)
