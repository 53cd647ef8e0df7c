"""Reads one run of LM Evaluation Harness, which is one model on any number of tasks."""

import json
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from typing import Any, BinaryIO

from pydantic import Field

from curator_flask.errors import InputError, quote_names
from curator_flask.eval_logs.drafts import Draft, Score, Scorer, as_fraction
from curator_flask.eval_logs.lm_eval_pairing import ResultsFile, make_no_samples_refusal
from curator_flask.eval_logs.lm_eval_samples import Sample, TaskConfig, read_sample
from curator_flask.eval_logs.shapes import Count, Shape, refusing_damage
from curator_flask.eval_logs.texts import make_name
from curator_flask.eval_logs.types import LM_EVAL, LoggedAnswer
from curator_flask.i18n.translate import _
from curator_flask.messages import coded
from curator_flask.providers.types import Ending

NO_FILTER = "none"


class SampleCounts(Shape):
    effective: Count = 0  # After any --limit.


class Results(Shape):
    # Each task's figures, under keys such as "exact_match,strict-match". Groups of tasks are here too.
    results: dict[str, dict[str, Any]]
    configs: dict[str, TaskConfig]
    sample_counts: dict[str, SampleCounts] = Field(default_factory=dict, alias="n-samples")
    higher_is_better: dict[str, dict[str, Any] | None] = Field(default_factory=dict)
    model_name: str = ""
    model_source: str = ""

    def count_samples(self, task: str) -> int:
        return self.sample_counts.get(task, SampleCounts()).effective

    def list_metrics(self, task: str) -> list[str]:
        return list(dict.fromkeys(metric for metric, _filter_name in self._split_keys(task)))

    def list_filters(self, task: str) -> list[str]:
        return list(dict.fromkeys(filter_name for _metric, filter_name in self._split_keys(task))) or [NO_FILTER]

    def _split_keys(self, task: str) -> list[list[str]]:
        return [key.split(",", 1) for key in self.results.get(task, {}) if "," in key]


def read_run(file: ResultsFile) -> Iterator[Draft]:
    """Yield a draft for each task that has samples."""
    with refusing_damage(file.name):
        results = Results.model_validate(file.document)
    drafts = []
    for task, samples_file in file.samples_by_task.items():
        if task not in results.configs:
            raise InputError(
                _(
                    '%(file)s has samples of the task "%(task)s", which is not in %(results)s.',
                    file=samples_file.name,
                    task=task,
                    results=file.name,
                )
            )
        with refusing_damage(samples_file.name), samples_file.open() as stream:
            draft = _read_task(file.name, results, task, samples_file.name, stream)
        if draft.answers:
            drafts.append(draft)
            yield draft  # At once, so that an import that is too large is refused before the rest is read.
    if not drafts:
        raise make_no_samples_refusal(file.name)
    _mention_missing_tasks(drafts, results)


def _read_task(results_name: str, results: Results, task: str, samples_name: str, stream: BinaryIO) -> Draft:
    draft = Draft(
        tool=LM_EVAL,
        file_name=results_name,
        task=make_name(task),
        model=make_name(results.model_name or results.model_source or LM_EVAL),
        planned_answers=results.count_samples(task),
    )
    filter_names = results.list_filters(task)
    metrics = results.list_metrics(task)
    lines_by_case: Counter[int] = Counter()
    for fields in _read_lines(samples_name, stream):
        sample = Sample.model_validate(fields)
        reading = read_sample(sample, results.configs[task])
        # A case has a line for each filter. They have the same answer, which the draft keeps once.
        draft.add(reading.case, _make_answer(reading.case.id, reading.text), samples_name)
        if reading.caution:
            draft.add_caution(reading.caution)

        # Older versions do not name a line's filter, but write the filters in the order of the results.
        filter_name = sample.filter or filter_names[lines_by_case[sample.doc_id] % len(filter_names)]
        lines_by_case[sample.doc_id] += 1
        for metric in sample.metrics or metrics:
            if fields.get(metric) is not None:
                scorer = _find_or_add_scorer(draft, results, task, metric, filter_name)
                score = Score(_as_number(fields[metric]), reading.reason, reading.texts_by_metric.get(metric))
                scorer.scores[reading.case.id, 1] = score
    return draft


def _read_lines(file_name: str, stream: BinaryIO) -> Iterator[Any]:
    for number, line in enumerate(stream, start=1):
        if not line.removeprefix(BOM_UTF8).strip():
            continue
        try:
            fields = json.loads(line)
        except ValueError:
            raise InputError(
                _("Line %(number)s of %(file)s is damaged or incomplete.", number=number, file=file_name)
            ) from None
        yield fields


def _make_answer(case_id: str, text: str) -> LoggedAnswer:
    """Make an answer of which only the text is known. The harness logs no errors, tokens, costs or times."""
    return LoggedAnswer(
        case_id=case_id,
        trial=1,
        text=text,
        error=None,
        correct=None,
        reason="",
        ending=Ending.NORMAL,
        usage=None,
        cost_usd=None,
        time_s=None,
        served_model=None,
    )


def _find_or_add_scorer(draft: Draft, results: Results, task: str, metric: str, filter_name: str) -> Scorer:
    key = f"{metric},{filter_name}"
    name = make_name(key)
    if name not in draft.scorers:
        directions = results.higher_is_better.get(task) or {}
        draft.scorers[name] = Scorer(
            aliases=(metric, filter_name),
            is_default=True,  # The harness has no main metric, so the first that gives verdicts is taken.
            is_lower_better=directions.get(metric) is False,
            reported_accuracy=as_fraction(results.results.get(task, {}).get(key)),
        )
    return draft.scorers[name]


def _as_number(value: Any) -> float | None:
    """Return a case's score. A corpus metric has a list here, to be combined with those of the other cases."""
    return float(value) if isinstance(value, int | float) else None


def _mention_missing_tasks(drafts: list[Draft], results: Results) -> None:
    read_tasks = {draft.task for draft in drafts}
    missing_tasks = [task for task in results.configs if make_name(task) not in read_tasks]
    if not missing_tasks:
        return
    caution = coded(
        "log_tasks_without_samples",
        "These tasks of %(file)s came without their samples, and were not imported: %(tasks)s. "
        "Cases left out: %(count)s.",
        file=drafts[0].file_name,
        tasks=quote_names(missing_tasks, most=100),
        count=sum(results.count_samples(task) for task in missing_tasks) or "?",
    )
    for draft in drafts:
        draft.add_caution(caution)
