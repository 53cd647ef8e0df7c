"""Lists what a job must pass in CI. The exit status, the pull request's comment and the test report all follow it."""

from typing import NamedTuple

from curator_flask.comparisons import change_text
from curator_flask.comparisons.job_comparison import JobComparison
from curator_flask.reports import summaries, verdict
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.scoring.states import CUT_SHORT, UNENDED


class Check(NamedTuple):
    name: str  # What holds if it passes.
    failure: str | None  # Sentences that say what went wrong, and stand without the name. None if it passed.


def check_result(result: JobResult) -> list[Check]:
    """Check that the job ran to its end, with a usable result that meets any rule."""
    checks = [Check(f"{model.name} ran to its end", _explain_halt(model)) for model in result.models]
    unmeasured = "No model was fully measured, because of errors in calls or in grading."
    checks.append(Check("A model was measured", None if result.has_a_measured_model else unmeasured))
    if result.evidence.rule:
        reasons = [f"{result.model(lane_id).name}: {why}" for lane_id, why in verdict.explain_others(result).items()]
        unmet = " ".join(["No model meets the rule.", *reasons])
        checks.append(Check("A model meets the rule", None if result.recommended else unmet))
    return checks


def check_comparison(comparison: JobComparison) -> list[Check]:
    """Check that no model has got worse. One that was compared with none may have."""
    reasons = {change_text.pair_name(model.pair): " ".join(model.regressions) for model in comparison.models}
    reasons |= dict.fromkeys(comparison.unmatched, "That job has no model to compare it with.")
    baseline = f"job {comparison.earlier_id}"
    return [
        Check(f"{name} is no worse than in {baseline}", f"{name}, against {baseline}: {reason}" if reason else None)
        for name, reason in reasons.items()
    ]


def _explain_halt(model: ModelResult) -> str | None:
    if model.state not in (*CUT_SHORT, *UNENDED):
        return None
    return f"{model.name} did not run to its end. " + (model.cause or f"{summaries.state_name(model.state)}.")
