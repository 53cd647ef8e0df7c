"""Finds the files that a cell may mean, by name or by path, whatever its letter case and Unicode composition."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from curator_flask.db.records.documents import CaseDocument
from curator_flask.documents import containers, formats

# A file's name has no line break, and no system allows a longer one.
MAX_PATH_CHARACTERS = 1000
# A column may have a few blanks that say so, or a few files of another type.
USUAL_SHARE = 0.5


class FileIndex:
    """The paths of some files. A cell is only ever looked up here, so no name can reach any other file."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths_by_name: defaultdict[str, list[str]] = defaultdict(list)
        for path in paths:
            self._paths_by_name[split_path(path)[-1]].append(path)

    def find(self, cell: str) -> list[str]:
        """Return the paths that a cell may mean. It may leave out the file's ending, as Windows does."""
        with_endings = (cell + ending for ending in formats.MEDIA_TYPE_BY_ENDING)
        return self.find_exactly(cell) or [path for name in with_endings for path in self.find_exactly(name)]

    def find_exactly(self, cell: str) -> list[str]:
        """Return the paths that end in the cell's name or path. A whole path, such as `./a.pdf`, means just itself."""
        parts = split_path(cell)
        paths = [path for path in self._paths_by_name.get(parts[-1], ()) if split_path(path)[-len(parts) :] == parts]
        whole_paths = [path for path in paths if split_path(path) == parts]
        gives_a_path = "/" in containers.clean_path(cell)
        matches = whole_paths if gives_a_path and whole_paths else paths
        # Some systems can hold both A.pdf and a.pdf. Then a whole path means the one that is spelt just so.
        return [path for path in matches if gives_a_path and cell.removeprefix("./") == path] or matches


def split_path(path: str) -> tuple[str, ...]:
    """Return a path's folders and name, in a form that is equal for all spellings of it."""
    parts = unicodedata.normalize("NFC", containers.clean_path(path).casefold()).split("/")
    return tuple(part.strip() for part in parts if part != ".") or ("",)


def assign_paths(documents: Iterable[CaseDocument]) -> dict[tuple[str, str], str]:
    """Return the path under which a batch's export names each document, by its hash and name.

    That is its name, or where different files share one, that name in a folder that is named after its content.
    """
    by_name: defaultdict[tuple[str, ...], dict[tuple[str, str], None]] = defaultdict(dict)
    for document in documents:
        by_name[split_path(document.name)][document.sha256, document.name] = None
    return {
        (sha256, name): name if len(namesakes) == 1 else f"{sha256[:12]}/{name}"
        for namesakes in by_name.values()
        for sha256, name in namesakes
    }


def is_file_name(text: str) -> bool:
    """Return whether a cell looks like the name of a document's file, and not like a text that ends in one."""
    is_one_short_line = len(text) <= MAX_PATH_CHARACTERS and "\n" not in text
    return is_one_short_line and "://" not in text and formats.find_media_type(text) is not None


def holds_file_names(values: Iterable[str]) -> bool:
    filled = [value for value in values if value]
    return bool(filled) and sum(map(is_file_name, filled)) > USUAL_SHARE * len(filled)
