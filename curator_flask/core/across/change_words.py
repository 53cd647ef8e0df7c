"""How a model's result moved between two jobs, in words."""

from collections.abc import Iterator, Sequence

from curator_flask.core import figures, lane_names, summaries
from curator_flask.core.across.changes import LanePair
from curator_flask.core.deciding import lead_words
from curator_flask.core.language import _, ngettext
from curator_flask.core.tables import Lane
from curator_flask.providers.catalogue import DEMO


def name(pair: LanePair) -> str:
    return " → ".join(dict.fromkeys(map(_marked_name, (pair.earlier, pair.later))))


def _marked_name(lane: Lane) -> str:
    return summaries.marked_name(lane_names.shown(lane.name), any(step.provider == DEMO for step in lane.steps))


def conclusion(pair: LanePair) -> str:
    if pair.test is None:
        return _("Nothing to compare")
    return {1: _("Clearly better"), -1: _("Clearly worse"), 0: _("No clear difference")}[pair.test.lead]


def summary(pair: LanePair, pairs: int) -> str:
    if (test := pair.test) is None:
        return _("No step of any case was graded in both jobs.")
    counts = ngettext(
        "Of %(num)s case graded in both jobs, %(fixed)s did better and %(broken)s worse.",
        "Of %(num)s cases graded in both jobs, %(fixed)s did better and %(broken)s worse.",
        test.cases,
        fixed=figures.count(test.wins),
        broken=figures.count(test.losses),
    )
    if test.lead:
        return f"{counts} " + _("That is more than chance would explain.")
    return " ".join([counts, _("That may be chance."), lead_words.more_cases(test, pairs)]) if test.gap else counts


def cautions(pairs: Sequence[LanePair]) -> Iterator[str]:
    """What a comparison of the steps graded in both would hide."""
    for pair in pairs:
        jobs = {"name": name(pair), "earlier": pair.earlier.job_id, "later": pair.later.job_id}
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
