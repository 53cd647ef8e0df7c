"""Finds the outside programs that some tests need."""

import os
import shutil

import pytest


def program(needed_by, *names):
    """Return the path of the first of these programs that is installed. Without any, the test cannot run."""
    for name in names:
        if path := shutil.which(name):
            return path
    return missing(f"{needed_by} need `{names[0]}` on the PATH.")


def missing(reason):
    """Skip the test, or fail it in CI."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)
