"""Makes the key by which a team's own endpoint can tell a repeated request from a new one.

It is worked out from what is stored, so it is the same for each attempt at a step, after a crash and after *Retry*.
"""

import json
import uuid

from curator_flask.grading.submissions import StepPlace
from curator_flask.lanes.plans import Plan

NAMESPACE = uuid.UUID("6f1c0b52-3d0e-4b7a-9a43-5c1d2e8f7a90")


def for_step(plan: Plan, place: StepPlace) -> str:
    """Return the key of one step of one trial. Ids alone would not do, as every fresh installation has a lane 1."""
    return str(uuid.uuid5(NAMESPACE, json.dumps([plan.job_identity, plan.lane_id, *place])))
