"""Stores a file's cases in a batch, and reports on them. The caller's transaction makes it all or nothing."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy.orm import Session

from curator_flask.batches import batch_warnings, batches, case_editing, case_matching, completeness
from curator_flask.batches.cases import CaseContent
from curator_flask.batches.revisions import StoredCase
from curator_flask.db.records.graders import GraderChoice
from curator_flask.db.tables import Batch
from curator_flask.errors import FieldError, InputError, quote_names
from curator_flask.grading import step_fields
from curator_flask.grading.step_fields import Comparison
from curator_flask.grading.step_grader import create_grader
from curator_flask.i18n.translate import _, ngettext
from curator_flask.interpreters import versions
from curator_flask.names import fold
from curator_flask.recordings import columns
from curator_flask.recordings.columns import AnswerColumns
from curator_flask.sheets import validation
from curator_flask.sheets.column_mapping.mapping import ColumnMapping, ParsedCases
from graders.one_of import OneOf

MAX_NAMED_LABELS = 5


class ImportMode(StrEnum):
    """Whether a file's cases are added to the batch, update its cases of the same label, or replace them all."""

    APPEND = "append"
    UPDATE = "update"
    REPLACE = "replace"


@dataclass(frozen=True)
class ImportReport:
    """Counts of the cases that a file held, and warnings about them. Its field names are stored keys."""

    cases: int
    with_reference: int
    missing_input: int
    empty_references: int
    added: int
    warnings: list[str]
    recorded: list[str] = field(default_factory=list)  # A sentence for each set of answers that its columns gave.


class TakenLabels(NamedTuple):
    """The numbers of a file's rows whose labels the batch has already."""

    same_inputs: list[int]
    other_inputs: list[int]

    @property
    def suggest_an_update(self) -> bool:
        """Whether most of those rows are the batch's own cases. Next month's file may well use the same labels."""
        return len(self.same_inputs) > len(self.other_inputs)


def compare_labels(session: Session, batch: Batch, parsed: ParsedCases) -> TakenLabels:
    """Find the rows whose labels are already in the batch."""
    definition = versions.load_batch_definition(session, batch)
    digests_by_label = defaultdict(set)
    for known in case_matching.load_known_cases(session, batch):
        if known.position:
            digests_by_label[known.label].add(known.inputs_digest)
    taken = TakenLabels([], [])
    for number, case in zip(parsed.row_numbers, parsed.cases, strict=True):
        if case.label in digests_by_label:
            is_same = StoredCase.from_content(case, definition).inputs_digest in digests_by_label[case.label]
            (taken.same_inputs if is_same else taken.other_inputs).append(number)
    return taken


def describe_taken_labels(taken: TakenLabels, parsed: ParsedCases) -> Iterator[str]:
    """Yield the warning about rows that, once appended, share a label with an earlier case of the batch."""
    if numbers := [*taken.same_inputs, *taken.other_inputs]:
        yield ngettext(
            "%(rows)s has a label that is already in the batch. Appending keeps both cases.",
            "%(rows)s have labels that are already in the batch. Appending keeps both cases of each.",
            len(numbers),
            rows=parsed.row_kind.name_rows(numbers),
        )


def plan_update(session: Session, batch: Batch, parsed: ParsedCases, mapping: ColumnMapping) -> case_editing.UpdatePlan:
    """Work out what updating the batch's cases by label would do, without changing anything."""
    if mapping.label is None:
        raise FieldError("label", _("To update by label, choose the column that holds the labels."))
    # A blank cell clears what the case had. JSON has no cells, so what a record leaves out is kept.
    clearable_references = mapping.references if parsed.has_cells else ()
    can_clear_tags = parsed.has_cells and bool(mapping.tags)
    clearable_fields = {step_name: columns if parsed.has_cells else () for step_name, columns in mapping.fields.items()}
    plan = case_editing.plan_update(
        session, batch, parsed.cases, clearable_references, can_clear_tags, clearable_fields
    )
    if plan.new and not mapping.inputs:
        raise InputError(
            _(
                "The batch has no case labelled %(labels)s. Correct the labels, or choose a column for an input.",
                labels=quote_names((case.label for case in plan.new), MAX_NAMED_LABELS),
            )
        )
    return plan


def describe_overwrites(plan: case_editing.UpdatePlan) -> Iterator[str]:
    """Yield the preview's warnings about the inputs and references that an update would overwrite."""
    if labels := plan.losing_inputs:
        yield ngettext(
            "This overwrites an input of %(num)s case in the batch: %(labels)s.",
            "This overwrites inputs of %(num)s cases in the batch: %(labels)s.",
            len(labels),
            labels=quote_names(labels, MAX_NAMED_LABELS),
        )
    if labels := plan.losing_references:
        yield ngettext(
            "This overwrites a reference of %(num)s case in the batch: %(labels)s.",
            "This overwrites references of %(num)s cases in the batch: %(labels)s.",
            len(labels),
            labels=quote_names(labels, MAX_NAMED_LABELS),
        )


