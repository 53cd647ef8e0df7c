"""Prices trials that a job has not run, at the rates seen in it: what a drop saved, or an extension would cost."""

import math
from collections.abc import Sequence

from curator_flask.jobs.planning.lane_preview import Purchase, add_up
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.scoring.scorecard import NANO


def price_trials(result: JobResult, models: Sequence[ModelResult], trials: int) -> Purchase:
    """Return the calls that this many more trials of each model would take. A step that siblings share counts once."""
    steps = {
        identity: _price_step(result, model, index, trials)
        for model in models
        for index, identity in enumerate(result.step_identities[model.id])
    }
    return add_up(steps.values())


def price_drops(result: JobResult) -> dict[int, Purchase]:
    """Return what dropping each model saved, by lane id. The answers that a sibling went on to buy were no saving."""
    trials_run: dict[tuple[str, str], int] = {}  # By a step's identity, in the lane that ran it the most.
    for model in result.models:
        for identity in result.step_identities[model.id]:
            trials_run[identity] = max(trials_run.get(identity, 0), math.prod(model.size))
    all_trials = result.case_count * result.repeats
    return {
        # Popping makes a step that several dropped siblings share count for the first of them alone.
        model.id: add_up(
            _price_step(result, model, index, all_trials - trials_run.pop(identity, all_trials))
            for index, identity in enumerate(result.step_identities[model.id])
        )
        for model in result.dropped
    }


def _price_step(result: JobResult, model: ModelResult, index: int, trials: int) -> Purchase:
    """Price one step's answers, with their verdicts if a judge grades them."""
    cost_nano = result.evidence.by_step[model.id][index].cost
    answers = Purchase(trials, None if cost_nano is None else trials * cost_nano / NANO)
    judged_steps = [calibration.step for calibration in result.judges]
    if result.step_names[index] not in judged_steps:
        return answers
    verdicts = sum(share.graded for name in judged_steps for share in result.step_shares(name))
    is_known = verdicts and result.judge_cost_usd is not None
    return add_up([answers, Purchase(trials, trials * (result.judge_cost_usd or 0) / verdicts if is_known else None)])
