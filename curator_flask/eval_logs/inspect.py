"""Reads a log of Inspect AI, which is one model on one task: a .json document, or a .eval ZIP of JSON documents."""

import json
import sys
import zlib
from collections.abc import Iterable
from typing import Any

from pydantic import Field

from curator_flask.errors import InputError
from curator_flask.eval_logs import inspect_samples, limits
from curator_flask.eval_logs.drafts import Draft, Scorer, as_fraction
from curator_flask.eval_logs.shapes import Count, Shape
from curator_flask.eval_logs.texts import make_name
from curator_flask.eval_logs.types import INSPECT, LogFile
from curator_flask.i18n.translate import _
from curator_flask.messages import coded

# Inspect compresses with Zstandard, which the standard library reads from Python 3.14.
if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

# A run that died has only the second.
HEADER_NAMES = ("header.json", "_journal/start.json")
COMPRESSION_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD)
# `zipfile` raises RuntimeError for a password, and OSError or ValueError for an offset outside the file.
ZIP_ERRORS = (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, OSError, RuntimeError, ValueError, OverflowError)
CAUTIONS_BY_STATUS = {
    "started": coded("log_run_unfinished", "The run had not ended when its log was written. It may have crashed."),
    "cancelled": coded("log_run_cancelled", "The run was cancelled before it ended."),
    "error": coded("log_run_failed", "The run ended with an error."),
}


class Config(Shape):
    epochs: Count = 1


class Dataset(Shape):
    sample_ids: list[Any] = Field(default_factory=list)


class Headline(Shape):
    scorer: str | None = None
    score: str | None = None


class Evaluation(Shape):
    task: str
    model: str
    config: Config = Field(default_factory=Config)
    dataset: Dataset = Field(default_factory=Dataset)
    headline_metric: Headline | None = None


class Metric(Shape):
    value: Any = None


class Summary(Shape):
    """A scorer's figures. If its scores are objects there is a summary for each key, and `name` is that key."""

    name: str
    scorer: str | None = None
    reducer: str = "mean"
    metrics: dict[str, Metric] = Field(default_factory=dict)


class Results(Shape):
    total_samples: Count = 0
    scores: list[Summary] = Field(default_factory=list)
    headline: Headline | None = None


class Header(Shape):
    status: str = "started"
    eval: Evaluation
    results: Results = Field(default_factory=Results)
    invalidated: bool = False


class Document(Header):
    samples: list[Any] = Field(default_factory=list)


def read_document(file_name: str, document: Any) -> Draft:
    """Read a .json log."""
    log = Document.model_validate(document)
    return _read_log(file_name, log, log.samples)


def read_zip(file: LogFile) -> Draft:
    """Read a .eval log, one sample at a time."""
    with file.open() as stream:
        try:
            archive = zipfile.ZipFile(stream)
        except ZIP_ERRORS:
            raise _make_zip_refusal(file.name) from None
        # A sample that was run again is written again under its name, and the last one counts.
        members = {member.filename: member for member in archive.infolist()}
        headers = [members[name] for name in HEADER_NAMES if name in members]
        if not headers:
            raise InputError(_("%(file)s is a ZIP file, but not a log of Inspect AI. Unpack it first.", file=file.name))
        samples = [member for name, member in members.items() if name.startswith("samples/") and name.endswith(".json")]
        limits.check_size(file.name, sum(member.file_size for member in [headers[0], *samples]))
        limits.check_counts(file.name, answers=len(samples))
        header = Header.model_validate(_read_member(file.name, archive, headers[0]))
        return _read_log(file.name, header, (_read_member(file.name, archive, member) for member in samples))


def _read_member(file_name: str, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Any:
    if member.compress_type not in COMPRESSION_METHODS:
        raise _make_zip_refusal(file_name)
    try:
        with archive.open(member) as stream:
            # Without a size, a member that understates its own would be unpacked whole before it was cut.
            data = stream.read(member.file_size)
    except ZIP_ERRORS:
        raise _make_zip_refusal(file_name) from None
    return json.loads(data)


def _make_zip_refusal(file_name: str) -> InputError:
    return InputError(_("%(file)s cannot be unpacked. It is damaged, is incomplete or has a password.", file=file_name))


def _read_log(file_name: str, header: Header, samples: Iterable[Any]) -> Draft:
    evaluation = header.eval
    limits.check_counts(file_name, repeats=evaluation.config.epochs)
    draft = Draft(
        tool=INSPECT,
        file_name=file_name,
        task=make_name(evaluation.task),
        model=make_name(evaluation.model),
        repeats=max(evaluation.config.epochs, 1),
        planned_answers=header.results.total_samples or len(evaluation.dataset.sample_ids) * evaluation.config.epochs,
    )
    for sample in samples:
        inspect_samples.add_sample(draft, sample, evaluation.model)
    if not draft.answers:
        raise InputError(_("%(file)s has no samples, so there is nothing to import.", file=file_name))

    _sort_samples(draft, evaluation.dataset.sample_ids)
    _add_reported_figures(draft, header.results.scores)
    _mark_default_scorer(draft, header)
    if header.status in CAUTIONS_BY_STATUS:
        draft.add_caution(CAUTIONS_BY_STATUS[header.status])
    if header.invalidated:
        draft.add_caution(coded("log_invalidated", "Some samples were marked as invalid in Inspect AI. They are kept."))
    return draft


def _sort_samples(draft: Draft, sample_ids: list[Any]) -> None:
    """Put the cases in the data set's order. They are logged in the order in which they ended."""
    ordered_ids = [make_name(str(sample_id)) for sample_id in sample_ids]
    positions = {case_id: position for position, case_id in enumerate(dict.fromkeys([*ordered_ids, *draft.cases]))}
    draft.cases = {case_id: draft.cases[case_id] for case_id in positions if case_id in draft.cases}
    keys = sorted(draft.answers, key=lambda key: (positions[key[0]], key[1]))
    draft.answers = {key: draft.answers[key] for key in keys}


def _add_reported_figures(draft: Draft, summaries: list[Summary]) -> None:
    # A scorer has a summary for each way of combining its epochs. The mean is the nearest to ours, so it comes first.
    for summary in sorted(summaries, key=lambda summary: summary.reducer != "mean"):
        scorer = _find_scorer(draft, summary.scorer, summary.name)
        metric = summary.metrics.get("accuracy") or summary.metrics.get("mean")
        if scorer and metric and scorer.reported_accuracy is None:
            scorer.reported_accuracy = as_fraction(metric.value)


def _mark_default_scorer(draft: Draft, header: Header) -> None:
    """Mark the headline scorer, or else the first."""
    headline = header.results.headline or header.eval.headline_metric or Headline()
    candidates = [_find_scorer(draft, headline.scorer, headline.score)]
    candidates.extend(_find_scorer(draft, summary.scorer, summary.name) for summary in header.results.scores)
    candidates.extend(draft.scorers.values())
    for scorer in candidates:
        if scorer is not None:
            scorer.is_default = True
            return


def _find_scorer(draft: Draft, scorer_name: str | None, score_name: str | None) -> Scorer | None:
    """Find what a summary or the headline refers to: one key of a scorer's scores, or a whole scorer."""
    for name in (f"{scorer_name}.{score_name}", scorer_name or score_name):
        if name and make_name(name) in draft.scorers:
            return draft.scorers[make_name(name)]
    return None
