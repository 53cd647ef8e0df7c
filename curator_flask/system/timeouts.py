"""Runs a function in a thread, so that its caller can give up on it."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from typing import TypeVar

Result = TypeVar("Result")


def run_with_timeout(work: Callable[[], Result], timeout_s: float) -> Result:
    """Run `work` in a thread and return its result. Raise TimeoutError if it takes too long."""
    return start_in_thread(work).result(timeout_s)


def start_in_thread(work: Callable[[], Result]) -> Future[Result]:
    """Start `work` in a thread of its own.

    Python cannot stop a thread, so one that hangs is left behind. In a `ThreadPoolExecutor` it would keep the process
    from ending, and other work would queue behind it. A pool without a limit leaks threads on Python 3.12.
    """
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as problem:
            future.set_exception(problem)

    context = copy_context()  # It holds the reader's language.
    threading.Thread(target=context.run, args=(run,), daemon=True).start()
    return future
