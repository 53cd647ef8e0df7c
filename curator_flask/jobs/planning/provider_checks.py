"""Tells a user, before a job starts, what its providers will refuse and what else to beware of in them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from sqlalchemy.orm import Session

from curator_flask.connections import outlook
from curator_flask.db.records.graders import FrozenGrader
from curator_flask.db.tables import Lane, Version
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n import lane_names
from curator_flask.i18n.translate import _, translate_message
from curator_flask.interpreters import versions
from curator_flask.jobs.planning import endpoint_checks
from curator_flask.providers import preflight


def check(version: Version, lanes: Sequence[Lane], graders: Mapping[str, FrozenGrader]) -> None:
    """Refuse a job in which a provider would turn down every call of a model at some step, or of a judge."""
    step_names = versions.load_definition(version).step_names
    for lane in lanes:
        for step_name, step in zip(step_names, lane.steps, strict=True):
            for refusal in preflight.find_refusals(step.provider, step.model, step.parameters):
                raise InputError(
                    _(
                        "%(name)s cannot run the step %(step)s. %(cause)s",
                        name=quote_names([lane_names.display_name(lane.name)]),
                        step=quote_names([step_name]),
                        cause=translate_message(refusal.reason),
                    )
                )
    for judge in filter(None, (grader.judge for grader in graders.values())):
        for refusal in preflight.find_refusals(judge.provider, judge.model, judge.parameters):
            cause = translate_message(refusal.reason)
            raise InputError(_("The judge %(name)s cannot run. %(cause)s", name=quote_names([judge.name]), cause=cause))


def list_warnings(session: Session, version: Version, lanes: Sequence[Lane]) -> list[str]:
    """Return a warning for each model that will be retired, and for each setting that a provider treats otherwise."""
    retirements = filter(None, (outlook.find_retirement(session, lane.steps) for lane in lanes))
    warnings = [retirement.describe() for retirement in dict.fromkeys(retirements)]
    warnings += dict.fromkeys(endpoint_checks.list_warnings(versions.load_definition(version), lanes))
    steps_by_caution: defaultdict[str, list[str]] = defaultdict(list)
    for index, step_name in enumerate(versions.load_definition(version).step_names):
        steps = [lane.steps[index] for lane in lanes]
        cautions = (caution for step in steps for caution in preflight.find_cautions(step.provider, step.parameters))
        for caution in dict.fromkeys(map(translate_message, cautions)):
            steps_by_caution[caution].append(step_name)
    return warnings + [f"{quote_names(step_names)}: {caution}" for caution, step_names in steps_by_caution.items()]
