"""Says which models did not run cleanly to the end, and what happened to each."""

from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, ngettext
from curator_flask.reports import screening_text, verdict
from curator_flask.reports.answer_parts import Answer, ModelRow, ModelTable
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.scoring.ranking import Standing
from curator_flask.scoring.states import UNENDED


def write_answer(result: JobResult) -> Answer:
    """Answer "Did any model fail to run?"."""
    rows = [ModelRow(model, [text]) for model in result.models if (text := _describe_problems(result, model))]
    drops = [screening_text.summarise(result)] if result.dropped else []
    if not rows:
        ending = ngettext("The model ran to the end.", "All %(num)s models ran to the end.", len(result.models))
        return Answer(_("No."), drops or [ending])
    return Answer(_count_problems([row.model for row in rows]), drops, ModelTable([_("What happened")], rows))


def _count_problems(models: list[ModelResult]) -> str:
    if failed := sum(model.standing == Standing.FAILED for model in models):
        return ngettext("Yes, %(num)s model failed.", "Yes, %(num)s models failed.", failed)
    if unended := sum(model.state in UNENDED for model in models):
        return ngettext(
            "Not so far, but %(num)s model has not finished.",
            "Not so far, but %(num)s models have not finished.",
            unended,
        )
    if partial := sum(model.standing == Standing.PARTIAL and not model.is_pending for model in models):
        return ngettext("%(num)s model was only partly measured.", "%(num)s models were only partly measured.", partial)
    return ngettext("No, but %(num)s model had a problem.", "No, but %(num)s models had problems.", len(models))


def _describe_problems(result: JobResult, model: ModelResult) -> str:
    problems = [_describe_worst_problem(result, model)]
    if gates := result.card(model).gates:
        problems.append(
            ngettext(
                "It broke a hard gate once: %(gates)s.",
                "It broke a hard gate %(num)s times: %(gates)s.",
                gates.total(),
                gates=verdict.list_broken_gates(result, model),
            )
        )
    return " ".join(filter(None, problems))


def _describe_worst_problem(result: JobResult, model: ModelResult) -> str | None:
    """Say the most serious thing that kept a model from running cleanly to the end, if anything did."""
    if model.standing == Standing.FAILED:
        return " ".join(filter(None, [_("It failed."), model.cause]))
    if model.state in UNENDED:
        return _("It has not finished.")
    if not model.has_enough_finished_trials and not model.is_dropped:
        return ngettext(
            "It was only partly measured: %(num)s of its %(all)s trials did not finish.",
            "It was only partly measured: %(num)s of its %(all)s trials did not finish.",
            model.unfinished_trials,
            all=figures.count(model.trials),
        )
    if model.standing == Standing.PARTIAL and not result.is_pending:
        return _(
            "It was only partly measured, on %(graded)s of %(all)s steps.",
            graded=figures.count(model.graded),
            all=figures.count(model.gradable),
        )
    if model.steps.errors:
        return ngettext("%(num)s step ended in an error.", "%(num)s steps ended in an error.", model.steps.errors)
    if missing := result.missing_steps(model):
        return ngettext("It has no result for %(num)s step.", "It has no result for %(num)s steps.", missing)
    return model.cause
