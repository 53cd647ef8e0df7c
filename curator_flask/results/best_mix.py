"""The best mix of a job's models, a model for each step, and making any lane's models the interpreter's own."""

from dataclasses import dataclass, replace

from sqlalchemy.orm import Session

from curator_flask.batches import batches
from curator_flask.db.tables import Job, Lane, Version
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n import lane_names
from curator_flask.i18n.translate import _
from curator_flask.interpreters import versions
from curator_flask.interpreters.definitions import Definition
from curator_flask.jobs.planning import lane_drafts
from curator_flask.names import make_distinct
from curator_flask.results import scorecards
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.scoring import mix
from curator_flask.scoring.grids import Share
from curator_flask.scoring.mix import Candidate
from curator_flask.scoring.scorecard import NANO


@dataclass(frozen=True)
class Pick:
    """The model for one step, with its `figures` there.

    `best` had the step's highest accuracy, with missing steps wrong. It is None where nothing was graded.
    """

    step: str
    model: ModelResult
    figures: Candidate
    best: ModelResult | None
    best_share: Share

    @property
    def share(self) -> Share:
        """Its counts as the choice saw them."""
        return self.figures.worst_share if self.figures.share.graded else Share()

    @property
    def cost_usd(self) -> float | None:
        """The cost of one answer."""
        return self.figures.cost and self.figures.cost / NANO


@dataclass(frozen=True)
class Mix:
    """`existing` names a lane that already runs just these models."""

    picks: list[Pick]
    existing: str | None
    has_missing_steps: bool

    @property
    def cost_usd(self) -> float | None:
        costs = [pick.cost_usd for pick in self.picks]
        return None if None in costs else sum(filter(None, costs))


def suggest(job: Job, result: JobResult, margin_points: float) -> Mix:
    """A step with no grades keeps the leading model, since nothing speaks for a cheaper one."""
    models = scorecards.comparable(result.models)
    if len(models) < 2 or len(result.step_names) < 2:
        raise InputError(_("A mix takes at least two steps, and two fully measured models with final grades."))
    picks = []
    for index, step in enumerate(result.step_names):
        candidates = [result.evidence.by_step[model.id][index] for model in models]
        chosen = mix.choose(candidates, margin_points)
        graded = {at: each.worst_share for at, each in enumerate(candidates) if each.share.graded}
        best = max(graded, key=lambda at: graded[at].accuracy or 0, default=None)
        if best is None:
            picks.append(Pick(step, models[chosen], candidates[chosen], best=None, best_share=Share()))
        else:
            picks.append(Pick(step, models[chosen], candidates[chosen], models[best], graded[best]))
    wanted = _models(_sources(job, picks))
    same = (lane_names.display_name(lane.name) for lane in job.lanes if _models([lane] * len(picks)) == wanted)
    return Mix(picks, next(same, None), has_missing_steps=any(map(result.missing_steps, models)))


def draft(session: Session, job: Job, suggested: Mix) -> Lane:
    if suggested.existing:
        raise InputError(_("The job has that mix already: it is %(name)s.", name=quote_names([suggested.existing])))
    name = make_distinct([*(lane.name for lane in job.lanes), lane_names.BEST_MIX])[-1]
    return lane_drafts.copy_lane(session, name, _sources(job, suggested.picks))


def with_models_of(session: Session, job: Job, lane: Lane) -> Definition:
    """The interpreter as it is now, with the lane's models. A step that the job did not have keeps its own."""
    present = versions.definition_of(versions.latest_version(session, job.version.interpreter_id))
    frozen, steps = dict(zip((step.key for step in job.version.steps), lane.steps, strict=True)), []
    for step in present.steps:
        if step.key in frozen:
            if (model := lane_drafts.stored_model(session, frozen[step.key])) is None:
                raise InputError(
                    _("Settings no longer has the model %(name)s.", name=quote_names([frozen[step.key].model]))
                )
            step = replace(step, model_id=model.id)
        steps.append(step)
    return replace(present, steps=tuple(steps))


def apply(session: Session, job: Job, lane: Lane) -> Version:
    """The interpreter's present version: a new one, unless it had those models already."""
    interpreter = job.version.interpreter
    return batches.save_interpreter(session, interpreter, interpreter.name, with_models_of(session, job, lane))


def _sources(job: Job, picks: list[Pick]) -> list[Lane]:
    by_id = {lane.id: lane for lane in job.lanes}
    return [by_id[pick.model.id] for pick in picks]


def _models(sources: list[Lane]) -> list[object]:
    steps = [lane.steps[index] for index, lane in enumerate(sources)]
    return [(step.connection_id, step.model_id, step.model, step.parameters) for step in steps]
