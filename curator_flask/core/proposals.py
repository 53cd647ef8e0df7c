"""A job, or more models for one, as it is put to the user before anything is spent."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from sqlalchemy.orm import Session

from curator_flask.core import (
    advice,
    batches,
    estimates,
    interpreters,
    job_cases,
    jobs,
    lanes,
    prompts,
    revisions,
    tallies,
)
from curator_flask.core.cases import CaseContent
from curator_flask.core.deciding import rules
from curator_flask.core.definitions import Definition
from curator_flask.core.lineup import Choice
from curator_flask.core.selections import Selection
from curator_flask.core.tables import Batch, Job, Lane, ProviderConnection
from curator_flask.providers.catalogue import DEMO, PROVIDERS
from curator_flask.providers.prices import to_usd
from curator_flask.scoring.rule import Condition, in_force


@dataclass(frozen=True)
class ProposedLane:
    """`settings` is all that the lane would freeze."""

    name: str
    is_demo: bool
    recipients: list[str]
    cost_usd: float | None
    is_from_history: bool
    settings: str


@dataclass(frozen=True)
class Proposal:
    """`versions` are the batch's and the interpreter's. `cap_usd` is what is left of the cap."""

    name: str
    versions: tuple[int, int]
    cases: int
    steps: int
    repeats: int
    cap_usd: float | None
    lanes: list[ProposedLane]
    first_label: str
    first_prompt: prompts.Prompt
    warnings: list[str]
    rule: list[Condition]
    is_holdout: bool
    earlier_models: int

    @property
    def calls_per_model(self) -> int:
        return self.cases * self.steps * self.repeats

    @property
    def cost_usd(self) -> float | None:
        costs = [lane.cost_usd for lane in self.lanes]
        return None if None in costs else sum(filter(None, costs))

    @property
    def what_it_can_show(self) -> str:
        return advice.on_gap(self.cases, self.earlier_models + len(self.lanes), self.steps * self.repeats)

    @property
    def digest(self) -> str:
        """Differs when what would be run does, so that only what was shown is started."""
        return hashlib.sha256(
            repr((self.versions, self.cases, self.rule, [lane.settings for lane in self.lanes])).encode()
        ).hexdigest()


def for_batch(
    session: Session, batch: Batch, choices: Sequence[Choice], selection: Selection, repeats: int, cap_nano: int | None
) -> Proposal:
    version, case_ids = interpreters.version_for(session, batch), selection.case_ids(session, batch)
    definition, tally, rule = interpreters.definition_of(version), tallies.of(batch), rules.of(batch)
    prompts.check_placeholders(definition, tally.extras)
    jobs.check_size(len(case_ids) * len(definition.steps) * repeats, len(choices))
    rules.check_tags(session, batch, rule)
    for step in definition.steps:
        batches.grader_of(batch, step.key).create()
    drafts = [lanes.draft(session, version, choice.contender) for choice in choices]
    sample = [each.stored.content(definition) for each in revisions.present(session, estimates.spread(case_ids))]
    proposed, first, prompt = _size_up(session, definition, batch.sent_extras, sample, len(case_ids) * repeats, drafts)
    if cap_nano is not None:
        lanes.check_priced(drafts)
    warnings = [gap.text for gap in advice.gaps(tally, definition)]
    return Proposal(
        name=batch.name,
        versions=(batch.version, version.id),
        cases=len(case_ids),
        steps=len(definition.steps),
        repeats=repeats,
        cap_usd=to_usd(cap_nano),
        lanes=proposed,
        first_label=first.label,
        first_prompt=prompt,
        warnings=[*warnings, *rules.warnings(session, batch, case_ids, drafts, repeats)],
        rule=in_force(rule, any(batches.grader_of(batch, step.key).gates for step in definition.steps)),
        is_holdout=selection.holdout,
        earlier_models=0,
    )


def for_job(session: Session, job: Job, drafts: Sequence[Lane], anew: bool = False) -> Proposal:
    """More lanes for the job, or with `anew`, all the lanes of a copy of it."""
    earlier = [] if anew else job.lanes
    jobs.check_size(job.planned_steps, len(earlier) + len(drafts))
    frozen = job_cases.at(session, job, estimates.spread(range(1, job.case_count + 1)))
    sample, definition = [frozen[at].content for at in sorted(frozen)], interpreters.definition_of(job.version)
    proposed, first, prompt = _size_up(
        session, definition, job.sent_extras, sample, job.case_count * job.repeats, drafts
    )
    left = None
    if job.max_cost_nano is not None:
        lanes.check_priced(drafts)
        left = max(0, job.max_cost_nano - sum(lane.spent_nano for lane in earlier))
    return Proposal(
        name=job.name,
        versions=(job.batch_version, job.version_id),
        cases=job.case_count,
        steps=len(definition.steps),
        repeats=job.repeats,
        cap_usd=to_usd(left),
        lanes=proposed,
        first_label=first.label,
        first_prompt=prompt,
        warnings=[],
        rule=in_force(rules.of(job), job.has_gates),
        is_holdout=job.selection["holdout"],
        earlier_models=len(earlier),
    )


def _size_up(
    session: Session,
    definition: Definition,
    sent_extras: Sequence[str],
    sample: Sequence[CaseContent],
    trials: int,
    drafts: Sequence[Lane],
) -> tuple[list[ProposedLane], CaseContent, prompts.Prompt]:
    """Each lane with its estimate, and the first case that would be sent, with its prompt."""
    usages, proposed = [estimates.usage_of(case, definition, sent_extras) for case in sample], []
    for lane in drafts:
        estimate = estimates.of_lane(session, definition, lane, usages, trials)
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


def _recipient(connection: ProviderConnection) -> str:
    return f"{PROVIDERS[connection.provider].title} ({urlsplit(connection.base_url or '').netloc})"