def store_cases(
    session: Session,
    batch: Batch,
    parsed: ParsedCases,
    mapping: ColumnMapping,
    mode: ImportMode,
    sent_extras: list[str],
    comparisons: Mapping[str, Mapping[str, Comparison]] | None = None,
    answer_columns: AnswerColumns | None = None,
) -> ImportReport:
    """Store a file's cases in the batch, and report on them.

    `sent_extras` names those of the file's extra inputs that models are to receive. `comparisons` says, by step name,
    how each field that has a column is compared.
    """
    tally_before = batch.tally
    version_before = batch.version
    is_replacing = mode == ImportMode.REPLACE
    is_appending = mode == ImportMode.APPEND
    label_warnings = list(describe_taken_labels(compare_labels(session, batch, parsed), parsed)) if is_appending else []
    cases = _store_cases(session, batch, parsed, mapping, mode)
    still_sent = [] if is_replacing else _list_sent_extras_not_in_file(batch, mapping)
    graders = batch.graders | _choose_graders_for_alternatives(session, batch, mapping)
    graders |= _choose_graders_for_fields(session, batch, comparisons or {}, is_replacing)
    batches.configure(session, batch, sent_extras=sorted({*still_sent, *sent_extras}), graders=graders)
    # Both changes above can raise the version, and one import counts as one.
    batch.version = max(1, min(batch.version, version_before + 1))

    definition = versions.load_batch_definition(session, batch)
    tally_after = batch.tally
    needing_no_reference = batch_warnings.steps_needing_no_reference(batch, definition)
    stored = replace(parsed, cases=cases)
    warnings = [*parsed.notes, *validation.list_warnings(definition, stored, batch.sent_extras, needing_no_reference)]
    warnings += label_warnings
    if tally_before.cases and not is_replacing and tally_after.duplicates > tally_before.duplicates:
        warnings.append(
            ngettext(
                "%(num)s case of the batch now repeats another's inputs. The Duplicates filter lists them.",
                "%(num)s cases of the batch now repeat others' inputs. The Duplicates filter lists them.",
                tally_after.duplicates,
            )
        )
    counts = completeness.count_cases([(case, 1) for case in cases], definition)
    return ImportReport(
        cases=counts.cases,
        with_reference=counts.with_reference,
        missing_input=counts.missing_input,
        empty_references=counts.empty_references,
        added=len(cases) if is_replacing else tally_after.cases - tally_before.cases,
        warnings=warnings,
        recorded=list(columns.store(session, batch, cases, answer_columns or {})),
    )


def _store_cases(
    session: Session, batch: Batch, parsed: ParsedCases, mapping: ColumnMapping, mode: ImportMode
) -> list[CaseContent]:
    """Put the file's cases in the batch, and return them as they stand there."""
    if mode == ImportMode.REPLACE:
        if not parsed.cases:
            raise FieldError("mode", _("The file has no cases, so replacing would only empty the batch."))
        return case_editing.replace_all(session, batch, parsed.cases)
    if mode == ImportMode.UPDATE:
        plan = plan_update(session, batch, parsed, mapping)
        case_editing.apply_update(session, batch, plan)
        return plan.cases
    return case_editing.append(session, batch, parsed.cases)


def _choose_graders_for_alternatives(session: Session, batch: Batch, mapping: ColumnMapping) -> dict[str, GraderChoice]:
    """Return `one_of`, with the options and gates that it has now, for each step whose lists are alternatives."""
    step_keys = versions.load_batch_definition(session, batch).step_keys_by_name
    keys = [step_keys[step_name] for step_name in mapping.steps_with_alternatives]
    return {key: replace(batches.get_grader(batch, key), name=OneOf.name) for key in keys}


def _choose_graders_for_fields(
    session: Session, batch: Batch, comparisons: Mapping[str, Mapping[str, Comparison]], is_replacing: bool
) -> dict[str, GraderChoice]:
    """Return the grader of each step that has columns for fields. Its other fields stay while their cases do."""
    step_keys = versions.load_batch_definition(session, batch).step_keys_by_name
    graders = {}
    for step_name, in_file in comparisons.items():
        old = batches.get_grader(batch, step_keys[step_name])
        kept = {} if is_replacing else step_fields.list_comparisons(old)
        graders[step_keys[step_name]] = step_fields.with_fields(old, {**kept, **in_file})
        create_grader(graders[step_keys[step_name]])  # Only to check it.
    return graders


def _list_sent_extras_not_in_file(batch: Batch, mapping: ColumnMapping) -> list[str]:
    names_in_file = {fold(name) for name in mapping.extras}
    return [name for name in batch.sent_extras if fold(name) not in names_in_file]
