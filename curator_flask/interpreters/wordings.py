"""Gives a chain's steps other wordings. A wording is all of a step that shapes its request.

Two versions have the same *shape* when they have the same inputs, and the same steps in the same order. References,
graders and statistics go by the shape alone, so the wordings of one shape can compete in one job.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace

from curator_flask.db.records.candidates import Wording
from curator_flask.db.tables import Job, Lane
from curator_flask.interpreters import prompts, versions
from curator_flask.interpreters.definitions import Definition, StepDefinition

WORDING_FIELDS = ("instruction", "system", "placed_only", "parameters", "tools", "max_turns")


@dataclass(frozen=True)
class Variant:
    """A name for other wordings of some steps, which are given by position."""

    name: str
    wordings: Mapping[int, Wording]


def wording_of(step: StepDefinition) -> Wording:
    return Wording(**{name: getattr(step, name) for name in WORDING_FIELDS})


def to_text(wording: Wording) -> str:
    """Return a text that is equal for equal wordings. The order of a schema's keys counts, as a model sees it."""
    values = {name: wording.to_json()[name] for name in WORDING_FIELDS}
    return json.dumps(values | {"parameters": sorted(wording.parameters.items())})


def reword(definition: Definition, wordings: Mapping[int, Wording]) -> Definition:
    """Return the definition with these wordings, which are given by step position."""
    steps = list(definition.steps)
    for position, wording in wordings.items():
        steps[position - 1] = replace(steps[position - 1], **{name: getattr(wording, name) for name in WORDING_FIELDS})
    return Definition(definition.inputs, tuple(steps))


def of_lane(lane: Lane) -> dict[int, Wording]:
    """Return the wordings that a lane runs in place of its job's, by step position."""
    return {step.position: step.wording for step in lane.steps if step.wording}


def load_lane_definition(job: Job, lane: Lane) -> Definition:
    """Return the chain as this lane of the job asks it."""
    return reword(versions.load_definition(job.version), of_lane(lane))


def sent_extra_names(job: Job) -> set[str]:
    """Return the folded names under which a case's extra input can reach a model, in any of the job's lanes."""
    definition = versions.load_definition(job.version)
    chains = [definition, *(reword(definition, of_lane(lane)) for lane in job.lanes if lane.variant)]
    return {name for chain in chains for name in prompts.sent_extra_names(chain, job.sent_extras)}


def has_same_shape(first: Definition, second: Definition) -> bool:
    def describe_shape(definition: Definition) -> tuple[object, object]:
        inputs = [(variable.key, variable.required, variable.is_document) for variable in definition.inputs]
        return inputs, [step.key for step in definition.steps]

    return describe_shape(first) == describe_shape(second)


def borrow(definition: Definition, source: Definition, step_keys: set[str]) -> Definition:
    """Return the definition with another version's wordings of these steps. Placeholders follow any renaming."""
    source_steps = {step.key: step for step in source.steps if step.key in step_keys}
    borrowed = {
        position: wording_of(source_steps[step.key])
        for position, step in enumerate(definition.steps, 1)
        if step.key in source_steps
    }
    renamed = prompts.rename_placeholders(source, reword(definition, borrowed))
    return reword(definition, {position: wording_of(renamed.steps[position - 1]) for position in borrowed})


def make_variant(name: str, definition: Definition, reworded: Definition) -> Variant:
    """Return the variant that turns a definition into another of the same shape and names."""
    pairs = zip(map(wording_of, definition.steps), map(wording_of, reworded.steps), strict=True)
    return Variant(
        name, {position: new for position, (old, new) in enumerate(pairs, 1) if to_text(old) != to_text(new)}
    )
