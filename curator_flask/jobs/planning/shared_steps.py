"""Works out which of a job's steps are sure to send the same requests, whatever the models answer.

Siblings buy such a step once. They also share a step whose prompts turn out the same, which cannot be foreseen.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from curator_flask.db.tables import Lane
from curator_flask.errors import quote_names
from curator_flask.i18n import lane_names
from curator_flask.i18n.translate import _
from curator_flask.interpreters import prompts, tools, wordings
from curator_flask.interpreters.definitions import Definition
from curator_flask.providers import attachments


def identify_steps(definition: Definition, lane: Lane) -> list[str]:
    """Return a hash for each of a lane's steps, which is equal for two steps that send the same requests."""
    chain = wordings.reword(definition, wordings.of_lane(lane))
    hashes: list[str] = []
    for index, (step, frozen) in enumerate(zip(chain.steps, lane.steps, strict=True)):
        wording = replace(
            wordings.wording_of(step),
            parameters=attachments.request_fields(frozen.parameters),
            max_turns=step.max_turns if step.tools else tools.DEFAULT_MAX_TURNS,
        )
        document_form = attachments.find_setting(frozen.provider, frozen.parameters) if chain.document_names else None
        received = [hashes[earlier] for earlier in prompts.list_received_steps(chain, index)]
        request = (index, frozen.connection_id, frozen.model, wordings.to_text(wording), document_form, received)
        hashes.append(hashlib.sha256(repr(request).encode()).hexdigest())
    return hashes


def find_buyers(definition: Definition, lanes: Sequence[Lane]) -> list[list[Lane]]:
    """Return, for each step of each lane, the first lane that needs the same answers. It counts as their buyer."""
    first_lanes: dict[tuple[str, str], Lane] = {}
    return [
        [first_lanes.setdefault((lane.model_name, step), lane) for step in identify_steps(definition, lane)]
        for lane in lanes
    ]


def warn_of_twins(definition: Definition, lanes: Sequence[Lane]) -> Iterator[str]:
    """Name each group of lanes that would send the same requests at every step."""
    names_by_steps = defaultdict(list)
    for lane in lanes:
        if not lane.is_recorded:
            names_by_steps[tuple(identify_steps(definition, lane))].append(lane_names.display_name(lane.name))
    for names in names_by_steps.values():
        if len(names) > 1:
            yield _(
                "These would send exactly the same requests, so any difference between them would be chance: "
                "%(names)s.",
                names=quote_names(names),
            )
