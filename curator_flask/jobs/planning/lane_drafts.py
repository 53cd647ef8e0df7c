"""Drafts lanes. A draft is an unsaved lane with all that it would freeze: models, parameters and prices."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy.orm import Session

from curator_flask.connections import connections
from curator_flask.connections.models import find_price
from curator_flask.db.records.graders import FrozenGrader
from curator_flask.db.records.open_ended import RequestParameters
from curator_flask.db.records.prices import freeze_price
from curator_flask.db.tables import Lane, LaneStep, Model, Step, Version
from curator_flask.errors import FieldError, InputError
from curator_flask.i18n import lane_names
from curator_flask.i18n.translate import _

# The columns that a copy of a lane's step keeps. The price is not among them.
COPIED_COLUMNS = (
    "position",
    "connection_id",
    "model_id",
    "provider",
    "model",
    "parameters",
    "timeout_s",
    "max_attempts",
)


@dataclass(frozen=True)
class LaneModels:
    """What a lane is to run: one model for every step, or each step's own where `model` is None."""

    name: str
    model: Model | None


def draft_lane(session: Session, version: Version, contender: LaneModels) -> Lane:
    """Return an unsaved lane that runs this version on the contender's models, as they are set up now."""
    models = [contender.model or _load_step_model(session, step) for step in version.steps]
    steps = [_freeze_step(step, model) for step, model in zip(version.steps, models, strict=True)]
    return Lane(name=contender.name, concurrency=min(model.concurrency for model in models), steps=steps)


def copy_lane(session: Session, name: str, sources: Sequence[Lane]) -> Lane:
    """Return an unsaved lane that runs each step as that step's source lane froze it.

    The price is today's, which is what will be paid.
    """
    steps = []
    for index, source in enumerate(sources):
        old = source.steps[index]
        try:
            connections.load_endpoint(session, old.connection)
        except InputError as problem:
            raise InputError(_('"%(name)s" cannot run. %(cause)s', name=source.name, cause=problem)) from None
        model = find_stored_model(session, old)
        price = freeze_price(find_price(model)) if model else None
        steps.append(LaneStep(**{key: getattr(old, key) for key in COPIED_COLUMNS}, price=price or old.price))
    return Lane(name=name, concurrency=min(source.concurrency for source in sources), steps=steps)


def parameters_for(model_parameters: RequestParameters, step_parameters: RequestParameters) -> RequestParameters:
    """Return what a model is sent at a step. Its own settings win, since they may be what the job is comparing."""
    return {**step_parameters, **model_parameters}


def find_stored_model(session: Session, frozen: LaneStep) -> Model | None:
    """Return the model in Settings that the step ran on, unless it has been removed or given another id."""
    model = session.get(Model, frozen.model_id) if frozen.model_id else None
    return model if model and model.model == frozen.model else None


def check_priced(lanes: Iterable[Lane], graders: Mapping[str, FrozenGrader]) -> None:
    """Refuse if a model or a judge has no price, since a spending cap could not be kept."""
    unpriced = [lane_names.display_name(lane.name) for lane in lanes if any(step.price is None for step in lane.steps)]
    unpriced += [grader.judge.name for grader in graders.values() if grader.judge and grader.judge.price is None]
    if unpriced:
        message = _('A spending cap needs a price for every model, and "%(name)s" has none.', name=unpriced[0])
        raise FieldError("cap", message)


def _load_step_model(session: Session, step: Step) -> Model:
    if step.model_id is None:
        raise InputError(_('To run as configured, every step needs a model, and "%(step)s" has none.', step=step.name))
    return session.get_one(Model, step.model_id)


def _freeze_step(step: Step, model: Model) -> LaneStep:
    return LaneStep(
        model_id=model.id,
        position=step.position,
        connection_id=model.connection_id,
        provider=model.connection.provider,
        model=model.model,
        parameters=parameters_for(model.parameters, step.parameters),
        price=freeze_price(find_price(model)),
        timeout_s=model.timeout_s,
        max_attempts=model.max_attempts,
    )
