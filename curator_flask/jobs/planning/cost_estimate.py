"""What a job would send and cost, worked out before anything is spent."""

import math
import operator
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from curator_flask.batches.cases import CaseContent
from curator_flask.db.records.graders import FrozenGrader
from curator_flask.db.tables import Call, Job, Lane, LaneStep, Outcome, Purpose, Step, StepResult
from curator_flask.interpreters import prompts, tools
from curator_flask.interpreters.definitions import Definition, StepDefinition
from curator_flask.names import fold
from curator_flask.providers.prices import Price
from curator_flask.providers.types import Usage

CHARACTERS_PER_TOKEN = 3.5  # Between English and Portuguese.
UNKNOWN_ANSWER_TOKENS = 200
SAMPLED_CASES = 300
TURNS_WITH_TOOLS, JUDGE_OVERHEAD_TOKENS, VERDICT_TOKENS = 2, 250, 100


@dataclass(frozen=True)
class Estimate:
    """`cost_nano` is None without a price. `is_from_history` says that answers were seen under these settings."""

    cost_nano: int | None
    is_from_history: bool


def sample_evenly(case_ids: Sequence[int]) -> Sequence[int]:
    return case_ids[:: math.ceil(len(case_ids) / SAMPLED_CASES)]


def estimate_usage(case: CaseContent, definition: Definition, sent_extras: Sequence[str]) -> list[Usage]:
    """For each step, taking its answer to be as long as its reference. A case that will not be sent has none."""
    if definition.missing_inputs(case.inputs):
        return []
    unknown = "x" * int(UNKNOWN_ANSWER_TOKENS * CHARACTERS_PER_TOKEN)
    answers = [case.references.get(address, unknown) for address in definition.step_names]
    sent = [prompts.build(definition, case.inputs, answers[:index], sent_extras) for index in range(len(answers))]
    return [
        Usage(input=_tokens(prompt.whole + _tools(step, prompt)), output=_tokens(answer))
        for step, prompt, answer in zip(definition.steps, sent, answers, strict=True)
    ]


def of_lane(
    session: Session,
    definition: Definition,
    lane: Lane,
    usages: Sequence[list[Usage]],
    trials: int,
) -> Estimate:
    """`usages` is a sample of cases that stands for all the trials."""
    rates = [Price.from_json(frozen.price) for frozen in lane.steps if frozen.price]
    if len(rates) < len(lane.steps):
        return Estimate(None, False)
    habits = [_habit(session, frozen, step) for step, frozen in zip(definition.steps, lane.steps, strict=True)]
    caps = [frozen.parameters.get("max_output_tokens", math.inf) for frozen in lane.steps]
    turns = [
        1 if not step.tools else habit.turns if habit and habit.turns > 1 else min(TURNS_WITH_TOOLS, step.max_turns)
        for step, habit in zip(definition.steps, habits, strict=True)
    ]
    copies, total = _copies(definition), 0
    for case in filter(None, usages):
        growth: list[int] = []  # How much longer each earlier answer is than the one that its prompts were built with.
        for assumed, habit, cap, price, times, calls in zip(case, habits, caps, rates, copies, turns, strict=True):
            output, answer = habit.lengths(assumed.output) if habit else (assumed.output, assumed.output)
            usage = Usage(input=max(1, assumed.input + sum(map(operator.mul, growth, times))), output=min(cap, output))
            total += round(calls * price.rates_for(usage).cost_nano(usage))
            growth.append(min(cap, answer) - assumed.output)
    return Estimate(total * trials // len(usages), all(habit and habit.is_exact for habit in habits))


def of_judge(grader: FrozenGrader, index: int, usages: Sequence[list[Usage]], trials: int) -> int | None:
    """For one lane's answers to the step of that index. It reads the prompt, rubric, reference and answer."""
    if grader.judge is None or grader.judge.price is None:
        return None
    price, own = Price.from_json(grader.judge.price), JUDGE_OVERHEAD_TOKENS + _tokens(str(grader.options))
    asked = [
        Usage(input=own + case[index].input + 2 * case[index].output, output=VERDICT_TOKENS) for case in usages if case
    ]
    return sum(price.rates_for(usage).cost_nano(usage) for usage in asked) * trials // len(usages)


@dataclass(frozen=True)
class _Habit:
    """A model's mean tokens on a step: all that it was billed for, reasoning too, and the answer that was passed on."""

    output: int
    answer: int
    is_exact: bool
    turns: float

    def lengths(self, assumed: int) -> tuple[int, int]:
        """Under another cap, effort or instruction, what it wrote before is only a lower bound."""
        least = 0 if self.is_exact else assumed
        return max(least, self.output), max(least, self.answer)


def _habit(session: Session, frozen: LaneStep, step: StepDefinition) -> _Habit | None:
    """From the last lane in which this model answered this step."""
    answered = (Call.outcome == Outcome.ANSWERED, Call.purpose == Purpose.ANSWER, Call.output_tokens.is_not(None))
    last = session.execute(
        select(LaneStep.lane_id, LaneStep.position, LaneStep.parameters, Step.instruction, Step.system)
        .join(Lane)
        .join(Job)
        .join(Step, (Step.version_id == Job.version_id) & (Step.position == LaneStep.position))
        .where(LaneStep.model_id == frozen.model_id, LaneStep.model == frozen.model, Step.key == step.key)
        .where(exists().where(Call.lane_id == Lane.id, Call.step_position == LaneStep.position, *answered))
        .order_by(Lane.id.desc())
        .limit(1)
    ).first()
    if last is None:
        return None
    means = select(
        func.avg(Call.output_tokens),
        func.avg(func.length(StepResult.answer)),
        func.count(),
        func.count().filter(Call.turn == 1),
    ).select_from(Call)
    means = means.outerjoin(StepResult, StepResult.call_id == Call.id)
    output, characters, calls, firsts = session.execute(
        means.where(Call.lane_id == last.lane_id, Call.step_position == last.position, *answered)
    ).one()
    is_exact = (last.parameters, last.instruction, last.system) == (frozen.parameters, step.instruction, step.system)
    return _Habit(
        math.ceil(output), math.ceil(float(characters or 0) / CHARACTERS_PER_TOKEN), is_exact, calls / max(1, firsts)
    )


def _copies(definition: Definition) -> list[list[int]]:
    """For each step, how many times its prompt holds each earlier answer."""
    found = []
    for index, step in enumerate(definition.steps):
        placed = Counter(map(fold, prompts.placeholders(step)))
        found.append([placed[fold(address)] or int(not step.placed_only) for address in definition.step_names[:index]])
    return found


def _tools(step: StepDefinition, prompt: prompts.Prompt) -> str:
    """Their definitions go with every turn, and their results with about half."""
    results = "".join(prompt.tool_results.values())
    return str(tools.offered(step.tools) or "") + results[: len(results) // 2]


def _tokens(text: str) -> int:
    return math.ceil(len(text) / CHARACTERS_PER_TOKEN)
