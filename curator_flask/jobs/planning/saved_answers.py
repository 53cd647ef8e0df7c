"""Finds how much of a planned job could be taken from the answers of earlier jobs.

A prompt holds the earlier answers of its chain, so each trial is followed step by step, as its lane would do. A step
that comes after one which must be bought counts as bought too.
"""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache, partial

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from curator_flask.connections import connections
from curator_flask.db.tables import Lane, LaneStep
from curator_flask.documents.store import LoadedInputs
from curator_flask.interpreters import prompts
from curator_flask.jobs.planning.cost_estimate import Sample
from curator_flask.lanes import reuse, reuse_keys
from curator_flask.providers import attachments

# A job with more steps than this is judged from an even sample of its cases.
MAX_STEPS_LOOKED_UP = 6000


def find_saved_shares(
    session: Session, lanes: Sequence[Lane], sample: Sample, repeats: int, reuse_days: int
) -> list[list[float]]:
    """Return, for each step of each lane, the share of its trials that have a saved answer."""
    steps_in_sample = len(sample.inputs) * repeats * sample.steps * len(lanes)
    cases = sample.inputs[:: math.ceil(steps_in_sample / MAX_STEPS_LOOKED_UP)]
    shares = []
    for lane in lanes:
        saved_by_step: Counter[int] = Counter()
        if not lane.is_recorded and _has_run_before(session, lane):
            walker = _TrialWalker(session, lane, sample.for_lane(lane), reuse_days)
            for inputs in cases:
                for trial in range(1, repeats + 1):
                    saved_by_step.update(walker.find_saved_steps(inputs, trial))
        shares.append([saved_by_step[index] / (len(cases) * repeats) for index in range(sample.steps)])
    return shares


def _has_run_before(session: Session, lane: Lane) -> bool:
    return bool(session.scalar(select(exists().where(LaneStep.model.in_({step.model for step in lane.steps})))))


class _TrialWalker:
    """Follows one lane's trials through the saved answers. Like a lane, it takes each of them once."""

    def __init__(self, session: Session, lane: Lane, sample: Sample, reuse_days: int) -> None:
        self._lane = lane
        self._sample = sample
        self._endpoints = [connections.load_step_endpoint(session, step) for step in lane.steps]
        self._list_answers = cache(partial(reuse.list_saved_answers, session.connection(), reuse_days=reuse_days))
        self._times_taken: Counter[str] = Counter()

    def find_saved_steps(self, inputs: LoadedInputs, trial: int) -> list[int]:
        """Return the indexes of the trial's steps that have a saved answer."""
        definition = self._sample.definition
        answers: dict[int, str] = {}
        for index in range(len(definition.steps)):
            if all(earlier in answers for earlier in prompts.list_received_steps(definition, index)):
                key = self._make_key(index, inputs, [answers.get(earlier, "") for earlier in range(index)], trial)
                if key and self._times_taken[key] < len(self._list_answers(key)):
                    answers[index] = self._list_answers(key)[self._times_taken[key]]
                    self._times_taken[key] += 1
        return list(answers)

    def _make_key(self, index: int, inputs: LoadedInputs, earlier_answers: list[str], trial: int) -> str | None:
        definition = self._sample.definition
        frozen = self._lane.steps[index]
        send_documents = attachments.find_setting(frozen.provider, frozen.parameters)
        prompt = prompts.build(definition, inputs, earlier_answers, self._sample.sent_extras, send_documents)
        tool_loop = prompts.start_tool_loop(definition.steps[index], prompt, frozen.model, frozen.parameters)
        return reuse_keys.for_step(self._endpoints[index], tool_loop, trial)
