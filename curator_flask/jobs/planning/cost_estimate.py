"""Estimates what a job will cost, before anything is spent. No model is asked.

The method:

1. Take an even sample of the job's cases (`sample_evenly`).
2. Build each step's real prompt for each of them, and count its tokens from its length. Take each answer to be as long
   as its reference. A document that goes as a PDF or as images is counted by its pages (`Sample`).
3. Where the model has answered the step before, use the lengths that it wrote then, which include its reasoning. A
   longer answer also lengthens the later prompts that hold it. A step with tools is paid for once for each turn.
4. Price the tokens, and scale from the sample to all the trials (`estimate_lane`). An endpoint has a price per call.

A judge is estimated from the same sample (`estimate_judge`). Failed calls and a provider's cache are not allowed for.
`job_preview` adds the lanes and judges up. Amounts are in nanodollars.
"""

import math
import sys
from collections import Counter
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from curator_flask.batches.cases import CaseContent
from curator_flask.db.records.graders import FrozenGrader
from curator_flask.db.records.open_ended import RequestParameters
from curator_flask.db.tables import Call, Job, Lane, LaneStep, Outcome, Purpose, Step, StepResult
from curator_flask.documents import store
from curator_flask.interpreters import prompts, tools, wordings
from curator_flask.interpreters.definitions import Definition, StepDefinition
from curator_flask.names import fold
from curator_flask.providers import attachments
from curator_flask.providers.catalogue import HTTP, PROVIDERS, SendDocuments
from curator_flask.providers.prices import Price
from curator_flask.providers.types import Usage

MAX_SAMPLED_CASES = 300
CHARACTERS_PER_TOKEN = 3.5  # Between English and Portuguese.
UNKNOWN_ANSWER_TOKENS = 200  # For a step that has no reference.
TURNS_WITH_TOOLS = 2  # One to call a tool, and one to answer.
JUDGE_OVERHEAD_TOKENS = 250  # The judge's own instructions.
VERDICT_TOKENS = 100


@dataclass(frozen=True)
class Estimate:
    """What one lane is expected to cost."""

    by_step_nano: list[int] | None  # None if a step has no price.
    is_from_history: bool  # No step's cost rests on a guess at the length of its answers.


@dataclass(frozen=True)
class _PastUsage:
    """A model's means on one step, from the last lane in which it answered that step."""

    output_tokens: int  # All that it was billed for, reasoning too.
    answer_tokens: int  # The answer that was passed on.
    turns: float
    has_same_settings: bool


@dataclass(frozen=True)
class _StepForecast:
    """All that prices one step of a lane, whatever the case."""

    price: Price
    past: _PastUsage | None
    max_output_tokens: int
    turns: float
    answer_uses: list[int]  # How many times its prompt holds each earlier step's answer.

    @property
    def guesses_lengths(self) -> bool:
        """Whether its cost depends on the length of answers that the model has not given under these settings."""
        return self.price.rates.call is None and not (self.past and self.past.has_same_settings)


def sample_evenly(case_ids: Sequence[int]) -> Sequence[int]:
    """Return every nth case, so that there are at most MAX_SAMPLED_CASES."""
    return case_ids[:: math.ceil(len(case_ids) / MAX_SAMPLED_CASES)]


class Recipient(NamedTuple):
    """What decides how many tokens a document is to the model of one step."""

    protocol: str = "chat"
    send_documents: SendDocuments = SendDocuments.AUTO

    @classmethod
    def for_model(cls, provider: str, parameters: RequestParameters) -> "Recipient":
        return cls(PROVIDERS[provider].protocol, attachments.find_setting(provider, parameters))


