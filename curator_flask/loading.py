"""Makes a process quicker to start and to end, and smaller while it waits."""

import ctypes
import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def without_collecting() -> Iterator[None]:
    """For imports. What they make lives as long as the process, so the garbage collector need never look at it.

    That also keeps a forked child from touching, and so copying, the pages that it shares with its parent.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def give_memory_back() -> None:
    """glibc keeps what was freed until it is asked."""
    gc.collect()
    with suppress(AttributeError):  # Another C library.
        ctypes.CDLL(None).malloc_trim(0)
