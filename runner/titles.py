"""Names the runner's processes for `top` and `ps -e`. A fork would otherwise bear its parent's name."""

from contextlib import suppress
from pathlib import Path

SUPERVISOR, LANE = "curator-runner", "curator-lane"


def take(title: str) -> None:
    with suppress(OSError):
        Path("/proc/self/comm").write_text(title)
