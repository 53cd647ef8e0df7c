"""Reads a suite's cases from a case file, a ZIP or a folder, with the documents that they name."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from curator_flask.db.records.graders import GraderChoice
from curator_flask.documents import containers
from curator_flask.documents.containers import Entry
from curator_flask.errors import InputError, quote_names
from curator_flask.grading import step_fields
from curator_flask.interpreters import prompts
from curator_flask.interpreters.definitions import Definition
from curator_flask.names import fold
from curator_flask.sheets import locales, reading
from curator_flask.sheets.column_mapping import mapping
from curator_flask.sheets.column_mapping.mapping import ColumnMapping, ParsedCases
from curator_flask.sheets.documents import bundles, file_index, local_files
from curator_flask.sheets.documents.local_files import Track
from curator_flask.sheets.tables import ReadOptions
from curator_flask.suites.schema import SuiteFile
from graders.one_of import OneOf


@dataclass(frozen=True)
class CaseSource:
    """All that a suite says about how its cases are read. `folder` is the suite's own."""

    file: SuiteFile
    folder: Path
    definition: Definition
    graders: Sequence[GraderChoice]

    def read(self, path: Path, track: Track) -> ParsedCases:
        if path.is_dir() or containers.is_zip(path.name):
            return self._read_bundle(path, track)
        parsed = self._read_case_file(path)
        place = self.folder / self.file.documents_folder if self.file.documents_folder else path.parent
        if not self.definition.document_names:
            self._refuse_file_names_as_text(parsed, containers.list_folder(place))
            return parsed
        return local_files.add_documents(parsed, self.definition, _list_files(place), str(place), True, track)

    def _read_bundle(self, path: Path, track: Track) -> ParsedCases:
        """Read a ZIP or a folder. If it has no case file, each of its files is a case."""
        case_file, entries = bundles.split(_list_files(path))
        if case_file:
            with TemporaryDirectory() as folder:
                copy = Path(folder, "cases" + Path(case_file.path).suffix)
                copy.write_bytes(bundles.read_case_file(case_file))
                parsed = self._read_case_file(copy, shown_as=f"{path}/{case_file.path}")
        elif self.definition.document_names:
            table = bundles.build_table([entry.path for entry in entries], self.definition.document_names[0])
            columns = ColumnMapping.from_columns(list(table.declared_columns.values()))
            parsed = mapping.build_cases(columns, table, self.definition)
        else:
            example = quote_names(self.definition.input_names[:1])
            raise InputError(f"{path} has no case file. If each of its files is a case, add documents = [{example}].")
        if not self.definition.document_names:
            self._refuse_file_names_as_text(parsed, entries)
            return parsed
        return local_files.add_documents(parsed, self.definition, entries, str(path), case_file is not None, track)

    def _read_case_file(self, path: Path, shown_as: str | None = None) -> ParsedCases:
        file = self.file
        options = ReadOptions(
            sheet=file.sheet,
            header_row=file.header_row,
            separator=file.separator,
            encoding=file.encoding,
            locale=file.locale or locales.find_in_environment(),
        )
        fields = (list(step_fields.list_comparisons(choice)) for choice in self.graders)
        return reading.read_file(
            path,
            self.definition,
            file.ignore_columns,
            options,
            file.columns,
            file.send_columns,
            steps_with_alternatives=[step.name for step in file.steps if step.grader == OneOf.name],
            fields={name: names for name, names in zip(self.definition.step_names, fields, strict=True) if names},
            shown_as=shown_as,
        )

    def _refuse_file_names_as_text(self, parsed: ParsedCases, entries: Iterable[Entry]) -> None:
        """Refuse to send the names of files in place of the files, unless the suite has said which it means.

        The models would guess from the names, and their grades would look like any others.
        """
        if self.file.documents is not None:
            return
        sent_names = prompts.sent_names(self.definition, self.file.send_columns)
        names = dict.fromkeys(name for case in parsed.cases for name in case.inputs if fold(name) in sent_names)
        columns = {name: [str(case.inputs.get(name, "")) for case in parsed.cases] for name in names}
        suspects = {name: cells for name, cells in columns.items() if file_index.holds_file_names(cells)}
        if not suspects:
            return
        index = file_index.FileIndex(entry.path for entry in entries)
        for name, cells in suspects.items():
            if example := next((cell for cell in cells if cell and index.find(cell)), None):
                raise InputError(
                    f"The input {quote_names([name])} holds the names of files, such as {quote_names([example])}, and "
                    f"the models would get only those names. To send the files, add "
                    f"documents = [{quote_names([name])}] to the suite. To send only the names, add documents = []."
                )


def _list_files(place: Path) -> list[Entry]:
    if place.is_dir():
        return list(containers.list_folder(place))
    if not place.is_file():
        raise InputError(f"There is no folder or ZIP file {place}.")
    try:
        entries = containers.list_zip(place, place.name)
    except OSError as problem:
        raise InputError(f"{place} cannot be read: {problem.strerror}.") from None
    containers.check_total((entry.size for entry in entries), place.name)
    return entries
