"""Measures how large each step of each case is. That guides the cost of a step that no paid model answered."""

from collections.abc import Collection, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from curator_flask.db.tables import Call, Job, Outcome, Purpose
from curator_flask.interpreters import versions
from curator_flask.jobs import job_cases
from curator_flask.jobs.planning import cost_estimate
from curator_flask.scoring.costs import Costs, StepCosts

TOKENS_SENT = Call.input_tokens + Call.cache_read_tokens + Call.cache_write_tokens + Call.cache_write_1h_tokens
# An output token usually costs about four times as much as an input token.
OUTPUT_WEIGHT = 4
CASES_AT_ONCE = 50


class Tokens(NamedTuple):
    """The mean tokens of the calls that answered one step of one case."""

    sent: float
    received: float

    @property
    def size(self) -> int:
        return round(self.sent + OUTPUT_WEIGHT * self.received)


def measure(session: Session, job: Job, cases_with_gaps: Collection[int]) -> Costs:
    """Return each step's size in each case, in weighted tokens, or None where it is not known.

    The tokens are those that any model reported. Where none did, in the cases with gaps, the prompt's length stands in.
    """
    reported = _read_reported_tokens(session, job)
    unreported = [case for case in cases_with_gaps if any(step and case not in step for step in reported)]
    samples = (
        {case for step in reported if step for case in cost_estimate.sample_evenly(sorted(step))}
        if unreported
        else set()
    )
    lengths = _read_prompt_lengths(session, job, sorted({*unreported, *samples}))
    return [
        _sizes_of_step(tokens, {case: by_step[index] for case, by_step in lengths.items()}, job.case_count)
        for index, tokens in enumerate(reported)
    ]


def _sizes_of_step(reported: Mapping[int, Tokens], lengths: Mapping[int, int], case_count: int) -> StepCosts:
    tokens = dict(reported)
    sample = reported.keys() & lengths.keys()
    sample_length = sum(lengths[case] for case in sample)
    if sample_length:
        tokens_per_length = sum(reported[case].sent for case in sample) / sample_length
        usual_answer = fmean(each.received for each in reported.values())
        for case in lengths.keys() - sample:
            tokens[case] = Tokens(lengths[case] * tokens_per_length, usual_answer)
    return [tokens[case].size if case in tokens else None for case in range(1, case_count + 1)]


def _read_reported_tokens(session: Session, job: Job) -> list[dict[int, Tokens]]:
    """Return, for each step, the tokens by case position."""
    place = (Call.step_position, Call.case_position)
    rows = session.execute(
        select(*place, func.avg(TOKENS_SENT), func.avg(Call.output_tokens))
        .where(Call.lane_id.in_(job.lane_ids), Call.purpose == Purpose.ANSWER)
        .where(Call.outcome == Outcome.ANSWERED, TOKENS_SENT > 0)
        .group_by(*place)
    )
    by_step: list[dict[int, Tokens]] = [{} for _ in job.graders]
    for step, case, sent, received in rows:
        by_step[step - 1][case] = Tokens(float(sent), float(received))
    return by_step


def _read_prompt_lengths(session: Session, job: Job, cases: Sequence[int]) -> dict[int, list[int]]:
    """Return the length of each step's prompt, by case position. A case that cannot be sent is left out."""
    definition = versions.definition_of(job.version)
    lengths = {}
    for start in range(0, len(cases), CASES_AT_ONCE):
        for position, case in job_cases.load_many(
            session, job, cases[start : start + CASES_AT_ONCE], definition
        ).items():
            usages = cost_estimate.estimate_usage(case.content, definition, job.sent_extras)
            if usages:
                lengths[position] = [usage.input for usage in usages]
    return lengths
