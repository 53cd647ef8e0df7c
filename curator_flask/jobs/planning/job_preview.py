"""Builds the preview of a job, or of more models for one, that a user confirms before anything is spent."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy.orm import Session

from curator_flask.batches import audit, batch_warnings, batches, decision_rule, revisions
from curator_flask.db.tables import Batch, Job, Lane
from curator_flask.grading import judges
from curator_flask.i18n.translate import _
from curator_flask.interpreters import prompts
from curator_flask.interpreters.versions import load_batch_version, load_definition
from curator_flask.jobs import copies, job_cases, launch
from curator_flask.jobs.planning import cost_estimate, document_checks, lane_drafts, lane_preview, provider_checks
from curator_flask.jobs.planning.case_selection import Selection
from curator_flask.jobs.planning.lane_preview import ProposedLane
from curator_flask.jobs.planning.model_choices import ModelChoice
from curator_flask.providers import attachments
from curator_flask.providers.catalogue import SendDocuments
from curator_flask.providers.prices import to_usd
from curator_flask.scoring.rule import Condition, conditions_in_force


@dataclass(frozen=True)
class JobPreview:
    """What would be run, about what it would cost, and what to beware of."""

    name: str
    versions: tuple[int, int]  # The batch's version, and the id of the interpreter's.
    cases: int
    distinct_cases: int  # With the copies of a case counted once.
    steps: int
    repeats: int
    cap_usd: float | None  # What is left of the spending cap.
    lanes: list[ProposedLane]
    first_label: str  # Of the first case that would be sent.
    first_prompt: prompts.Prompt
    warnings: list[str]
    rule: list[Condition]
    is_holdout: bool
    earlier_models: int  # How many the job has already.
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
        """The estimated cost of all lanes and judges, or None if any has no price."""
        costs = [lane.cost_usd for lane in (*self.lanes, *self.judges)]
        return None if None in costs else sum(filter(None, costs))

    @property
    def what_it_can_show(self) -> str:
        return batch_warnings.describe_detectable_gap(
            self.distinct_cases, self.earlier_models + len(self.lanes), self.steps * self.repeats
        )

    @property
    def digest(self) -> str:
        """A hash that differs when what would be run does, so that only what was shown is started."""
        lane_settings = [lane.settings for lane in (*self.lanes, *self.judges)]
        return hashlib.sha256(repr((self.versions, self.cases, self.rule, lane_settings)).encode()).hexdigest()


def preview_new_job(
    session: Session,
    batch: Batch,
    choices: Sequence[ModelChoice],
    selection: Selection,
    repeats: int,
    cap_nano: int | None,
) -> JobPreview:
    """Preview a job of the batch as it is now. Refuse one that could not be started."""
    version = load_batch_version(session, batch)
    case_ids = selection.case_ids(session, batch)
    definition = load_definition(version)
    tally = batch.tally
    rule = decision_rule.load(batch)
    prompts.check_placeholders(definition, tally.extras)
    launch.check_size(len(case_ids) * len(definition.steps) * repeats, len(choices))
    decision_rule.check(session, batch, rule)
    grader_choices = [batches.get_grader(batch, step.key) for step in definition.steps]
    graders = {
        step.key: judges.freeze(session, choice) for step, choice in zip(definition.steps, grader_choices, strict=True)
    }
    drafts = [lane_drafts.draft_lane(session, version, choice.contender) for choice in choices]
    provider_checks.check(version, drafts, graders)

    sampled_revisions = revisions.load_latest(session, cost_estimate.sample_evenly(case_ids))
    cases = [revision.stored.content(definition) for revision in sampled_revisions]
    sample = cost_estimate.Sample(session, cases, definition, batch.sent_extras)
    first_label, first_prompt = _build_first_prompt(sample, drafts)
    trials = len(case_ids) * repeats
    if cap_nano is not None:
        lane_drafts.check_priced(drafts, graders)
    faults = audit.list_warnings(definition, grader_choices, cases)
    gaps = [gap.text for gap in batch_warnings.find_gaps(batch, definition)]
    if len(case_ids) < tally.cases:  # The cases that they count may be ones that this job leaves out.
        gaps = [_("In the whole batch: %(warning)s", warning=text) for text in gaps]
    warnings = [
        *gaps,
        *faults,
        *judges.describe_self_judging(judges.find_self_judged_lanes([*graders.values()], drafts)),
        *provider_checks.list_warnings(session, version, drafts),
        *document_checks.warn_of_batch(session, batch, definition, case_ids, drafts, graders),
    ]
    return JobPreview(
        name=batch.name,
        versions=(batch.version, version.id),
        cases=len(case_ids),
        distinct_cases=min(len(case_ids), tally.cases - tally.duplicates),
        steps=len(definition.steps),
        repeats=repeats,
        cap_usd=to_usd(cap_nano),
        lanes=[lane_preview.preview_lane(session, definition, lane, sample, trials) for lane in drafts],
        first_label=first_label,
        first_prompt=first_prompt,
        warnings=[*warnings, *decision_rule.find_warnings(session, batch, case_ids, drafts, repeats)],
        rule=conditions_in_force(rule, any(grader.has_gates for grader in graders.values())),
        is_holdout=selection.holdout,
        earlier_models=0,
        judges=lane_preview.preview_judges(session, definition, graders, sample, trials * len(drafts)),
        has_tools=any(step.tools for step in definition.steps),
        has_faulty_references=bool(faults),
    )


def preview_lanes(session: Session, job: Job, drafts: Sequence[Lane], anew: bool = False) -> JobPreview:
    """Preview more lanes for the job, or with `anew`, all the lanes of a rerun of it."""
    earlier = [] if anew else job.lanes
    launch.check_size(job.planned_steps, len(earlier) + len(drafts))
    frozen = job_cases.load_many(session, job, cost_estimate.sample_evenly(range(1, job.case_count + 1)))
    definition = load_definition(job.version)
    cases = [frozen[position].content for position in sorted(frozen)]
    sample = cost_estimate.Sample(session, cases, definition, job.sent_extras)
    first_label, first_prompt = _build_first_prompt(sample, drafts)
    trials = job.case_count * job.repeats
    graders = {step.key: judges.refreeze(session, job.graders[step.key]) for step in definition.steps}
    provider_checks.check(job.version, drafts, graders)
    remaining_nano = None
    if job.max_cost_nano is not None:
        lane_drafts.check_priced(drafts, graders)
        remaining_nano = max(0, job.max_cost_nano - sum(lane.spent_nano for lane in earlier))
    return JobPreview(
        name=job.name,
        versions=(job.batch_version, job.version_id),
        cases=job.case_count,
        distinct_cases=len(copies.load_clusters(session, job)),
        steps=len(definition.steps),
        repeats=job.repeats,
        cap_usd=to_usd(remaining_nano),
        lanes=[lane_preview.preview_lane(session, definition, lane, sample, trials) for lane in drafts],
        first_label=first_label,
        first_prompt=first_prompt,
        warnings=[
            *judges.describe_self_judging(judges.find_self_judged_lanes([*graders.values()], drafts)),
            *provider_checks.list_warnings(session, job.version, drafts),
            *document_checks.warn_of_job(session, job, drafts),
        ],
        rule=conditions_in_force(decision_rule.load(job), job.has_gates),
        is_holdout=job.selection.holdout,
        earlier_models=len(earlier),
        judges=lane_preview.preview_judges(session, definition, graders, sample, trials * len(drafts)),
        has_tools=any(step.tools for step in definition.steps),
    )


def _build_first_prompt(sample: cost_estimate.Sample, lanes: Sequence[Lane]) -> tuple[str, prompts.Prompt]:
    """Return the first case's label, and its first prompt as the first model gets it."""
    first_steps = (lane.steps[0] for lane in lanes)
    settings = (attachments.find_setting(step.provider, step.parameters) for step in first_steps)
    return sample.build_first_prompt(next(settings, SendDocuments.AUTO))
