"""Detects a job that was graded by an earlier version of a built-in grader than the one that is installed."""

from curator_flask.db.tables import Job
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _
from graders import registry


def is_outdated(job: Job) -> bool:
    """Return whether a built-in grader of the job has changed. Plugins are not asked: loading one starts a process."""
    return any(registry.built_in_version(frozen.name) not in (None, frozen.version) for frozen in job.graders.values())


def describe_outdated() -> str:
    return _(
        "A grader was updated after this job began. Regrade the job, so that all its answers are graded in the "
        "same way."
    )


def check_current(job: Job) -> None:
    """Refuse to add a model that would be graded by other rules than its rivals were."""
    if is_outdated(job):
        raise InputError(describe_outdated())
