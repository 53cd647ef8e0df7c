"""Builds the preview of a job, or of more models for one, that a user confirms before anything is spent."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy.orm import Session

from curator_flask.batches import audit, batch_warnings, decision_rule, revisions
from curator_flask.config import settings
from curator_flask.db.records.graders import FrozenGrader
from curator_flask.db.tables import Batch, Job, Lane
from curator_flask.db.tables.grading_modes import GradingMode
from curator_flask.grading import judges
from curator_flask.i18n.translate import _
from curator_flask.interpreters import prompts
from curator_flask.interpreters.versions import load_definition
from curator_flask.jobs import copies, job_cases, launch
from curator_flask.jobs.launch import JobDraft
from curator_flask.jobs.planning import (
    cost_estimate,
    document_checks,
    lane_drafts,
    lane_preview,
    provider_checks,
    recording_checks,
    saved_answers,
    shared_steps,
)
from curator_flask.jobs.planning.lane_preview import ProposedLane, Purchase, StepSource
from curator_flask.providers import attachments
from curator_flask.providers.prices import to_usd
from curator_flask.scoring.rule import Condition, conditions_in_force

# Screening is suggested for a job of at least this many candidates and cases.
MIN_CANDIDATES_TO_SCREEN = 4
MIN_CASES_TO_SCREEN = 200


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
    is_screened: bool
    reuses: bool  # Whether it takes the answers of earlier jobs.
    has_faulty_references: bool = False
    could_be_screened: bool = False  # It is not, and is large enough for that to pay.

    @property
    def steps_in_all(self) -> int:
        return self.cases * self.steps * self.repeats * len(self.lanes)

    @property
    def recorded_steps(self) -> int:
        return self.cases * self.steps * self.repeats * sum(lane.is_recorded for lane in self.lanes)

    @property
    def judge_calls(self) -> int:
        return sum(judge.bought.calls for judge in self.judges)

    @property
    def bought(self) -> Purchase:
        """The calls to all lanes and judges. Screening can only make them fewer."""
        return lane_preview.add_up(lane.bought for lane in (*self.lanes, *self.judges))

    @property
    def shared(self) -> Purchase:
        """The calls that are not made, because variants of one model have those steps in common."""
        return lane_preview.add_up(lane.shared for lane in self.lanes)

    @property
    def saved(self) -> Purchase:
        """The calls that earlier jobs' answers stand in for, or could if the job reused them."""
        return lane_preview.add_up(lane.saved for lane in self.lanes)

    @property
    def what_it_can_show(self) -> str:
        return batch_warnings.describe_detectable_gap(
            self.distinct_cases, self.earlier_models + len(self.lanes), self.steps * self.repeats
        )

    @property
    def digest(self) -> str:
        """A hash that differs when what would be run does, so that only what was shown is started."""
        lane_settings = [lane.settings for lane in (*self.lanes, *self.judges)]
        plan = (self.versions, self.cases, self.rule, self.is_screened, self.reuses, lane_settings)
        return hashlib.sha256(repr(plan).encode()).hexdigest()


def _pays_to_screen(batch: Batch, candidates: int, cases: int) -> bool:
    is_large = candidates >= MIN_CANDIDATES_TO_SCREEN and cases >= MIN_CASES_TO_SCREEN
    return is_large and batch.grading_mode != GradingMode.MANUAL


def preview_new_job(session: Session, draft: JobDraft) -> JobPreview:
    """Preview a draft of a job. Refuse one that could not be started."""
    job = draft.job
    lanes = draft.lanes
    batch = session.get_one(Batch, job.batch_id)
    launch.check_lanes(job, [], lanes)
    definition = load_definition(job.version)
    case_ids = [case.case_id for case in draft.cases]
    sampled_revisions = revisions.load_latest(session, cost_estimate.sample_evenly(case_ids))
    cases = [revision.stored.content(definition) for revision in sampled_revisions]
    sample = cost_estimate.Sample(session, cases, definition, job.sent_extras)
    reuse_days = settings().reuse_days if job.reuse_days is None else job.reuse_days
    saved_shares = saved_answers.find_saved_shares(session, lanes, sample, job.repeats, reuse_days)

    faults = audit.list_warnings(definition, [job.graders[step.key].choice for step in definition.steps], cases)
    gaps = [gap.text for gap in batch_warnings.find_gaps(batch, definition)]
    if len(case_ids) < batch.tally.cases:  # The cases that they count may be ones that this job leaves out.
        gaps = [_("In the whole batch: %(warning)s", warning=text) for text in gaps]
    preview = _preview(session, job, lanes, job.graders, sample, saved_shares)
    return replace(
        preview,
        distinct_cases=min(len(case_ids), batch.tally.cases - batch.tally.duplicates),
        warnings=[
            *gaps,
            *faults,
            *preview.warnings,
            *document_checks.warn_of_batch(session, batch, definition, case_ids, lanes, job.graders),
            *recording_checks.list_warnings(session, job, draft.run_revision_ids, lanes),
            *decision_rule.find_warnings(session, job, case_ids, lanes),
        ],
        has_faulty_references=bool(faults),
        could_be_screened=not job.is_screened and _pays_to_screen(batch, len(lanes), len(case_ids)),
    )


