"""A job, or more models for one, as it is put to the user before anything is spent."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from sqlalchemy.orm import Session

from curator_flask.core import advice, batches, estimates, interpreters, job_cases, jobs, prompts, revisions, tallies
from curator_flask.core.cases import CaseContent
from curator_flask.core.definitions import Definition
from curator_flask.core.errors import FieldError
from curator_flask.core.language import _
from curator_flask.core.lineup import Choice
from curator_flask.core.models import price_of
from curator_flask.core.selections import Selection
from curator_flask.core.tables import Batch, Job, Model, ProviderConnection
from curator_flask.providers.catalogue import DEMO, PROVIDERS
from curator_flask.providers.prices import to_usd
from curator_flask.scoring import power


@dataclass(frozen=True)
class ProposedLane:
    """`model_id` is None for each step's own. `settings` is all that the lane would freeze."""

    name: str
    model_id: int | None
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

    @property
    def calls_per_model(self) -> int:
        return self.cases * self.steps * self.repeats

    @property
    def cost_usd(self) -> float | None:
        costs = [lane.cost_usd for lane in self.lanes]
        return None if None in costs else sum(filter(None, costs))

    @property
    def smallest_gap(self) -> float | None:
        return power.smallest_gap(self.cases)

    @property
    def digest(self) -> str:
        """Differs when what would be run does, so that only what was shown is started."""
        return hashlib.sha256(
            repr((self.versions, self.cases, [lane.settings for lane in self.lanes])).encode()
        ).hexdigest()


def for_batch(
    session: Session, batch: Batch, choices: Sequence[Choice], selection: Selection, repeats: int, cap_nano: int | None
) -> Proposal:
    version, case_ids = interpreters.version_for(session, batch), selection.case_ids(session, batch)
    definition, tally = interpreters.definition_of(version), tallies.of(batch)
    prompts.check_placeholders(definition, tally.extras)
    jobs.check_size(len(case_ids) * len(definition.steps) * repeats, len(choices))
    for step in definition.steps:
        batches.grader_of(batch, step.key).create()
    sample = [each.stored.content(definition) for each in revisions.present(session, estimates.spread(case_ids))]
    sizing = _Sizing(definition, batch.sent_extras, sample, len(case_ids), repeats)
    warnings = [gap.text for gap in advice.gaps(tally, definition)]
    return sizing.proposal(session, batch.name, (batch.version, version.id), choices, cap_nano, warnings)


def for_job(session: Session, job: Job, choices: Sequence[Choice]) -> Proposal:
    jobs.check_size(job.planned_steps, len(job.lanes) + len(choices))
    sample = job_cases.at(session, job, estimates.spread(range(1, job.case_count + 1)))
    cases = [sample[position].content for position in sorted(sample)]
    sizing = _Sizing(interpreters.definition_of(job.version), job.sent_extras, cases, job.case_count, job.repeats)
    left = None if job.max_cost_nano is None else max(0, job.max_cost_nano - sum(lane.spent_nano for lane in job.lanes))
    return sizing.proposal(session, job.name, (job.batch_version, job.version_id), choices, left, [])


@dataclass(frozen=True)
class _Sizing:
    definition: Definition
    sent_extras: list[str]
    sample: list[CaseContent]
    cases: int
    repeats: int

    def proposal(
        self,
        session: Session,
        name: str,
        versions: tuple[int, int],
        choices: Sequence[Choice],
        cap_nano: int | None,
        warnings: list[str],
    ) -> Proposal:
        usages = [estimates.usage_of(case, self.definition, self.sent_extras) for case in self.sample]
        lanes = []
        for choice in choices:
            models = [choice.model or session.get_one(Model, step.model_id) for step in self.definition.steps]
            priced = [(model, price_of(model)) for model in models]
            estimate = estimates.of_lane(session, self.definition, priced, usages, self.cases * self.repeats)
            if cap_nano is not None and estimate.cost_nano is None:
                raise FieldError(
                    "cap", _('A spending cap needs a price for every model, and "%(name)s" has none.', name=choice.name)
                )
            recipients = sorted({_recipient(model.connection) for model in models if model.connection.provider != DEMO})
            rates = [(model.model, model.parameters, model.rates, model.connection.base_url) for model in models]
            lanes.append(
                ProposedLane(
                    name=choice.name,
                    model_id=choice.model.id if choice.model else None,
                    is_demo=any(model.connection.provider == DEMO for model in models),
                    recipients=recipients,
                    cost_usd=to_usd(estimate.cost_nano),
                    is_from_history=estimate.is_from_history,
                    settings=repr((choice.name, rates)),
                )
            )
        first = next((case for case, usage in zip(self.sample, usages, strict=True) if usage), self.sample[0])
        prompt = prompts.build(self.definition, first.inputs, [], self.sent_extras)
        steps = len(self.definition.steps)
        return Proposal(
            name, versions, self.cases, steps, self.repeats, to_usd(cap_nano), lanes, first.label, prompt, warnings
        )


def _recipient(connection: ProviderConnection) -> str:
    return f"{PROVIDERS[connection.provider].title} ({urlsplit(connection.base_url or '').netloc})"
