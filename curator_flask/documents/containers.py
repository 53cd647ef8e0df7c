"""Lists the files in a ZIP or a folder. Nothing is unpacked to disk, and no name can reach outside."""

import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import IO, NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from curator_flask.config import settings
from curator_flask.documents.formats import UnreadableError
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n.translate import _
from curator_flask.messages import coded
from curator_flask.providers.text import CONTROLS, make_storable

# What macOS, Windows and Office leave among people's files. Every name that begins with a dot is such a one too.
CLUTTER = re.compile(r"\..*|__MACOSX|thumbs\.db|desktop\.ini|~\$.*", re.IGNORECASE)
# A path that starts at a root or a drive, or that climbs out of its folder.
LEAVES_ITS_FOLDER = re.compile(r"^/|^[A-Za-z]:/|(?:^|/)\.\.(?:/|$)")
# Bits of a ZIP member's flags.
IS_ENCRYPTED = 0x1
NAME_IS_UTF_8 = 0x800


class Entry(NamedTuple):
    """One file that has not been read yet."""

    path: str  # With / between its folders.
    size: int
    # Returns its bytes, or raises UnreadableError. Check `size` first: no more than that is read.
    read: Callable[[], bytes]


def clean_path(path: str) -> str:
    """Return a path that can be stored and shown, with / between its folders."""
    return CONTROLS.sub(" ", make_storable(path)).replace("\\", "/")


def file_name(path: str) -> str:
    return path.rpartition("/")[2].strip()


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def is_clutter(path: str) -> bool:
    return any(CLUTTER.fullmatch(part) for part in path.split("/") if part != ".")


def list_zip(file: IO[bytes] | Path, name: str) -> list[Entry]:
    """List a ZIP's files. Refuse one that is damaged, or that names a path outside itself."""
    try:
        archive = ZipFile(file)  # It stays open for as long as its entries are kept.
    except (BadZipFile, NotImplementedError, UnicodeError):
        raise InputError(_("%(name)s is damaged, or is not a ZIP file.", name=quote_names([name]))) from None
    entries = []
    for member in archive.infolist():
        path = clean_path(_decode_name(member))
        if LEAVES_ITS_FOLDER.search(path):
            message = _(
                "%(name)s has a file that points outside the ZIP: %(path)s. Make the ZIP again from its folder.",
                name=quote_names([name]),
                path=quote_names([path]),
            )
            raise InputError(message)
        if not path.endswith("/") and not is_clutter(path):
            entries.append(Entry(path, member.file_size, partial(_read_member, archive, member)))
    return with_distinct_paths(entries)


def list_folder(folder: Path) -> Iterator[Entry]:
    """Yield the files in a folder and its subfolders. A link that leads outside it is listed, and cannot be read."""
    root = folder.resolve()
    for parent, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if not is_clutter(name)]
        for file in (Path(parent, name) for name in names if not is_clutter(name)):
            if file.is_file():
                size = file.stat().st_size
                yield Entry(clean_path(file.relative_to(root).as_posix()), size, partial(_read_file, root, file, size))


def with_distinct_paths(entries: Iterable[Entry]) -> list[Entry]:
    """Put each file whose path is taken into a numbered folder, so that neither hides the other."""
    entries_by_path: dict[str, Entry] = {}
    numbers = count(2)
    for entry in entries:
        path = entry.path
        while path in entries_by_path:
            path = f"{next(numbers)}/{entry.path}"
        entries_by_path[path] = entry._replace(path=path)
    return list(entries_by_path.values())


def check_total(sizes: Iterable[int], name: str) -> None:
    """Refuse more files or more bytes than one import may have. `name` is that of the ZIP, the folder or the upload."""
    limits = settings()
    all_sizes = list(sizes)
    if sum(all_sizes) > limits.max_import_mb * 1_000_000:
        message = _(
            "Together, the files of %(name)s are larger than the limit of %(limit)s MB for one import. Import them in "
            "parts.",
            name=quote_names([name]),
            limit=limits.max_import_mb,
        )
        raise InputError(message)
    if len(all_sizes) > limits.max_import_files:
        message = _(
            "%(name)s has more than the limit of %(limit)s files.",
            name=quote_names([name]),
            limit=limits.max_import_files,
        )
        raise InputError(message)


def _decode_name(member: ZipInfo) -> str:
    """Return a member's name. Unless a ZIP says that it is in UTF-8, Python reads it as code page 437.

    But macOS writes UTF-8 without saying so, and Windows in Brazil and western Europe writes code page 850.
    """
    if member.flag_bits & NAME_IS_UTF_8:
        return member.filename
    try:
        raw = member.filename.encode("cp437")
    except UnicodeError:  # A newer Python has taken the name from an extra field in UTF-8.
        return member.filename
    try:
        return raw.decode()
    except UnicodeError:
        return raw.decode("cp850")


def _read_member(archive: ZipFile, member: ZipInfo) -> bytes:
    if member.flag_bits & IS_ENCRYPTED:
        raise UnreadableError(coded("zip_locked", "Its ZIP is protected by a password. Make a ZIP with no password."))
    # Python unpacks a piece of any other method whole, however large that turns out to be.
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise UnreadableError(
            coded(
                "zip_method",
                "Its ZIP uses a kind of compression that cannot be read. Make the ZIP again with the usual settings "
                "(Deflate).",
            )
        )
    try:
        with archive.open(member) as file:
            return file.read(member.file_size + 1)  # Reaching the end checks the checksum.
    except (BadZipFile, EOFError, OSError, NotImplementedError, UnicodeError, zlib.error):
        raise UnreadableError(coded("zip_member_damaged", "It is damaged inside its ZIP.")) from None


def _read_file(root: Path, file: Path, size: int) -> bytes:
    if not file.resolve().is_relative_to(root):
        raise UnreadableError(coded("link_leads_outside", "It is a link to a file outside the folder."))
    try:
        with file.open("rb") as opened:
            return opened.read(size + 1)
    except OSError as problem:
        raise UnreadableError(
            coded("file_unreadable", "It cannot be read: %(cause)s.", cause=problem.strerror)
        ) from None
