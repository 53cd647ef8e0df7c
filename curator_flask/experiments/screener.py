"""`python -m curator_flask.experiments.screener JOB SUPERVISOR` takes a screened job's looks as they come due.

A supervisor starts it, and gives its own process id. It ends with the job's screening, or with that supervisor.
"""

import os
import sys
import time

from sqlalchemy import Engine

from curator_flask.db import database, log_redaction
from curator_flask.db.retrying import retry_while_unavailable
from curator_flask.db.tables import Job
from curator_flask.experiments import screening

POLL_S = 0.1


def screen(engine: Engine, job_id: int, supervisor_pid: int) -> None:
    while os.getppid() == supervisor_pid and retry_while_unavailable(lambda: _take_next_look(engine, job_id)):
        pass


def _take_next_look(engine: Engine, job_id: int) -> bool:
    """Take a look if one is due, or else wait a moment. Return False once no lane is under screening."""
    with database.reading(engine) as session:
        job = session.get(Job, job_id)
        if job is None or not screening.list_lanes_in_the_race(job):
            return False
        look = screening.take_look(session, job)
    if look is None:
        time.sleep(POLL_S)
        return True
    with database.writing(engine) as session:
        if job := session.get(Job, job_id):
            screening.record(session, job, look)
    return True


def _give_up(engine: Engine, job_id: int) -> None:
    with database.writing(engine) as session:
        screening.give_up(session.get_one(Job, job_id))


def main(job_id: int, supervisor_pid: int) -> None:
    """After an unexpected error the lanes run to the end. That stays within the estimate, and gives the same answer."""
    engine = database.connect()
    try:
        screen(engine, job_id, supervisor_pid)
    except Exception as problem:
        retry_while_unavailable(lambda: _give_up(engine, job_id))
        sys.exit(f"Screening job {job_id} crashed, so it runs to the end\n{log_redaction.format_traceback(problem)}")


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
