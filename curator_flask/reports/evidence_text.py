"""Says what accuracy to expect of a model on other cases, and how much evidence there is for that."""

from collections.abc import Iterator

from curator_flask.errors import quote_names
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, ngettext
from curator_flask.reports.answer_parts import Answer
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.review.judge_calibration import ENOUGH_MARKS
from curator_flask.scoring.scorecard import Scorecard

# With fewer cases than this, a job shows little more than that the chain runs.
SMOKE_TEST_CASES = 10


def write_answer(result: JobResult, model: ModelResult) -> Answer:
    """Answer "What accuracy can we expect?"."""
    card = result.card(model)
    if result.is_pending or not card.graded:
        return Answer(
            _("That is not known until the review is finished.") if result.is_pending else _("Nothing was graded."),
            [ngettext("The job has %(num)s case.", "The job has %(num)s cases.", result.case_count)],
        )
    conclusion = _("From %(interval)s, on other cases like these.", interval=figures.interval(card.accuracy.interval))
    observed = ngettext(
        "Here %(name)s got %(accuracy)s right, on %(num)s case.",
        "Here %(name)s got %(accuracy)s right, on %(num)s cases.",
        card.graded_cases,
        name=model.name,
        accuracy=figures.percent(card.correct, card.graded),
    )
    return Answer(conclusion, [observed, *_warn(result, card)], details=list(_explain_range(result, card)))


def has_too_few_cases(card: Scorecard) -> bool:
    return card.graded_clusters < SMOKE_TEST_CASES


def describe_copies(card: Scorecard) -> Iterator[str]:
    if card.graded_clusters < card.graded_cases:
        yield ngettext(
            "The cases are all copies of %(num)s input, so they count as one case.",
            "Some cases are copies, so they count as %(num)s different cases.",
            card.graded_clusters,
        )


def _warn(result: JobResult, card: Scorecard) -> Iterator[str]:
    yield from describe_copies(card)
    if has_too_few_cases(card):
        yield _("That is too few cases to decide on.")
    if unchecked := [judge.step for judge in result.judges if judge.agreement.marks < ENOUGH_MARKS]:
        yield _(
            "A model graded %(steps)s, and people have checked too few of its grades.", steps=quote_names(unchecked)
        )


def _explain_range(result: JobResult, card: Scorecard) -> Iterator[str]:
    yield _(
        "Accuracy is the share of graded answers that were right: %(correct)s of %(graded)s. "
        "Each run of a step gives one answer.",
        correct=figures.count(card.correct),
        graded=figures.count(card.graded),
    )
    if card.graded < card.gradable:
        yield _(
            "Of the %(all)s steps that have a reference, %(graded)s were graded.",
            all=figures.count(card.gradable),
            graded=figures.count(card.graded),
        )
    yield _(
        "We are 95%% confident that the real accuracy is in this range, which is called a confidence interval. "
        "More cases make it narrower."
    )
    if card.ungraded:
        yield _("It allows for the missing steps being all wrong, or all right.")
    if result.repeats > 1:
        yield _("Each case was run %(count)s times, but still counts as one case.", count=result.repeats)
