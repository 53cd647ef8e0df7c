"""Lists what a job must pass in CI. The exit status, the pull request's comment and the test report all follow it."""

from typing import NamedTuple

from curator_flask.comparisons import change_text
from curator_flask.comparisons.job_comparison import JobComparison
from curator_flask.reports import summaries, verdict
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.scoring.states import CUT_SHORT, UNENDED


class Check(NamedTuple):
    name: str
    failure: str | None  # Why it failed, or None if it passed.


def check_result(result: JobResult) -> list[Check]:
    """Check that the job ran to its end, with a usable result that meets any rule."""
    checks = [Check(f"{model.name} ran to its end", _explain_halt(model)) for model in result.models]
    explanation = verdict.write_verdict(result).text
    checks.append(Check("A model was measured", None if result.has_a_measured_model else explanation))
    if result.evidence.rule:
        reasons = [f"{result.model(lane_id).name}: {why}" for lane_id, why in verdict.explain_others(result).items()]
        checks.append(
            Check("A model meets the rule", None if result.recommended else " ".join([explanation, *reasons]))
        )
    return checks


def check_comparison(comparison: JobComparison) -> list[Check]:
    """Check that no model has got worse. One that was compared with none may have."""
    reasons = {change_text.pair_name(model.pair): " ".join(model.regressions) for model in comparison.models}
    reasons |= dict.fromkeys(comparison.unmatched, "That job has no model to compare it with.")
    return [
        Check(f"{name} is no worse than in job {comparison.earlier_id}", reason or None)
        for name, reason in reasons.items()
    ]


def _explain_halt(model: ModelResult) -> str | None:
    if model.state not in (*CUT_SHORT, *UNENDED):
        return None
    return model.cause or f"{summaries.state_name(model.state)}."
