"""Stores a file's cases in a batch, and reports on them. The caller's transaction makes it all or nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy.orm import Session

from curator_flask.batches import batch_warnings, batches, case_editing, completeness
from curator_flask.db.tables import Batch
from curator_flask.errors import FieldError, InputError, quote_names
from curator_flask.i18n.translate import _, ngettext
from curator_flask.interpreters import versions
from curator_flask.names import fold
from curator_flask.sheets import validation
from curator_flask.sheets.column_mapping.mapping import ColumnMapping, ParsedCases


class ImportMode(StrEnum):
    APPEND = "append"
    UPDATE = "update"
    REPLACE = "replace"


@dataclass(frozen=True)
class ImportReport:
    cases: int
    with_reference: int
    missing_input: int
    empty_references: int
    added: int
    warnings: list[str]


def plan_update(session: Session, batch: Batch, found: ParsedCases, mapping: ColumnMapping) -> case_editing.Update:
    if mapping.label is None:
        raise FieldError("label", _("To update by label, choose the column that holds the labels."))
    clears = mapping.references if found.has_cells else ()
    plan = case_editing.plan_update(session, batch, found.cases, clears, found.has_cells and bool(mapping.tags))
    if plan.new and not mapping.inputs:
        raise InputError(
            _(
                "The batch has no case labelled %(labels)s. Correct the labels, or choose a column for an input.",
                labels=quote_names((case.label for case in plan.new), 5),
            )
        )
    return plan


def overwritten(plan: case_editing.Update) -> Iterator[str]:
    """Warnings for the preview."""
    if labels := plan.losing_inputs:
        yield ngettext(
            "This overwrites an input of %(num)s case in the batch: %(labels)s.",
            "This overwrites inputs of %(num)s cases in the batch: %(labels)s.",
            len(labels),
            labels=quote_names(labels, 5),
        )
    if labels := plan.losing_references:
        yield ngettext(
            "This overwrites a reference of %(num)s case in the batch: %(labels)s.",
            "This overwrites references of %(num)s cases in the batch: %(labels)s.",
            len(labels),
            labels=quote_names(labels, 5),
        )


def store(
    session: Session, batch: Batch, found: ParsedCases, mapping: ColumnMapping, mode: ImportMode, sent: list[str]
) -> ImportReport:
    """`sent` names those of the file's extra inputs that models are to receive."""
    before, version, in_file = batch.tally, batch.version, set(map(fold, mapping.extras))
    if mode == ImportMode.REPLACE:
        if not found.cases:
            raise FieldError("mode", _("The file has no cases, so replacing would only empty the batch."))
        cases = case_editing.replace_all(session, batch, found.cases)
    elif mode == ImportMode.UPDATE:
        case_editing.apply_update(session, batch, plan := plan_update(session, batch, found, mapping))
        cases = plan.cases
    else:
        cases = case_editing.append(session, batch, found.cases)
    still_sent = [name for name in batch.sent_extras if fold(name) not in in_file and mode != ImportMode.REPLACE]
    batches.configure(session, batch, sent_extras=sorted({*still_sent, *sent}))
    batch.version = max(1, min(batch.version, version + 1))

    definition, after = versions.definition_for(session, batch), batch.tally
    free = batch_warnings.steps_needing_no_reference(batch, definition)
    warnings = [*found.notes, *validation.list_warnings(definition, cases, batch.sent_extras, free)]
    if before.cases and mode != ImportMode.REPLACE and after.duplicates > before.duplicates:
        warnings.append(
            ngettext(
                "%(num)s case of the batch now repeats another's inputs. The Duplicates filter lists them.",
                "%(num)s cases of the batch now repeat others' inputs. The Duplicates filter lists them.",
                after.duplicates,
            )
        )
    counts = completeness.count_cases([(case, 1) for case in cases], definition)
    added = len(cases) if mode == ImportMode.REPLACE else after.cases - before.cases
    return ImportReport(
        counts.cases, counts.with_reference, counts.missing_input, counts.empty_references, added, warnings
    )
