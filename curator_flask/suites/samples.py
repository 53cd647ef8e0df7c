"""Finds the sample suites that come with the package."""

from pathlib import Path

from curator_flask.config import shipped_folder


def sample_path(name: str = "letters") -> Path:
    return shipped_folder("examples") / name / "suite.toml"
