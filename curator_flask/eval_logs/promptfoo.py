"""Reads the JSON results of promptfoo: one task, with a column of answers for each provider and prompt."""

import re
from collections import defaultdict
from typing import Any

from pydantic import Field

from curator_flask.errors import InputError
from curator_flask.eval_logs import limits, promptfoo_cases
from curator_flask.eval_logs.drafts import Draft, Scorer, as_fraction
from curator_flask.eval_logs.promptfoo_answers import SUCCESS, Result, read_answer, read_scores
from curator_flask.eval_logs.shapes import Count, Shape
from curator_flask.eval_logs.texts import make_name
from curator_flask.eval_logs.types import PROMPTFOO
from curator_flask.i18n.translate import _
from curator_flask.messages import coded
from curator_flask.providers.text import one_line

# The name that was given to each set of tests, which is known by their fingerprints.
TaskNames = dict[frozenset[str], str]

# The password and the query of a provider that is named by its URL, either of which may hold a key.
URL_SECRETS = re.compile(r"(?<=://)[^/]*@|\?.*", re.DOTALL)


class Metrics(Shape):
    passes: Count = Field(default=0, alias="testPassCount")
    failures: Count = Field(default=0, alias="testFailCount")
    errors: Count = Field(default=0, alias="testErrorCount")
    # Each named score is a sum, to be divided by its weight. Older versions have only its count.
    named_scores: dict[str, float | None] = Field(default_factory=dict, alias="namedScores")
    named_weights: dict[str, float | None] = Field(default_factory=dict, alias="namedScoreWeights")
    named_counts: dict[str, float | None] = Field(default_factory=dict, alias="namedScoresCount")

    @property
    def total(self) -> int:
        return self.passes + self.failures + self.errors


class Column(Shape):
    provider: str = ""
    metrics: Metrics = Field(default_factory=Metrics)


class Summary(Shape):
    results: list[Result]
    columns: list[Column] = Field(default_factory=list, alias="prompts")


class Config(Shape):
    description: str = ""
    tests: Any = None  # A list, or the path of a file.


class Document(Shape):
    results: Summary
    config: Config = Field(default_factory=Config)
    options: promptfoo_cases.RunOptions = Field(default_factory=promptfoo_cases.RunOptions, alias="runtimeOptions")


def read_results(file_name: str, fields: Any, task_names: TaskNames) -> list[Draft]:
    """Return a draft for each column. `task_names` is shared by the files of one import, and is added to."""
    limits.check_counts(file_name, answers=len(fields["results"]["results"]))
    document = Document.model_validate(fields)
    results = sorted(document.results.results, key=lambda result: (result.column_index, result.row_index))
    if not results:
        raise InputError(_("%(file)s has no samples, so there is nothing to import.", file=file_name))

    rows = promptfoo_cases.identify_rows(results, document.options.repeat)
    # A description is free text, such as "Trying Claude". Files with the same tests are one task whatever it says.
    fingerprints = frozenset(row.fingerprint for row in rows.values())
    task = task_names.setdefault(fingerprints, make_name(document.config.description.strip() or PROMPTFOO))
    results_by_column: dict[int, list[Result]] = defaultdict(list)
    for result in results:
        results_by_column[result.column_index].append(result)
    limits.check_models(file_name, len(results_by_column))
    has_several_prompts = len({result.prompt.label for result in results}) > 1
    repeats = max(row.repeats for row in rows.values())
    limits.check_counts(file_name, repeats=repeats)
    columns = dict(enumerate(document.results.columns))
    cautions = _describe_missing_parts(document, rows, len(results_by_column))

    drafts = []
    for index, column_results in results_by_column.items():
        column = columns.get(index, Column())
        draft = Draft(
            tool=PROMPTFOO,
            file_name=file_name,
            task=task,
            model=_name_lane(column, column_results[0], has_several_prompts),
            repeats=repeats,
            planned_answers=max(promptfoo_cases.count_planned_rows(rows), column.metrics.total),
            scorers={SUCCESS: Scorer(is_default=True)},
            cautions=list(cautions),
        )
        for result in column_results:
            _add_result(draft, result, rows[result.row_index])
        _add_reported_figures(draft, column.metrics)
        drafts.append(draft)
    _share_scorers(drafts)
    return drafts


def _name_lane(column: Column, result: Result, has_several_prompts: bool) -> str:
    provider = column.provider or result.provider.label or result.provider.id or PROMPTFOO
    if "://" in provider:
        provider = URL_SECRETS.sub("", provider)
    if not has_several_prompts:
        return make_name(provider)
    return make_name(f"{provider} · {one_line(result.prompt.label, limit=60)}".strip())


def _add_result(draft: Draft, result: Result, row: promptfoo_cases.Row) -> None:
    draft.add(promptfoo_cases.read_case(result, row), read_answer(result, row.case_id, row.trial))
    for name, score in read_scores(result).items():
        scorer = draft.scorers.setdefault(make_name(name), Scorer())
        scorer.scores[row.case_id, row.trial] = score
    if result.has_no_assertions:
        draft.add_caution(
            coded("log_no_assertions", "promptfoo passes a test that has no assertions. Here it has no score.")
        )


def _add_reported_figures(draft: Draft, metrics: Metrics) -> None:
    for name, total in metrics.named_scores.items():
        weight = metrics.named_weights.get(name) or metrics.named_counts.get(name)
        if make_name(name) in draft.scorers and total is not None and weight:
            draft.scorers[make_name(name)].reported_accuracy = as_fraction(total / weight)
    # promptfoo's pass rate counts an error as a failure.
    draft.scorers[SUCCESS].reported_accuracy = metrics.passes / metrics.total if metrics.total else None


def _share_scorers(drafts: list[Draft]) -> None:
    """Give every column every named score, since one whose calls all failed has none of its own."""
    names = dict.fromkeys(name for draft in drafts for name in draft.scorers)
    for draft in drafts:
        for name in names:
            draft.scorers.setdefault(name, Scorer())


def _describe_missing_parts(document: Document, rows: dict[int, promptfoo_cases.Row], column_count: int) -> list[str]:
    """Return cautions for the tests, columns and repeats that have no results. The file does not record Ctrl+C."""
    cautions: list[str] = []
    test_count = len(document.config.tests) if isinstance(document.config.tests, list) else 0
    case_count = len({row.case_id for row in rows.values()})
    if case_count < test_count:
        cautions.append(
            coded(
                "log_tests_missing",
                "The log has results for only %(count)s of the %(total)s tests in its configuration.",
                count=case_count,
                total=test_count,
            )
        )
    if column_count < len(document.results.columns):
        cautions.append(
            coded(
                "log_columns_missing",
                "The log has results for only %(count)s of its %(total)s pairs of provider and prompt.",
                count=column_count,
                total=len(document.results.columns),
            )
        )
    if len({row.repeats for row in rows.values()}) > 1:
        cautions.append(coded("log_repeats_differ", "Some tests were set to repeat fewer times than others."))
    return cautions
