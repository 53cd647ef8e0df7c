"""Each model and judge of a proposal: who gets the documents, and about what it will cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from sqlalchemy.orm import Session

from curator_flask.batches.cases import CaseContent
from curator_flask.connections import connections
from curator_flask.db.records.graders import FrozenGrader
from curator_flask.db.tables import Lane, ProviderConnection
from curator_flask.i18n.translate import _
from curator_flask.interpreters import prompts
from curator_flask.interpreters.definitions import Definition
from curator_flask.jobs.planning import cost_estimate
from curator_flask.providers.catalogue import DEMO
from curator_flask.providers.prices import to_usd


@dataclass(frozen=True)
class ProposedLane:
    """A lane, or the judge of a step. `settings` is all that it would freeze."""

    name: str
    is_demo: bool
    recipients: list[str]
    cost_usd: float | None
    is_from_history: bool
    settings: str


def of_lanes(
    session: Session,
    definition: Definition,
    sent_extras: Sequence[str],
    sample: Sequence[CaseContent],
    trials: int,
    drafts: Sequence[Lane],
) -> tuple[list[ProposedLane], CaseContent, prompts.Prompt]:
    """Each lane with its estimate, and the first case that would be sent, with its prompt."""
    usages, proposed = [cost_estimate.estimate_usage(case, definition, sent_extras) for case in sample], []
    for lane in drafts:
        estimate = cost_estimate.of_lane(session, definition, lane, usages, trials)
        connections = [session.get_one(ProviderConnection, step.connection_id) for step in lane.steps]
        recipients = sorted({_recipient(each) for each in connections if each.provider != DEMO})
        frozen = [(step.model, step.parameters, step.price) for step in lane.steps]
        proposed.append(
            ProposedLane(
                name=lane.name,
                is_demo=any(step.provider == DEMO for step in lane.steps),
                recipients=recipients,
                cost_usd=to_usd(estimate.cost_nano),
                is_from_history=estimate.is_from_history,
                settings=repr((lane.name, frozen, [each.base_url for each in connections])),
            )
        )
    first = next((case for case, usage in zip(sample, usages, strict=True) if usage), sample[0])
    return proposed, first, prompts.build(definition, first.inputs, [], sent_extras)


def of_judges(
    session: Session,
    definition: Definition,
    graders: dict[str, FrozenGrader],
    sent_extras: Sequence[str],
    sample: Sequence[CaseContent],
    trials: int,
) -> list[ProposedLane]:
    judged = [
        (at, address, graders[key], judge)
        for at, (address, key) in enumerate(definition.step_keys_by_name.items())
        if (judge := graders[key].judge)
    ]
    usages, proposed = [cost_estimate.estimate_usage(case, definition, sent_extras) for case in sample if judged], []
    for index, address, grader, judge in judged:
        connection = session.get_one(ProviderConnection, judge.connection_id)
        proposed.append(
            ProposedLane(
                name=_('%(name)s, judging "%(step)s"', name=judge.name, step=address),
                is_demo=connection.provider == DEMO,
                recipients=[] if connection.provider == DEMO else [_recipient(connection)],
                cost_usd=to_usd(cost_estimate.of_judge(grader, index, usages, trials)),
                is_from_history=False,
                settings=repr((grader.to_json(), connection.base_url)),
            )
        )
    return proposed


def _recipient(connection: ProviderConnection) -> str:
    return f"{connections.provider_title(connection.provider)} ({urlsplit(connection.base_url or '').netloc})"
