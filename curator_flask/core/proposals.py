"""A job, or more models for one, as it is put to the user before anything is spent."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from sqlalchemy.orm import Session

from curator_flask.core import (
    advice,
    audit,
    batches,
    estimates,
    interpreters,
    job_cases,
    jobs,
    judges,
    lanes,
    prompts,
    revisions,
    tallies,
)
from curator_flask.core.cases import CaseContent
from curator_flask.core.deciding import rules
from curator_flask.core.definitions import Definition
from curator_flask.core.language import _
from curator_flask.core.lineup import Choice
from curator_flask.core.selections import Selection
from curator_flask.core.tables import Batch, Job, Lane, ProviderConnection
from curator_flask.providers.catalogue import DEMO, PROVIDERS
from curator_flask.providers.prices import to_usd
from curator_flask.scoring.rule import Condition, in_force


@dataclass(frozen=True)
class ProposedLane:
    """A lane, or the judge of a step. `settings` is all that it would freeze."""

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
    judges: list[ProposedLane]
    has_tools: bool
    has_faulty_references: bool = False

    @property
    def calls(self) -> int:
        return self.cases * self.steps * self.repeats * len(self.lanes)

    @property
    def judge_calls(self) -> int:
        return self.cases * len(self.judges) * self.repeats * len(self.lanes)

    @property
    def cost_usd(self) -> float | None:
        costs = [lane.cost_usd for lane in (*self.lanes, *self.judges)]
        return None if None in costs else sum(filter(None, costs))

    @property
    def what_it_can_show(self) -> str:
        return advice.on_gap(self.cases, self.earlier_models + len(self.lanes), self.steps * self.repeats)

    @property
    def digest(self) -> str:
        """Differs when what would be run does, so that only what was shown is started."""
        return hashlib.sha256(
            repr(
                (self.versions, self.cases, self.rule, [lane.settings for lane in (*self.lanes, *self.judges)])
            ).encode()
        ).hexdigest()


def for_batch(
    session: Session, batch: Batch, choices: Sequence[Choice], selection: Selection, repeats: int, cap_nano: int | None
) -> Proposal:
    version, case_ids = interpreters.version_for(session, batch), selection.case_ids(session, batch)
    definition, tally, rule = interpreters.definition_of(version), tallies.of(batch), rules.of(batch)
    prompts.check_placeholders(definition, tally.extras)
    jobs.check_size(len(case_ids) * len(definition.steps) * repeats, len(choices))
    rules.check_tags(session, batch, rule)
    chosen = [batches.grader_of(batch, step.key) for step in definition.steps]
    graders = {step.key: judges.freeze(session, choice) for step, choice in zip(definition.steps, chosen, strict=True)}
    drafts = [lanes.draft(session, version, choice.contender) for choice in choices]
    sample = [each.stored.content(definition) for each in revisions.present(session, estimates.spread(case_ids))]
    proposed, first, prompt = _size_up(session, definition, batch.sent_extras, sample, len(case_ids) * repeats, drafts)
    if cap_nano is not None:
        lanes.check_priced(drafts)
        judges.check_priced(graders)
    faults = audit.warnings(definition, chosen, sample)
    warnings = [
        *(gap.text for gap in advice.gaps(tally, definition)),
        *faults,
        *judges.warnings(judges.self_judging([*graders.values()], drafts)),
    ]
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
        rule=in_force(rule, any(each["has_gates"] for each in graders.values())),
        is_holdout=selection.holdout,
        earlier_models=0,
        judges=_judges(session, definition, graders, batch.sent_extras, sample, len(case_ids) * repeats * len(drafts)),
        has_tools=any(step.tools for step in definition.steps),
        has_faulty_references=bool(faults),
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
    graders = {step.key: judges.refreeze(session, job.graders[step.key]) for step in definition.steps}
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
        warnings=list(judges.warnings(judges.self_judging([*graders.values()], drafts))),
        rule=in_force(rules.of(job), job.has_gates),
        is_holdout=job.selection["holdout"],
        earlier_models=len(earlier),
        judges=_judges(
            session, definition, graders, job.sent_extras, sample, job.case_count * job.repeats * len(drafts)
        ),
        has_tools=any(step.tools for step in definition.steps),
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


def _judges(
    session: Session,
    definition: Definition,
    graders: dict[str, Any],
    sent_extras: Sequence[str],
    sample: Sequence[CaseContent],
    trials: int,
) -> list[ProposedLane]:
    judged = [
        (at, address, graders[key])
        for at, (address, key) in enumerate(definition.step_keys.items())
        if graders[key]["judge"]
    ]
    usages, proposed = [estimates.usage_of(case, definition, sent_extras) for case in sample if judged], []
    for index, address, grader in judged:
        connection = session.get_one(ProviderConnection, grader["judge"]["connection_id"])
        proposed.append(
            ProposedLane(
                name=_('%(name)s, judging "%(step)s"', name=grader["judge"]["name"], step=address),
                is_demo=connection.provider == DEMO,
                recipients=[] if connection.provider == DEMO else [_recipient(connection)],
                cost_usd=to_usd(estimates.of_judge(grader, index, usages, trials)),
                is_from_history=False,
                settings=repr((grader, connection.base_url)),
            )
        )
    return proposed


def _recipient(connection: ProviderConnection) -> str:
    return f"{PROVIDERS[connection.provider].title} ({urlsplit(connection.base_url or '').netloc})"
