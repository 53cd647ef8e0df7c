"""Pairs the samples files of LM Evaluation Harness with their results.

A sample names neither its task nor its model. Only the names of the files do: `results_TIME.json` goes with each
`samples_TASK_TIME.jsonl`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from curator_flask.errors import InputError
from curator_flask.eval_logs.types import LogFile
from curator_flask.i18n.translate import _

TIME = r"\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(?:\.\d+)?"
SAMPLES_NAME = re.compile(rf"samples_(?P<task>.+)_(?P<time>{TIME})")
FIRST_KEY_OF_SAMPLE = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"doc_id"')


@dataclass
class ResultsFile:
    """The results of one run, and the samples files that belong to it."""

    name: str
    document: Any
    samples_by_task: dict[str, LogFile] = field(default_factory=dict)


def is_samples_file(name: str, start: bytes) -> bool:
    """Whether a file has samples, by its first bytes. Its name decides if it is empty, or its keys were reordered."""
    path = _as_path(name)
    has_the_name = path.suffix == ".jsonl" and SAMPLES_NAME.match(path.name) is not None
    return has_the_name or FIRST_KEY_OF_SAMPLE.match(start) is not None


def pair_files(results_files: Sequence[ResultsFile], samples_files: Sequence[LogFile]) -> Sequence[ResultsFile]:
    """Give each results file its samples, and return them all. Refuse a file of either kind that is left alone."""
    for samples_file in samples_files:
        name = SAMPLES_NAME.search(_as_path(samples_file.name).name)
        if name is None:
            raise InputError(
                _(
                    "%(file)s has been renamed, so we cannot tell its task or its run. Give it the name that LM "
                    "Evaluation Harness gave it: samples_TASK_TIME.jsonl.",
                    file=samples_file.name,
                )
            )
        owners = [file for file in results_files if _belong_together(file.name, samples_file.name, name["time"])]
        if not owners:
            raise InputError(
                _(
                    "%(file)s does not say which model wrote it. Add the results of its run, results_%(time)s.json.",
                    file=samples_file.name,
                    time=name["time"],
                )
            )
        if len(owners) > 1 or name["task"] in owners[0].samples_by_task:
            raise InputError(
                _(
                    "%(file)s or its results were given twice, so we cannot tell which belong together.",
                    file=samples_file.name,
                )
            )
        owners[0].samples_by_task[name["task"]] = samples_file

    for results_file in results_files:
        if not results_file.samples_by_task:
            raise make_no_samples_refusal(results_file.name)
    return results_files


def make_no_samples_refusal(results_name: str) -> InputError:
    return InputError(
        _(
            "%(file)s has only totals, and no samples came with it. Add the samples files of its run. If there are "
            "none, run LM Evaluation Harness again with --log_samples.",
            file=results_name,
        )
    )


def _belong_together(results_name: str, samples_name: str, time: str) -> bool:
    results_path = _as_path(results_name)
    samples_path = _as_path(samples_name)
    both_have_folders = bool(results_path.parent.parts and samples_path.parent.parts)
    if both_have_folders and results_path.parent != samples_path.parent:
        return False
    return time in re.findall(TIME, results_path.name)


def _as_path(name: str) -> PurePosixPath:
    return PurePosixPath(name.replace("\\", "/"))
