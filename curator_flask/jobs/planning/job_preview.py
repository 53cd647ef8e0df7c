"""A job, or more models for one, as it is put to the user before anything is spent."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy.orm import Session

from curator_flask.batches import audit, batch_warnings, batches, decision_rule, revisions
from curator_flask.db.tables import Batch, Job, Lane
from curator_flask.grading import judges
from curator_flask.i18n.translate import _
from curator_flask.interpreters import prompts
from curator_flask.interpreters.versions import definition_of, version_for
from curator_flask.jobs import copies, job_cases, launch
from curator_flask.jobs.planning import cost_estimate, lane_drafts, lane_preview
from curator_flask.jobs.planning.case_selection import Selection
from curator_flask.jobs.planning.lane_preview import ProposedLane
from curator_flask.jobs.planning.model_choices import ModelChoice
from curator_flask.providers.prices import to_usd
from curator_flask.scoring.rule import Condition, conditions_in_force


@dataclass(frozen=True)
class JobPreview:
    """`versions` are the batch's and the interpreter's. `cap_usd` is what is left of the cap."""

    name: str
    versions: tuple[int, int]
    cases: int
    distinct_cases: int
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
        return batch_warnings.describe_detectable_gap(
            self.distinct_cases, self.earlier_models + len(self.lanes), self.steps * self.repeats
        )

    @property
    def digest(self) -> str:
        """Differs when what would be run does, so that only what was shown is started."""
        return hashlib.sha256(
            repr(
                (self.versions, self.cases, self.rule, [lane.settings for lane in (*self.lanes, *self.judges)])
            ).encode()
        ).hexdigest()


def preview_new_job(
    session: Session,
    batch: Batch,
    choices: Sequence[ModelChoice],
    selection: Selection,
    repeats: int,
    cap_nano: int | None,
) -> JobPreview:
    version, case_ids = version_for(session, batch), selection.case_ids(session, batch)
    definition, tally, rule = definition_of(version), batch.tally, decision_rule.load(batch)
    prompts.check_placeholders(definition, tally.extras)
    launch.check_size(len(case_ids) * len(definition.steps) * repeats, len(choices))
    decision_rule.check_tags(session, batch, rule)
    chosen = [batches.grader_of(batch, step.key) for step in definition.steps]
    graders = {step.key: judges.freeze(session, choice) for step, choice in zip(definition.steps, chosen, strict=True)}
    drafts = [lane_drafts.draft_lane(session, version, choice.contender) for choice in choices]
    sample = [
        each.stored.content(definition)
        for each in revisions.load_latest(session, cost_estimate.sample_evenly(case_ids))
    ]
    proposed, first, prompt = lane_preview.of_lanes(
        session, definition, batch.sent_extras, sample, len(case_ids) * repeats, drafts
    )
    if cap_nano is not None:
        lane_drafts.check_priced(drafts, graders)
    faults = audit.warnings(definition, chosen, sample)
    gaps = [gap.text for gap in batch_warnings.find_gaps(batch, definition)]
    if len(case_ids) < tally.cases:  # The cases that they count may be ones that this job leaves out.
        gaps = [_("In the whole batch: %(warning)s", warning=text) for text in gaps]
    warnings = [*gaps, *faults, *judges.warnings(judges.find_self_judged_lanes([*graders.values()], drafts))]
    return JobPreview(
        name=batch.name,
        versions=(batch.version, version.id),
        cases=len(case_ids),
        distinct_cases=min(len(case_ids), tally.cases - tally.duplicates),
        steps=len(definition.steps),
        repeats=repeats,
        cap_usd=to_usd(cap_nano),
        lanes=proposed,
        first_label=first.label,
        first_prompt=prompt,
        warnings=[*warnings, *decision_rule.warnings(session, batch, case_ids, drafts, repeats)],
        rule=conditions_in_force(rule, any(grader.has_gates for grader in graders.values())),
        is_holdout=selection.holdout,
        earlier_models=0,
        judges=lane_preview.of_judges(
            session, definition, graders, batch.sent_extras, sample, len(case_ids) * repeats * len(drafts)
        ),
        has_tools=any(step.tools for step in definition.steps),
        has_faulty_references=bool(faults),
    )


def preview_lanes(session: Session, job: Job, drafts: Sequence[Lane], anew: bool = False) -> JobPreview:
    """More lanes for the job, or with `anew`, all the lanes of a copy of it."""
    earlier = [] if anew else job.lanes
    launch.check_size(job.planned_steps, len(earlier) + len(drafts))
    frozen = job_cases.load_many(session, job, cost_estimate.sample_evenly(range(1, job.case_count + 1)))
    sample, definition = [frozen[at].content for at in sorted(frozen)], definition_of(job.version)
    proposed, first, prompt = lane_preview.of_lanes(
        session, definition, job.sent_extras, sample, job.case_count * job.repeats, drafts
    )
    graders = {step.key: judges.refreeze(session, job.graders[step.key]) for step in definition.steps}
    left = None
    if job.max_cost_nano is not None:
        lane_drafts.check_priced(drafts, graders)
        left = max(0, job.max_cost_nano - sum(lane.spent_nano for lane in earlier))
    return JobPreview(
        name=job.name,
        versions=(job.batch_version, job.version_id),
        cases=job.case_count,
        distinct_cases=len(copies.clusters(session, job)),
        steps=len(definition.steps),
        repeats=job.repeats,
        cap_usd=to_usd(left),
        lanes=proposed,
        first_label=first.label,
        first_prompt=prompt,
        warnings=list(judges.warnings(judges.find_self_judged_lanes([*graders.values()], drafts))),
        rule=conditions_in_force(decision_rule.load(job), job.has_gates),
        is_holdout=job.selection.holdout,
        earlier_models=len(earlier),
        judges=lane_preview.of_judges(
            session, definition, graders, job.sent_extras, sample, job.case_count * job.repeats * len(drafts)
        ),
        has_tools=any(step.tools for step in definition.steps),
    )
