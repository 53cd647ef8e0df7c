"""Chooses each candidate's colour, so that a model looks the same in every job and unlike the others in its own.

A colour is the number of a `.colour-N` class in `static/css/theme.css`.
"""

import zlib
from collections.abc import Hashable, Mapping
from typing import TypeVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.db.tables import Job, Lane, LaneStep
from curator_flask.i18n.lane_names import is_mix_name

# The first colours are the easiest to tell apart. The rest are used only when those have all been taken.
MAIN_COLOURS = 12
ALL_COLOURS = 30

Key = TypeVar("Key", bound=Hashable)


def load_colours(session: Session, job: Job) -> dict[int, int]:
    """Return each lane's colour, by the lane's id.

    A stored model's colour follows from its id, so models that were added one after another never share one. A
    variant's, a mix's or a recording's follows from its name. If two want one colour, the oldest stored model gets it.
    """
    first_steps = select(LaneStep.lane_id, LaneStep.model_id).where(
        LaneStep.lane_id.in_(job.lane_ids), LaneStep.position == 1
    )
    model_ids = {lane_id: model_id for lane_id, model_id in session.execute(first_steps) if model_id}
    stored = [lane for lane in job.lanes if lane.id in model_ids and _is_a_plain_model(lane)]
    others = [lane for lane in job.lanes if lane not in stored]
    wanted = {}
    for lane in sorted(stored, key=lambda lane: model_ids[lane.id]):
        wanted[lane.id] = (model_ids[lane.id] - 1) % MAIN_COLOURS + 1
    for lane in sorted(others, key=lambda lane: lane.name):
        wanted[lane.id] = zlib.crc32(lane.name.encode()) % MAIN_COLOURS + 1
    return settle_clashes(wanted)


def settle_clashes(wanted: Mapping[Key, int]) -> dict[Key, int]:
    """Give each colour to the first that wants it, and a colour that nobody wants to each of the rest."""
    # Free colours go from the last main one down, as the first ones belong to a server's first models.
    by_preference = [*range(MAIN_COLOURS, 0, -1), *range(MAIN_COLOURS + 1, ALL_COLOURS + 1)]
    free = (colour for colour in by_preference if colour not in wanted.values())
    colours: dict[Key, int] = {}
    for key, colour in wanted.items():
        colours[key] = next(free, colour) if colour in colours.values() else colour
    return colours


def _is_a_plain_model(lane: Lane) -> bool:
    """Say whether the lane is one model, with no wording or settings of its own."""
    return not (lane.variant or lane.settings or is_mix_name(lane.name))
