"""How a model's result moved between two jobs, in words."""

from collections.abc import Sequence

from curator_flask.core import figures
from curator_flask.core.across.changes import LanePair
from curator_flask.core.deciding import lead_words
from curator_flask.core.language import _, ngettext
from curator_flask.scoring.states import LaneState


def name(pair: LanePair) -> str:
    return pair.later.name if pair.earlier.name == pair.later.name else f"{pair.earlier.name} → {pair.later.name}"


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
        return f"{counts} {_('That is more than chance would explain.')}"
    return f"{counts} {_('That may be chance.')} {lead_words.more_cases(test, pairs)}" if test.gap else counts


def unfinished(pairs: Sequence[LanePair]) -> str | None:
    lanes = [lane for pair in pairs for lane in (pair.earlier, pair.later) if lane.state != LaneState.COMPLETED]
    names = ", ".join(dict.fromkeys(_("%(name)s in job %(id)s", name=lane.name, id=lane.job_id) for lane in lanes))
    return _("Not run to the end, so compared only in part: %(names)s.", names=names) if lanes else None
