"""Says how a model's result moved between two jobs."""

from collections.abc import Iterator, Sequence

from curator_flask.comparisons.case_changes import BROKEN, FIXED
from curator_flask.comparisons.compare import Conclusion, LanePair
from curator_flask.db.tables import Lane
from curator_flask.i18n import figures, lane_names
from curator_flask.i18n.translate import _, ngettext
from curator_flask.providers.catalogue import DEMO
from curator_flask.reports import lead_text, summaries


def pair_name(pair: LanePair) -> str:
    """Name a pair as "earlier → later", or by one name if both lanes have it."""
    earlier_name = _format_lane_name(pair.earlier)
    later_name = _format_lane_name(pair.later)
    return earlier_name if earlier_name == later_name else f"{earlier_name} → {later_name}"


def _format_lane_name(lane: Lane) -> str:
    return summaries.add_demo_label(
        lane_names.display_name(lane.name), any(step.provider == DEMO for step in lane.steps)
    )


def describe_conclusion(pair: LanePair) -> str:
    """Return the heading for a pair's conclusion."""
    names = {
        Conclusion.BETTER: _("Clearly better"),
        Conclusion.WORSE: _("Clearly worse"),
        Conclusion.UNCLEAR: _("No clear difference"),
        Conclusion.INCOMPLETE: _("Too many steps missing"),
        Conclusion.NOTHING: _("Nothing to compare"),
    }
    return names[pair.conclusion]


def summarise(pair: LanePair, pair_count: int) -> str:
    """Say how many cases moved, and what that shows. `pair_count` is how many pairs were tested together."""
    return " ".join([*_describe_same_work(pair, pair_count), *_describe_worst_case(pair)])


def _describe_same_work(pair: LanePair, pair_count: int) -> Iterator[str]:
    test = pair.test
    if test is None:
        yield _("No step was graded in both jobs against the same reference.")
        return
    yield ngettext(
        "Of %(num)s case graded in both jobs, %(fixed)s did better and %(broken)s worse.",
        "Of %(num)s cases graded in both jobs, %(fixed)s did better and %(broken)s worse.",
        pair.cases,
        fixed=figures.count(len(pair.list_changes(FIXED))),
        broken=figures.count(len(pair.list_changes(BROKEN))),
    )
    if test.cases < pair.cases:
        yield ngettext(
            "Copies of one document count once, so the test has %(num)s case.",
            "Copies of one document count once, so the test has %(num)s cases.",
            test.cases,
        )
    if pair.is_clear:
        yield _("That is more than chance would explain.")
    elif pair.conclusion == Conclusion.UNCLEAR and test.gap:
        yield _("That may be chance.")
        if not pair.missing:
            yield lead_text.describe_cases_needed(test, pair_count)


def _describe_worst_case(pair: LanePair) -> Iterator[str]:
    if not pair.missing:
        return
    yield ngettext(
        "Job %(id)s is missing %(num)s step. If it is wrong, the result goes from %(before)s to %(after)s.",
        "Job %(id)s is missing %(num)s steps. If they are wrong, the result goes from %(before)s to %(after)s.",
        pair.missing,
        id=pair.later.job_id,
        before=figures.percent(*pair.worst_case.before),
        after=figures.percent(*pair.worst_case.after),
    )
    if pair.conclusion == Conclusion.INCOMPLETE:
        yield _("The missing steps could change the conclusion. Finish or retry that job, and compare again.")


def list_cautions(pairs: Sequence[LanePair]) -> Iterator[str]:
    """Point out what a comparison of the steps graded in both jobs would hide."""
    for pair in pairs:
        names = {"name": pair_name(pair), "earlier": pair.earlier.job_id, "later": pair.later.job_id}
        if any(pair.violations):
            yield _(
                "Hard gates broken by %(name)s: %(was)s in job %(earlier)s, and %(now)s in job %(later)s.",
                was=figures.count(pair.violations.earlier),
                now=figures.count(pair.violations.later),
                **names,
            )
        if any(pair.ungraded):
            yield _(
                "%(name)s: steps with no answer or no grade are left out. Job %(earlier)s has %(was)s, and job "
                "%(later)s has %(now)s.",
                was=figures.count(pair.ungraded.earlier),
                now=figures.count(pair.ungraded.later),
                **names,
            )
