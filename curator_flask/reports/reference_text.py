"""Puts the state of building a job's references into words, for its page and for the terminal."""

import math

from curator_flask.i18n import figures
from curator_flask.i18n.translate import _, ngettext
from curator_flask.references.building import Builder, SpotCheck
from curator_flask.references.steps import WHOLE_STEP


def describe_agreement(builder: Builder) -> str:
    if not builder.total:
        return _(
            "No reference can be made from this job's answers. Its cases or questions have changed since it ran, "
            "or its graders do not compare an answer with a reference."
        )
    agreed = len(builder.all_agreed)
    total = figures.count(builder.total)
    if all(step.fields == [WHOLE_STEP] for step in builder.steps):
        return _("All the models agree on %(count)s of the %(total)s steps.", count=figures.count(agreed), total=total)
    return _("All the models agree on %(count)s of the %(total)s fields.", count=figures.count(agreed), total=total)


def describe_spot_check(check: SpotCheck, remaining: int) -> str:
    """Give the error rate of the agreed answers, and what that means for the `remaining` ones."""
    if check.interval is None:
        return ""
    low, high = check.interval
    sentence = _(
        "%(wrong)s of the %(checked)s that were checked had a wrong answer (%(rate)s). "
        "Among all the agreed answers, the share is probably %(interval)s (95%% interval).",
        wrong=figures.count(check.wrong),
        checked=figures.count(check.checked),
        rate=figures.percent(check.wrong, check.checked),
        interval=figures.interval(check.interval),
    )
    if not remaining:
        return sentence
    outlook = ngettext(
        "So the %(num)s other may be wrong too.",
        "So from %(low)s to %(high)s of the %(num)s others may be wrong.",
        remaining,
        low=figures.count(math.floor(low * remaining)),
        high=figures.count(math.ceil(high * remaining)),
    )
    return f"{sentence} {outlook}"
