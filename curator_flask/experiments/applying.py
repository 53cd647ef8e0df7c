"""Makes one of a job's candidates the interpreter's own: its models, its wording and its settings."""

from dataclasses import replace
from typing import NamedTuple

from sqlalchemy.orm import Session

from curator_flask.batches import batches
from curator_flask.db.records.open_ended import RequestParameters
from curator_flask.db.tables import Job, Lane, LaneStep, Model, Version
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n.translate import _
from curator_flask.interpreters import setting_labels, versions, wordings
from curator_flask.interpreters.definitions import Definition
from curator_flask.jobs.planning import lane_drafts
from curator_flask.providers import attachments


class Application(NamedTuple):
    """The interpreter as it would be, and a warning for each way in which it would still not run as the lane did."""

    definition: Definition
    warnings: list[str]


def plan(session: Session, job: Job, lane: Lane) -> Application:
    """Return the interpreter's latest version with the lane's choices. A step that the job lacked keeps its own.

    The wording is taken for the steps at which the job's lanes differed, so later edits to the other steps stay.
    """
    if lane.is_recorded:
        raise InputError(
            _("%(name)s is a set of recorded answers, so there is no model to apply.", name=quote_names([lane.name]))
        )
    latest = versions.load_definition(versions.latest_version(session, job.version.interpreter_id))
    keys = [step.key for step in job.version.steps]
    raced_keys = {keys[position - 1] for other in job.lanes for position in wordings.of_lane(other)}
    reworded = wordings.borrow(latest, wordings.load_lane_definition(job, lane), raced_keys)
    lane_steps = dict(zip(keys, lane.steps, strict=True))
    steps = []
    warnings: dict[str, None] = {}  # An ordered set.
    for step in reworded.steps:
        if frozen := lane_steps.get(step.key):
            model = _load_model(session, frozen)
            compared = _find_compared_settings(job, frozen)
            step = replace(step, model_id=model.id, parameters=step.parameters | attachments.request_fields(compared))
            warnings |= dict.fromkeys(_warn_of_models_own(model, step.parameters, compared))
        steps.append(step)
    return Application(replace(latest, steps=tuple(steps)), list(warnings))


def apply(session: Session, job: Job, lane: Lane) -> tuple[Version, list[str]]:
    """Return the interpreter's latest version, which is new unless it had those choices already, and the warnings."""
    interpreter = job.version.interpreter
    definition, warnings = plan(session, job, lane)
    return batches.save_interpreter(session, interpreter, interpreter.name, definition), warnings


def _load_model(session: Session, frozen: LaneStep) -> Model:
    model = lane_drafts.find_stored_model(session, frozen)
    if model is None:
        raise InputError(_("Settings no longer has the model %(name)s.", name=quote_names([frozen.model])))
    return model


def _find_compared_settings(job: Job, frozen: LaneStep) -> RequestParameters:
    """Return those of a step's parameters that a variant or a candidate of the job set for that step."""
    own = job.version.steps[frozen.position - 1].parameters
    names = {name for lane in job.lanes for name in lane.settings or ()}
    if frozen.wording:
        names |= {name for name, value in frozen.wording.parameters.items() if value != own.get(name)}
    return {name: value for name, value in frozen.parameters.items() if name in names}


def _warn_of_models_own(model: Model, step_parameters: RequestParameters, wanted: RequestParameters) -> list[str]:
    """Name the settings that a step cannot bring about, because the model's own win over it."""
    effective = lane_drafts.parameters_for(model.parameters, step_parameters)
    effective[attachments.SEND_DOCUMENTS] = attachments.find_setting(model.connection.provider, effective)
    overridden = {name: value for name, value in wanted.items() if effective.get(name) != value}
    return [
        _(
            "%(name)s ran with a setting that it does not have in Settings. To get the same results, ask an admin to "
            "set it there. %(setting)s.",
            name=quote_names([model.name]),
            setting=setting,
        )
        for setting in setting_labels.describe_parameters(overridden)
    ]
