"""The process in which one installed plugin runs. `isolation` starts it, and sends it one call at a time."""

import inspect
import math
import signal
import sys
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import EntryPoint
from multiprocessing.connection import Connection
from typing import Any

from curator_flask.messages import coded
from graders.contract import Check, Grade, Grader, GraderError, Question

NEEDED = ("name", "version", "passing", "failing")
OPTIONAL = ("summary", "options", "needs_reference", "reference_is_an_answer", "reads_the_case", "asks_a_model")
GRACE_S = 5


class Leave(BaseException):
    """The reply that it asked for is not in yet."""


class Plugin:
    def __init__(self, pipe: Connection, entry_point: str) -> None:
        self._pipe, self._entry_point = pipe, entry_point
        self._made: tuple[dict[str, Any], Grader] | None = None

    def serve(self) -> None:
        while True:
            seconds, method, options, argument, may_ask = self._pipe.recv()
            # This ends it even if it holds the interpreter's lock, and whoever was waiting has been killed.
            signal.alarm(math.ceil(seconds) + GRACE_S)
            try:
                self._pipe.send(
                    ("result", self._do(method, options, replace(argument, ask=self._ask) if may_ask else argument))
                )
            except GraderError as problem:
                self._pipe.send(("error", (str(problem), problem.option)))
            except BaseException as problem:
                self._pipe.send(("error", (f"{type(problem).__name__}: {problem}", None)))
            signal.alarm(0)

    def _do(self, method: str, options: dict[str, Any], argument: Any) -> Any:
        if method == "describe":
            kind = self._load()
            return {
                name: getattr(kind, name) for name in (*NEEDED, *OPTIONAL)
            }, kind.violations is not Grader.violations
        if method == "create" or self._made is None or self._made[0] != options:
            self._made = options, self._load()(options)
        if method == "create":
            return None
        result = getattr(self._made[1], method)(argument)
        if method == "grade":
            if not isinstance(result, Grade):
                raise TypeError("it must return a Grade whose `correct` is True, False or None")
            # Only our own classes go back, or reading the reply would load the plugin after all.
            checks = tuple(Check(str(each.name), bool(each.passed)) for each in result.checks)
            return Grade(result.correct, str(result.reason), result.flag, checks)
        return result if method == "reference_from" else list(result)

    def _load(self) -> type[Grader]:
        kind = EntryPoint("", self._entry_point, "").load()
        if not (inspect.isclass(kind) and issubclass(kind, Grader)):
            raise GraderError(coded("plugin_is_no_grader", "A plugin must point to a subclass of graders.Grader."))
        if missing := [attribute for attribute in NEEDED if not hasattr(kind, attribute)]:
            raise GraderError(
                coded("plugin_lacks_declarations", "A plugin must declare %(names)s.", names=", ".join(missing))
            )
        return kind

    def _ask(self, question: Question) -> str:
        self._pipe.send(("ask", question))
        kind, reply = self._pipe.recv()
        if kind == "leave":
            raise Leave
        return str(reply)


if __name__ == "__main__":
    with suppress(EOFError, OSError), Connection(int(sys.argv[1])) as parent:
        sys.path[:], named = parent.recv()
        Plugin(parent, named).serve()
