"""Which file of a ZIP or a folder a cell means."""

import unicodedata
from io import BytesIO
from zipfile import ZIP_BZIP2

import pytest

from curator_flask.documents import containers
from curator_flask.documents.formats import UnreadableError
from curator_flask.errors import InputError
from curator_flask.sheets.documents import bundles
from curator_flask.sheets.documents.file_index import FileIndex, holds_file_names
from tests.support.documents import zipped

DECOMPOSED = unicodedata.normalize("NFD", "março/Ofício 1.PDF")


def list_zip(data):
    return containers.list_zip(BytesIO(data), "casos.zip")


@pytest.mark.parametrize(
    ("cell", "paths"),
    [
        ("ofício 1.pdf", [DECOMPOSED]),
        ("Março\\Ofício 1.pdf", [DECOMPOSED]),
        ("a.pdf", ["a.pdf", "abril/a.pdf"]),
        ("./a.pdf", ["a.pdf"]),
        ("abril/a.pdf", ["abril/a.pdf"]),
        ("Ofício 1", [DECOMPOSED]),
        ("maio/a.pdf", []),
        ("../a.pdf", []),
        ("/a.pdf", []),
    ],
)
def test_cell_means_the_files_of_its_name_or_path(cell, paths):
    assert FileIndex([DECOMPOSED, "a.pdf", "abril/a.pdf"]).find(cell) == paths


def test_what_systems_leave_in_a_zip_is_skipped():
    names = ["a/", "a/1.pdf", "__MACOSX/a/._1.pdf", "a/.DS_Store", "Thumbs.db", "~$casos.xlsx"]
    assert [entry.path for entry in list_zip(zipped(dict.fromkeys(names, b"")))] == ["a/1.pdf"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp850"])
def test_name_is_read_from_a_zip_that_does_not_give_its_encoding(encoding):
    name = "citação.pdf".encode(encoding)
    placeholder = "x" * len(name)
    assert list_zip(zipped({placeholder: b""}).replace(placeholder.encode(), name))[0].path == "citação.pdf"


@pytest.mark.parametrize("path", ["../a.pdf", "a/../../a.pdf", "/a.pdf", "..\\a.pdf", "C:\\a.pdf"])
def test_zip_that_names_a_path_outside_itself_is_refused(path):
    with pytest.raises(InputError, match=r'"casos\.zip" has a file that points outside the ZIP'):
        list_zip(zipped({path: b""}))


def test_damaged_zip_and_damaged_member_are_refused():
    data = zipped({"a.txt": b"abcdef"}, method=0)
    with pytest.raises(InputError, match="is damaged, or is not a ZIP"):
        list_zip(data[:40])
    with pytest.raises(UnreadableError, match="damaged inside its ZIP"):
        list_zip(data.replace(b"abcdef", b"abcdeX"))[0].read()
    with pytest.raises(UnreadableError, match="kind of compression"):
        list_zip(zipped({"a.txt": b"a"}, ZIP_BZIP2))[0].read()


def test_member_that_understates_its_size_is_not_unpacked_further():
    size = 5_000_000
    data = zipped({"a.txt": bytes(size)}).replace(size.to_bytes(4, "little"), (10).to_bytes(4, "little"))
    with pytest.raises(UnreadableError, match="damaged inside its ZIP"):
        list_zip(data)[0].read()


def test_link_that_leaves_the_folder_is_not_followed(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "outside.txt").write_text("private")
    (tmp_path / "docs/a.txt").symlink_to(tmp_path / "outside.txt")
    [entry] = containers.list_folder(tmp_path / "docs")
    with pytest.raises(UnreadableError, match="link to a file outside"):
        entry.read()


def test_files_with_no_sheet_are_cases_in_natural_order_with_distinct_labels():
    table = bundles.build_table(["10.pdf", "2.pdf", "b/1.pdf", "a/1.pdf"], "mandado")
    assert [row.values[0] for row in table.rows] == ["2.pdf", "10.pdf", "a/1.pdf", "b/1.pdf"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [(["a.pdf", "", "b.DOCX", "sem anexo"], True), (["Veja\na.pdf"], False), (["https://example.org/a.pdf"], False)],
)
def test_column_of_file_names_is_recognised(cells, expected):
    assert holds_file_names(cells) == expected
