"""Runs installed plugins in processes of their own, so that one which spins or exits takes no lane with it.

The app holds a `PluginProxy`, which passes each call to a `Worker` process. `worker.py` is that process's side.
"""

import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, replace
from functools import cache
from multiprocessing import Pipe
from typing import Any, ClassVar

from curator_flask.messages import coded, figure
from graders.contract import Grade, Grader, GraderError, Probe, Question, Submission
from graders.plugins.protocol import MethodCall

LOAD_TIMEOUT_S = 20.0
STDERR_FILENO = 2


class Worker:
    """A process in which a plugin runs, one call at a time. It ends by itself when this process does."""

    def __init__(self, entry_point: str) -> None:
        self._pipe, worker_end = Pipe()
        command = [sys.executable, "-P", "-m", "graders.plugins.worker", str(worker_end.fileno())]
        with worker_end:
            self._process = subprocess.Popen(
                command,
                pass_fds=[worker_end.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=STDERR_FILENO,  # What a plugin prints must not mix with a command's results.
                start_new_session=True,  # Ctrl-C is not meant for it.
            )
        self._pipe.send((sys.path, entry_point))

    def call(self, timeout_s: float, method: str, options: Mapping[str, Any], argument: Any = None) -> Any:
        """Call a method of the plugin, and return its result.

        Every failure of the plugin is raised as a GraderError. After a timeout or a broken pipe, the worker is dead.
        """
        ask = None
        if isinstance(argument, Submission):
            # A function cannot be sent, so the worker sends its questions back instead.
            ask = argument.ask
            # It gets a plain `Submission`, even if the app's own has further fields.
            values = {field.name: getattr(argument, field.name) for field in fields(Submission)}
            argument = replace(Submission(**values), ask=None)
        try:
            self._pipe.send(MethodCall(timeout_s, method, dict(options), argument, may_ask=ask is not None))
            kind, value = self._receive(timeout_s)
            while kind == "ask" and ask is not None:
                self._answer_question(ask, value, timeout_s)
                kind, value = self._receive(timeout_s)
        except (EOFError, OSError):
            self.end()
            raise GraderError(coded("plugin_process_ended", "Its process ended without a result.")) from None
        if kind == "error":
            message, option_name = value
            raise GraderError(message, option_name)
        return value

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def end(self) -> None:
        self._process.kill()
        self._process.wait()
        self._pipe.close()

    def _receive(self, timeout_s: float) -> Any:
        """Return the worker's next message. If none comes in time, end the worker and raise GraderError."""
        if not self._pipe.poll(timeout_s):
            self.end()
            raise GraderError(
                coded("grader_timed_out", "It took more than %(count)s seconds.", count=figure(timeout_s))
            )
        return self._pipe.recv()

    def _answer_question(self, ask: Callable[[Question], str], question: Question, timeout_s: float) -> None:
        """Send the judge's reply. If `ask` raises, as it does while the reply is not in, make the plugin leave."""
        try:
            self._pipe.send(("reply", ask(question)))
        except BaseException:
            self._pipe.send(("leave", None))
            # A plugin that hangs or asks again has not left its call, so its worker cannot take another.
            if not self._pipe.poll(timeout_s) or self._pipe.recv()[0] == "ask":
                self.end()
            raise


class PluginProxy(Grader):
    """A grader that passes each call to a plugin's worker. `load_proxy` makes a subclass for each plugin."""

    entry_point: ClassVar[str]
    # Shared by all instances and threads. A worker is out of this list while it serves a call.
    idle_workers: ClassVar[list[Worker]]

    def __init__(self, chosen: Mapping[str, Any]) -> None:
        super().__init__(chosen)
        self._chosen = chosen
        self._call("create", timeout_s=LOAD_TIMEOUT_S)

    def grade(self, submission: Submission) -> Grade:
        grade: Grade = self._call("grade", submission)
        return grade

    def probes(self, reference: str) -> Iterable[Probe]:
        return list(self._call("probes", reference))

    def reference_from(self, submission: Submission) -> str | None:
        reference = self._call("reference_from", submission)
        return None if reference is None else str(reference)

    def _violations(self, submission: Submission) -> Iterable[str]:
        """Serve as `violations`, only for a plugin that overrides it. The app takes an override to mean hard gates."""
        return list(self._call("violations", submission))

    def _call(self, method: str, argument: Any = None, timeout_s: float | None = None) -> Any:
        worker = self._take_worker()
        try:
            return worker.call(timeout_s or self.time_limit_s, method, self._chosen, argument)
        finally:
            if worker.is_alive:
                self.idle_workers.append(worker)

    def _take_worker(self) -> Worker:
        """Return an idle worker that is still alive, or start a new one."""
        while True:
            try:
                # Another thread may take the last one at any moment, so the list is not checked first.
                worker = self.idle_workers.pop()
            except IndexError:
                return Worker(self.entry_point)
            if worker.is_alive:
                return worker
            worker.end()


@cache
def load_proxy(entry_point: str) -> type[Grader]:
    """Load a plugin in a worker, and return a proxy class that declares the same name, options and so on."""
    worker = Worker(entry_point)
    try:
        declarations, has_gates = worker.call(LOAD_TIMEOUT_S, "describe", {})
    except GraderError:
        worker.end()
        raise
    attributes = declarations | {"entry_point": entry_point, "idle_workers": [worker]}
    if has_gates:
        attributes["violations"] = PluginProxy._violations
    return type("Plugin", (PluginProxy,), attributes)
