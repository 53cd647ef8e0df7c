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


class MeanTokens(NamedTuple):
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
    lengths = _read_prompt_lengths(session, job, _choose_cases_to_read(reported, cases_with_gaps))
    sizes = []
    for index, tokens_by_case in enumerate(reported):
        lengths_by_case = {case: by_step[index] for case, by_step in lengths.items()}
        sizes.append(_estimate_step_sizes(tokens_by_case, lengths_by_case, job.case_count))
    return sizes


def _choose_cases_to_read(reported: Sequence[Mapping[int, MeanTokens]], cases_with_gaps: Collection[int]) -> list[int]:
    """Return the cases whose prompt lengths are needed: those that lack tokens, and a sample of those with them."""
    steps_with_tokens = [step for step in reported if step]
    cases = {case for case in cases_with_gaps if any(case not in step for step in steps_with_tokens)}
    if cases:
        for step in steps_with_tokens:
            cases.update(cost_estimate.sample_evenly(sorted(step)))
    return sorted(cases)


def _estimate_step_sizes(reported: Mapping[int, MeanTokens], lengths: Mapping[int, int], case_count: int) -> StepCosts:
    """Return one step's size in each case. The cases that have both tokens and a length give the rate between them."""
    tokens = dict(reported)
    sample = reported.keys() & lengths.keys()
    sample_length = sum(lengths[case] for case in sample)
    if sample_length:
        tokens_per_length = sum(reported[case].sent for case in sample) / sample_length
        usual_answer = fmean(case_tokens.received for case_tokens in reported.values())
        for case in lengths.keys() - sample:
            tokens[case] = MeanTokens(lengths[case] * tokens_per_length, usual_answer)
    return [tokens[case].size if case in tokens else None for case in range(1, case_count + 1)]


def _read_reported_tokens(session: Session, job: Job) -> list[dict[int, MeanTokens]]:
    """Return, for each step, the tokens by case position."""
    place = (Call.step_position, Call.case_position)
    rows = session.execute(
        select(*place, func.avg(TOKENS_SENT), func.avg(Call.output_tokens))
        .where(Call.lane_id.in_(job.lane_ids), Call.purpose == Purpose.ANSWER)
        .where(Call.outcome == Outcome.ANSWERED, TOKENS_SENT > 0)
        .group_by(*place)
    )
    by_step: list[dict[int, MeanTokens]] = [{} for _ in job.graders]
    for step, case, sent, received in rows:
        by_step[step - 1][case] = MeanTokens(float(sent), float(received))
    return by_step


def _read_prompt_lengths(session: Session, job: Job, cases: Sequence[int]) -> dict[int, list[int]]:
    """Return the length of each step's prompt, by case position. A case that cannot be sent is left out."""
    definition = versions.load_definition(job.version)
    lengths = {}
    for start in range(0, len(cases), CASES_AT_ONCE):
        cases_by_position = job_cases.load_many(session, job, cases[start : start + CASES_AT_ONCE], definition)
        contents = [case.content for case in cases_by_position.values()]
        sample = cost_estimate.Sample(session, contents, definition, job.sent_extras)
        usages_by_case = sample.estimate_usages([cost_estimate.Recipient()] * sample.steps)
        for position, usages in zip(cases_by_position, usages_by_case, strict=True):
            if usages:
                lengths[position] = [usage.input for usage in usages]
    return lengths
