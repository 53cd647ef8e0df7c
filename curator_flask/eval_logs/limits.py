"""Refuses logs that are larger than the server's settings allow."""

from curator_flask.config import settings
from curator_flask.errors import InputError
from curator_flask.eval_logs.types import LoggedAnswer, LoggedCase
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _


def check_size(file_name: str, byte_count: int) -> None:
    """Refuse a file, or the contents of a ZIP, of too many bytes."""
    limit = settings().max_unpacked_mb
    if byte_count > limit * 1_000_000:
        raise InputError(
            _(
                "%(file)s holds more than the limit of %(limit)s MB for one log.",
                file=file_name,
                limit=figures.count(limit),
            )
        )


def check_counts(file_name: str, cases: int = 0, answers: int = 0, repeats: int = 1) -> None:
    """Refuse the file with which an import comes to too many cases, answers or repeats."""
    limits = settings()
    if repeats > limits.max_repeats:
        limit = figures.count(limits.max_repeats)
        raise InputError(
            _("%(file)s repeats a case more than the limit of %(limit)s times.", file=file_name, limit=limit)
        )
    if cases > limits.max_cases:
        limit = figures.count(limits.max_cases)
        raise InputError(
            _("With %(file)s, the import has more than the limit of %(limit)s cases.", file=file_name, limit=limit)
        )
    if answers > limits.max_planned_steps:
        limit = figures.count(limits.max_planned_steps)
        raise InputError(
            _("With %(file)s, the import has more than the limit of %(limit)s answers.", file=file_name, limit=limit)
        )


def check_models(file_name: str, model_count: int) -> None:
    """Refuse the file with which a task has more models than a job can have."""
    limit = settings().max_models
    if model_count > limit:
        raise InputError(
            _("With %(file)s, the import has more than the limit of %(limit)s models.", file=file_name, limit=limit)
        )


def check_lengths(file_name: str, case: LoggedCase, answer: LoggedAnswer) -> None:
    """Refuse a case whose input, targets or answer are too long."""
    if isinstance(case.input, str):
        input_length = len(case.input)
    else:
        input_length = sum(len(message["role"]) + len(message["content"]) for message in case.input)
    targets_length = sum(len(target) for target in case.targets)
    limit = settings().max_cell_characters
    if max(input_length, targets_length, len(answer.text or "")) > limit:
        raise InputError(
            _(
                'In %(file)s, the case "%(case)s" has a text longer than the limit of %(limit)s characters.',
                file=file_name,
                case=case.id,
                limit=figures.count(limit),
            )
        )
