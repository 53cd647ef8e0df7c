"""Checks an endpoint's body against the interpreter that it is to run, before any call is made."""

from collections.abc import Iterator, Sequence

from curator_flask.db.records.open_ended import RequestParameters
from curator_flask.db.tables import Job, Lane
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n import lane_names
from curator_flask.i18n.translate import _
from curator_flask.interpreters import endpoint_bodies, prompts, versions, wordings
from curator_flask.interpreters.definitions import Definition
from curator_flask.interpreters.endpoint_bodies import MESSAGES, OWN_NAMES, PROMPT, SYSTEM
from curator_flask.lanes import recorded
from curator_flask.names import fold
from curator_flask.providers.attachments import request_fields
from curator_flask.providers.endpoints.setups import find_setup


def check_lanes(job: Job, lanes: Sequence[Lane]) -> None:
    """Refuse a lane whose endpoint has a placeholder that the job cannot fill, or a setting that it cannot take."""
    definition = versions.load_definition(job.version)
    for lane in lanes:
        name = lane_names.display_name(lane.name)
        parameters_by_step = [step.parameters for step in lane.steps]
        if lane.settings and all(map(find_setup, parameters_by_step)):
            message = _(
                "%(name)s is an endpoint, so you cannot set its reasoning effort, its temperature or how it gets "
                "documents.",
                name=quote_names([lane_names.display_name(lane.model_name)]),
            )
            raise InputError(message)
        check_bodies(name, wordings.reword(definition, wordings.of_lane(lane)), job.sent_extras, parameters_by_step)
        for step in recorded.list_steps_needing_calls(job):
            setup = find_setup(parameters_by_step[step.position - 1])
            if setup and not setup.tool_calls:
                message = _(
                    "The step %(step)s has tools, so we need to know where the reply of %(name)s lists its tool "
                    "calls. Set that field for the endpoint, or every answer would seem to have called no tool.",
                    step=quote_names([step.name]),
                    name=quote_names([name]),
                )
                raise InputError(message)


def check_bodies(
    name: str, definition: Definition, sent_extras: Sequence[str], parameters_by_step: Sequence[RequestParameters]
) -> None:
    """Refuse a placeholder that names nothing which may be sent: a reference, say, or a column that is not sent.

    An endpoint has one body for all of its steps, so an answer counts if it comes before the last of them.
    """
    setups = [find_setup(parameters) for parameters in parameters_by_step]
    step_names = set(map(fold, definition.step_names))
    input_names = prompts.sent_names(definition, sent_extras) - step_names
    for index, setup in enumerate(setups):
        if setup is None or setup in setups[index + 1 :]:
            continue
        known = [*OWN_NAMES, *sorted(input_names), *definition.step_names[:index]]
        for placeholder in endpoint_bodies.list_placeholders(setup.body):
            if fold(placeholder) not in map(fold, known):
                message = _(
                    "The body of %(name)s uses {{%(placeholder)s}}, but no input that is sent and no earlier step "
                    "has that name.",
                    name=quote_names([name]),
                    placeholder=quote_names([placeholder])[1:-1],
                )
                raise InputError(f"{message} " + _("It can place %(known)s.", known=quote_names(known)))


def list_warnings(definition: Definition, lanes: Sequence[Lane]) -> Iterator[str]:
    """Yield a warning for each part of the steps that models get, and an endpoint does not."""
    for lane in lanes:
        name = quote_names([lane_names.display_name(lane.model_name)])
        chain = wordings.reword(definition, wordings.of_lane(lane))
        for step, frozen in zip(chain.steps, lane.steps, strict=True):
            setup = find_setup(frozen.parameters)
            if setup is None:
                continue
            placed = endpoint_bodies.placed_names(setup.body)
            # With one step and one wording, an endpoint that has its own instructions is what was meant.
            if placed.isdisjoint((PROMPT, MESSAGES)) and (len(chain.steps) > 1 or frozen.wording):
                yield _("The body of %(name)s has no {{prompt}}, so it does not get the instructions.", name=name)
            if step.system and PROMPT in placed and placed.isdisjoint((SYSTEM, MESSAGES)):
                yield _("The body of %(name)s has no {{system}}, so it does not get the system text.", name=name)
            if step.tools or request_fields(frozen.parameters):
                yield _(
                    "%(name)s gets only its request body. It does not get a step's tools, schema or parameters.",
                    name=name,
                )
