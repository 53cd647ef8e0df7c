"""Settings, each from the environment variable of its name: `max_cases` is CURATOR_MAX_CASES."""

import os
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

from curator_flask.errors import InputError

PACKAGE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Settings:
    home: Path
    database_url: str
    reverse_proxies: int = 0
    max_lanes: int = 32
    lease_s: int = 60
    max_wait_s: int = 900
    max_grading_s: int = 60
    max_test_s: int = 25  # Under gunicorn's own 30 seconds for a request.
    max_direct_report_rows: int = 3000
    max_file_mb: int = 50
    max_unpacked_mb: int = 500
    max_cases: int = 20_000
    max_columns: int = 200
    max_cell_characters: int = 1_000_000
    max_json_depth: int = 100
    max_steps: int = 20
    max_models: int = 30
    max_repeats: int = 20
    max_concurrency: int = 64
    max_planned_steps: int = 1_000_000
    max_call_s: int = 300
    max_reply_mb: int = 10

    @property
    def frozen_s(self) -> float:
        """A lane's transaction takes milliseconds. One that is open for this long belongs to a frozen process."""
        return max(2.0, self.lease_s / 4)


@cache
def settings() -> Settings:
    data = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share")
    home = Path(os.environ.get("CURATOR_HOME") or data / "curator-benchmarks").expanduser().resolve()
    numbers = {}
    for field in fields(Settings):
        variable = f"CURATOR_{field.name.upper()}"
        if field.type is int and (value := os.environ.get(variable, "").strip()):
            if not value.isdecimal() or (int(value) == 0 and field.default != 0):
                wanted = "a whole number above zero" if field.default else "a whole number"
                raise InputError(f'{variable} must be {wanted}, not "{value}".')
            numbers[field.name] = int(value)
    return Settings(home, os.environ.get("CURATOR_DATABASE_URL", ""), **numbers)


def shipped_folder(name: str) -> Path:
    """`templates`, `migrations` or `examples`: inside the package when installed, beside it in a clone."""
    return PACKAGE / name if (PACKAGE / name).is_dir() else PACKAGE.parent / name
