"""Names the runner's processes for `top` and `ps -e`. A fork would otherwise bear its parent's name."""

from contextlib import suppress
from pathlib import Path

SUPERVISOR = "curator-runner"
LANE = "curator-lane"


def set_title(title: str) -> None:
    """Give this process a title, where the system allows it."""
    with suppress(OSError):
        Path("/proc/self/comm").write_text(title)
