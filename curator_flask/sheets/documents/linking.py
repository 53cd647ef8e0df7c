"""Puts documents into cases, in place of the cells that name them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from curator_flask.batches.cases import CaseContent
from curator_flask.db.records.documents import CaseDocument
from curator_flask.documents import containers
from curator_flask.documents.formats import UnreadableError
from curator_flask.errors import quote_names
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, ngettext, translate_message
from curator_flask.interpreters.definitions import Definition
from curator_flask.messages import coded
from curator_flask.sheets.column_mapping.mapping import ParsedCases
from curator_flask.sheets.documents.file_index import FileIndex
from curator_flask.sheets.places import RowKind

MAX_LISTED_PROBLEMS = 50
MISSING = coded("document_missing", "There is no such file.")
OUTSIDE = coded("document_outside", "The name points outside the folder or the ZIP.")


class FoundFile(NamedTuple):
    """A file that can be a document."""

    sha256: str
    is_scan: bool


# Given a file's path, it returns what was found, or raises UnreadableError.
LookUp = Callable[[str], FoundFile]


class Problem(NamedTuple):
    """Why one name gives no document."""

    name: str
    cause: str


@dataclass
class Links:
    """The cases that have all the documents that they name, and what became of each name. Rows go by number."""

    parsed: ParsedCases
    matched: int = 0
    scan_rows: list[int] = field(default_factory=list)
    scan_names: list[str] = field(default_factory=list)
    rows_by_problem: defaultdict[Problem, list[int]] = field(default_factory=lambda: defaultdict(list))
    used_paths: set[str] = field(default_factory=set)

    @property
    def left_out_rows(self) -> set[int]:
        return {row for rows in self.rows_by_problem.values() for row in rows}

    def summarise(self) -> str:
        """Count the documents, as in "30 matched, 2 missing, 10 are scans"."""
        missing = sum(len(rows) for problem, rows in self.rows_by_problem.items() if problem.cause == MISSING)
        refused = sum(map(len, self.rows_by_problem.values())) - missing
        parts = [ngettext("%(num)s matched", "%(num)s matched", self.matched)]
        if missing:
            parts.append(_("%(count)s missing", count=figures.count(missing)))
        if refused:
            parts.append(ngettext("%(num)s refused", "%(num)s refused", refused))
        if self.scan_rows:
            parts.append(ngettext("%(num)s is a scan", "%(num)s are scans", len(self.scan_rows)))
        return ", ".join(parts)

    def describe_problems(self, row_kind: RowKind | None) -> Iterator[str]:
        """Yield a sentence for each file that is missing or refused. Without a sheet, there are no rows to name."""
        for problem, rows in list(self.rows_by_problem.items())[:MAX_LISTED_PROBLEMS]:
            place = f"{row_kind.name_rows(rows)}, " if row_kind else ""
            yield f'{place}"{problem.name}": {translate_message(problem.cause)}'
        if (unlisted := len(self.rows_by_problem) - MAX_LISTED_PROBLEMS) > 0:
            yield _("And %(count)s more.", count=figures.count(unlisted))


def list_named_paths(cases: Collection[CaseContent], definition: Definition, index: FileIndex) -> list[str]:
    """Return the paths of all the files that the cases may mean."""
    cells = (str(case.inputs.get(name, "")) for case in cases for name in definition.document_names)
    return list(dict.fromkeys(path for cell in cells if cell for path in index.find(cell)))


def link(parsed: ParsedCases, definition: Definition, index: FileIndex, look_up: LookUp) -> Links:
    """Find each case's documents. A case that names a file that is missing or refused is left out."""
    links = Links(replace(parsed, cases=[], row_numbers=[]))
    for row, case in zip(parsed.row_numbers, parsed.cases, strict=True):
        cells = {name: str(case.inputs[name]) for name in definition.document_names if case.inputs.get(name)}
        documents = {}
        for name, cell in cells.items():
            paths = index.find(cell)
            links.used_paths.update(paths)
            try:
                found = _choose_file(cell, paths, look_up)
            except UnreadableError as problem:
                shown_name = containers.clean_path(cell).removeprefix("./")[-200:]
                links.rows_by_problem[Problem(shown_name, str(problem))].append(row)
                continue
            documents[name] = CaseDocument(found.sha256, containers.file_name(paths[0]))
            links.matched += 1
            if found.is_scan:
                links.scan_rows.append(row)
                links.scan_names.append(documents[name].name)
        if len(documents) == len(cells):
            links.parsed.cases.append(replace(case, inputs=case.inputs | documents))
            links.parsed.row_numbers.append(row)
    return links


def _choose_file(cell: str, paths: list[str], look_up: LookUp) -> FoundFile:
    if not paths:
        raise UnreadableError(OUTSIDE if containers.LEAVES_ITS_FOLDER.search(containers.clean_path(cell)) else MISSING)
    files = set(map(look_up, paths))
    if len(files) > 1:
        raise UnreadableError(
            coded(
                "document_name_shared",
                "Several files have this name: %(paths)s. Write the folder too, to say which one you mean.",
                paths=quote_names((path if "/" in path else f"./{path}" for path in paths), 4),
            )
        )
    return files.pop()
