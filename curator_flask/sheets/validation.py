"""Warns about cases that could be read but look doubtful, and says what to do about each doubt."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from curator_flask.batches import completeness
from curator_flask.batches.cases import CaseContent
from curator_flask.db.records import conversations
from curator_flask.db.records.graders import GraderChoice
from curator_flask.db.reference_values import FieldTexts
from curator_flask.errors import quote_names
from curator_flask.grading import step_fields
from curator_flask.i18n.translate import _, ngettext
from curator_flask.interpreters import prompts
from curator_flask.interpreters.definitions import Definition
from curator_flask.names import fold, full_field_name
from curator_flask.sheets.column_mapping.mapping import ParsedCases
from curator_flask.sheets.damage import EXCEL_ERROR, GARBLED_UTF_8

# A number in scientific notation, such as 1.2E+15.
ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d{2}")
MAX_NAMED_REPEATS = 10


def list_extra_inputs(definition: Definition, cases: Sequence[CaseContent]) -> list[str]:
    """List the names of the cases' inputs that the interpreter does not declare, in order of first appearance."""
    names = dict.fromkeys(name for case in cases for name in case.inputs)
    return [name for name in names if name not in definition.input_names]


def list_warnings(
    definition: Definition,
    parsed: ParsedCases,
    sent_extras: Collection[str] = (),
    free_steps: Collection[str] = (),
) -> Iterator[str]:
    """Yield every warning about a file's cases.

    `sent_extras` are the extra inputs that models receive. `free_steps` are the steps that need no reference.
    """
    cases = parsed.cases
    if not cases:
        yield _("There are no cases. Add at least one below the header.")
        return
    yield from _warn_of_missing_inputs(definition, parsed)
    yield from _warn_of_repeated_labels(parsed)
    yield from completeness.warn_of_missing_references(
        completeness.count_cases([(case, 1) for case in cases], definition), free_steps
    )
    yield from _warn_of_damage(cases)
    yield from _warn_of_unplaced_inputs(definition)
    folded_sent_names = prompts.sent_names(definition, sent_extras)
    extras = list_extra_inputs(definition, cases)
    if unsent := [name for name in extras if fold(name) not in folded_sent_names]:
        yield _("Kept as extra inputs, and not sent to any model: %(names)s.", names=quote_names(unsent))
    sent_names = [name for name in (*definition.input_names, *extras) if fold(name) in folded_sent_names]
    yield from _warn_of_leaked_references(definition, cases, sent_names)
    yield from _warn_of_copies(cases, sent_names)
    yield from _warn_of_messages_as_text(cases, sent_names)


def warn_of_fields_without_references(
    definition: Definition, choices: Sequence[GraderChoice], cases: Sequence[CaseContent]
) -> Iterator[str]:
    """Warn of each field that no case has a reference for, in a step whose other fields have some."""
    for step_name, choice in zip(definition.step_names, choices, strict=True):
        split = step_fields.make_splitter(choice)
        filled = {name for case in cases for name in split(case.references.get(step_name, ""))}
        empty = [
            full_field_name(step_name, name) for name in step_fields.list_comparisons(choice) if name not in filled
        ]
        if filled and empty:
            yield _(
                "No case has a reference for %(names)s. To grade a field, add a column of its name.",
                names=quote_names(empty),
            )


def _warn_of_missing_inputs(definition: Definition, parsed: ParsedCases) -> Iterator[str]:
    """Name every row that lacks a required input."""
    rows_by_input = defaultdict(list)
    for number, case in zip(parsed.row_numbers, parsed.cases, strict=True):
        for name in definition.missing_inputs(case.inputs):
            rows_by_input[name].append(number)
    for name, numbers in rows_by_input.items():
        yield ngettext(
            "%(rows)s lacks the required input %(name)s, and will be recorded as an error.",
            "%(rows)s lack the required input %(name)s, and will be recorded as errors.",
            len(numbers),
            rows=parsed.row_kind.name_rows(numbers),
            name=quote_names([name]),
        )


