"""Prints the comparison of two jobs."""

from curator_flask.commands.terminal import say
from curator_flask.comparisons import change_text
from curator_flask.comparisons.differences import JobDifference
from curator_flask.comparisons.job_comparison import ComparedModel, JobComparison
from curator_flask.errors import quote_names
from curator_flask.i18n import figures
from curator_flask.providers.text import one_line
from curator_flask.reports import lead_text

MAX_LABELS = 20
MAX_CHANGE_LENGTH = 200


def print_comparison(comparison: JobComparison) -> None:
    say(f"From job {comparison.earlier_id} to job {comparison.later_id}. {comparison.summary}", "bold")
    for difference in comparison.differences:
        say(f"- {describe_difference(difference)}")
    for caution in change_text.list_cautions([model.pair for model in comparison.models]):
        say(caution)
    if comparison.unmatched:
        say(f"Job {comparison.earlier_id} has no model to compare with {quote_names(comparison.unmatched)}.")
    for model in comparison.models:
        _print_model(model, pair_count=len(comparison.models))


def list_changed_cases(model: ComparedModel) -> list[str]:
    """Return a line of labels for each way in which some cases moved."""
    by_kind = model.cases._asdict()
    return [f"{kind.capitalize()}: {quote_names(labels, MAX_LABELS)}" for kind, labels in by_kind.items() if labels]


def describe_difference(difference: JobDifference) -> str:
    """Return a difference's heading, with its text before and after if it has any.

    A long text is cut, so the lines that both sides have are left out, unless no others are left.
    """
    if not difference.before and not difference.after:
        return difference.heading
    before = difference.before.splitlines()
    after = difference.after.splitlines()
    shared_lines = set() if set(before) == set(after) else set(before) & set(after)

    def shorten(lines: list[str]) -> str:
        return one_line("; ".join(line for line in lines if line not in shared_lines), MAX_CHANGE_LENGTH)

    return f'{difference.heading}: "{shorten(before)}" → "{shorten(after)}"'


def _print_model(model: ComparedModel, pair_count: int) -> None:
    pair = model.pair
    say(f"\n{change_text.pair_name(pair)}: {change_text.describe_conclusion(pair)}", "bold")
    if pair.test:
        before = figures.percent(*pair.same_work.before)
        after = figures.percent(*pair.same_work.after)
        say(f"On the steps graded in both: {before} → {after} right.")
    say(change_text.summarise(pair, pair_count))
    if pair.test:
        say(lead_text.describe_statistics(pair.test))
    for line in list_changed_cases(model):
        say(line)