class Sample:
    """Some of a job's cases with their documents' texts, from which each model's tokens are estimated."""

    def __init__(
        self, session: Session, cases: Sequence[CaseContent], definition: Definition, sent_extras: Sequence[str]
    ) -> None:
        self.cases = cases
        self.steps = len(definition.steps)
        self.definition = definition
        self.sent_extras = sent_extras
        self.inputs = [store.load_inputs(session.connection(), case.inputs) for case in cases]
        self._usages: dict[tuple[Recipient, ...], list[list[Usage]]] = {}
        self._reworded: dict[str, Sample] = {}

    def for_lane(self, lane: Lane) -> "Sample":
        """Return the same cases, as that lane's wordings ask them."""
        own_wordings = wordings.of_lane(lane)
        key = repr(own_wordings)
        if own_wordings and key not in self._reworded:
            reworded = self._reworded[key] = copy(self)
            reworded.definition = wordings.reword(self.definition, own_wordings)
            reworded._usages = {}
        return self._reworded.get(key, self)

    def estimate_usages(self, recipients: Sequence[Recipient]) -> list[list[Usage]]:
        """Return the tokens of each step of each case. `recipients` has one for each step."""
        # Without documents, every model gets the same prompts.
        key = tuple(recipients) if self.definition.document_names else ()
        if key not in self._usages:
            self._usages[key] = [self._estimate_case(index, recipients) for index in range(len(self.cases))]
        return self._usages[key]

    def build_first_prompt(self, send_documents: SendDocuments) -> tuple[str, prompts.Prompt]:
        """Return the label and the first prompt of the first case that has its required inputs, or else of any."""
        can_be_sent = [not self.definition.missing_inputs(case.inputs) for case in self.cases]
        index = can_be_sent.index(True) if any(can_be_sent) else 0
        prompt = prompts.build(self.definition, self.inputs[index], [], self.sent_extras, send_documents)
        return self.cases[index].label, prompt

    def _estimate_case(self, case_index: int, recipients: Sequence[Recipient]) -> list[Usage]:
        """Take each answer to be as long as its reference. A case that would not be sent gets an empty list."""
        definition = self.definition
        case = self.cases[case_index]
        if definition.missing_inputs(case.inputs):
            return []
        unknown_answer = "x" * int(UNKNOWN_ANSWER_TOKENS * CHARACTERS_PER_TOKEN)
        answers = [case.references.get(step_name, unknown_answer) for step_name in definition.step_names]
        usages = []
        for index, (step, recipient) in enumerate(zip(definition.steps, recipients, strict=True)):
            inputs = self.inputs[case_index]
            prompt = prompts.build(definition, inputs, answers[:index], self.sent_extras, recipient.send_documents)
            # An endpoint's body may leave out what would stop a model's call.
            if recipient.protocol != HTTP and (prompt.scans or prompt.asks_nothing):
                return []
            sent_tokens = _count_tokens(prompt.whole + _estimate_tool_text(step, prompt))
            sent_tokens += attachments.estimate_tokens(prompt.attachments, recipient.protocol, CHARACTERS_PER_TOKEN)
            usages.append(Usage(input=sent_tokens, output=_count_tokens(answers[index])))
        return usages