def _warn_of_repeated_labels(parsed: ParsedCases) -> Iterator[str]:
    """Name every row whose label is also another row's, by label for as long as those are few."""
    rows_by_label = defaultdict(list)
    for number, case in zip(parsed.row_numbers, parsed.cases, strict=True):
        rows_by_label[case.label].append(number)
    repeats = [(label, numbers) for label, numbers in rows_by_label.items() if len(numbers) > 1]
    for label, numbers in repeats[:MAX_NAMED_REPEATS]:
        yield _(
            "%(rows)s share the label %(label)s, so they will look the same in results.",
            rows=parsed.row_kind.name_rows(numbers),
            label=quote_names([label]),
        )
    if others := [number for _label, numbers in repeats[MAX_NAMED_REPEATS:] for number in numbers]:
        yield _("%(rows)s have repeated labels too.", rows=parsed.row_kind.name_rows(others))


def _warn_of_copies(cases: Sequence[CaseContent], sent_names: list[str]) -> Iterator[str]:
    cases_per_inputs = Counter(tuple(case.inputs.get(name, "") for name in sent_names) for case in cases)
    copy_count = sum(count - 1 for inputs, count in cases_per_inputs.items() if any(inputs))
    if copy_count:
        yield ngettext(
            "%(num)s case has the same inputs as an earlier one, and so counts twice. Remove it if that is a mistake.",
            "%(num)s cases have the same inputs as earlier ones, and so count twice. Remove them if that is a mistake.",
            copy_count,
        )


def _warn_of_messages_as_text(cases: Sequence[CaseContent], sent_names: list[str]) -> Iterator[str]:
    for name in sent_names:
        if labels := [case.label for case in cases if conversations.resembles_one(case.inputs.get(name))]:
            yield _(
                "The input %(name)s looks like a conversation in %(labels)s, but will be sent as one text. To send it "
                'as separate messages, write a JSON list of messages with only "role" and "content".',
                name=quote_names([name]),
                labels=quote_names(labels, 5),
            )


def _warn_of_damage(cases: Sequence[CaseContent]) -> Iterator[str]:
    """Warn of what may be damage but may also be meant. What can only be damage was refused in reading."""
    if garbled := [case.label for case in cases if _has_garbled_accents(case)]:
        yield _(
            "Accents look broken, as in Ã§ for ç, in %(labels)s. The file may mix encodings: save it as CSV UTF-8.",
            labels=quote_names(garbled, 5),
        )
    if damaged := [case.label for case in cases if _has_reference_damaged_by_excel(case)]:
        yield _(
            "A reference is an Excel error or a number that has lost digits in %(labels)s. Correct it.",
            labels=quote_names(damaged, 5),
        )


def _has_garbled_accents(case: CaseContent) -> bool:
    texts = [*case.references.values(), *(value for value in case.inputs.values() if isinstance(value, str))]
    # Looking for the two letters first is quicker than the pattern.
    return any(GARBLED_UTF_8.search(text) for text in texts if "Ã" in text or "Â" in text)


def _has_reference_damaged_by_excel(case: CaseContent) -> bool:
    texts = [
        text
        for reference in case.references.values()
        for text in (reference.by_field.values() if isinstance(reference, FieldTexts) else [reference])
    ]
    return any(EXCEL_ERROR.fullmatch(text) or ROUNDED_NUMBER.fullmatch(text) for text in texts)


def _warn_of_unplaced_inputs(definition: Definition) -> Iterator[str]:
    if all(step.placed_only for step in definition.steps):
        placed = prompts.placed_names(definition.steps)
        for name in definition.input_names:
            if fold(name) not in placed:
                yield _('No step receives the input "%(name)s". Write {{%(name)s}} in an instruction.', name=name)


def _warn_of_leaked_references(
    definition: Definition, cases: Sequence[CaseContent], sent_names: list[str]
) -> Iterator[str]:
    """Warn of an input that models receive and that equals a step's reference in every case that has one."""
    for step_name in definition.step_names:
        with_reference = [case for case in cases if step_name in case.references]
        if not with_reference:
            continue
        for name in (name for name in sent_names if name not in definition.document_names):
            if all(
                str(case.inputs.get(name, "")).casefold() == case.references[step_name].casefold()
                for case in with_reference
            ):
                yield _(
                    'The input "%(name)s" repeats the reference for "%(step)s", so the models can see the answer.',
                    name=name,
                    step=step_name,
                )
