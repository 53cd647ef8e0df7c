"""Finishes a draft: gives its answers one scorer's verdicts, and says what the log lacks."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

from curator_flask.eval_logs.drafts import Draft, Score, Scorer
from curator_flask.eval_logs.types import LoggedAnswer, LoggedRun
from curator_flask.messages import coded, figure

# A smaller difference from the tool's own figure would not show in a percentage with one decimal.
ROUNDING = 0.001


def finish_run(draft: Draft, scorer_name: str) -> LoggedRun:
    scorer = draft.scorers[scorer_name]
    return LoggedRun(
        tool=draft.tool,
        task=draft.task,
        model=draft.model,
        scorer=scorer_name,
        repeats=draft.repeats,
        reported_accuracy=scorer.reported_accuracy,
        cases=list(draft.cases.values()),
        answers=[_give_verdict(answer, scorer.scores.get(key)) for key, answer in draft.answers.items()],
        cautions=[*_describe_gaps(draft, scorer), *_describe_differences(draft, scorer), *draft.cautions],
    )


def _give_verdict(answer: LoggedAnswer, score: Score | None) -> LoggedAnswer:
    if score is None:
        return answer
    text = answer.text if score.text is None else score.text
    return replace(answer, text=text, correct=score.value == 1, reason=score.reason or answer.reason)


def _describe_gaps(draft: Draft, scorer: Scorer) -> Iterator[str]:
    """Yield a caution for the samples that are missing, those that failed, and those that have no score."""
    total = len(draft.answers)
    if total < draft.planned_answers:
        yield coded(
            "log_samples_missing",
            'The log has only %(count)s of the %(total)s samples of "%(task)s".',
            count=total,
            total=draft.planned_answers,
            task=draft.task,
        )
    failed = sum(answer.text is None for answer in draft.answers.values())
    if failed:
        yield coded(
            "log_samples_failed",
            "%(count)s of the %(total)s samples failed. A failed sample is an error, not a wrong answer.",
            count=failed,
            total=total,
        )
    unscored = total - failed - len(scorer.scores)
    if unscored:
        yield coded(
            "log_answers_unscored",
            "The log has no score for %(count)s of the %(total)s answers. Those are neither right nor wrong.",
            count=unscored,
            total=total - failed,
        )


def _describe_differences(draft: Draft, scorer: Scorer) -> Iterator[str]:
    """Yield a caution for each other reason why our accuracy is not the tool's."""
    values = [score.value for score in scorer.scores.values() if score.value is not None]
    partial = sum(0 < value < 1 for value in values)
    if partial:
        yield coded(
            "log_partial_credit",
            "%(count)s of the %(total)s scored answers had partial credit, which counts as wrong here.",
            count=partial,
            total=len(values),
        )
    is_complete = len(values) >= max(len(draft.answers), draft.planned_answers)
    if not is_complete or scorer.reported_accuracy is None:
        return
    # The tool may have combined the scores in another way, such as by the best of several epochs.
    if abs(fmean(values) - scorer.reported_accuracy) > ROUNDING:
        yield coded(
            "log_figure_differs",
            "%(tool)s reported %(reported)s, but the scores in its log average %(average)s.",
            tool=draft.tool,
            reported=figure(f"{scorer.reported_accuracy:.1%}"),
            average=figure(f"{fmean(values):.1%}"),
        )
