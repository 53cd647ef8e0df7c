"""Regrades a job."""

from sqlalchemy import Engine

from curator_flask.core import regrading
from curator_flask.core.tables import Task
from curator_flask.tasks.progress import reporter


def run(engine: Engine, task: Task) -> None:
    regrading.regrade(engine, task.job_id or 0, task.request["by"], reporter(engine, task.id))
