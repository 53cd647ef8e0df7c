"""Claims tasks for the supervisor, starts a process for each, and records as failed any whose process dies."""

import os
import secrets
import subprocess
import sys

from sqlalchemy import Engine

from curator_flask.db.tables import TaskState
from curator_flask.lanes import tasks
from curator_flask.system import locks
from runner.logs import log

MAX_RUNNING_TASKS = 4


class TaskProcesses:
    """The task processes that one supervisor has started. Its length is how many it has yet to see end."""

    def __init__(self, reader: Engine, writer: Engine) -> None:
        self._reader = reader
        self._writer = writer
        self._children: dict[str, subprocess.Popen[bytes]] = {}  # By the name of the task's lock.

    def __len__(self) -> int:
        return len(self._children)

    def tend(self, may_start: bool = True) -> None:
        """Fail the tasks that have died, forget the processes that have ended, and start queued tasks."""
        # This comes before the survey. A task that died after it would lose its lock's file, and not be seen as dead.
        ended_locks = [lock for lock, process in self._children.items() if process.poll() is not None]
        with self._reader.connect() as connection:
            survey = tasks.survey_tasks(connection)
        for task_id, lock in survey.dead_locks.items():
            with self._writer.begin() as connection:
                tasks.end(connection, task_id, TaskState.FAILED)
            locks.remove(lock)
        for lock in ended_locks:
            del self._children[lock]
            locks.remove(lock)
        if may_start:
            room = MAX_RUNNING_TASKS - len(self)
            for task_id in survey.queued_ids[:room]:
                self._start(task_id)

    def stop(self, is_urgent: bool) -> None:
        """Ask each task to end, or kill it if that is urgent."""
        for process in self._children.values():
            if is_urgent:
                process.kill()
            else:
                process.terminate()

    def _start(self, task_id: int) -> None:
        """Claim a task, and start its process, which inherits the task's file lock and holds it until it dies."""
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
