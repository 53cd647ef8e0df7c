"""Regrades a job."""

import signal

from sqlalchemy import Engine

from curator_flask.db.tables import Task
from curator_flask.review import regrading
from curator_flask.tasks.progress import leave, reporter


def run(engine: Engine, task: Task) -> None:
    signal.signal(signal.SIGTERM, leave)
    same_questions = task.request.get("same_questions", [])
    regrading.regrade(engine, task.job_id or 0, task.request["by"], reporter(engine, task.id), same_questions)
