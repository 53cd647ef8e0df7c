"""The mapping screen's two forms: how the file is read, and what each of its columns is for."""

from collections.abc import Collection
from typing import Any

from werkzeug.datastructures import MultiDict
from wtforms import BooleanField, HiddenField, RadioField, SelectChoice, SelectField

from curator_flask.db.records.batches import CaseCounts
from curator_flask.db.tables import Batch, Upload
from curator_flask.i18n.translate import _
from curator_flask.i18n.translate import lazy_gettext as _l
from curator_flask.names import fold
from curator_flask.providers.text import one_line
from curator_flask.sheets import cells
from curator_flask.sheets.column_mapping import suggestions
from curator_flask.sheets.column_mapping.columns import KnownHeaders
from curator_flask.sheets.column_mapping.mapping import ColumnMapping, column_names
from curator_flask.sheets.importing import ImportMode
from curator_flask.sheets.locales import REGIONS
from curator_flask.sheets.tables import ENCODINGS, SEPARATORS, ReadOptions, Table
from curator_flask.web.forms.base import Form, form_with
from curator_flask.web.forms.number_fields import Number

EXTRA, TAG, IGNORE = "extra", "tag", "ignore"
LAST_ROW = 1_048_576


class ReadingForm(Form):
    sheet = SelectField(_l("Sheet"), default="", validate_choice=False)
    header_row = Number(_l("Header row"), least=1, most=LAST_ROW, whole=True)
    separator = SelectField(_l("Separator"), default="")
    encoding = SelectField(_l("Encoding"), default="")
    locale = SelectField(
        _l("Dates and numbers as in"), choices=[SelectChoice(code, region.sample) for code, region in REGIONS.items()]
    )

    def __init__(self, upload: Upload, **options: Any) -> None:
        super().__init__(data={name: value for name, value in upload.options.items() if value}, **options)

    def offer(self, sheets: Collection[str], table: Table | None) -> None:
        """The blank choice leaves it to the file, and says what was found there."""
        separators = dict(zip(SEPARATORS, (_("Comma"), _("Semicolon"), _("Tab"), _("Vertical bar")), strict=True))
        for field, names in (
            (self.sheet, {name: name for name in sheets}),
            (self.separator, separators),
            (self.encoding, ENCODINGS),
        ):
            seen = getattr(table, field.name, None) if not field.data else None
            automatic = _("Automatic: %(found)s", found=names.get(seen, seen.upper())) if seen else _("Automatic")
            field.choices = [SelectChoice("", automatic), *(SelectChoice(*pair) for pair in names.items())]

    def require_a_sheet(self, sheets: Collection[str]) -> None:
        self.sheet.choices = [SelectChoice("", _("Choose a sheet")), *(SelectChoice(name, name) for name in sheets)]

    def options(self) -> ReadOptions:
        row = int(self.header_row.data) if self.header_row.data else None
        return ReadOptions(
            self.sheet.data or None, row, self.separator.data or None, self.encoding.data or None, self.locale.data
        )


class MappingForm(Form):
    basis = HiddenField()
    batch_version = HiddenField()
    mode = RadioField(
        _l("The batch's present cases"),
        choices=[
            SelectChoice(ImportMode.APPEND.value, _l("Append")),
            SelectChoice(ImportMode.UPDATE.value, _l("Update by label")),
            SelectChoice(ImportMode.REPLACE.value, _l("Replace")),
        ],
    )


class MappingScreen:
    """Fields are named by position, so choices hold only for the same `basis`: one reading, and one version."""

    def __init__(
        self, table: Table, headers: KnownHeaders, batch: Batch | None, basis: str, choices: dict[str, str]
    ) -> None:
        self._table, self._headers, self.names = table, headers, column_names(table)
        tally, sent = (batch.tally, batch.sent_extras) if batch else (CaseCounts(), [])
        self._spellings = {fold(name): name for name in tally.extras}
        definition = headers.definition
        suggested, self._guesses = suggestions.suggest_mapping(table, headers, self._spellings)
        # Only a file with no column that could be a document. Next month's may well use the same labels.
        mode = (
            ImportMode.UPDATE
            if tally.cases and suggested.label is not None and not suggested.inputs
            else ImportMode.APPEND
        )
        self.inputs = {f"input-{index}": name for index, name in enumerate(definition.input_names)}
        self.references = {f"reference-{index}": address for index, address in enumerate(definition.step_names)}
        columns = [
            SelectChoice(
                str(index), f"{cells.column_letters(index)}: {one_line(name, 60)}" if table.header.number else name
            )
            for index, name in enumerate(self.names)
        ]

        def column_field(title: str, nothing: str, index: int | None) -> SelectField:
            return SelectField(
                title, choices=[SelectChoice("", nothing), *columns], default="" if index is None else str(index)
            )

        fields: dict[str, Any] = {"label": column_field(_("Label"), _("None: number the cases"), suggested.label)}
        for block, mapped in ((self.inputs, suggested.inputs), (self.references, suggested.references)):
            fields |= {key: column_field(name, _("No column"), mapped.get(name)) for key, name in block.items()}
        uses = [SelectChoice(EXTRA, _("Extra input")), SelectChoice(TAG, _("Tag")), SelectChoice(IGNORE, _("Ignore"))]
        for index, column in enumerate(columns):
            fields[f"use-{index}"] = SelectField(
                column.label, choices=uses, default=TAG if index in suggested.tags else EXTRA
            )
            fields[f"send-{index}"] = BooleanField(_("Send"), default=fold(self.names[index]) in map(fold, sent))
        formdata = MultiDict(choices) if choices.get("basis") == basis else None
        self.form = form_with(
            MappingForm, fields, formdata=formdata, data={"basis": basis, "mode": mode.value}, meta={"csrf": False}
        )
        self.form.batch_version.data = batch and batch.version
        self.is_valid = self.form.validate()

    def others(self) -> list[int]:
        """The columns that the three blocks leave, without those that have neither a header nor a value."""
        taken, table = self._blocks().in_blocks, self._table
        return [
            index
            for index, name in enumerate(table.header.values)
            if index not in taken and (name or any(table.cell(row, index).strip() for row in table.rows))
        ]

    def mapping(self) -> ColumnMapping:
        mapping, uses = self._blocks(), {index: self.form[f"use-{index}"].data for index in self.others()}
        kept = [index for index, use in uses.items() if use == EXTRA]
        mapping.tags = [index for index, use in uses.items() if use == TAG]
        names = [self._spellings.get(fold(self.names[index]), self.names[index]) for index in kept]
        mapping.extras = dict(zip(self._headers.extra_names(names), kept, strict=True))
        return mapping

    def sent(self) -> list[str]:
        return [name for name, index in self.mapping().extras.items() if self.form[f"send-{index}"].data]

    def is_a_guess(self, key: str) -> bool:
        field = self.form[key]
        return bool(field.default) and field.data == field.default and int(field.default) in self._guesses

    def sample(self, index: int) -> str:
        return one_line(next(filter(str.strip, (self._table.cell(row, index) for row in self._table.rows)), ""), 60)

    def _blocks(self) -> ColumnMapping:
        def chosen(block: dict[str, str]) -> dict[str, int]:
            return {
                name: int(self.form[key].data)
                for key, name in block.items()
                if self.form[key].data and not self.form[key].errors
            }

        return ColumnMapping(chosen({"label": ""}).get(""), chosen(self.inputs), chosen(self.references))
