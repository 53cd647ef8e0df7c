"""The mapping screen's two forms: how the file is read, and what each of its columns is for."""

from collections.abc import Collection, Mapping
from typing import Any

from werkzeug.datastructures import MultiDict
from wtforms import BooleanField, HiddenField, RadioField, SelectChoice, SelectField

from curator_flask.batches import batches
from curator_flask.db.records.batches import CaseCounts
from curator_flask.db.records.graders import GraderChoice
from curator_flask.db.tables import Batch, Upload
from curator_flask.i18n.translate import _
from curator_flask.i18n.translate import lazy_gettext as _l
from curator_flask.names import fold
from curator_flask.providers.text import one_line
from curator_flask.recordings.columns import AnswerColumns
from curator_flask.sheets import cells
from curator_flask.sheets.column_mapping import suggestions
from curator_flask.sheets.column_mapping.columns import Column, KnownHeaders, Role
from curator_flask.sheets.column_mapping.mapping import (
    ColumnMapping,
    ParsedCases,
    column_names,
    holds_lists,
    may_list_alternatives,
)
from curator_flask.sheets.importing import ImportMode
from curator_flask.sheets.locales import REGIONS
from curator_flask.sheets.tables import ENCODINGS, SEPARATORS, ReadOptions, Table
from curator_flask.web.forms.base import Form, build_form
from curator_flask.web.forms.number_fields import Number
from curator_flask.web.imports import answer_columns
from curator_flask.web.imports.field_columns import FieldColumns
from graders.one_of import OneOf
from graders.tolerant import Tolerant

# What can be done with a column that is not the label, an input or a reference.
EXTRA = "extra"
TAG = "tag"
IGNORE = "ignore"
ANSWER = "answer"
# What a list in a column of references can mean.
ANY_ITEM = "any"
WHOLE_LIST = "whole"
LAST_ROW = 1_048_576  # The most rows that an Excel sheet has.


class ReadingForm(Form):
    """How the file is read. A blank field is worked out from the file."""

    sheet = SelectField(_l("Sheet"), default="", validate_choice=False)
    header_row = Number(_l("Header row"), minimum=1, maximum=LAST_ROW, whole=True)
    separator = SelectField(_l("Separator"), default="")
    encoding = SelectField(_l("Encoding"), default="")
    locale = SelectField(
        _l("Dates and numbers look like"),
        choices=[SelectChoice(code, region.sample) for code, region in REGIONS.items()],
    )

    def __init__(self, upload: Upload, **options: Any) -> None:
        super().__init__(data={name: value for name, value in upload.options.items() if value}, **options)

    def set_choices(self, sheets: Collection[str], table: Table | None) -> None:
        """Fill the three lists. The blank choice leaves it to the file, and says what was detected there."""
        separators = dict(zip(SEPARATORS, (_("Comma"), _("Semicolon"), _("Tab"), _("Vertical bar")), strict=True))
        for field, names in (
            (self.sheet, {name: name for name in sheets}),
            (self.separator, separators),
            (self.encoding, ENCODINGS),
        ):
            detected = None if field.data else getattr(table, field.name, None)
            automatic = _("Automatic")
            if detected:
                automatic = _("Automatic: %(found)s", found=names.get(detected, detected.upper()))
            choices = [SelectChoice(value, name) for value, name in names.items()]
            field.choices = [SelectChoice("", automatic), *choices]

    def require_a_sheet(self, sheets: Collection[str]) -> None:
        """Take away the automatic choice of sheet, for a file in which several could hold the cases."""
        self.sheet.choices = [SelectChoice("", _("Choose a sheet")), *(SelectChoice(name, name) for name in sheets)]

    def to_read_options(self) -> ReadOptions:
        return ReadOptions(
            sheet=self.sheet.data or None,
            header_row=int(self.header_row.data) if self.header_row.data else None,
            separator=self.separator.data or None,
            encoding=self.encoding.data or None,
            locale=self.locale.data,
        )


class MappingForm(Form):
    """The mapping screen's fixed fields. `MappingScreen` adds those for the columns."""

    basis = HiddenField()
    batch_version = HiddenField()
    # A mode that still equals this was not chosen by the user, and follows the columns when they change.
    suggested_mode = HiddenField()
    leave_out = BooleanField(_l("Import only the cases that have their documents"))
    mode = RadioField(
        _l("The cases already in the batch"),
        choices=[
            SelectChoice(ImportMode.APPEND.value, _l("Append")),
            SelectChoice(ImportMode.UPDATE.value, _l("Update by label")),
            SelectChoice(ImportMode.REPLACE.value, _l("Replace")),
        ],
    )


