"""Runs installed plugins in processes of their own, so that one which spins or exits takes no lane with it."""

import subprocess
import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from multiprocessing import Pipe
from typing import Any, ClassVar

from curator_flask.messages import coded, figure
from graders.contract import Grade, Grader, GraderError, Probe, Submission

LOADING_S = 20.0


class Worker:
    """It ends by itself when this process does."""

    def __init__(self, entry_point: str) -> None:
        self._pipe, theirs = Pipe()
        command = [sys.executable, "-P", "-m", "graders.plugins.worker", str(theirs.fileno())]
        # What a plugin prints must not mix with a command's results, and Ctrl-C is not meant for it.
        options: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": 2, "start_new_session": True}
        with theirs:
            self._process = subprocess.Popen(command, pass_fds=[theirs.fileno()], **options)
        self._pipe.send((sys.path, entry_point))

    def call(self, seconds: float, method: str, options: Mapping[str, Any], argument: Any = None) -> Any:
        """Raises GraderError. After anything but a return or a refusal from the plugin, it is no longer alive."""
        ask = argument.ask if isinstance(argument, Submission) else None
        try:
            self._pipe.send((seconds, method, dict(options), _without_ask(argument), ask is not None))
            while self._pipe.poll(seconds):
                kind, value = self._pipe.recv()
                if kind != "ask" or ask is None:
                    break
                try:
                    self._pipe.send(("reply", ask(value)))
                except BaseException:
                    self._pipe.send(("leave", None))
                    if not self._pipe.poll(seconds) or self._pipe.recv()[0] == "ask":
                        self.end()
                    raise
            else:
                self.end()
                raise GraderError(
                    coded("grader_timed_out", "It took more than %(count)s seconds.", count=figure(seconds))
                )
        except (EOFError, OSError):
            self.end()
            raise GraderError(coded("plugin_process_ended", "Its process ended without a result.")) from None
        if kind == "error":
            raise GraderError(*value)
        return value

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def end(self) -> None:
        self._process.kill()
        self._process.wait()
        self._pipe.close()


class Isolated(Grader):
    entry_point: ClassVar[str]
    idle: ClassVar[list[Worker]]

    def __init__(self, chosen: Mapping[str, Any]) -> None:
        super().__init__(chosen)
        self._chosen = chosen
        self._call("create", seconds=LOADING_S)

    def grade(self, submission: Submission) -> Grade:
        grade: Grade = self._call("grade", submission)
        return grade

    def probes(self, reference: str) -> Iterable[Probe]:
        return list(self._call("probes", reference))

    def reference_from(self, submission: Submission) -> str | None:
        found = self._call("reference_from", submission)
        return None if found is None else str(found)

    def _violations(self, submission: Submission) -> Iterable[str]:
        return list(self._call("violations", submission))

    def _call(self, method: str, argument: Any = None, seconds: float | None = None) -> Any:
        worker = self._take()
        try:
            return worker.call(seconds or self.time_limit_s, method, self._chosen, argument)
        finally:
            if worker.is_alive:
                self.idle.append(worker)

    def _take(self) -> Worker:
        try:
            while not (worker := self.idle.pop()).is_alive:
                worker.end()
        except IndexError:
            worker = Worker(self.entry_point)
        return worker


@cache
def stand_in(entry_point: str) -> type[Grader]:
    worker = Worker(entry_point)
    try:
        declared, has_gates = worker.call(LOADING_S, "describe", {})
    except GraderError:
        worker.end()
        raise
    own = {"entry_point": entry_point, "idle": [worker]} | ({"violations": Isolated._violations} if has_gates else {})
    return type("Plugin", (Isolated,), declared | own)


def _without_ask(argument: Any) -> Any:
    return replace(argument, ask=None) if isinstance(argument, Submission) else argument
