"""Builds the report's `Fields` sheet: a row for each field, with three columns for each model."""

from curator_flask.i18n import figures
from curator_flask.i18n.translate import _
from curator_flask.reports import summaries
from curator_flask.results.job_result import JobResult
from curator_flask.sheets.excel.writing import Heading, Value
from curator_flask.sheets.exports.ranking_sheet import COUNT, MAX_WIDTH, choose_percent_format, get_accuracy


def build_table(result: JobResult) -> tuple[list[Heading], list[list[Value]]]:
    """Return the sheet's headings and its rows of values."""
    fields = result.by_field.fields
    headings = [Heading(_("Step"), 20), Heading(_("Field"), 24), _make_heading(_("References"), COUNT)]
    rows: list[list[Value]] = [[key.step_name, key.name, field.cases] for key, field in fields.items()]
    if result.by_field.agreed_references:
        headings.append(_make_heading(_("Agreed by the models"), COUNT))
        for row, field in zip(rows, fields.values(), strict=True):
            row.append(field.agreed_cases)
    for model in result.models:
        name = summaries.model_name(model)
        shares = [field.on_all.share(model.id) for field in fields.values()]
        percent_format = choose_percent_format((share.accuracy or 0 for share in shares), places=1)
        headings += [
            _make_heading(_("Accuracy: %(slice)s", slice=name), percent_format),
            _make_heading(_("Correct: %(name)s", name=name), COUNT),
            _make_heading(_("Graded: %(slice)s", slice=name), COUNT),
        ]
        for row, share in zip(rows, shares, strict=True):
            accuracy = get_accuracy(result, share)
            row += [figures.DASH if accuracy is None else accuracy, share.correct, share.graded]
    return headings, rows


def _make_heading(title: str, number_format: str) -> Heading:
    return Heading(title, min(MAX_WIDTH, len(title) + 6), number_format)
