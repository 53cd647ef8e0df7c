import pytest

from curator_flask.sheets.reading import read_file
from curator_flask.sheets.tables import ReadOptions
from tests.support.letters import DEFINITION


@pytest.fixture
def find(tmp_path):
    def find(content, name="cases.xlsx", ignored=(), **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_file(tmp_path / name, DEFINITION, ignored, ReadOptions(**options))

    return find


@pytest.fixture
def read(find):
    return lambda content, name="cases.csv", ignored=(), **options: find(content, name, ignored, **options).cases