def estimate_lane(session: Session, lane: Lane, sample: Sample, trials: int) -> Estimate:
    """Estimate what a lane's trials will cost, if it buys them all."""
    sample = sample.for_lane(lane)
    definition = sample.definition
    prices = [Price.from_json(lane_step.price) for lane_step in lane.steps if lane_step.price]
    if len(prices) < len(lane.steps):
        return Estimate(by_step_nano=None, is_from_history=False)
    forecasts = []
    for index, (step, lane_step) in enumerate(zip(definition.steps, lane.steps, strict=True)):
        past = _load_past_usage(session, lane_step, step)
        forecasts.append(
            _StepForecast(
                price=prices[index],
                past=past,
                max_output_tokens=lane_step.parameters.get("max_output_tokens", sys.maxsize),
                turns=1 if lane_step.provider == HTTP else _estimate_turns(step, past),
                answer_uses=_count_answer_uses(step, definition.step_names[:index]),
            )
        )
    usages = sample.estimate_usages([Recipient.for_model(step.provider, step.parameters) for step in lane.steps])
    costs_by_case = [_price_trial(case_usages, forecasts) for case_usages in usages if case_usages]
    sample_costs = [sum(costs[index] for costs in costs_by_case) for index in range(sample.steps)]
    return Estimate(
        by_step_nano=[cost_nano * trials // len(usages) for cost_nano in sample_costs],
        is_from_history=not any(forecast.guesses_lengths for forecast in forecasts),
    )


def estimate_judge(grader: FrozenGrader, step_index: int, sample: Sample, trials: int) -> int | None:
    """Estimate what it will cost to judge one step in this many trials. Return None if the judge has no price."""
    if grader.judge is None or grader.judge.price is None:
        return None
    price = Price.from_json(grader.judge.price)
    fixed_tokens = JUDGE_OVERHEAD_TOKENS + _count_tokens(str(grader.options))  # The options hold the rubric.
    usages = sample.estimate_usages(
        [Recipient.for_model(grader.judge.provider, grader.judge.parameters)] * sample.steps
    )
    sample_cost_nano = 0
    for case_usages in usages:
        if case_usages:
            judged = case_usages[step_index]
            # It reads the step's prompt, and both the reference and the answer.
            usage = Usage(input=fixed_tokens + judged.input + 2 * judged.output, output=VERDICT_TOKENS)
            sample_cost_nano += price.rates_for(usage).cost_nano(usage)
    return sample_cost_nano * trials // len(usages)


def _price_trial(case_usages: Sequence[Usage], forecasts: Sequence[_StepForecast]) -> list[int]:
    """Return the cost of each step in one pass of one case."""
    costs_nano = []
    growths: list[int] = []  # How much longer each earlier answer is than the one that the prompts were built with.
    for assumed, step in zip(case_usages, forecasts, strict=True):
        output_tokens = assumed.output
        answer_tokens = assumed.output
        if step.past:
            # Under another cap, effort or instruction, what it wrote before is only a lower bound.
            min_tokens = 0 if step.past.has_same_settings else assumed.output
            output_tokens = max(min_tokens, step.past.output_tokens)
            answer_tokens = max(min_tokens, step.past.answer_tokens)
        prompt_growth = sum(growth * uses for growth, uses in zip(growths, step.answer_uses, strict=True))
        usage = Usage(input=max(1, assumed.input + prompt_growth), output=min(step.max_output_tokens, output_tokens))
        costs_nano.append(round(step.turns * step.price.rates_for(usage).cost_nano(usage)))
        growths.append(min(step.max_output_tokens, answer_tokens) - assumed.output)
    return costs_nano


def _load_past_usage(session: Session, lane_step: LaneStep, step: StepDefinition) -> _PastUsage | None:
    """Return the means of the last lane in which this model answered this step, or None if it never has."""
    is_answer = (Call.outcome == Outcome.ANSWERED, Call.purpose == Purpose.ANSWER, Call.output_tokens.is_not(None))
    last = session.execute(
        select(LaneStep.lane_id, LaneStep.position, LaneStep.parameters, LaneStep.wording, Step)
        .select_from(LaneStep)
        .join(Lane)
        .join(Job)
        .join(Step, (Step.version_id == Job.version_id) & (Step.position == LaneStep.position))
        .where(LaneStep.model_id == lane_step.model_id, LaneStep.model == lane_step.model, Step.key == step.key)
        .where(exists().where(Call.lane_id == Lane.id, Call.step_position == LaneStep.position, *is_answer))
        .order_by(Lane.id.desc())
        .limit(1)
    ).first()
    if last is None:
        return None
    mean_output_tokens, mean_answer_characters, calls, first_turns = session.execute(
        select(
            func.avg(Call.output_tokens),
            func.avg(func.length(StepResult.answer)),
            func.count(),
            func.count().filter(Call.turn == 1),
        )
        .select_from(Call)
        .outerjoin(StepResult, StepResult.call_id == Call.id)
        .where(Call.lane_id == last.lane_id, Call.step_position == last.position, *is_answer)
    ).one()
    asked = last.wording or last.Step
    past_settings = (last.parameters, asked.instruction, asked.system)
    return _PastUsage(
        output_tokens=math.ceil(mean_output_tokens),
        answer_tokens=math.ceil(float(mean_answer_characters or 0) / CHARACTERS_PER_TOKEN),
        turns=calls / max(1, first_turns) if bool(asked.tools) == bool(step.tools) else 1,
        has_same_settings=past_settings == (lane_step.parameters, step.instruction, step.system),
    )


def _estimate_turns(step: StepDefinition, past: _PastUsage | None) -> float:
    if past and past.turns > 1:  # It called tools, or its answers came in parts.
        return past.turns
    return min(TURNS_WITH_TOOLS, step.max_turns) if step.tools else 1


def _count_answer_uses(step: StepDefinition, earlier_step_names: Sequence[str]) -> list[int]:
    """Return how many times the step's prompt holds each earlier answer."""
    placements = Counter(map(fold, prompts.placeholders(step)))
    min_uses = 0 if step.placed_only else 1  # An answer that is not placed is appended.
    return [max(min_uses, placements[fold(step_name)]) for step_name in earlier_step_names]


def _estimate_tool_text(step: StepDefinition, prompt: prompts.Prompt) -> str:
    """Return what tools add to an average turn: their definitions go with every turn, and their results with half."""
    results = "".join(prompt.tool_results.values())
    return str(tools.describe_for_request(step.tools) or "") + results[: len(results) // 2]


def _count_tokens(text: str) -> int:
    return math.ceil(len(text) / CHARACTERS_PER_TOKEN)
