"""Previews each model and judge of a job: who would get the documents, and about what it would cost."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple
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
from curator_flask.providers.prices import PER_CALL, to_usd


class Purchase(NamedTuple):
    """Some calls, and about what they cost. The cost is None without a price."""

    calls: int = 0
    cost_usd: float | None = 0


NOTHING = Purchase()


def add_up(purchases: Iterable[Purchase]) -> Purchase:
    parts = [purchase for purchase in purchases if purchase.calls]
    costs = [purchase.cost_usd for purchase in parts]
    return Purchase(sum(purchase.calls for purchase in parts), None if None in costs else sum(filter(None, costs)))


@dataclass(frozen=True)
class ProposedLane:
    """A lane, or the judge of a step, as a job's preview shows it."""

    name: str
    is_demo: bool
    recipients: list[str]  # Each provider that would get the documents, with its host.
    bought: Purchase
    is_from_history: bool
    # How it gets documents, if the job has any. A lane whose steps have different models can have several ways.
    send_documents: list[SendDocuments]
    settings: str  # All that it would freeze, for `JobPreview.digest`.
    # What it leaves to a sibling to buy, and the names of those steps.
    shared: Purchase = NOTHING
    shared_steps: Sequence[str] = ()
    # What earlier jobs hold of the rest. It is left out of `bought` if the job reuses their answers.
    saved: Purchase = NOTHING
    is_priced_per_call: bool = False
    is_recorded: bool = False


class StepSource(NamedTuple):
    """Where the answers to one of a lane's steps could come from, other than its own calls."""

    is_shared: bool  # A sibling buys them.
    saved_share: float = 0  # The share of them that earlier jobs hold.


def preview_lane(
    session: Session, lane: Lane, sample: cost_estimate.Sample, trials: int, sources: Sequence[StepSource], reuses: bool
) -> ProposedLane:
    """Preview a draft of a lane. `reuses` says whether its job takes earlier jobs' answers."""
    if lane.is_recorded:
        return _preview_recorded_lane(lane)
    estimate = cost_estimate.estimate_lane(session, lane, sample, trials)

    def price(calls_by_step: Sequence[int]) -> Purchase:
        if estimate.by_step_nano is None:
            return Purchase(sum(calls_by_step), None)
        costs = zip(calls_by_step, estimate.by_step_nano, strict=True)
        return Purchase(sum(calls_by_step), to_usd(sum(cost_nano * calls // trials for calls, cost_nano in costs)))

    shared = [trials if source.is_shared else 0 for source in sources]
    saved = [0 if source.is_shared else round(trials * source.saved_share) for source in sources]
    bought = [
        trials - shared_calls - reuses * saved_calls for shared_calls, saved_calls in zip(shared, saved, strict=True)
    ]
    sent_steps = [step for step in lane.steps if step.provider != DEMO]
    step_connections = [session.get_one(ProviderConnection, step.connection_id) for step in sent_steps]
    recipients = set(map(_describe_recipient, step_connections))
    step_settings = [(step.model, step.parameters, step.price, step.wording) for step in lane.steps]
    return ProposedLane(
        name=lane.name,
        is_demo=any(step.provider == DEMO for step in lane.steps),
        recipients=sorted(recipients),
        bought=price(bought),
        is_from_history=estimate.is_from_history,
        send_documents=_list_document_settings(sample.definition, lane.steps),
        settings=repr((lane.name, step_settings, [connection.base_url for connection in step_connections])),
        shared=price(shared),
        shared_steps=[name for name, calls in zip(sample.definition.step_names, shared, strict=True) if calls],
        saved=price(saved),
        is_priced_per_call=all(step.price and PER_CALL in step.price["rates"] for step in lane.steps),
    )


def _preview_recorded_lane(lane: Lane) -> ProposedLane:
    return ProposedLane(
        name=lane.name,
        is_demo=False,
        recipients=[],
        bought=NOTHING,
        is_from_history=True,
        send_documents=[],
        settings=repr((lane.name, lane.steps[0].recording_id)),
        is_recorded=True,
    )


def preview_judges(
    session: Session, graders: dict[str, FrozenGrader], sample: cost_estimate.Sample, answers_by_step: Sequence[int]
) -> list[ProposedLane]:
    """Preview the judge of each step that has one. An answer that siblings share is judged once, and counts once."""
    definition = sample.definition
    previews = []
    for index, (step_name, step_key) in enumerate(definition.step_keys_by_name.items()):
        grader = graders[step_key]
        if grader.judge is None:
            continue
        connection = session.get_one(ProviderConnection, grader.judge.connection_id)
        answers = answers_by_step[index]
        previews.append(
            ProposedLane(
                name=_('%(name)s, judging "%(step)s"', name=grader.judge.name, step=step_name),
                is_demo=connection.provider == DEMO,
                recipients=[] if connection.provider == DEMO else [_describe_recipient(connection)],
                bought=Purchase(answers, to_usd(cost_estimate.estimate_judge(grader, index, sample, answers))),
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
