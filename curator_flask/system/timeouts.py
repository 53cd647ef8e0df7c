"""Runs a function in a thread, so that its caller can give up on it."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from contextvars import copy_context
from typing import TypeVar

Result = TypeVar("Result")


def run_with_timeout(work: Callable[[], Result], timeout_s: float) -> Result:
    """Run `work` in a thread and return its result. Raise TimeoutError if it takes too long."""
    return start_in_thread(work).result(timeout_s)


def run_each_with_timeout(works: Sequence[Callable[[], Result]], timeout_s: float) -> Iterator[Future[Result]]:
    """Run these in order, and yield the future of each once it has ended. One that takes too long has a TimeoutError.

    They share a thread, as starting one takes longer than much work does. Closing the iterator cancels the rest.
    """
    futures: list[Future[Result]] = [Future() for _work in works]
    waiting = deque(zip(works, futures, strict=True))

    def run_waiting() -> None:
        with suppress(IndexError):  # None is left.
            while True:
                _settle(*waiting.popleft())

    start_in_thread(run_waiting)
    try:
        for future in futures:
            try:
                future.exception(timeout_s)
            except TimeoutError as timeout:
                start_in_thread(run_waiting)  # The earlier thread is stuck.
                future = Future()
                future.set_exception(timeout)
            yield future
    finally:
        waiting.clear()


def start_in_thread(work: Callable[[], Result]) -> Future[Result]:
    """Start `work` in a thread of its own.

    Python cannot stop a thread, so one that hangs is left behind. In a `ThreadPoolExecutor` it would keep the process
    from ending, and other work would queue behind it. A pool without a limit leaks threads on Python 3.12.
    """
    future: Future[Result] = Future()
    context = copy_context()  # It holds the reader's language.
    threading.Thread(target=context.run, args=(_settle, work, future), daemon=True).start()
    return future


def _settle(work: Callable[[], Result], future: Future[Result]) -> None:
    try:
        future.set_result(work())
    except BaseException as problem:
        future.set_exception(problem)
