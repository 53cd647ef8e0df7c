"""Reads the server's settings, each from the environment variable of its name: `max_cases` is CURATOR_MAX_CASES."""

import os
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any

from curator_flask.errors import InputError

PACKAGE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Settings:
    """The server's settings. A name that ends in `_s` is in seconds, and `_mb` in millions of bytes."""

    # The data folder, which holds the secret key, the locks and the SQLite database.
    home: Path
    # The URL of a PostgreSQL database. When it is empty, SQLite is used.
    database_url: str = ""
    # Where a newer price list is downloaded from.
    price_list_url: str = "https://genai-prices.pydantic.dev/v1/prices"
    # How many reverse proxies a request passes through on its way to the web app.
    reverse_proxies: int = 0

    # How many lanes one supervisor runs at once. The rest are queued.
    max_lanes: int = 32
    # How long a lane may go without renewing its lease before it is replaced.
    lease_s: int = 60
    # The longest wait that a provider can ask for before a retry. A longer one is not waited out.
    max_wait_s: int = 900
    # The time that a grader has for one answer.
    max_grading_s: int = 60
    # The time that a page has to test a connection or a grader, or to list a provider's models.
    # It is under gunicorn's own 30 seconds for a request.
    max_test_s: int = 25
    # The largest report that a page builds itself. A supervisor builds larger ones in the background.
    max_direct_report_rows: int = 3000

    # The size of a case file.
    max_file_mb: int = 50
    # The size of a workbook once unpacked, and of its text with repeated cells counted each time.
    max_unpacked_mb: int = 500
    # The size of a request to the API that is JSON.
    max_request_mb: int = 10
    # The size of one document, and its pages.
    max_document_mb: int = 30
    max_document_pages: int = 500
    # The size of all the documents of one import, once unpacked, and their number.
    max_import_mb: int = 2000
    max_import_files: int = 50_000
    # The processor time and the memory that reading one document, or drawing one page, may take.
    max_reading_s: int = 15
    max_reading_mb: int = 1500
    # The cases in a batch.
    max_cases: int = 20_000
    # The columns in a case file.
    max_columns: int = 200
    # The characters in one cell of a case.
    max_cell_characters: int = 1_000_000
    # How deeply JSON from a user may be nested, as in a JSON Lines file.
    max_json_depth: int = 100

    # The steps in an interpreter.
    max_steps: int = 20
    # The models in a job.
    max_models: int = 30
    # The trials of each case in a job.
    max_repeats: int = 20
    # The calls to one model that may be in flight at once.
    max_concurrency: int = 64
    # The size of a job: cases × steps × repeats × models.
    max_planned_steps: int = 1_000_000
    # The default timeout of one call to a provider, and the highest that a model can be given.
    max_call_s: int = 600
    # The age up to which an earlier job's answers are reused, by a job that asks for that.
    reuse_days: int = 30
    # The size of a provider's reply.
    max_reply_mb: int = 10

    @property
    def frozen_s(self) -> float:
        """How long a lane's transaction may stay open before its process is taken to be frozen.

        Such a transaction normally takes milliseconds.
        """
        return max(2.0, self.lease_s / 4)


@cache
def settings() -> Settings:
    """Return the settings. The environment is read once in each process."""
    user_data_folder = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share")
    home = Path(os.environ.get("CURATOR_HOME") or user_data_folder / "curator-benchmarks").expanduser().resolve()
    values: dict[str, Any] = {}
    for field in fields(Settings):
        variable = f"CURATOR_{field.name.upper()}"
        text = os.environ.get(variable, "").strip()
        if field.type is int and text:
            values[field.name] = _parse_whole_number(variable, text, allows_zero=field.default == 0)
        elif field.type is str and text:
            values[field.name] = text
    return Settings(home=home, **values)


def _parse_whole_number(variable: str, text: str, allows_zero: bool) -> int:
    if text.isdecimal() and (allows_zero or int(text) > 0):
        return int(text)
    expected = "a whole number" if allows_zero else "a whole number above zero"
    raise InputError(f'{variable} must be {expected}, not "{text}".')


def shipped_folder(name: str) -> Path:
    """Find `templates`, `migrations` or `examples`: inside the package when installed, or beside it in a clone."""
    installed = PACKAGE / name
    return installed if installed.is_dir() else PACKAGE.parent / name
