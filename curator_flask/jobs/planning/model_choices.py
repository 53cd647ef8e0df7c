"""Lists the models that people can choose for a job, each under a name that tells it from the rest."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.connections import connections
from curator_flask.connections.connections import KeyState
from curator_flask.db.records.open_ended import RequestParameters
from curator_flask.db.tables import Job, Lane, Model, Recording
from curator_flask.errors import quote_names
from curator_flask.i18n.lane_names import AS_CONFIGURED
from curator_flask.i18n.translate import _
from curator_flask.interpreters import versions
from curator_flask.interpreters.definitions import Definition
from curator_flask.interpreters.wordings import Variant
from curator_flask.jobs.planning.lane_drafts import Candidate, find_stored_model
from curator_flask.names import fold, make_distinct
from curator_flask.providers.catalogue import DEMO, HTTP

OWN_MODELS = "own"  # The form value of *As configured*, where each step runs on its own model.
RECORDED_PREFIX = "r"


@dataclass(frozen=True)
class ModelChoice:
    """One entry in a form's list of models."""

    name: str
    model: Model | None  # None for each step's own, or for recorded answers.
    blocked: str | None  # Why it cannot run.
    is_in_job: bool = False
    recording: Recording | None = None

    @property
    def value(self) -> str:
        if self.recording:
            return f"{RECORDED_PREFIX}{self.recording.id}"
        return str(self.model.id) if self.model else OWN_MODELS

    def list_candidates(
        self, variants: Sequence[Variant], settings: RequestParameters | None = None
    ) -> list[Candidate]:
        """Return this model with the job's own steps, and then with each of the variants."""
        if self.recording:  # Its answers were given already, so no other wording can apply.
            return [Candidate(self.name, None, recording=self.recording)]
        return [Candidate(self.name, self.model, variant, settings or {}) for variant in (None, *variants)]

    @property
    def is_demo(self) -> bool:
        return self.model is not None and self.model.connection.provider == DEMO


def list_models(session: Session) -> list[ModelChoice]:
    """Return a choice for each model in Settings. Those that share a name get their connection's name after it."""
    reasons = {
        KeyState.MISSING: _("Its connection has no key."),
        KeyState.UNREADABLE: _("Its connection's key can no longer be read."),
    }
    models = [model for connection in connections.list_connections(session) for model in connection.models]
    uses = Counter(fold(model.name) for model in models)
    names = [
        model.name if uses[fold(model.name)] == 1 else f"{model.name} ({model.connection.name})" for model in models
    ]
    distinct_names = make_distinct([AS_CONFIGURED, *names])[1:]  # No model may take that name.
    return [
        ModelChoice(name, model, reasons.get(connections.key_state(model.connection)))
        for name, model in zip(distinct_names, models, strict=True)
    ]


def names_by_id(session: Session) -> dict[int, str]:
    return {choice.model.id: choice.name for choice in list_models(session) if choice.model}


def judge_names_by_id(session: Session) -> dict[int, str]:
    """Return the names of the models that can be a judge. An endpoint cannot, as its body has no place for a rubric."""
    choices = list_models(session)
    return {
        choice.model.id: choice.name for choice in choices if choice.model and choice.model.connection.provider != HTTP
    }


def list_for_new_job(session: Session, definition: Definition, batch_id: int | None = None) -> list[ModelChoice]:
    """Return the choices for a new job: every model, the batch's recorded answers, and then *As configured*."""
    choices = list_models(session)
    listed = select(Recording).filter_by(batch_id=batch_id, is_listed=True).order_by(Recording.id)
    for recording in session.scalars(listed):
        name = make_distinct([AS_CONFIGURED, *(choice.name for choice in choices), recording.name])[-1]
        choices.append(ModelChoice(name, None, None, recording=recording))
    blocked = None
    usable_ids = {choice.model.id for choice in choices if choice.model and not choice.blocked}
    steps = dict(zip(definition.step_names, definition.steps, strict=True))
    if unset := [step_name for step_name, step in steps.items() if step.model_id is None]:
        blocked = _("No model is set for %(steps)s.", steps=quote_names(unset, 3))
    elif keyless := [step_name for step_name, step in steps.items() if step.model_id not in usable_ids]:
        blocked = _("The model of %(steps)s has no key.", steps=quote_names(keyless, 3))
    return [*choices, ModelChoice(AS_CONFIGURED, None, blocked)]


def is_one_model(lane: Lane) -> bool:
    """Return whether the lane runs one chosen model at every step."""
    return lane.model_name != AS_CONFIGURED and len({(step.model_id, step.model) for step in lane.steps}) == 1


def find_form_value(session: Session, lane: Lane) -> str | None:
    """Return the form value that runs the lane's models. Return None for a mix, or a model that left Settings."""
    if lane.is_recorded:
        recording = session.get_one(Recording, lane.steps[0].recording_id)
        return f"{RECORDED_PREFIX}{recording.id}" if recording.is_listed else None
    if lane.model_name == AS_CONFIGURED:
        return OWN_MODELS
    model = find_stored_model(session, lane.steps[0])
    return str(model.id) if model and is_one_model(lane) else None


def list_for_job(session: Session, job: Job) -> list[ModelChoice]:
    """Return the choices for adding a model to a job. Those that it already runs are blocked.

    A model that only shares its name with one of the job's is offered as `Name (2)`.
    """
    names = list(dict.fromkeys(name for lane in job.lanes for name in (lane.model_name, lane.name)))
    running = {(lane.steps[0].model_id, lane.steps[0].model) for lane in job.lanes if is_one_model(lane)}
    choices = []
    for choice in list_for_new_job(session, versions.load_definition(job.version), job.batch_id):
        model = choice.model
        is_in_job = ((model.id, model.model) in running) if model else (AS_CONFIGURED in names)
        if choice.recording:
            is_in_job = any(lane.steps[0].recording_id == choice.recording.id for lane in job.lanes)
        if is_in_job:
            choices.append(replace(choice, blocked=_("It is in the job already."), is_in_job=True))
        else:
            names.append(make_distinct([*names, choice.name])[-1])
            choices.append(replace(choice, name=names[-1]))
    return choices
