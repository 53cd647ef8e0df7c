"""Says how small a drop in accuracy a monitor would see, and whether its batch is too small."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.db.tables import Job, MonitorRun, RunOutcome
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _
from curator_flask.results import job_result
from curator_flask.scoring import drift, power
from curator_flask.scoring.drift import DROP_TO_SEE, Sensitivity

# The number of recent quiet runs from which a model's noise is measured.
RUNS_FOR_NOISE = 5


class SensitivityText(NamedTuple):
    """What a monitor can see, in words."""

    text: str
    is_too_small: bool


def describe(
    session: Session, baseline: Job, lane_ids: Sequence[int], monitor_id: int | None = None
) -> SensitivityText:
    """Describe what a monitor of these lanes can see. It goes by the model whose drop would be hardest to see."""
    quiet_runs = select(MonitorRun.readings).filter_by(monitor_id=monitor_id, outcome=RunOutcome.QUIET)
    recent = session.scalars(quiet_runs.order_by(MonitorRun.id.desc()).limit(RUNS_FOR_NOISE)).all()
    result = job_result.load_result(session, baseline)
    sensitivities = []
    for model in result.models:
        card = result.card(model)
        accuracy = model.accuracy or 0
        if model.id in lane_ids and 100 * accuracy >= DROP_TO_SEE:  # Any other could not fall that far.
            readings = [reading for run in recent for reading in run if reading.baseline_lane_id == model.id]
            noise = drift.estimate_noise(
                accuracy,
                results_per_case=round(card.graded / card.graded_clusters),
                moved_cases=sum(reading.moved_cases for reading in readings),
                compared_cases=sum(reading.compared_cases for reading in readings),
            )
            sensitivities.append(Sensitivity(accuracy, card.graded_clusters, noise, models=len(lane_ids)))
    if not sensitivities:
        return SensitivityText(
            _("The baseline's accuracy is already so low that the monitor could not detect a drop."), is_too_small=False
        )
    weakest = max(sensitivities, key=lambda sensitivity: sensitivity.cases_to_see(DROP_TO_SEE) / sensitivity.cases)
    return SensitivityText(_write(weakest, is_noise_measured=bool(recent)), is_too_small=not weakest.is_enough)


def _write(sensitivity: Sensitivity, is_noise_measured: bool) -> str:
    sentences = []
    if not sensitivity.is_enough:
        sentences.append(
            _(
                "With this batch, the monitor may miss a drop of %(points)s percentage points in accuracy. To detect "
                "it you need about %(needed)s cases, and the batch has %(cases)s.",
                points=DROP_TO_SEE,
                needed=figures.count(power.round_up(sensitivity.cases_to_see(DROP_TO_SEE))),
                cases=figures.count(sensitivity.cases),
            )
        )
    if sensitivity.smallest_drop:
        sentences.append(
            _(
                "A run has at least an 80%% chance of detecting a drop of %(points)s percentage points or more.",
                points=sensitivity.smallest_drop,
            )
        )
    if not is_noise_measured and not sensitivity.is_enough and sensitivity.noise:
        sentences.append(_("This assumes that answers vary a lot from run to run. The first runs will measure that."))
    return " ".join(sentences)
