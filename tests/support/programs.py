import os
import shutil

import pytest


def program(needed_by, *names):
    return next(filter(None, map(shutil.which, names)), None) or missing(f"{needed_by} need `{names[0]}` on the PATH.")


def missing(reason):
    """Skips the test, except in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
