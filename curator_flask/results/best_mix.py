"""Suggests the best mix of a job's models, with one for each step."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from curator_flask.db.tables import Job, Lane
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n import lane_names
from curator_flask.i18n.translate import _
from curator_flask.jobs.planning import lane_drafts
from curator_flask.names import make_distinct
from curator_flask.results import scorecards
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.scoring import mix
from curator_flask.scoring.grids import Share
from curator_flask.scoring.mix import StepFigures
from curator_flask.scoring.scorecard import NANO


@dataclass(frozen=True)
class Pick:
    """The model for one step, with its `figures` there.

    `best` had the step's highest accuracy, with missing steps wrong. It is None where nothing was graded.
    """

    step: str
    model: ModelResult
    figures: StepFigures
    best: ModelResult | None
    best_share: Share

    @property
    def share(self) -> Share:
        """Its counts as the choice saw them, with missing steps wrong."""
        return self.figures.worst_share if self.figures.share.graded else Share()

    @property
    def cost_usd(self) -> float | None:
        """The cost of one answer."""
        return None if self.figures.cost is None else self.figures.cost / NANO


@dataclass(frozen=True)
class Mix:
    """A model for each step. `existing` names a lane that already runs just these models."""

    picks: list[Pick]
    existing: str | None
    has_missing_steps: bool

    @property
    def cost_usd(self) -> float | None:
        """The cost of one trial, or None if that of any step is unknown."""
        costs = [pick.cost_usd for pick in self.picks]
        return None if None in costs else sum(filter(None, costs))


def suggest(job: Job, result: JobResult, margin_points: float) -> Mix:
    """Pick a model for each step. One within `margin_points` of the step's best accuracy may win on cost."""
    models = [model for model in scorecards.list_comparable(result.models) if not model.is_recorded]
    if len(models) < 2 or len(result.step_names) < 2:
        raise InputError(_("A mix takes at least two steps, and two fully measured models with final grades."))
    picks = []
    for index, step_name in enumerate(result.step_names):
        candidates = [result.evidence.by_step[model.id][index] for model in models]
        picks.append(_pick_model(step_name, models, candidates, margin_points))
    has_missing_steps = any(result.missing_steps(model) for model in models)
    return Mix(picks, existing=_find_existing_lane_name(job, picks), has_missing_steps=has_missing_steps)


def draft_lane(session: Session, job: Job, suggested: Mix) -> Lane:
    """Return a new lane that would run the mix. Refuse a mix that the job already has."""
    if suggested.existing:
        raise InputError(_("The job has that mix already: it is %(name)s.", name=quote_names([suggested.existing])))
    name = make_distinct([*(lane.name for lane in job.lanes), lane_names.BEST_MIX])[-1]
    return lane_drafts.copy_lane(session, name, _list_source_lanes(job, suggested.picks))


def _pick_model(step_name: str, models: list[ModelResult], candidates: list[StepFigures], margin_points: float) -> Pick:
    """Pick one step's model. A step with no grades keeps the leading model, since nothing speaks for a cheaper one."""
    chosen = mix.choose(candidates, margin_points)
    shares = {index: candidate.worst_share for index, candidate in enumerate(candidates) if candidate.share.graded}
    best = max(shares, key=lambda index: shares[index].accuracy or 0, default=None)
    if best is None:
        return Pick(step_name, models[chosen], candidates[chosen], best=None, best_share=Share())
    return Pick(step_name, models[chosen], candidates[chosen], best=models[best], best_share=shares[best])


def _find_existing_lane_name(job: Job, picks: list[Pick]) -> str | None:
    """Return the name of the first lane that already runs the picked model at every step."""
    picked_settings = _list_model_settings(_list_source_lanes(job, picks))
    for lane in job.lanes:
        if _list_model_settings([lane] * len(picks)) == picked_settings:
            return lane_names.display_name(lane.name)
    return None


def _list_source_lanes(job: Job, picks: list[Pick]) -> list[Lane]:
    """Return, for each step, the lane that its model is taken from."""
    lanes_by_id = {lane.id: lane for lane in job.lanes}
    return [lanes_by_id[pick.model.id] for pick in picks]


def _list_model_settings(source_lanes: list[Lane]) -> list[object]:
    """Return what identifies the model and the wording of each step, taking each step from its own lane."""
    steps = [lane.steps[index] for index, lane in enumerate(source_lanes)]
    return [(step.connection_id, step.model_id, step.model, step.parameters, step.wording) for step in steps]
