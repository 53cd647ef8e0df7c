"""Runs a function with a timeout."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from typing import TypeVar

Result = TypeVar("Result")


def run_with_timeout(work: Callable[[], Result], timeout_s: float) -> Result:
    """Run `work` in a thread and return its result. Raise TimeoutError if it takes too long.

    Python cannot stop a thread, so one that is overdue is left behind. It is a daemon thread, unlike those of
    `ThreadPoolExecutor`, so that it does not keep the process from ending.
    """
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as problem:
            future.set_exception(problem)

    context = copy_context()  # It holds the reader's language.
    threading.Thread(target=context.run, args=(run,), daemon=True).start()
    return future.result(timeout_s)
