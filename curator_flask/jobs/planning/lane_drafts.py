"""Drafts lanes. A draft is an unsaved lane with all that it would freeze: models, wordings, parameters and prices."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from sqlalchemy.orm import Session

from curator_flask.connections import connections
from curator_flask.connections.models import find_price
from curator_flask.db.records.graders import FrozenGrader
from curator_flask.db.records.open_ended import RequestParameters
from curator_flask.db.records.prices import freeze_price
from curator_flask.db.tables import Lane, LaneStep, Model, Recording, Step, Version
from curator_flask.errors import FieldError, InputError
from curator_flask.i18n import lane_names
from curator_flask.i18n.translate import _
from curator_flask.interpreters import setting_labels
from curator_flask.interpreters.wordings import Variant
from curator_flask.providers.catalogue import RECORDED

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
    "wording",
    "recording_id",
)


@dataclass(frozen=True)
class Candidate:
    """What a lane is to run: a model, its settings and a wording.

    The model runs every step, or each step has its own where `model` is None. With no `variant`, the job's own steps
    are asked. `settings` are the parameters that were chosen for this candidate alone. With a `recording`, no model
    is called.
    """

    model_name: str
    model: Model | None
    variant: Variant | None = None
    settings: RequestParameters = field(default_factory=dict)
    recording: Recording | None = None
    # Each step's own model, in place of the one that the job's version names. None keeps that one.
    step_models: Sequence[Model | None] = ()

    @property
    def name(self) -> str:
        """Its lane's name, such as `small (effort high) + short`."""
        name = (
            f"{self.model_name} ({setting_labels.name_settings(self.settings)})" if self.settings else self.model_name
        )
        return f"{name} + {self.variant.name}" if self.variant else name


def draft_lane(session: Session, version: Version, candidate: Candidate) -> Lane:
    """Return an unsaved lane that runs this version as the candidate would, with its models as they are set up now."""
    if candidate.recording:
        steps = [_freeze_recorded_step(step, candidate.recording) for step in version.steps]
        return Lane(name=candidate.name, concurrency=1, steps=steps)
    models = [
        candidate.model or own_model or _load_step_model(session, step)
        for step, own_model in zip_longest(version.steps, candidate.step_models)
    ]
    return Lane(
        name=candidate.name,
        base_name=None if candidate.name == candidate.model_name else candidate.model_name,
        variant=candidate.variant.name if candidate.variant else None,
        settings=candidate.settings or None,
        concurrency=min(model.concurrency for model in models),
        steps=[_freeze_step(step, model, candidate) for step, model in zip(version.steps, models, strict=True)],
    )


def repeat_lane(session: Session, lane: Lane) -> Lane:
    """Return an unsaved lane that is the same candidate as this one, for another job."""
    copy = copy_lane(session, lane.name, [lane] * len(lane.steps))
    copy.base_name = lane.base_name
    copy.variant = lane.variant
    copy.settings = lane.settings
    return copy


def copy_lane(session: Session, name: str, sources: Sequence[Lane]) -> Lane:
    """Return an unsaved lane that runs each step as that step's source lane froze it.

    The price is today's, which is what will be paid.
    """
    steps = []
    for index, source in enumerate(sources):
        old = source.steps[index]
        try:
            connections.load_step_endpoint(session, old)
        except InputError as problem:
            raise InputError(_('"%(name)s" cannot run. %(cause)s', name=source.name, cause=problem)) from None
        model = find_stored_model(session, old)
        price = freeze_price(find_price(model)) if model else None
        steps.append(LaneStep(**{key: getattr(old, key) for key in COPIED_COLUMNS}, price=price or old.price))
    variants = dict.fromkeys(source.variant for source, step in zip(sources, steps, strict=True) if step.wording)
    return Lane(
        name=name,
        variant=", ".join(filter(None, variants)) or None,
        concurrency=min(source.concurrency for source in sources),
        steps=steps,
    )


def parameters_for(model_parameters: RequestParameters, step_parameters: RequestParameters) -> RequestParameters:
    """Return what a model is sent at a step. Its own settings win, since they may be what the job is comparing."""
    return {**step_parameters, **model_parameters}


def find_stored_model(session: Session, frozen: LaneStep) -> Model | None:
    """Return the model in Settings that the step ran on, unless it has been removed or given another id."""
    model = session.get(Model, frozen.model_id) if frozen.model_id else None
    return model if model and model.model == frozen.model else None


def check_priced(lanes: Iterable[Lane], graders: Mapping[str, FrozenGrader]) -> None:
    """Refuse if a model or a judge has no price, since a spending cap could not be kept."""
    unpriced = [lane_names.display_name(lane.name) for lane in lanes if lane.lacks_a_price]
    unpriced += [grader.judge.name for grader in graders.values() if grader.judge and grader.judge.price is None]
    if unpriced:
        message = _('A spending cap needs a price for every model, and "%(name)s" has none.', name=unpriced[0])
        raise FieldError("cap", message)


def _load_step_model(session: Session, step: Step) -> Model:
    if step.model_id is None:
        raise InputError(
            _(
                '"As configured" runs each step on its own model, but the step "%(step)s" has none. Choose one in the '
                "interpreter.",
                step=step.name,
            )
        )
    return session.get_one(Model, step.model_id)


def _freeze_step(step: Step, model: Model, candidate: Candidate) -> LaneStep:
    """What the job is comparing wins over the model's own parameters: first the variant's, and then the candidate's."""
    wording = candidate.variant.wordings.get(step.position) if candidate.variant else None
    step_parameters = wording.parameters if wording else step.parameters
    varied = {name: value for name, value in step_parameters.items() if value != step.parameters.get(name)}
    return LaneStep(
        model_id=model.id,
        position=step.position,
        connection_id=model.connection_id,
        provider=model.connection.provider,
        model=model.model,
        parameters=parameters_for(model.parameters, step_parameters) | varied | candidate.settings,
        price=freeze_price(find_price(model)),
        timeout_s=model.timeout_s,
        max_attempts=model.max_attempts,
        wording=wording,
    )


def _freeze_recorded_step(step: Step, recording: Recording) -> LaneStep:
    return LaneStep(
        position=step.position,
        provider=RECORDED,
        model=recording.name,
        recording_id=recording.id,
        parameters={},
        timeout_s=0,
        max_attempts=1,
    )
