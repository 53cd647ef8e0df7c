"""Lists what changes the meaning of a summary's figures. It counts what the result page would quote."""

from collections.abc import Iterator

from curator_flask.grading import judges
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, ngettext
from curator_flask.names import join_names
from curator_flask.reports import cost_text, evidence_text, field_text, missing_step_text
from curator_flask.results.field_results import FieldResults
from curator_flask.results.job_result import JobResult
from curator_flask.review.judge_calibration import ENOUGH_MARKS
from curator_flask.scoring.states import UNENDED, JobState


def list_warnings(result: JobResult) -> Iterator[str]:
    """Yield the cautions that stand above the decision, as it could mislead without them."""
    if result.is_demo:
        yield _("This job has demo models. They are small programs, and their prices are invented.")
    if result.state in (JobState.RUNNING, JobState.PAUSED):
        yield _("The job is not finished, so these figures will change.")
    elif result.state == JobState.INTERRUPTED:
        yield _("The job was interrupted before every model had finished.")
    if result.is_pending:
        yield _("People are still reviewing the answers. No accuracy is given yet, and the order may change.")
    yield from _describe_built_references(result.by_field)
    if result.cases_with_newer_references:
        yield _("The batch's references have been corrected since these answers were graded.")
    if result.wrongly_dropped:
        names = join_names([model.name for model in result.wrongly_dropped])
        yield _("The reason for dropping %(names)s no longer holds, so the choice could change.", names=names)
    chosen = result.named
    if chosen and (violations := result.card(chosen).gates.total()):
        yield ngettext(
            "%(name)s broke a hard gate once. That is a check that no answer may ever break.",
            "%(name)s broke a hard gate %(num)s times. That is a check that no answer may ever break.",
            violations,
            name=chosen.name,
        )
    if chosen and chosen.retirement:
        yield chosen.retirement.describe()


def list_cautions(result: JobResult) -> Iterator[str]:
    """Yield the other cautions, which close the summary."""
    yield from _describe_gaps(result)
    yield from _describe_references(result)
    yield from _describe_grading(result)
    yield from _describe_cases(result)
    yield from _describe_choosing(result)
    yield from _describe_answers(result)
    yield from _describe_costs(result)


def _describe_built_references(by_field: FieldResults) -> Iterator[str]:
    # Only the counts are passed on, or the sentences would name fields, and the keys that answers have.
    counts = FieldResults(
        agreed_references=by_field.agreed_references,
        peoples_references=by_field.peoples_references,
        unbuilt_references=by_field.unbuilt_references,
    )
    return field_text.describe_references(counts)


def _describe_gaps(result: JobResult) -> Iterator[str]:
    if result.is_pending:
        return
    ended = [model for model in result.models if model.state not in UNENDED and not model.is_dropped]
    if any(model.graded and result.missing_steps(model) for model in ended):
        yield _("Some answers are missing, for example after an error. Accuracy leaves them out.")
    if decisive := missing_step_text.list_models_with_decisive_gaps(result):
        names = join_names([model.name for model in decisive])
        yield _("The missing answers of %(names)s could change the decision.", names=names)
    if unchecked := [model.name for model in ended if result.card(model).unchecked]:
        yield _("The hard gates could not check every answer of %(names)s.", names=join_names(unchecked))


def _describe_references(result: JobResult) -> Iterator[str]:
    if result.has_only_answers:
        return
    has_ungradable_steps = any(model.gradable < result.planned_steps for model in result.models)
    if has_ungradable_steps or result.by_field.without_references:
        yield _("Some answers, or parts of them, have no known right answer. Accuracy says nothing about those.")
    if never_answered := len(result.by_field.never_answered):
        yield ngettext(
            "%(num)s expected field is in no answer, and always counts as wrong. It may be misnamed.",
            "%(num)s expected fields are in no answer, and always count as wrong. They may be misnamed.",
            never_answered,
        )
    if result.reported_references:
        yield ngettext(
            "Reviewers have reported %(num)s reference as wrong.",
            "Reviewers have reported %(num)s references as wrong.",
            result.reported_references,
        )


