"""The supervisor's part in tasks: it claims each, starts its process, and notes one that dies."""

import os
import secrets
import subprocess
import sys

from sqlalchemy import Engine

from curator_flask.db.tables import TaskState
from curator_flask.lanes import tasks
from curator_flask.system import locks
from runner.logs import log

AT_ONCE = 4


class TaskProcesses:
    def __init__(self, reader: Engine, writer: Engine) -> None:
        self._reader, self._writer = reader, writer
        self._children: dict[str, subprocess.Popen[bytes]] = {}

    def __len__(self) -> int:
        return len(self._children)

    def tend(self, may_start: bool = True) -> None:
        ended = [lock for lock, process in self._children.items() if process.poll() is not None]
        with self._reader.connect() as connection:
            queued, dead = tasks.survey(connection)
        for task_id, lock in dead:
            with self._writer.begin() as connection:
                tasks.end(connection, task_id, TaskState.FAILED)
            locks.remove(lock)
        for lock in ended:
            del self._children[lock]
            locks.remove(lock)
        for task_id in queued[: AT_ONCE - len(self)] if may_start else []:
            self._start(task_id)

    def stop(self, is_urgent: bool) -> None:
        for process in self._children.values():
            process.kill() if is_urgent else process.terminate()

    def _start(self, task_id: int) -> None:
        lock = f"task-{task_id}-{secrets.token_hex(8)}"
        descriptor = locks.hold(lock)
        try:
            with self._writer.begin() as connection:
                is_ours = tasks.claim(connection, task_id, lock)
            if is_ours:
                command = [sys.executable, "-P", "-m", "curator_flask.tasks", str(task_id)]
                # In a session of its own, so that Ctrl-C reaches it only through the supervisor.
                self._children[lock] = subprocess.Popen(command, pass_fds=[descriptor], start_new_session=True)
                log.info("Task %s started as process %s", task_id, self._children[lock].pid)
            else:
                locks.remove(lock)
        finally:
            os.close(descriptor)
