"""Says how a job's models have changed since its baseline, which is the job that it repeats."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from sqlalchemy.orm import Session

from curator_flask.comparisons import case_pairing, change_text, compare, differences, introduction
from curator_flask.comparisons.compare import Conclusion, LanePair
from curator_flask.comparisons.regressions import MIN_COMPARED_SHARE
from curator_flask.db.tables import Job
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, ngettext
from curator_flask.jobs import reruns
from curator_flask.names import join_names
from curator_flask.results import job_result
from curator_flask.results.costs import forecasts
from curator_flask.results.job_result import JobResult
from curator_flask.scoring import drift
from curator_flask.scoring.states import JobState


@dataclass(frozen=True, kw_only=True)
class ModelChange:
    """One model in the baseline and now. Each of its figures reads "before → after"."""

    name: str
    conclusion: str
    is_worse: bool
    accuracy: str
    cost: str
    notes: list[str]


@dataclass(frozen=True)
class Change:
    """The comparison with the baseline. Its `warnings` are for the top of the summary."""

    sentences: list[str]
    models: list[ModelChange] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def find_baseline(session: Session, job: Job) -> Job | None:
    """Return the job that this one repeats. No other stands in for a deleted one, or a loss could seem to vanish."""
    if job.rerun_of_id:
        return session.get(Job, job.rerun_of_id)
    earlier = reruns.find_repeated(session, job)
    while earlier and not _has_grades(session, earlier):
        earlier = reruns.find_repeated(session, earlier)
    return earlier


def _has_grades(session: Session, job: Job) -> bool:
    return any(model.graded or model.is_pending for model in job_result.load_result(session, job).models)


def load_change(session: Session, job: Job, result: JobResult) -> Change | None:
    """Compare a job with its baseline, as the page *Compare* or its monitor does. Return None if it has none."""
    baseline = find_baseline(session, job)
    if baseline is None or result.has_only_answers:
        return None
    baseline_result = job_result.load_result(session, baseline)
    opening = _(
        "The baseline is job %(id)s, of %(moment)s.", id=baseline.id, moment=figures.moment(baseline.created_at)
    )
    if result.is_pending or baseline_result.is_pending:
        return Change([opening, _("The two cannot be compared until the review is finished.")])
    if result.state == JobState.RUNNING:
        return Change([opening, _("The two will be compared when this job has finished.")])

    lanes = compare.pair_lanes(baseline, job)
    cases = case_pairing.pair_cases(session, baseline, job)
    pairs = compare.compare_jobs(session, baseline, job, lanes, cases, with_marks=job.monitor_id is None)
    pairs.sort(key=lambda pair: result.evidence.ranking.order.index(pair.later.id))
    # A difference quotes instructions and cases' labels, so only its kind is told.
    what_differed = introduction.summarise_differences(
        differences.find_differences(session, baseline, job, lanes, cases)
    )
    sentences = [opening, what_differed, _("Accuracy is compared on the answers that both jobs graded.")]
    if job.monitor_id:
        sentences.append(_("As this is a monitor's run, people's marks are left out of the comparison."))
    sentences += _describe_other_changes(pairs, baseline_result, result)
    changes = [_describe_pair(pair, baseline_result, result) for pair in pairs]
    leaders = _list_leaders(baseline_result, result)
    notable = [
        change
        for pair, change in zip(pairs, changes, strict=True)
        if {pair.earlier.id, pair.later.id} & leaders or pair.conclusion != Conclusion.UNCLEAR or change.notes
    ]
    if steady_count := len(pairs) - len(notable):
        sentences.append(
            ngettext(
                "%(num)s model is not listed, as its accuracy did not clearly change.",
                "%(num)s models are not listed, as their accuracy did not clearly change.",
                steady_count,
            )
        )
    return Change(sentences, models=notable, warnings=list(_list_warnings(pairs, baseline_result, result)))


def _list_leaders(baseline_result: JobResult, result: JobResult) -> set[int]:
    """Return the lane that each of the two jobs chose, or else ranked first."""
    return {(each.named or each.models[0]).id for each in (baseline_result, result)}


def _describe_other_changes(pairs: list[LanePair], baseline_result: JobResult, result: JobResult) -> Iterator[str]:
    """Say which models only one of the jobs ran, and whose prices have changed."""
    paired_ids = {lane.id for pair in pairs for lane in (pair.earlier, pair.later)}
    if added := [model.name for model in result.models if model.id not in paired_ids]:
        yield _("Not in the baseline: %(names)s.", names=join_names(added))
    if absent := [model.name for model in baseline_result.models if model.id not in paired_ids]:
        yield _("Only in the baseline: %(names)s.", names=join_names(absent))
    if repriced := [change_text.pair_name(pair) for pair in pairs if pair.earlier.rates != pair.later.rates]:
        yield _("The price of %(names)s has changed.", names=join_names(repriced))


def _describe_pair(pair: LanePair, baseline_result: JobResult, result: JobResult) -> ModelChange:
    old_model = baseline_result.model(pair.earlier.id)
    new_model = result.model(pair.later.id)
    cost = drift.Change(
        forecasts.forecast_month(baseline_result, old_model).cost_usd,
        forecasts.forecast_month(result, new_model).cost_usd,
    )
    timing = drift.compare_times(baseline_result.card(old_model), result.card(new_model))
    notes = list(_list_notes(pair))
    if drift.is_dearer(cost):
        notes.append(_("Its cost has risen by half or more."))
    if timing.is_slower:
        before, after = map(figures.duration, timing.p95_s)
        notes.append(_("A slow case now takes %(after)s, up from %(before)s.", before=before, after=after))
    return ModelChange(
        name=change_text.pair_name(pair),
        conclusion=change_text.describe_conclusion(pair),
        is_worse=pair.conclusion == Conclusion.WORSE,
        accuracy=_format_change(figures.percent(*pair.same_work.before), figures.percent(*pair.same_work.after)),
        cost=_format_change(figures.forecast(cost.before), figures.forecast(cost.after)),
        notes=notes,
    )


def _format_change(before: str, after: str) -> str:
    return _("unknown") if before == after == figures.DASH else f"{before} → {after}"


def _list_notes(pair: LanePair) -> Iterator[str]:
    compared = pair.same_work.before.graded
    if pair.test and (pair.unpaired or compared < MIN_COMPARED_SHARE * pair.earlier_gradable):
        yield _(
            "Only %(count)s of the baseline's %(all)s answers could be compared.",
            count=figures.count(compared),
            all=figures.count(pair.earlier_gradable),
        )
    if pair.missing:
        yield ngettext(
            "%(num)s answer is missing now. If it is wrong, accuracy goes from %(before)s to %(after)s.",
            "%(num)s answers are missing now. If they are wrong, accuracy goes from %(before)s to %(after)s.",
            pair.missing,
            before=figures.percent(*pair.worst_case.before),
            after=figures.percent(*pair.worst_case.after),
        )
    if any(pair.violations):
        yield _(
            "Broken hard gates: %(before)s before, and %(after)s now.",
            before=figures.count(pair.violations.earlier),
            after=figures.count(pair.violations.later),
        )


def _list_warnings(pairs: list[LanePair], baseline_result: JobResult, result: JobResult) -> Iterator[str]:
    """Warn if the baseline's choice was not run, or either job's choice has clearly got worse.

    With no model chosen now, warn of any that has got worse.
    """
    former_choice = baseline_result.named
    if former_choice and all(pair.earlier.id != former_choice.id for pair in pairs):
        yield _("The baseline chose %(name)s, which this job did not run.", name=former_choice.name)
    leaders = _list_leaders(baseline_result, result)
    for pair in pairs:
        matters = result.named is None or {pair.earlier.id, pair.later.id} & leaders
        if pair.conclusion == Conclusion.WORSE and matters:
            yield _(
                "%(name)s is clearly less accurate than in the baseline: it fell from %(before)s to %(after)s.",
                name=change_text.pair_name(pair),
                before=figures.percent(*pair.same_work.before),
                after=figures.percent(*pair.same_work.after),
            )