def _describe_grading(result: JobResult) -> Iterator[str]:
    if result.state in (JobState.COMPLETED, JobState.INTERRUPTED) and any(model.graded for model in result.models):
        for name in result.step_names:
            if not any(share.graded for share in result.step_shares(name)):
                yield _('No answer to the step "%(step)s" has a grade, so accuracy says nothing about it.', step=name)
    for judge in result.judges:
        if judge.agreement.marks < ENOUGH_MARKS:
            yield _('A model graded the step "%(step)s". People have checked too few of its grades.', step=judge.step)
        else:
            agreed = figures.percent_with_counts(judge.agreement.agreed, judge.agreement.marks)
            yield _(
                'A model graded the step "%(step)s". People agreed with %(agreed)s of the grades that they checked.',
                step=judge.step,
                agreed=agreed,
            )
    yield from judges.describe_self_judging(result.self_judged)
    if result.logged_verdicts:
        yield _("The answers and their grades come from the logs of %(tool)s.", tool=result.logged_verdicts)
    if result.grading_offers:
        yield _("Some answers may have been graded on their form rather than their content, so accuracy may be off.")
    if result.has_outdated_grader:
        yield _("A grader has been improved since these answers were graded.")
    if closed_as_wrong := sum(model.steps.closed_as_wrong for model in result.models):
        yield ngettext(
            "The review was finished with %(num)s unmarked answer counted as wrong.",
            "The review was finished with %(num)s unmarked answers counted as wrong.",
            closed_as_wrong,
        )


def _describe_cases(result: JobResult) -> Iterator[str]:
    selection = result.selection
    if result.named:
        yield from evidence_text.describe_copies(result.card(result.named))
    if result.case_count < selection.available_cases:
        yield _(
            "The job ran %(count)s of the %(all)s cases that were available.",
            count=figures.count(result.case_count),
            all=figures.count(selection.available_cases),
        )
    if selection.tags:
        yield _("Only cases of certain kinds were chosen, so other kinds may give other results.")
    if selection.holdout:
        yield _("The job ran only cases that were set aside to confirm a choice.")
    has_seen_cases = result.holdout is not None and result.holdout.seen_cases > 0
    if selection.holdout and (has_seen_cases or result.holdout_runs > 1):
        yield _("Other jobs have run those cases too, so they are not a fresh test.")


def _describe_choosing(result: JobResult) -> Iterator[str]:
    chosen = result.named
    if chosen and chosen.variant and len(result.models) > 1 and not result.selection.holdout:
        yield _("The best of several wordings usually does a little worse on new cases.")
    if result.rule_changes:
        yield _("The rule was changed after the job started.")
    if result.batch_has_another_rule:
        yield _("The batch's decision rule has changed. This result still uses the job's own rule.")
    if result.dropped and result.evidence.rule:
        yield _("The ranking compares only the models that ran to the end. A dropped model may be more accurate.")


def _describe_answers(result: JobResult) -> Iterator[str]:
    if recorded := [model.name for model in result.models if model.is_recorded and not result.logged_verdicts]:
        yield _("The answers of %(names)s were recorded elsewhere, as was any cost.", names=join_names(recorded))
    if cut_off := [model.name for model in result.models if model.steps.cut_off]:
        yield _("Some answers of %(names)s were cut off, and were graded incomplete.", names=join_names(cut_off))
    if replaced := [model.name for model in result.models if model.other_served_models]:
        yield _("The provider says that another model answered for %(names)s.", names=join_names(replaced))
    if result.reused_steps and result.reuse_days is not None:
        yield _("Some answers were reused from earlier jobs, so a model's recent change may not show.")


def _describe_costs(result: JobResult) -> Iterator[str]:
    yield from dict.fromkeys(model.price_rise.describe() for model in result.models if model.price_rise)
    if understated := [model.name for model in result.models if model.calls.undercounted]:
        yield _("The cost of %(names)s may be too low, as some usage was not reported.", names=join_names(understated))
    if lost := [model.name for model in result.models if model.calls.possibly_billed]:
        yield _(
            "Some calls to %(names)s were interrupted, and may be billed in addition to this cost.",
            names=join_names(lost),
        )
    yield _("Costs are estimates in US dollars, from what this job's cases cost.")
    yield from cost_text.list_assumptions(result)
