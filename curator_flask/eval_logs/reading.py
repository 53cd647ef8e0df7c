"""Reads a set of logs into runs: one for each model and task."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from curator_flask.errors import InputError, quote_names
from curator_flask.eval_logs import formats, inspect, limits, lm_eval, lm_eval_pairing, promptfoo, scorers
from curator_flask.eval_logs.drafts import Draft
from curator_flask.eval_logs.lane_names import separate_lanes
from curator_flask.eval_logs.shapes import refusing_damage
from curator_flask.eval_logs.types import INSPECT, PROMPTFOO, LogFile, LoggedRun
from curator_flask.eval_logs.verdicts import finish_run
from curator_flask.i18n.translate import _, translate_message
from curator_flask.messages import coded
from curator_flask.providers.text import one_line


def read_logs(files: Sequence[LogFile], scorer: str | None = None) -> list[LoggedRun]:
    """Read the logs of one tool, in any order. `scorer` names the scorer to take in place of the tool's main one."""
    if not files:
        raise InputError(_("Choose at least one log."))
    # Names go into messages. Sorting keeps the result from depending on the order in which the files came.
    files = [replace(file, name=one_line(file.name, limit=1000)) for file in files]
    files.sort(key=lambda file: (file.name, file.size))
    for file in files:
        limits.check_size(file.name, file.size)

    drafts = []
    case_keys: set[tuple[str, str]] = set()
    models_by_task: Counter[str] = Counter()
    answer_count = 0
    for draft in _read_drafts(files):
        drafts.append(draft)
        case_keys.update((draft.task, case_id) for case_id in draft.cases)
        answer_count += len(draft.answers)
        limits.check_counts(draft.file_name, len(case_keys), answer_count)
        models_by_task[draft.task] += 1
        limits.check_models(draft.file_name, models_by_task[draft.task])
    _refuse_logs_without_answers(drafts)
    separate_lanes(drafts)
    return _finish_runs(drafts, one_line(scorer or "") or None)


def _read_drafts(files: Sequence[LogFile]) -> Iterator[Draft]:
    """Hand each file to its tool's reader. Those of LM Evaluation Harness wait until they can be paired."""
    files_by_tool: dict[str, str] = {}
    results_files = []
    samples_files = []
    promptfoo_tasks: promptfoo.TaskNames = {}
    for file in files:
        with refusing_damage(file.name):
            tool, document = formats.identify(file)
            files_by_tool.setdefault(tool, file.name)
            formats.refuse_mixed_tools(files_by_tool)
            if tool == PROMPTFOO:
                yield from promptfoo.read_results(file.name, document, promptfoo_tasks)
            elif tool == INSPECT and document is None:
                yield inspect.read_zip(file)
            elif tool == INSPECT:
                yield inspect.read_document(file.name, document)
            elif document is None:
                samples_files.append(file)
            else:
                results_files.append(lm_eval_pairing.ResultsFile(file.name, document))
    for results_file in lm_eval_pairing.pair_files(results_files, samples_files):
        yield from lm_eval.read_run(results_file)


def _refuse_logs_without_answers(drafts: Sequence[Draft]) -> None:
    """Refuse a file in which every sample failed. A model that always failed is kept if its file has others."""
    errors_by_file: dict[str, list[str | None]] = defaultdict(list)
    for draft in drafts:
        errors_by_file[draft.file_name].extend(answer.error for answer in draft.answers.values())
    for file_name, errors in errors_by_file.items():
        if all(errors):
            cause = translate_message(errors[0])
            raise InputError(
                _("Every sample in %(file)s failed. The first error is: %(cause)s", file=file_name, cause=cause)
            )


def _finish_runs(drafts: Sequence[Draft], wanted: str | None) -> list[LoggedRun]:
    """Take one scorer's verdicts for each task. A task that has none is left out, unless no other is left."""
    known_names = scorers.list_scorers(drafts)
    if wanted and known_names and not scorers.has_scorer(drafts, wanted):
        raise InputError(
            _(
                'These logs have no scorer named "%(name)s". They have %(names)s.',
                name=wanted,
                names=quote_names(known_names, most=40),
            )
        )
    drafts_by_task: dict[str, list[Draft]] = defaultdict(list)
    for draft in drafts:
        drafts_by_task[draft.task].append(draft)

    runs: list[LoggedRun] = []
    omissions = []
    for task, task_drafts in drafts_by_task.items():
        try:
            scorer = scorers.choose_scorer(task_drafts, wanted)
        except scorers.UnusableTaskError as cause:
            omissions.append(
                coded(
                    "log_task_left_out",
                    'The task "%(task)s" of %(file)s was not imported. %(cause)s',
                    task=task,
                    file=task_drafts[0].file_name,
                    cause=cause,
                )
            )
        else:
            runs.extend(finish_run(draft, scorer) for draft in task_drafts)
    if not runs:
        raise InputError(translate_message(omissions[0]))
    for run in runs:
        run.cautions.extend(omissions)
    return runs
