"""What a reader must know about one model's answers, errors and cost."""

from collections.abc import Iterator

from curator_flask.connections import causes
from curator_flask.errors import quote_names
from curator_flask.grading.step_grader import cause_of_failure
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, ngettext, translate_message
from curator_flask.messages import code_of
from curator_flask.providers.billing import CHARGED, OWN
from curator_flask.providers.text import one_line
from curator_flask.results.model_result import ModelResult
from curator_flask.scoring.ranking import Standing
from curator_flask.scoring.states import ACTIVE, LaneState
from graders.support.json.answer_fields import FIELD_UNCLEAR

MAX_NAMES_QUOTED = 3


def describe_model(model: ModelResult) -> Iterator[str]:
    """Yield the sentences of a model's notice. There are none for a model with nothing to remark on."""
    if model.cause:
        yield model.cause
    if model.standing == Standing.PARTIAL:
        yield from _explain_partial(model)
    yield from _describe_errors(model)
    if model.other_served_models:
        names = quote_names(model.other_served_models, MAX_NAMES_QUOTED)
        yield _("The provider says that it answered with %(names)s.", names=names)
    yield from _describe_review(model)
    yield from _describe_answers(model)
    yield from _describe_grades(model)
    if not model.is_recorded:
        yield from _describe_cost(model)
    yield from (change.describe() for change in (model.price_rise, model.retirement) if change)


def _explain_partial(model: ModelResult) -> Iterator[str]:
    if model.state == LaneState.COMPLETED and not model.has_enough_finished_trials:
        yield ngettext(
            "Partial: %(num)s of %(all)s trials did not finish, so it ranks below fully measured models.",
            "Partial: %(num)s of %(all)s trials did not finish, so it ranks below fully measured models.",
            model.unfinished_trials,
            all=figures.count(model.trials),
        )
    elif model.state not in ACTIVE:
        yield _(
            "Partial: %(graded)s of %(gradable)s steps were graded, so it ranks below fully measured models.",
            graded=figures.count(model.graded),
            gradable=figures.count(model.gradable),
        )


def _describe_errors(model: ModelResult) -> Iterator[str]:
    for error in model.errors:
        cause = causes.describe(error.cause, error.example_detail)
        count_sentence = ngettext("%(num)s step ended in an error.", "%(num)s steps ended in an error.", error.count)
        if error.details_differ:
            yield count_sentence
            yield _("For example: %(cause)s", cause=cause)
        elif cause != model.cause:
            yield f"{count_sentence} {cause}"
        elif error.count > 1:  # The notice has already opened with this cause.
            yield ngettext("%(num)s step ended that way.", "%(num)s steps ended that way.", error.count)


def _describe_cost(model: ModelResult) -> Iterator[str]:
    if CHARGED in model.price_sources:
        yield _("Its cost is what the provider says that it charged.")
    list_entries = [source for source in model.price_sources if source not in (OWN, CHARGED)]
    if list_entries:
        yield _("Its cost uses the list price of %(entries)s.", entries=quote_names(list_entries, MAX_NAMES_QUOTED))
    if model.has_price and model.calls.unmetered and model.cost_nano is not None:
        yield ngettext(
            "%(num)s answer came without token counts. Its cost is estimated from the other answers to its step.",
            "%(num)s answers came without token counts. Their cost is estimated from the other answers to their steps.",
            model.calls.unmetered,
        )
    elif model.has_price and model.calls.unmetered:
        yield _("For one of its steps, the provider reported no token counts, so the cost is unknown.")
    if failures := model.calls.billed_failures:
        yield ngettext(
            "%(num)s call failed, but was still billed. The cost includes it.",
            "%(num)s calls failed, but were still billed. The cost includes them.",
            failures,
        )
    if undercounted := model.calls.undercounted:
        yield ngettext(
            "%(num)s call reported no output tokens, so the cost may be too low.",
            "%(num)s calls reported no output tokens, so the cost may be too low.",
            undercounted,
        )
    if possibly_billed := model.calls.possibly_billed:
        yield ngettext(
            "%(num)s call took too long or was interrupted. It may be billed, and the cost does not include it.",
            "%(num)s calls took too long or were interrupted. They may be billed, and the cost does not include them.",
            possibly_billed,
        )


