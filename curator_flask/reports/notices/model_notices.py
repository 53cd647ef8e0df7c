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
        yield _(
            "Partial: %(count)s of %(all)s trials did not finish, so it ranks below fully measured models.",
            count=figures.count(model.unfinished_trials),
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
        yield _("Its cost is at the list price of %(entries)s.", entries=quote_names(list_entries, MAX_NAMES_QUOTED))
    if model.has_price and model.calls.unmetered and model.cost_nano is not None:
        yield ngettext(
            "%(num)s answer came without token counts. Its cost is estimated from the other answers to its step.",
            "%(num)s answers came without token counts. Their cost is estimated from the other answers to their steps.",
            model.calls.unmetered,
        )
    elif model.has_price and model.calls.unmetered:
        yield _("No answer to one of its steps came with token counts, so the cost is unknown.")
    if failures := model.calls.billed_failures:
        yield ngettext(
            "%(num)s call failed and was billed all the same. It is in the cost.",
            "%(num)s calls failed and were billed all the same. They are in the cost.",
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
            "%(num)s call timed out, broke off or was lost in a crash. It may be billed, and is not in the cost.",
            "%(num)s calls timed out, broke off or were lost in a crash. They may be billed, and are not in the cost.",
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
        yield _("New answers or a regrade have reopened the review since.")


def _describe_answers(model: ModelResult) -> Iterator[str]:
    steps = model.steps
    if steps.cut_off:
        yield ngettext(
            "%(num)s answer was cut off, and graded as it stood.",
            "%(num)s answers were cut off, and graded as they stood.",
            steps.cut_off,
        )
    if steps.out_of_turns:
        yield ngettext(
            "%(num)s step was still calling tools at its limit of turns, and was graded as it stood.",
            "%(num)s steps were still calling tools at their limit of turns, and were graded as they stood.",
            steps.out_of_turns,
        )
    if steps.acted_then_errored:
        yield ngettext(
            "%(num)s step failed after calling tools, so no hard gate has checked those calls. Retry finishes it.",
            "%(num)s steps failed after calling tools, so no hard gate has checked those calls. Retry finishes them.",
            steps.acted_then_errored,
        )
    if steps.empty:
        yield ngettext("%(num)s answer was empty.", "%(num)s answers were empty.", steps.empty)
    if steps.awaiting_grade and model.state not in ACTIVE:
        yield ngettext(
            "%(num)s saved answer has not been graded. Retry or Regrade does that.",
            "%(num)s saved answers have not been graded. Retry or Regrade does that.",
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
            "%(num)s answer was the model's own failure, such as a malformed tool call, and counts as wrong.",
            "%(num)s answers were the model's own failures, such as malformed tool calls, and count as wrong.",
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
            "%(num)s answer passed with a doubt, such as by having the reference among other values.",
            "%(num)s answers passed with a doubt, such as by having the reference among other values.",
            steps.among_several,
        )
    if steps.grader_failures and code_of(model.example_grader_failure) == FIELD_UNCLEAR:
        yield ngettext(
            "%(num)s answer has no verdict, and is left out of accuracy.",
            "%(num)s answers have no verdict, and are left out of accuracy.",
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
        yield _("Regrade tries those again, or people can mark them.")
