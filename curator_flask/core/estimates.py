"""What a job would send and cost, worked out before anything is spent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from curator_flask.core import prompts
from curator_flask.core.cases import CaseContent
from curator_flask.core.definitions import Definition
from curator_flask.core.tables import Call, Job, Lane, LaneStep, Model, Outcome, Purpose, Step
from curator_flask.providers.contract import Usage
from curator_flask.providers.prices import Price

CHARACTERS_PER_TOKEN = 3.5  # Between English and Portuguese.
UNKNOWN_ANSWER_TOKENS = 200
SAMPLED_CASES = 300


@dataclass(frozen=True)
class Estimate:
    """`cost_nano` is None without a price. `is_from_history` says that answers' lengths come from an earlier job."""

    cost_nano: int | None
    is_from_history: bool


def spread(case_ids: Sequence[int]) -> Sequence[int]:
    return case_ids[:: math.ceil(len(case_ids) / SAMPLED_CASES)]


def usage_of(case: CaseContent, definition: Definition, sent_extras: Sequence[str]) -> list[Usage]:
    """For each step, taking its answer to be as long as its reference. A case that will not be sent has none."""
    if definition.missing_inputs(case.inputs):
        return []
    unknown = "x" * int(UNKNOWN_ANSWER_TOKENS * CHARACTERS_PER_TOKEN)
    answers = [case.references.get(address, unknown) for address in definition.addresses]
    sent = [prompts.build(definition, case.inputs, answers[:index], sent_extras) for index in range(len(answers))]
    return [
        Usage(input=_tokens(prompt.text) + _tokens(prompt.system or ""), output=_tokens(answer))
        for prompt, answer in zip(sent, answers, strict=True)
    ]


def of_lane(
    session: Session,
    definition: Definition,
    priced: Sequence[tuple[Model, Price | None]],
    usages: Sequence[list[Usage]],
    trials: int,
) -> Estimate:
    """`priced` has each step's model, and `usages` a sample of cases that stands for all the trials."""
    total, is_from_history = 0, True
    for index, (step, (model, price)) in enumerate(zip(definition.steps, priced, strict=True)):
        if price is None:
            return Estimate(None, False)
        cap = (model.parameters | step.parameters).get("max_output_tokens", math.inf)
        seen = _usual_output(session, model, step.key)
        is_from_history &= seen is not None
        for case in filter(None, usages):
            usage = Usage(input=case[index].input, output=min(cap, case[index].output if seen is None else seen))
            total += price.rates_for(usage).cost_nano(usage)
    return Estimate(total * trials // len(usages), is_from_history)


def _usual_output(session: Session, model: Model, step_key: str) -> int | None:
    """From the last lane that ran this step on this model. It includes reasoning, which nothing else foretells."""
    last = session.execute(
        select(LaneStep.lane_id, LaneStep.position)
        .join(Lane)
        .join(Job)
        .join(Step, (Step.version_id == Job.version_id) & (Step.position == LaneStep.position))
        .where(
            LaneStep.model_id == model.id, LaneStep.model == model.model, Step.key == step_key, Lane.finished_steps > 0
        )
        .order_by(Lane.id.desc())
        .limit(1)
    ).first()
    if last is None:
        return None
    place = {"lane_id": last.lane_id, "step_position": last.position}
    mean = session.scalar(
        select(func.avg(Call.output_tokens)).filter_by(**place, outcome=Outcome.ANSWERED, purpose=Purpose.ANSWER)
    )
    return None if mean is None else math.ceil(mean)


def _tokens(text: str) -> int:
    return math.ceil(len(text) / CHARACTERS_PER_TOKEN)
