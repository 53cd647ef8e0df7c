"""Suggests the column mapping that the import screen starts from.

It guesses, since a person checks it beside the preview.
"""

import re
from collections.abc import Collection, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from curator_flask.interpreters import prompts
from curator_flask.interpreters.definitions import Definition
from curator_flask.names import fold
from curator_flask.sheets.column_mapping.columns import NEAR_SPELLING, REFERENCE_PRECEDENCE, KnownHeaders
from curator_flask.sheets.column_mapping.mapping import ColumnMapping, column_names, find_ambiguous_header
from curator_flask.sheets.documents.file_index import holds_file_names
from curator_flask.sheets.tables import Table

# How many rows are measured to find the column with the longest texts.
SAMPLED_ROWS = 50


class Suggestion(NamedTuple):
    """A suggested mapping, and which of its columns are only guesses."""

    mapping: ColumnMapping
    guessed_columns: set[int]


def suggest_mapping(
    table: Table, headers: KnownHeaders, known_extras: Collection[str], has_files: bool = False
) -> Suggestion:
    """Map columns by header, then by a near spelling. If no header names an input, the longest texts are the first.

    `known_extras` are the folded names of the batch's extra inputs. They are not guessed to be the first input.
    With `has_files`, or where that input is a document, a column of file names comes before any longer texts.
    """
    definition = headers.definition
    mapping = ColumnMapping.from_columns(headers.columns(column_names(table), table.declared_columns, first_wins=True))
    certain_columns = mapping.main_columns
    needs_first_input = not mapping.inputs
    wants_files = has_files or definition.inputs[0].is_document

    _map_prefixed_fields(mapping, definition)
    steps_without_fields = [name for name in definition.step_names if name not in mapping.fields]
    _map_near_spellings(steps_without_fields, mapping.references, mapping.extras)
    input_names = definition.input_names[1:] if needs_first_input else definition.input_names
    _map_near_spellings(input_names, mapping.inputs, mapping.extras)
    _map_usual_reference_header(mapping, definition, known_extras)

    new_extras = {name: index for name, index in mapping.extras.items() if fold(name) not in known_extras}
    if new_extras and find_ambiguous_header(mapping, table, headers):
        certain_columns -= set(mapping.references.values())
    if new_extras and needs_first_input:
        likeliest = max(new_extras, key=lambda name: _rate_as_input(table, new_extras[name], wants_files))
        mapping.inputs[definition.input_names[0]] = mapping.extras.pop(likeliest)
    elif needs_first_input and wants_files and mapping.label is not None and names_files(table, mapping.label):
        mapping.inputs[definition.input_names[0]] = mapping.label  # A column such as "name" can be both.
    _map_fields_in_instructions(mapping, definition, known_extras)
    return Suggestion(mapping, guessed_columns=mapping.main_columns - certain_columns)


def _map_near_spellings(names: Sequence[str], mapped: dict[str, int], extras: dict[str, int]) -> None:
    """Move a column from `extras` to `mapped` for each unmapped name that its header nearly spells."""
    for name in names:
        if name in mapped:
            continue
        extras_by_folded_name = {fold(extra): extra for extra in extras}
        if matches := get_close_matches(fold(name), extras_by_folded_name, n=1, cutoff=NEAR_SPELLING):
            mapped[name] = extras.pop(extras_by_folded_name[matches[0]])


def _map_usual_reference_header(mapping: ColumnMapping, definition: Definition, known_extras: Collection[str]) -> None:
    """Take a column such as "expected" for the last step's references, if that step has none.

    In a chain of several steps, such a header does not say which step it is for. The last is likeliest.
    """
    last_step = definition.step_names[-1]
    names_in_use = {*known_extras, *prompts.placed_names(definition.steps)}
    usual_headers = REFERENCE_PRECEDENCE.keys() - names_in_use
    candidates = [name for name in mapping.extras if fold(name) in usual_headers]
    if candidates and last_step not in (*mapping.references, *mapping.fields):
        mapping.references[last_step] = mapping.extras.pop(candidates[0])


def _map_prefixed_fields(mapping: ColumnMapping, definition: Definition) -> None:
    """Take each column such as `Dados.data` for a field of that step, although the step does not have it yet."""
    for header in list(mapping.extras):
        for step_name in definition.step_names:
            name = name_field(header, step_name)
            if name != header and fold(name) not in map(fold, mapping.fields.get(step_name, {})):
                mapping.fields.setdefault(step_name, {})[name] = mapping.extras.pop(header)
                break


def _map_fields_in_instructions(mapping: ColumnMapping, definition: Definition, known_extras: Collection[str]) -> None:
    """Take the columns that a step's instruction asks for as JSON to be its fields, if it has no references yet."""
    names_in_use = {*known_extras, *prompts.placed_names(definition.steps)}
    for step_name, step in zip(definition.step_names, definition.steps, strict=True):
        words = _to_words(" ".join(filter(None, (step.system, step.instruction))))
        if step_name in (*mapping.references, *mapping.fields) or " json " not in words:
            continue
        asked_for = [name for name in mapping.extras if _to_words(name) in words]
        headers = [name for name in asked_for if fold(name) not in names_in_use]
        if len(headers) > 1:
            mapping.fields[step_name] = {header: mapping.extras.pop(header) for header in headers}


def name_field(header: str, step_name: str) -> str:
    """Return the name of the field that a column gives: its header, less any `Dados.` before it."""
    dots = step_name.count(".") + 1
    parts = header.split(".")
    name = ".".join(parts[dots:]).strip()
    return name if name and fold(".".join(parts[:dots])) == fold(step_name) else header


def names_files(table: Table, index: int) -> bool:
    return holds_file_names(table.cell(row, index).strip() for row in table.rows[:SAMPLED_ROWS])


def _rate_as_input(table: Table, index: int, wants_files: bool) -> tuple[bool, int]:
    """Return whether a column names the files that are wanted, and how many characters its first rows have."""
    characters = sum(len(table.cell(row, index)) for row in table.rows[:SAMPLED_ROWS])
    return wants_files and names_files(table, index), characters


def _to_words(text: str) -> str:
    """Return a text's words with a space on either side of each, so that a search finds only whole ones."""
    words = re.findall(r"[^\W_]+", fold(text))
    return f" {' '.join(words)} "
