"""The task that regrades a job."""

from sqlalchemy import Engine

from curator_flask.db.tables import Task
from curator_flask.review import regrading
from curator_flask.tasks.progress import exit_on_sigterm, make_reporter


def run(engine: Engine, task: Task) -> None:
    exit_on_sigterm()
    same_questions = task.request.get("same_questions", [])
    regrading.regrade(engine, task.job_id or 0, task.request["by"], make_reporter(engine, task.id), same_questions)
