"""Previews each model and judge of a job: who would get the documents, and about what it would cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from sqlalchemy.orm import Session

from curator_flask.connections import connections
from curator_flask.db.records.graders import FrozenGrader, FrozenJudge
from curator_flask.db.tables import Lane, LaneStep, ProviderConnection
from curator_flask.i18n.translate import _
from curator_flask.interpreters.definitions import Definition
from curator_flask.jobs.planning import cost_estimate
from curator_flask.providers import attachments
from curator_flask.providers.catalogue import DEMO, SendDocuments
from curator_flask.providers.prices import to_usd


@dataclass(frozen=True)
class ProposedLane:
    """A lane, or the judge of a step, as a job's preview shows it."""

    name: str
    is_demo: bool
    recipients: list[str]  # Each provider that would get the documents, with its host.
    cost_usd: float | None
    is_from_history: bool
    # How it gets documents, if the job has any. A lane whose steps have different models can have several ways.
    send_documents: list[SendDocuments]
    settings: str  # All that it would freeze, for `JobPreview.digest`.


def preview_lane(
    session: Session, definition: Definition, lane: Lane, sample: cost_estimate.Sample, trials: int
) -> ProposedLane:
    """Preview a draft of a lane."""
    estimate = cost_estimate.estimate_lane(session, definition, lane, sample, trials)
    step_connections = [session.get_one(ProviderConnection, step.connection_id) for step in lane.steps]
    recipients = {_describe_recipient(connection) for connection in step_connections if connection.provider != DEMO}
    step_settings = [(step.model, step.parameters, step.price) for step in lane.steps]
    return ProposedLane(
        name=lane.name,
        is_demo=any(step.provider == DEMO for step in lane.steps),
        recipients=sorted(recipients),
        cost_usd=to_usd(estimate.cost_nano),
        is_from_history=estimate.is_from_history,
        send_documents=_list_document_settings(definition, lane.steps),
        settings=repr((lane.name, step_settings, [connection.base_url for connection in step_connections])),
    )


def preview_judges(
    session: Session,
    definition: Definition,
    graders: dict[str, FrozenGrader],
    sample: cost_estimate.Sample,
    trials: int,
) -> list[ProposedLane]:
    """Preview the judge of each step that has one. `trials` counts those of all the lanes."""
    previews = []
    for index, (step_name, step_key) in enumerate(definition.step_keys_by_name.items()):
        grader = graders[step_key]
        if grader.judge is None:
            continue
        connection = session.get_one(ProviderConnection, grader.judge.connection_id)
        previews.append(
            ProposedLane(
                name=_('%(name)s, judging "%(step)s"', name=grader.judge.name, step=step_name),
                is_demo=connection.provider == DEMO,
                recipients=[] if connection.provider == DEMO else [_describe_recipient(connection)],
                cost_usd=to_usd(cost_estimate.estimate_judge(grader, index, sample, trials)),
                is_from_history=False,
                send_documents=_list_document_settings(definition, [grader.judge]),
                settings=repr((grader.to_json(), connection.base_url)),
            )
        )
    return previews


def _describe_recipient(connection: ProviderConnection) -> str:
    return f"{connections.provider_title(connection.provider)} ({urlsplit(connection.base_url or '').netloc})"


def _list_document_settings(definition: Definition, models: Sequence[LaneStep | FrozenJudge]) -> list[SendDocuments]:
    if not definition.document_names:
        return []
    return list(dict.fromkeys(attachments.find_setting(model.provider, model.parameters) for model in models))
