"""Writes a file that other processes may be reading."""

import os
import tempfile
from pathlib import Path


def publish(path: Path, data: bytes) -> None:
    """Write a file atomically, so that readers see all of it or none. Only this user can read it."""
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".", delete=False) as draft:
        draft.write(data)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)
