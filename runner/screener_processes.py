"""Keeps a screener running for each screened job. It moves the lanes' limits, and drops those that cannot win."""

import os
import subprocess
import sys
import time
from collections.abc import Collection

from runner.logs import log

# A screener that keeps ending is started no more often than this.
SECONDS_BETWEEN_STARTS = 2.0


class ScreenerProcesses:
    """The screeners that one supervisor has started.

    They hold no lease. Two screeners of one job reach the same decisions, and only the first to write one is heeded.
    """

    def __init__(self) -> None:
        self._children: dict[int, subprocess.Popen[bytes]] = {}  # By job id.
        self._started_at: dict[int, float] = {}

    def tend(self, job_ids: Collection[int]) -> None:
        """Forget the screeners that have ended, and start one for each of these jobs that has none."""
        for job_id, process in list(self._children.items()):
            if process.poll() is not None and time.monotonic() > self._started_at[job_id] + SECONDS_BETWEEN_STARTS:
                del self._children[job_id], self._started_at[job_id]
        for job_id in set(job_ids) - self._children.keys():
            command = [sys.executable, "-P", "-m", "curator_flask.experiments.screener", str(job_id), str(os.getpid())]
            # In a session of its own, so that Ctrl-C reaches it only through the supervisor.
            self._children[job_id] = subprocess.Popen(command, start_new_session=True)
            self._started_at[job_id] = time.monotonic()
            log.info("The screener of job %s started as process %s", job_id, self._children[job_id].pid)

    def stop(self) -> None:
        """End every screener. Each decision is one transaction, so none is left half made."""
        for process in self._children.values():
            process.kill()
            process.wait()
