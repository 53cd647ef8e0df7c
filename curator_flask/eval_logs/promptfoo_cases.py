"""Finds the cases in promptfoo's results.

A *row* is one test, asked of every provider and prompt. With `--repeat` each repeat is a row of its own, and nothing
says which test it repeats. So rows are known by their variables and assertions.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import multimode
from typing import Any

from curator_flask.eval_logs import texts
from curator_flask.eval_logs.promptfoo_answers import Result
from curator_flask.eval_logs.shapes import Count, Shape
from curator_flask.eval_logs.types import LoggedCase
from curator_flask.providers.text import one_line

# The variables that promptfoo sets by itself, which differ between repeats and between providers.
RUNTIME_VARIABLES = {"_conversation", "sessionId", "__evalId", "__evalStepId", "__repeatIndex"}
# The assertions whose value is a right answer.
ONE_TARGET_TYPES = ("equals", "contains", "icontains", "starts-with")
ANY_TARGET_TYPES = ("contains-any", "icontains-any")
ONE_PLACEHOLDER = re.compile(r"([^{}]*)\{\{\s*(\w+)\s*\}\}([^{}]*)")


class RunOptions(Shape):
    repeat: Count | None = None


@dataclass(frozen=True)
class Row:
    """Which trial of which case a row is."""

    case_id: str
    fingerprint: str
    trial: int
    repeats: int


def identify_rows(results: Sequence[Result], declared_repeats: int | None) -> dict[int, Row]:
    """Return the case and the trial of each row, by its index."""
    results_by_row: dict[int, Result] = {}
    for result in sorted(results, key=lambda result: result.row_index):
        results_by_row.setdefault(result.row_index, result)
    fingerprints = {index: _make_fingerprint(result) for index, result in results_by_row.items()}
    labels = {index: _make_label(result, fingerprints[index]) for index, result in results_by_row.items()}
    # Older versions do not record --repeat. It is then the number of times that most tests appear.
    usual_repeats = declared_repeats or max(multimode(Counter(labels.values()).values()))

    rows = {}
    times_seen: Counter[str] = Counter()
    for index, label in labels.items():
        repeats = results_by_row[index].test.options.repeat or usual_repeats
        # A test that is written twice appears more often than it is repeated. Each copy is a case.
        copy_index, trial_index = divmod(times_seen[label], repeats)
        times_seen[label] += 1
        case_id = f"{label} ({copy_index + 1})" if copy_index else label
        rows[index] = Row(case_id, fingerprints[index], trial=trial_index + 1, repeats=repeats)
    return rows


def count_planned_rows(rows: dict[int, Row]) -> int:
    """Count the rows that the run must have planned: all the repeats of its cases, and any gaps in the indexes."""
    repeats_by_case = {row.case_id: row.repeats for row in rows.values()}
    return max(sum(repeats_by_case.values()), max(rows) + 1)


def read_case(result: Result, row: Row) -> LoggedCase:
    """Return a result's case, with the prompt of that result's column as its input."""
    case_input = texts.make_input(texts.parse_prompt(result.prompt.raw))
    return LoggedCase(
        id=row.case_id,
        fingerprint=row.fingerprint,
        input=_describe_variables(result) if texts.is_blank(case_input) else case_input,
        targets=_list_targets(result),
    )


def _read_variables(result: Result) -> dict[str, Any]:
    variables = result.test.vars or result.vars
    return {name: value for name, value in variables.items() if name not in RUNTIME_VARIABLES}


def _describe_variables(result: Result) -> str:
    variables = sorted(_read_variables(result).items())
    return texts.as_text("\n".join(f"{name}: {texts.as_text(value)}" for name, value in variables))


def _make_fingerprint(result: Result) -> str:
    """Hash a test without its prompt, since two prompts are rivals on the same cases."""
    assertions = [(assertion.type, assertion.value, assertion.members) for assertion in result.test.assertions]
    return texts.make_fingerprint(_read_variables(result), assertions)


def _make_label(result: Result, fingerprint: str) -> str:
    """Name a test by what it holds. Its position would change when a run leaves some tests out."""
    words = texts.as_text(result.test.description).strip() or _describe_variables(result)
    return f"{one_line(words, limit=60)} #{fingerprint[:8]}".strip()


def _list_targets(result: Result) -> tuple[str, ...]:
    """Return the right answers, if one assertion gives them. Of two that must both hold, neither is right alone."""
    assertions = [each for each in result.test.assertions if each.type in ONE_TARGET_TYPES + ANY_TARGET_TYPES]
    assertions = [each for each in assertions if each.type == "equals"] or assertions
    if len(assertions) != 1:
        return ()
    assertion = assertions[0]
    if assertion.type in ONE_TARGET_TYPES:
        values = [assertion.value]
    elif isinstance(assertion.value, list):
        values = assertion.value
    else:
        values = [part.strip() for part in texts.as_text(assertion.value or "").split(",")]
    variables = _read_variables(result)
    targets = [_fill_in(value, variables) for value in values if value is not None]
    return tuple(target for target in targets if target.strip())


def _fill_in(value: Any, variables: dict[str, Any]) -> str:
    """Return an assertion's value with its variable filled in, or "" if it takes a file or a template engine."""
    if not isinstance(value, str):
        return texts.as_text(value)
    placeholder = ONE_PLACEHOLDER.fullmatch(value)
    if placeholder and placeholder[2] in variables:
        before, name, after = placeholder.groups()
        value = before + texts.as_text(variables[name]) + after
    if "{{" in value or "{%" in value or value.startswith(("file://", "package:")):
        return ""
    return texts.as_text(value)
