"""Log lines that say what failed and where, and quote no key, document or one-time link."""

import logging
import os
import re
import traceback
from collections.abc import Iterator
from typing import Any

from sqlalchemy.exc import DataError, DBAPIError

from curator_flask.db.database import cause_of

LINK_OR_QUERY = re.compile(r"(/(?:welcome|password)/|(?<=\S)\?)[^\s'\"]+")
# Their messages hold names from the code. Any other may quote the value that it failed on.
ABOUT_CODE = (AttributeError, ImportError, NameError, RecursionError)


class RedactingFormatter(logging.Formatter):
    def __init__(self) -> None:
        # gunicorn's format, since its lines are mixed with these.
        super().__init__("[%(asctime)s] [%(process)d] [%(levelname)s] %(message)s", "%Y-%m-%d %H:%M:%S %z")

    def formatMessage(self, record: logging.LogRecord) -> str:
        return LINK_OR_QUERY.sub(r"\1-", super().formatMessage(record))

    def formatException(self, ei: Any) -> str:
        return trace(ei[1])


def trace(problem: BaseException) -> str:
    """Like Python's own traceback, with a summary in place of each message."""
    return "\nWhich led to:\n".join(map(_with_frames, reversed(list(_chain(problem)))))


def summary(problem: BaseException) -> str:
    """Its kind, with as much of its message as is known to be safe."""
    if isinstance(problem, DBAPIError):
        # PostgreSQL quotes a value that it cannot use, and SQLite a text that it cannot decode.
        cause = "" if isinstance(problem, DataError) else cause_of(problem).partition(" with text ")[0]
        return f"{type(problem.orig).__name__}: {cause}".removesuffix(": ")
    if isinstance(problem, OSError) and problem.errno:
        return f"{type(problem).__name__}: {os.strerror(problem.errno)}"
    return f"{type(problem).__name__}: {problem}" if isinstance(problem, ABOUT_CODE) else type(problem).__name__


def _with_frames(problem: BaseException) -> str:
    frames = "".join(traceback.format_tb(problem.__traceback__))
    statement = f"\nSQL: {problem.statement}" if isinstance(problem, DBAPIError) and problem.statement else ""
    return f"Traceback (most recent call last):\n{frames}{summary(problem)}{statement}"


def _chain(problem: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while problem is not None and id(problem) not in seen:
        seen.add(id(problem))
        yield problem
        problem = problem.__cause__ or (None if problem.__suppress_context__ else problem.__context__)
