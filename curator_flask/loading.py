"""Makes a process quicker to start and to end. Every job waits for three of them."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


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
