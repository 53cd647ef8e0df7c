"""Writes a result and a comparison as Markdown, for a pull request's comment. It holds no document."""

import re
from collections.abc import Iterable, Iterator, Sequence

from curator_flask.commands import comparison_text, result_text
from curator_flask.commands.checks import Check
from curator_flask.comparisons import change_text
from curator_flask.comparisons.job_comparison import JobComparison
from curator_flask.i18n import figures
from curator_flask.reports import summaries, verdict
from curator_flask.results.job_result import JobResult

# Matches what Markdown or HTML would obey inside a line, and the parts of a bare address that make it a link.
MARKUP = re.compile(r"[\\`*_\[\]<>|~&$]|:(?=//)|(?<=www)\.", re.IGNORECASE)
# A backslash does not keep "@name" from calling a person, or "#12" from linking to an issue.
MENTION = re.compile(r"[@#]")
WORD_JOINER = "\u2060"


def format_comment(checks: Sequence[Check], result: JobResult, comparison: JobComparison | None) -> str:
    failures = [check.failure for check in checks if check.failure]
    blocks = [f"### {'Failed' if failures else 'Passed'}: {escape(result.name)}, job {result.id}"]
    if failures:
        blocks.append("\n".join(f"- **{escape(failure)}**" for failure in failures))
    if comparison:
        blocks += _describe_comparison(comparison)
    blocks += _describe_result(result)
    return "\n\n".join(blocks) + "\n"


def escape(text: str) -> str:
    """Return text on one line, in which nothing is markup, a link or a mention."""
    escaped = MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
    return MENTION.sub(rf"\g<0>{WORD_JOINER}", escaped)


def _describe_result(result: JobResult) -> Iterator[str]:
    yield f"#### Job {result.id}"
    sentences = [f"{summaries.describe_size(result)}."]
    if len(result.models) > 1:
        sentences.append(verdict.write_verdict(result).text)
    if result.reuse_days is not None and result.paid_usd is not None:
        sentences.append(f"With the answers that it could reuse, it paid about {figures.dollars(result.paid_usd)}.")
    yield escape(" ".join(sentences))
    rows = (result_text.format_ranking_row(result, model) for model in result.models)
    yield _format_table(result_text.list_ranking_headings(result), rows)


def _describe_comparison(comparison: JobComparison) -> Iterator[str]:
    yield f"#### Against job {comparison.earlier_id}"
    yield escape(comparison.summary)
    rows = (
        [
            change_text.pair_name(model.pair),
            figures.percent_with_counts(*model.pair.same_work.before),
            figures.percent_with_counts(*model.pair.same_work.after),
            figures.count(len(model.cases.fixed)),
            figures.count(len(model.cases.broken)),
            change_text.describe_conclusion(model.pair),
        ]
        for model in comparison.models
    )
    yield _format_table(["Model", "Before", "After", "Cases fixed", "Cases broken", "Conclusion"], rows)
    details = [
        *(f"Differed: {difference.heading}" for difference in comparison.differences),
        *change_text.list_cautions([model.pair for model in comparison.models]),
        *(
            f"{change_text.pair_name(model.pair)}. {line}"
            for model in comparison.models
            for line in comparison_text.list_changed_cases(model)
        ),
    ]
    if details:
        yield "\n".join(f"- {escape(detail)}" for detail in details)


def _format_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headers, ["---"] * len(headers), *([escape(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
