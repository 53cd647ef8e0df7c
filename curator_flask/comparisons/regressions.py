"""Decides whether a model has got worse from one job to another, as a gate in CI needs to know.

It has if it clearly lost accuracy, or broke a hard gate where it had not. It also counts as worse when the comparison
lacks too much to rule a loss out. Otherwise a provider's errors in either job, or a smaller choice of cases, could let
any change through.
"""

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.comparisons.compare import Conclusion, LanePair
from curator_flask.db.step_conditions import BREAKS_A_GATE
from curator_flask.db.tables import Job, JobCase, Lane, StepResult
from curator_flask.errors import quote_names
from curator_flask.grading import gate_names
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, ngettext

MAX_NAMES_QUOTED = 5
MIN_COMPARED_SHARE = 0.9


def find(session: Session, earlier: Job, later: Job, pair: LanePair) -> list[str]:
    """Return a sentence for each way in which the pair's later lane is worse. There are none if it is not."""
    return list(filter(None, [_describe_loss(pair), _describe_new_violations(session, earlier, later, pair)]))


def _describe_loss(pair: LanePair) -> str | None:
    if pair.test is None:
        return _("No step was graded in both jobs against the same reference.")
    if pair.conclusion == Conclusion.WORSE:
        return _(
            "Accuracy fell from %(before)s to %(after)s, which is more than chance would explain.",
            before=figures.percent(*pair.same_work.before),
            after=figures.percent(*pair.same_work.after),
        )
    if pair.missing and pair.worst_case_test and pair.worst_case_test.lead < 0:
        return ngettext(
            "%(num)s step is missing, and could hide a clear drop in accuracy.",
            "%(num)s steps are missing, and could hide a clear drop in accuracy.",
            pair.missing,
        )
    if pair.same_work.before.graded < MIN_COMPARED_SHARE * pair.earlier_gradable:
        return _(
            "Only %(count)s of the %(all)s steps of job %(id)s could be compared. The rest have no grade in one of "
            "the jobs, or their cases or references differ.",
            count=figures.count(pair.same_work.before.graded),
            all=figures.count(pair.earlier_gradable),
            id=pair.earlier.job_id,
        )
    return None


def _describe_new_violations(session: Session, earlier: Job, later: Job, pair: LanePair) -> str | None:
    new = _load_violations(session, later, pair.later) - _load_violations(session, earlier, pair.earlier)
    if not new:
        return None
    names = sorted({gate_names.display_name(gate) for _case_id, _step_key, gate in new})
    return ngettext(
        "%(num)s case breaks a hard gate that it did not break before: %(names)s.",
        "%(num)s cases break a hard gate that they did not break before: %(names)s.",
        len({case_id for case_id, _step_key, _gate in new}),
        names=quote_names(names, MAX_NAMES_QUOTED),
    )


def _load_violations(session: Session, job: Job, lane: Lane) -> set[tuple[int, str, str]]:
    """Return the case id, the step key and the gate's name of each of a lane's violations."""
    step_keys = [step.key for step in job.version.steps]
    violations = select(JobCase.case_id, StepResult.step_position, StepResult.broken_gates).where(
        StepResult.lane_id == lane.id,
        BREAKS_A_GATE,
        JobCase.job_id == job.id,
        JobCase.position == StepResult.case_position,
    )
    return {
        (case_id, step_keys[position - 1], gate)
        for case_id, position, gates in session.execute(violations)
        for gate in gates or ()
    }