def preview_lanes(session: Session, job: Job, drafts: Sequence[Lane], anew: bool = False) -> JobPreview:
    """Preview more lanes for the job, or with `anew`, all the lanes of a rerun of it."""
    earlier = [] if anew else job.lanes
    launch.check_lanes(job, earlier, drafts)
    frozen = job_cases.load_many(session, job, cost_estimate.sample_evenly(range(1, job.case_count + 1)))
    definition = load_definition(job.version)
    cases = [frozen[position].content for position in sorted(frozen)]
    sample = cost_estimate.Sample(session, cases, definition, job.sent_extras)
    graders = {step.key: judges.refreeze(session, job.graders[step.key]) for step in definition.steps}
    preview = _preview(session, job, drafts, graders, sample, saved_shares=[[0] * sample.steps] * len(drafts))
    spent_nano = sum(lane.spent_nano for lane in earlier)
    return replace(
        preview,
        distinct_cases=len(copies.load_clusters(session, job)),
        cap_usd=None if job.max_cost_nano is None else to_usd(max(0, job.max_cost_nano - spent_nano)),
        warnings=[
            *preview.warnings,
            *document_checks.warn_of_job(session, job, drafts),
            *recording_checks.list_warnings(session, job, launch.load_as_draft(session, job).run_revision_ids, drafts),
        ],
        earlier_models=len(earlier),
        is_screened=job.is_screened and anew,
        reuses=job.reuse_days is not None and not anew,
    )


def _preview(
    session: Session,
    job: Job,
    lanes: Sequence[Lane],
    graders: dict[str, FrozenGrader],
    sample: cost_estimate.Sample,
    saved_shares: Sequence[Sequence[float]],
) -> JobPreview:
    """Preview what is the same for the lanes of a new job and those that are added to one."""
    definition = sample.definition
    trials = job.case_count * job.repeats
    reuses = job.reuse_days is not None
    if job.max_cost_nano is not None:
        lane_drafts.check_priced(lanes, graders)
    sources_by_lane = [
        [StepSource(buyer is not lane, share) for buyer, share in zip(buyers, shares, strict=True)]
        for lane, buyers, shares in zip(lanes, shared_steps.find_buyers(definition, lanes), saved_shares, strict=True)
    ]
    answers_by_step = [
        trials * sum(not source.is_shared for source in step_sources)
        for step_sources in zip(*sources_by_lane, strict=True)
    ]
    first_step = lanes[0].steps[0]
    send_documents = attachments.find_setting(first_step.provider, first_step.parameters)
    first_label, first_prompt = sample.for_lane(lanes[0]).build_first_prompt(send_documents)
    return JobPreview(
        name=job.name,
        versions=(job.batch_version, job.version.id),
        cases=job.case_count,
        distinct_cases=job.case_count,
        steps=sample.steps,
        repeats=job.repeats,
        cap_usd=to_usd(job.max_cost_nano),
        lanes=[
            lane_preview.preview_lane(session, lane, sample, trials, sources, reuses)
            for lane, sources in zip(lanes, sources_by_lane, strict=True)
        ],
        first_label=first_label,
        first_prompt=prompts.as_sent(first_prompt, first_step.parameters),
        warnings=[
            *shared_steps.warn_of_twins(definition, lanes),
            *judges.describe_self_judging(judges.find_self_judged_lanes([*graders.values()], lanes)),
            *provider_checks.list_warnings(session, job.version, lanes),
        ],
        rule=conditions_in_force(decision_rule.load(job), job.has_gates),
        is_holdout=job.selection.holdout,
        earlier_models=0,
        judges=lane_preview.preview_judges(session, graders, sample, answers_by_step),
        has_tools=any(step.tools for lane in lanes for step in sample.for_lane(lane).definition.steps),
        is_screened=job.is_screened,
        reuses=reuses,
    )
