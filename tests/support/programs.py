import os
import shutil

import pytest


def program(needed_by, *names):
    """Skips the test where the program is missing, except in CI."""
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{needed_by} need `{names[0]}` on the PATH.")
    return found