def _describe_review(model: ModelResult) -> Iterator[str]:
    steps = model.steps
    if steps.left_ungraded:
        yield ngettext(
            "The review was finished with %(num)s answer left ungraded.",
            "The review was finished with %(num)s answers left ungraded.",
            steps.left_ungraded,
        )
    if steps.closed_as_wrong:
        yield ngettext(
            "The review was finished with %(num)s unmarked answer counted as wrong.",
            "The review was finished with %(num)s unmarked answers counted as wrong.",
            steps.closed_as_wrong,
        )
    if model.is_pending and (steps.left_ungraded or steps.closed_as_wrong):
        yield _("After that, new answers or a regrade opened the review again.")


def _describe_answers(model: ModelResult) -> Iterator[str]:
    steps = model.steps
    if steps.cut_off:
        yield ngettext(
            "%(num)s answer was cut off before its end. We graded the part that arrived.",
            "%(num)s answers were cut off before their end. We graded the parts that arrived.",
            steps.cut_off,
        )
    if steps.out_of_turns:
        yield ngettext(
            "%(num)s step reached its limit of turns while still calling tools. We graded what it had done.",
            "%(num)s steps reached their limit of turns while still calling tools. We graded what they had done.",
            steps.out_of_turns,
        )
    if steps.acted_then_errored:
        yield ngettext(
            "%(num)s step failed after calling tools, so no hard gate has checked those calls. Press Retry to finish "
            "it.",
            "%(num)s steps failed after calling tools, so no hard gate has checked those calls. Press Retry to finish "
            "them.",
            steps.acted_then_errored,
        )
    if steps.empty:
        yield ngettext("%(num)s answer was empty.", "%(num)s answers were empty.", steps.empty)
    if steps.awaiting_grade and model.state not in ACTIVE:
        yield ngettext(
            "%(num)s saved answer has not been graded. Press Retry or Regrade to grade it.",
            "%(num)s saved answers have not been graded. Press Retry or Regrade to grade them.",
            steps.awaiting_grade,
        )
    if steps.refused:
        yield ngettext(
            "%(num)s answer was refused by the model or by a content filter, and counts as wrong.",
            "%(num)s answers were refused by the model or by a content filter, and count as wrong.",
            steps.refused,
        )
    if steps.own_failures:
        yield ngettext(
            "%(num)s answer counts as wrong because the model itself failed, for example with a broken tool call.",
            "%(num)s answers count as wrong because the model itself failed, for example with broken tool calls.",
            steps.own_failures,
        )


def _describe_grades(model: ModelResult) -> Iterator[str]:
    steps = model.steps
    if steps.near_misses:
        yield ngettext(
            "%(num)s wrong answer is a near miss, such as one that differs only in accents or punctuation.",
            "%(num)s wrong answers are near misses, such as those that differ only in accents or punctuation.",
            steps.near_misses,
        )
    if steps.among_several:
        yield ngettext(
            "%(num)s answer counts as right, but needs a check: for example, it gives other values besides the right "
            "one.",
            "%(num)s answers count as right, but need a check: for example, they give other values besides the right "
            "one.",
            steps.among_several,
        )
    if steps.grader_failures and code_of(model.example_grader_failure) == FIELD_UNCLEAR:
        yield ngettext(
            "%(num)s answer has no grade, and is left out of accuracy.",
            "%(num)s answers have no grade, and are left out of accuracy.",
            steps.grader_failures,
        )
        yield _("Choose the field that holds the answer, so that every answer can be graded.")
    elif steps.grader_failures:
        yield ngettext(
            "The grader failed on %(num)s answer, which is left out of accuracy.",
            "The grader failed on %(num)s answers, which are left out of accuracy.",
            steps.grader_failures,
        )
        cause = cause_of_failure(model.example_grader_failure or "")
        yield _("For example: %(cause)s", cause=one_line(translate_message(cause)))
        yield _("Press Regrade to try again, or ask a reviewer to mark those answers.")