class MappingScreen:
    """Builds the form that says what each column is for, and reads the column mapping back from it.

    Fields are named by position, so `choices` hold only for the `basis` that they were made on: a digest of the
    file's headers and one version of the interpreter. `inputs` and `references` map each field's name to
    the name of its input or step, and `names` holds the columns' names.
    """

    def __init__(
        self,
        table: Table,
        headers: KnownHeaders,
        batch: Batch | None,
        basis: str,
        choices: dict[str, str],
        *,
        user_locale: str,
        known_graders: Mapping[str, GraderChoice],
        has_files: bool,
    ) -> None:
        self._table = table
        self._headers = headers
        self._batch = batch
        self.names = column_names(table)
        counts = batch.tally if batch else CaseCounts()
        self._extra_spellings = {fold(name): name for name in counts.extras}
        suggested, self._guessed_columns = suggestions.suggest_mapping(table, headers, self._extra_spellings, has_files)
        self._agreed_column = suggested.agreed
        self.inputs = {f"input-{index}": name for index, name in enumerate(headers.definition.input_names)}
        self.references = {f"reference-{index}": name for index, name in enumerate(headers.definition.step_names)}

        mode = ImportMode.UPDATE if self._can_only_correct(suggested) else ImportMode.APPEND
        formdata = MultiDict(choices) if choices.get("basis") == basis else None
        self.field_columns = FieldColumns(table, headers.definition, known_graders, suggested, formdata)
        fields = self._build_fields(suggested, batch.sent_extras if batch else [])
        fields |= self.field_columns.build_fields(user_locale)
        self.form = build_form(
            MappingForm, fields, formdata=formdata, data={"basis": basis, "mode": mode.value}, meta={"csrf": False}
        )
        self._is_untouched = formdata is None
        self._has_chosen_mode = formdata is not None and choices.get("mode") != choices.get("suggested_mode")
        self.form.batch_version.data = batch.version if batch else None
        self.is_valid = self.form.validate()

    def suggest_mode(self, is_already_in_batch: bool) -> None:
        """Preselect whether to append or update, unless the user has chosen."""
        is_an_update = is_already_in_batch or self._can_only_correct(self._read_main_columns())
        mode = ImportMode.UPDATE if is_an_update else ImportMode.APPEND
        if not self._has_chosen_mode:
            self.form.mode.data = mode.value
        self.form.suggested_mode.data = "" if self._has_chosen_mode else mode.value

    def _can_only_correct(self, mapping: ColumnMapping) -> bool:
        """Return whether the file has labels and no input, so that it can only update the cases that the batch has."""
        return bool(self._batch and self._batch.tally.cases and mapping.label is not None and not mapping.inputs)

    def take_back_guessed_inputs(self) -> None:
        """Leave each input whose column was only guessed without one, unless the user has already seen the guess."""
        for field_name in self.inputs:
            if self._is_untouched and self.is_a_guess(field_name):
                self.form[field_name].data = ""

    def free_columns(self) -> list[int]:
        """Return the columns that are not the label, an input or a step's reference, except wholly empty ones."""
        taken = {*self._read_main_columns().main_columns, self._agreed_column}
        return [
            index
            for index, header in enumerate(self._table.header.values)
            if index not in taken and (header or self._first_value(index))
        ]

    def other_columns(self) -> list[int]:
        """Return those of the free columns that are not fields either."""
        free_columns = self.free_columns()
        field_columns = ColumnMapping(fields=self.field_columns.read_columns(free_columns)).field_columns
        return [index for index in free_columns if index not in field_columns]

    def read_mapping(self) -> ColumnMapping:
        """Return what the form says that each column is for."""
        mapping = self._read_main_columns()
        mapping.fields = self.field_columns.read_columns(self.free_columns())
        mapping.agreed = self._agreed_column
        uses = {index: self.form[f"use-{index}"].data for index in self.other_columns()}
        mapping.tags = [index for index, use in uses.items() if use == TAG]
        extra_columns = [index for index, use in uses.items() if use == EXTRA]
        # An extra input that the batch already has keeps the batch's spelling.
        names = [self._extra_spellings.get(fold(self.names[index]), self.names[index]) for index in extra_columns]
        mapping.extras = dict(zip(self._headers.extra_names(names), extra_columns, strict=True))
        mapping.steps_with_alternatives = {
            step_name
            for field_name, step_name in self.references.items()
            if self.asks_about_lists(field_name) and self._read_list_meaning(field_name) == ANY_ITEM
        }
        return mapping

    def asks_about_lists(self, field_name: str) -> bool:
        """Return whether a step's column holds lists, and the step's grader could take them as alternatives."""
        index = self._read_column(field_name)
        can_take_alternatives = self._get_grader_name(field_name) in (Tolerant.name, OneOf.name)
        return index is not None and can_take_alternatives and holds_lists(self._table, index)

    def list_field(self, field_name: str) -> SelectField:
        """Return the field that says what the lists in a step's column mean, set to the likelier meaning if blank."""
        field: SelectField = self.form[f"lists-{field_name}"]
        field.data = self._read_list_meaning(field_name)
        return field

    def _read_list_meaning(self, field_name: str) -> str:
        index = self._read_column(field_name)
        if chosen := self.form[f"lists-{field_name}"].data:
            return str(chosen)
        may_be_alternatives = index is not None and may_list_alternatives(
            self._table, index, self.references[field_name]
        )
        return ANY_ITEM if may_be_alternatives or self._get_grader_name(field_name) == OneOf.name else WHOLE_LIST

    def _get_grader_name(self, field_name: str) -> str:
        step_key = self._headers.definition.step_keys_by_name[self.references[field_name]]
        return batches.get_grader(self._batch, step_key).name if self._batch else Tolerant.name

    def sent_extras(self) -> list[str]:
        """Return the names of the extra inputs that are ticked to be sent to the models."""
        return [name for name, index in self.read_mapping().extras.items() if self.form[f"send-{index}"].data]

    def read_answer_columns(self, parsed: ParsedCases) -> AnswerColumns:
        """Return the cells of the columns that hold answers which were given already."""
        indexes = [index for index in self.other_columns() if self.form[f"use-{index}"].data == ANSWER]
        return answer_columns.read(self.form, self._table, parsed, indexes)

    def is_a_guess(self, field_name: str) -> bool:
        """Return whether a field still holds a column that was only guessed for it."""
        field = self.form[field_name]
        return bool(field.default) and field.data == field.default and int(field.default) in self._guessed_columns

    def sample(self, index: int) -> str:
        """Return a short example of what a column holds."""
        return one_line(self._first_value(index), 60)

    def _first_value(self, index: int) -> str:
        """Return a column's first cell that is not blank, or "" if there is none."""
        values = (self._table.cell(row, index) for row in self._table.rows)
        return next((value for value in values if value.strip()), "")

    def _build_fields(self, suggested: ColumnMapping, sent_extras: Collection[str]) -> dict[str, Any]:
        columns = []
        for index, name in enumerate(self.names):
            title = f"{cells.column_letters(index)}: {one_line(name, 60)}" if self._table.header.number else name
            columns.append(SelectChoice(str(index), title))

        def column_field(title: str, blank_label: str, index: int | None) -> SelectField:
            default = "" if index is None else str(index)
            return SelectField(title, choices=[SelectChoice("", blank_label), *columns], default=default)

        fields: dict[str, Any] = {"label": column_field(_("Label"), _("None: number the cases"), suggested.label)}
        for field_name, name in self.inputs.items():
            fields[field_name] = column_field(name, _("No column"), suggested.inputs.get(name))
        for field_name, name in self.references.items():
            fields[field_name] = column_field(name, _("No column"), suggested.references.get(name))
            fields[f"lists-{field_name}"] = SelectField(
                _("What a list means for %(step)s", step=name),
                choices=[
                    SelectChoice(ANY_ITEM, _("Any one item is right")),
                    SelectChoice(WHOLE_LIST, _("The answer is the whole list")),
                ],
                validate_choice=False,
            )

        uses = [
            SelectChoice(EXTRA, _("Extra input")),
            SelectChoice(TAG, _("Tag")),
            SelectChoice(ANSWER, _("An answer already given")),
            SelectChoice(IGNORE, _("Ignore")),
        ]
        sent_names = {fold(name) for name in sent_extras}
        for index, column in enumerate(columns):
            default_use = TAG if index in suggested.tags else EXTRA
            if self._table.declared_columns.get(index) == Column(Role.IGNORED):
                default_use = IGNORE
            fields[f"use-{index}"] = SelectField(column.label, choices=uses, default=default_use)
            fields[f"send-{index}"] = BooleanField(_("Send"), default=fold(self.names[index]) in sent_names)
            fields |= answer_columns.build_fields(index, self.names[index], self._headers.definition.step_names)
        return fields

    def _read_main_columns(self) -> ColumnMapping:
        """Return a mapping of only the label, the inputs and the references."""
        return ColumnMapping(
            label=self._read_column("label"),
            inputs=self._read_columns(self.inputs),
            references=self._read_columns(self.references),
        )

    def _read_columns(self, names_by_field: dict[str, str]) -> dict[str, int]:
        columns = {name: self._read_column(field_name) for field_name, name in names_by_field.items()}
        return {name: index for name, index in columns.items() if index is not None}

    def _read_column(self, field_name: str) -> int | None:
        field = self.form[field_name]
        return int(field.data) if field.data and not field.errors else None
