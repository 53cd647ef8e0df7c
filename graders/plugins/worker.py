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
from graders.plugins.protocol import Description, MethodCall

REQUIRED_ATTRIBUTES = ("name", "version", "passing", "failing")
OPTIONAL_ATTRIBUTES = (
    "summary",
    "options",
    "needs_reference",
    "reference_is_an_answer",
    "reads_the_case",
    "asks_a_model",
)
# How long after a call's timeout the process ends itself, if the app has not ended it.
GRACE_S = 5


class ReplyPending(BaseException):
    """Ends the plugin's `grade`, because the judge's reply is not in yet. It passes `except Exception`."""


class PluginServer:
    """Loads one plugin, and answers the calls that come through the pipe."""

    def __init__(self, pipe: Connection, entry_point: str) -> None:
        self._pipe = pipe
        self._entry_point = entry_point
        # The latest instance is kept for as long as calls come with the same options.
        self._grader: Grader | None = None
        self._options: dict[str, Any] = {}

    def serve(self) -> None:
        """Answer calls until the pipe closes."""
        while True:
            call: MethodCall = self._pipe.recv()
            # The alarm ends this process even if the plugin holds Python's global lock and the app has been killed.
            signal.alarm(math.ceil(call.timeout_s) + GRACE_S)
            try:
                self._pipe.send(("result", self._run(call)))
            except GraderError as problem:
                self._pipe.send(("error", (str(problem), problem.option)))
            except BaseException as problem:
                self._pipe.send(("error", (f"{type(problem).__name__}: {problem}", None)))
            signal.alarm(0)

    def _run(self, call: MethodCall) -> Any:
        """Make one call, and return its result in a form that can be sent back."""
        if call.method == "describe":
            return self._describe()
        if call.method == "create" or self._grader is None or self._options != call.options:
            self._grader = self._load_class()(call.options)
            self._options = call.options
        if call.method == "create":
            return None
        argument = replace(call.argument, ask=self._ask) if call.may_ask else call.argument
        result = getattr(self._grader, call.method)(argument)
        if call.method == "grade":
            return _copy_grade(result)
        if call.method == "reference_from":
            return result
        # `probes` and `violations` may be generators.
        return list(result)

    def _describe(self) -> Description:
        grader_class = self._load_class()
        declarations = {name: getattr(grader_class, name) for name in (*REQUIRED_ATTRIBUTES, *OPTIONAL_ATTRIBUTES)}
        return Description(declarations, has_gates=grader_class.violations is not Grader.violations)

    def _load_class(self) -> type[Grader]:
        """Import the plugin's class. Raise GraderError if it is no grader, or lacks a required attribute."""
        grader_class = EntryPoint("", self._entry_point, "").load()
        if not (inspect.isclass(grader_class) and issubclass(grader_class, Grader)):
            raise GraderError(coded("plugin_is_no_grader", "A plugin must point to a subclass of graders.Grader."))
        if missing := [attribute for attribute in REQUIRED_ATTRIBUTES if not hasattr(grader_class, attribute)]:
            raise GraderError(
                coded("plugin_lacks_declarations", "A plugin must declare %(names)s.", names=", ".join(missing))
            )
        return grader_class

    def _ask(self, question: Question) -> str:
        """Pass the plugin's question to the app, and return the judge's reply."""
        self._pipe.send(("ask", question))
        kind, reply = self._pipe.recv()
        if kind == "leave":
            raise ReplyPending
        return str(reply)


def _copy_grade(grade: object) -> Grade:
    """Copy a plugin's grade into our own classes. Unpickling one of its classes would load the plugin in the app."""
    if not isinstance(grade, Grade):
        raise TypeError("it must return a Grade whose `correct` is True, False or None")
    checks = tuple(Check(str(check.name), bool(check.passed)) for check in grade.checks)
    return Grade(grade.correct, str(grade.reason), grade.flag, checks)


if __name__ == "__main__":
    with suppress(EOFError, OSError), Connection(int(sys.argv[1])) as parent:
        sys.path[:], plugin_entry_point = parent.recv()
        PluginServer(parent, plugin_entry_point).serve()
