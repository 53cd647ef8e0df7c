"""How a model's result moved between two jobs, in words."""

from collections.abc import Iterator, Sequence

from curator_flask.comparisons.compare import Conclusion, LanePair
from curator_flask.db.tables import Lane
from curator_flask.i18n import figures, lane_names
from curator_flask.i18n.translate import _, ngettext
from curator_flask.providers.catalogue import DEMO
from curator_flask.reports import lead_text, summaries


def pair_name(pair: LanePair) -> str:
    return " → ".join(dict.fromkeys(map(_marked_name, (pair.earlier, pair.later))))


def _marked_name(lane: Lane) -> str:
    return summaries.marked_name(lane_names.display_name(lane.name), any(step.provider == DEMO for step in lane.steps))


def conclusion(pair: LanePair) -> str:
    names = {
        Conclusion.BETTER: _("Clearly better"),
        Conclusion.WORSE: _("Clearly worse"),
        Conclusion.UNCLEAR: _("No clear difference"),
        Conclusion.INCOMPLETE: _("Too many steps missing"),
        Conclusion.NOTHING: _("Nothing to compare"),
    }
    return names[pair.conclusion]


def summary(pair: LanePair, pairs: int) -> str:
    """Say how many cases moved, and what that shows. `pairs` is the number of pairs that were tested together."""
    return " ".join([*_describe_same_work(pair, pairs), *_describe_worst_case(pair)])


def _describe_same_work(pair: LanePair, pairs: int) -> Iterator[str]:
    test = pair.test
    if test is None:
        yield _("No step was graded in both jobs against the same reference.")
        return
    yield ngettext(
        "Of %(num)s case graded in both jobs, %(fixed)s did better and %(broken)s worse.",
        "Of %(num)s cases graded in both jobs, %(fixed)s did better and %(broken)s worse.",
        pair.cases,
        fixed=figures.count(len(pair.going(1))),
        broken=figures.count(len(pair.going(-1))),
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
            yield lead_text.more_cases(test, pairs)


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
        yield _("The conclusion depends on them. Finish or retry that job, and compare again.")


def cautions(pairs: Sequence[LanePair]) -> Iterator[str]:
    """What a comparison of the steps graded in both would hide."""
    for pair in pairs:
        jobs = {"name": pair_name(pair), "earlier": pair.earlier.job_id, "later": pair.later.job_id}
        if any(pair.violations):
            counts = dict(zip(("was", "now"), map(figures.count, pair.violations), strict=True))
            yield _(
                "%(name)s: %(was)s hard-gate violations in job %(earlier)s, and %(now)s in job %(later)s.",
                **jobs,
                **counts,
            )
        if any(pair.ungraded):
            counts = dict(zip(("was", "now"), map(figures.count, pair.ungraded), strict=True))
            yield _(
                "%(name)s: steps that errored, were not made or have no grade are left out. Job %(earlier)s has "
                "%(was)s, and job %(later)s has %(now)s.",
                **jobs,
                **counts,
            )
